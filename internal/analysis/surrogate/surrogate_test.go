package surrogate

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/relu2onnx/relu2onnx/internal/analysis/certificate"
	"github.com/relu2onnx/relu2onnx/internal/analysis/grid"
	"github.com/relu2onnx/relu2onnx/internal/analysis/program"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/internal/testkit/gridtest"
	"github.com/relu2onnx/relu2onnx/internal/testkit/must"
	"github.com/relu2onnx/relu2onnx/internal/testkit/short"
)

// subject is a source, with its one output as computed some other way.
type subject struct {
	*Source
	at func(x []float64) float64
}

var activations = []struct {
	formula string
	at      func(float64) float64
}{
	{"tanh(t)", math.Tanh},
	{"sin(2*t)", func(t float64) float64 { return math.Sin(2 * t) }},
	{"softplus(t)", func(t float64) float64 { return math.Log1p(math.Exp(t)) }},
	{"max(t,0)+exp(min(t,0))-1", func(t float64) float64 { return max(t, 0) + math.Expm1(min(t, 0)) }},
	{"abs(t-0.3)*cos(t)", func(t float64) float64 { return math.Abs(t-0.3) * math.Cos(t) }},
	{"exp(-t^2)", func(t float64) float64 { return math.Exp(-t * t) }},
}

func randomBox(rng *rand.Rand, inputs int) (box formula.Box) {
	for range inputs {
		lo := rng.NormFloat64()
		box = append(box, interval.Interval{Lo: lo, Hi: lo + (0.5+rng.Float64())/float64(inputs)})
	}
	return box
}

// randomModel has functions of sums, of which some have a product.
func randomModel(rng *rand.Rand, inputs int) subject {
	p, functions := program.New(randomBox(rng, inputs)), map[int]func(float64) float64{}
	sum := func() int {
		n := program.Node{Op: program.Sum, Form: program.Form{Bias: interval.Point(rng.NormFloat64())}}
		for v := range p.Nodes {
			if p.Nodes[v].Op != program.Sum {
				n.Terms = append(n.Terms, program.Term{Value: v, Weight: interval.Point(rng.NormFloat64())})
			}
		}
		if rng.IntN(2) == 0 {
			n.Products = []program.Product{{A: len(p.Nodes) - 1, B: rng.IntN(inputs), Weight: interval.Point(0.5)}}
		}
		return p.Add(n)
	}
	for range 3 {
		a := activations[rng.IntN(len(activations))]
		f := must.Get(program.FromFormula(formula.MustParse(a.formula), "t"))
		functions[p.Add(program.Node{Op: program.Apply, Function: f, Args: []int{sum()}})] = a.at
	}
	p.Outputs = []int{sum()}
	return subject{must.Get(OfModel(p)), func(x []float64) float64 {
		values := slices.Clone(x)
		for v, n := range p.Nodes[inputs:] {
			y := n.Bias.Lo
			for _, t := range n.Terms {
				y += t.Weight.Lo * values[t.Value]
			}
			for _, q := range n.Products {
				y += q.Weight.Lo * values[q.A] * values[q.B]
			}
			if f := functions[inputs+v]; f != nil {
				y = f(values[n.Args[0]])
			}
			values = append(values, y)
		}
		return values[len(values)-1]
	}}
}

func randomTable(rng *rand.Rand, inputs int, rule grid.Interpolation) subject {
	axes := make([][]float64, inputs)
	for a := range axes {
		axes[a] = gridtest.Axis(rng, 4+rng.IntN(2), 1)
	}
	l := must.Get(grid.NewLookup(gridtest.Tabulate(axes, func([]float64) float64 { return rng.NormFloat64() }), rule))
	return subject{must.Get(OfTable(l, l.Box())), func(x []float64) float64 {
		y := []float64{0}
		must.Get(0, l.Eval(x, y))
		return y[0]
	}}
}

func randomSubject(rng *rand.Rand, trial int) subject {
	if trial%3 == 2 {
		return randomTable(rng, 1+trial/3%3, []grid.Interpolation{grid.Linear, grid.Cubic}[trial%2])
	}
	return randomModel(rng, 1+trial%4)
}

// pointIn favours the faces.
func pointIn(rng *rand.Rand, box formula.Box) (x []float64) {
	for _, side := range box {
		x = append(x, min(max(side.Lo+(1.4*rng.Float64()-0.2)*side.Width(), side.Lo), side.Hi))
	}
	return x
}

func TestTaylorModelsHoldOnCellsOfEverySize(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for trial := range short.Trials(120) {
		s := randomSubject(rng, trial)
		holds := func(f *taylor, c *cell) {
			for range 10 {
				x := pointIn(rng, c.sides[:s.inputs])
				if want := s.at(x); !(math.Abs(f.at(c, x)-want) <= f.remainder+1e-12) || !f.bounds().Widen(1e-12).Contains(want) {
					t.Fatalf("trial %d at %v: %v within %g, and in %v, is not %v", trial, x, f.at(c, x), f.remainder, f.bounds(), want)
				}
			}
		}
		r := &s.root
		for range 12 * s.inputs {
			if s.open(r); r.outputs != nil {
				holds(&r.outputs[0], &r.cell)
				axis, f := rng.IntN(s.inputs), s.newTaylor()
				part := r.cut(axis, r.mid[axis]+r.rad[axis]*(rng.Float64()-0.5))[rng.IntN(2)]
				f.restrict(&r.outputs[0], &r.cell, &part, axis)
				holds(&f, &part)
				f.shorten(math.Inf(1))
				holds(&f, &part)
			}
			r = &r.parts[rng.IntN(2)]
		}
		if s.open(r); !(r.outputs[0].remainder < 1e-5) {
			t.Errorf("trial %d: a small cell has the remainder %g", trial, r.outputs[0].remainder)
		}
	}
}

func number(x float64) certificate.Number { return certificate.Number{Float: x} }

// randomSurrogate has hinges, and a product of broken lines.
func randomSurrogate(rng *rand.Rand, box formula.Box) (stated certificate.Program, at func(x []float64) float64) {
	add := func(n certificate.Node) int {
		stated.Nodes = append(stated.Nodes, n)
		return len(box) + len(stated.Nodes) - 1
	}
	output, parts := certificate.Node{Op: program.Sum}, []func([]float64) float64{}
	for range 6 {
		z, through, weight := certificate.Node{Op: program.Sum}, pointIn(rng, box), 4*rng.NormFloat64()
		for a, side := range box {
			slope := rng.NormFloat64() / side.Width()
			z.Terms, z.Bias.Float = append(z.Terms, certificate.ExactTerm{Value: a, Weight: number(slope)}), z.Bias.Float-slope*through[a]
		}
		v := add(certificate.Node{Op: program.Apply, Function: Relu, Args: []int{add(z)}})
		output.Terms = append(output.Terms, certificate.ExactTerm{Value: v, Weight: number(weight)})
		parts = append(parts, func(x []float64) float64 {
			sum := z.Bias.Float
			for a, t := range z.Terms {
				sum += t.Weight.Float * x[a]
			}
			return weight * max(sum, 0)
		})
	}
	tent := func(a int) (int, func([]float64) float64) {
		side := box[a]
		peak := side.Lo + side.Width()*(0.1+0.8*rng.Float64())
		v := add(certificate.Node{Op: program.Apply, Args: []int{a}, Values: []float64{side.Lo, 0, peak, 1, side.Hi, 0}})
		return v, func(x []float64) float64 { return min((x[a]-side.Lo)/(peak-side.Lo), (side.Hi-x[a])/(side.Hi-peak)) }
	}
	a, first := tent(0)
	b, last := tent(len(box) - 1)
	height := 20 * rng.NormFloat64()
	output.Products = []certificate.Product{{A: a, B: b, Weight: number(height)}}
	stated.Outputs = []int{add(output)}
	return stated, func(x []float64) float64 {
		sum := height * first(x) * last(x)
		for _, part := range parts {
			sum += part(x)
		}
		return sum
	}
}

// farthest returns the largest size that a search finds.
func farthest(rng *rand.Rand, box formula.Box, f func(x []float64) float64) (most float64) {
	var best []float64
	for i := range 1500 {
		x := pointIn(rng, box)
		for a := 0; i >= 750 && a < len(x); a++ {
			x[a] = best[a] + math.Ldexp(x[a]-best[a], -rng.IntN(12))
		}
		if size := math.Abs(f(x)); size >= most {
			best, most = x, size
		}
	}
	return most
}

func TestADistanceIsProvedOnlyIfItIsTrue(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	for trial := range short.Trials(90) {
		s := randomSubject(rng, trial)
		stated, at := randomSurrogate(rng, s.box)
		seen := farthest(rng, s.box, func(x []float64) float64 { return s.at(x) - at(x) })
		output := &stated.Nodes[len(stated.Nodes)-1]
		output.Distance = seen * (1 - 1e-9)
		if _, err := s.Program(t.Context(), stated); !errors.As(err, new(*FarError)) {
			t.Errorf("trial %d: below a distance that was seen, got %v", trial, err)
		}
		output.Distance = 1.3 * seen
		p, err := s.Program(t.Context(), stated)
		if err != nil {
			t.Fatalf("trial %d: %v", trial, err)
		}
		n := p.Nodes[p.Outputs[0]]
		if x := pointIn(rng, s.box); n.Distance < seen || n.Distance > output.Distance || !n.Range.Contains(s.at(x)) {
			t.Errorf("trial %d: proved %v and the range %v, but saw %v and the value %v", trial, n.Distance, n.Range, seen, s.at(x))
		}
	}
}

// ofFormula returns the source that applies a formula to the first of two inputs.
func ofFormula(text string, distance float64) *Source {
	p := program.New(formula.Box{{Lo: -1, Hi: 1}, {Lo: 2, Hi: 2}})
	f := must.Get(program.FromFormula(formula.MustParse(text), "t"))
	p.Outputs = []int{p.Add(program.Node{Op: program.Apply, Function: f, Args: []int{0}, Distance: distance})}
	return must.Get(OfModel(p))
}

func TestModelsAcrossAKinkHoldAndAreTight(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	for _, c := range []struct {
		text  string
		at    func(float64) float64
		kink  float64
		power float64 // of a cell's radius, which bounds the remainder
	}{
		{"relu(t)+expm1(min(t,0))", func(t float64) float64 { return max(t, 0) + math.Expm1(min(t, 0)) }, 0, 2},
		{"abs(t-0.3)*(t-0.3)/2", func(t float64) float64 { return math.Abs(t-0.3) * (t - 0.3) / 2 }, 0.3, 2},
		{"t*min(relu(t/6+1/2),1)", func(t float64) float64 { return t * min(max(t/6+0.5, 0), 1) }, -3, 1},
		{"abs(sin(999*t))/999", func(t float64) float64 { return math.Abs(math.Sin(999*t)) / 999 }, 0, 1},
	} {
		s := ofFormula(c.text, 0)
		for range 50 {
			part, radius := s.root.cell, math.Ldexp(1+rng.Float64(), -2-rng.IntN(7))
			lo := c.kink - radius*float64(rng.IntN(9))/4
			part.set(0, interval.Interval{Lo: lo, Hi: lo + 2*radius})
			outputs, _ := s.expand(&part)
			f := &outputs[0]
			if !(f.remainder < math.Pow(radius, c.power)) {
				t.Fatalf("%s on %v has the remainder %g", c.text, part.sides[0], f.remainder)
			}
			for i := range 65 {
				x := []float64{lo + radius*float64(i)/32, 2}
				if miss := math.Abs(f.at(&part, x) - c.at(x[0])); !(miss <= f.remainder+1e-14) {
					t.Fatalf("%s on %v is off by %g at %v, past %g", c.text, part.sides[0], miss, x[0], f.remainder)
				}
			}
		}
	}
}

func zeroWithin(distance float64) certificate.Program {
	return certificate.Program{Nodes: []certificate.Node{{Op: program.Sum, Distance: distance}}, Outputs: []int{2}}
}

func TestNothingHidesBetweenSamples(t *testing.T) {
	for _, c := range []struct {
		text     string
		distance float64
		isNear   bool // to 0, within 1/2
	}{
		{"exp(-(1e7*(t-0.3))^2)", 0, false},
		{"exp(-(1e7*(t-0.3))^2)/3", 0, true},
		{"relu(1-1e9*abs(t-0.3))", 0, false},
		{"1e-30/(t-0.3)", 0, false},
		{"sqrt(t)/9", 0, false},
		{"t/4", 0.001, true},
		{"t/4", 0.26, false},
	} {
		if _, err := ofFormula(c.text, c.distance).Program(t.Context(), zeroWithin(0.5)); (err == nil) != c.isNear {
			t.Errorf("%s: got %v", c.text, err)
		}
	}
}

func TestMalformedProgramsAreRefused(t *testing.T) {
	sum := func(terms ...certificate.ExactTerm) certificate.Node {
		return certificate.Node{Op: program.Sum, Terms: terms, Distance: 9}
	}
	term := func(v int, weight float64) certificate.ExactTerm {
		return certificate.ExactTerm{Value: v, Weight: number(weight)}
	}
	line := func(arg int, values ...float64) certificate.Node {
		return certificate.Node{Op: program.Apply, Args: []int{arg}, Values: values}
	}
	for _, c := range []struct {
		want    string
		outputs []int
		nodes   []certificate.Node
	}{
		{"other outputs", nil, nil},
		{"nothing else reads", []int{0}, nil},
		{"nothing else reads", []int{7}, nil},
		{"nothing else reads", []int{2}, []certificate.Node{sum(), sum(term(2, 1))}},
		{"come before", []int{2}, []certificate.Node{sum(term(2, 1))}},
		{"come before", []int{3}, []certificate.Node{line(-1, 0, 0, 1, 1), sum()}},
		{"same value", []int{2}, []certificate.Node{sum(term(0, 1), term(0, 1))}},
		{"moderate", []int{2}, []certificate.Node{sum(term(0, math.NaN()))}},
		{"moderate", []int{2}, []certificate.Node{{Op: program.Sum, Bias: certificate.Number{Formula: "pi"}}}},
		{"too large", []int{3}, []certificate.Node{sum(term(1, 1e150)), sum(term(2, 1e150))}},
		{"two points", []int{3}, []certificate.Node{line(0, 0, 0, 1), sum()}},
		{"ascend", []int{3}, []certificate.Node{line(0, 1, 0, 1, 1), sum()}},
		{"steep", []int{3}, []certificate.Node{line(0, 0, 0, 1e-300, 1), sum()}},
		{"of an input", []int{4}, []certificate.Node{sum(), line(2, 0, 0, 1, 1), sum()}},
		{"neither a sum", []int{3}, []certificate.Node{{Op: program.Max, Args: []int{0, 1}}, sum()}},
		{"within its distance", []int{2}, zeroWithin(math.NaN()).Nodes},
		{"within its distance", []int{2}, zeroWithin(0).Nodes},
	} {
		_, err := ofFormula("tanh(t)", 0).Program(t.Context(), certificate.Program{Nodes: c.nodes, Outputs: c.outputs})
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func TestALongProofEndsWithItsWorkOrItsContext(t *testing.T) {
	s, stated := ofFormula("sin(1e9*t)", 0), zeroWithin(1.1)
	nodes, left := []program.Node{{}, {}, must.Get(sumOf(stated.Nodes[0]))}, int64(1<<22)
	if _, err := s.distance(t.Context(), nodes, 2, 0, 1.1, &left); !errors.Is(err, errTooLarge) {
		t.Errorf("got %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := s.Program(ctx, stated); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
