package gains

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/analysis/program"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/internal/maths/polyline"
	"github.com/relu2onnx/relu2onnx/internal/testkit/must"
)

// twin is a function both as a program has it and as package math computes it.
type twin struct {
	function *program.Function
	at       func(float64) float64
}

func written(text string, at func(float64) float64) twin {
	return twin{must.Get(program.FromFormula(formula.MustParse(text), "x")), at}
}

func broken(at func(float64) float64, corners ...float64) twin {
	points := make([]polyline.Point, len(corners))
	for i, x := range corners {
		points[i] = polyline.Point{X: x, Y: at(x)}
	}
	return twin{program.FromLine(polyline.Through(points), nil), at}
}

var (
	gentle = []twin{
		written("tanh(x)", math.Tanh),
		written("sin(x)", math.Sin),
		written("exp(-x^2)", func(x float64) float64 { return math.Exp(-x * x) }),
		written("sigmoid(3*x)", func(x float64) float64 { return 1 / (1 + math.Exp(-3*x)) }),
		written("gelu(x)", func(x float64) float64 { return x * math.Erfc(-x/math.Sqrt2) / 2 }),
		written("x/(1+abs(x))", func(x float64) float64 { return x / (1 + math.Abs(x)) }),
		written("relu(x)+expm1(min(x,0))", func(x float64) float64 { return max(x, 0) + math.Expm1(min(x, 0)) }),
		written("abs(sin(2*x))", func(x float64) float64 { return math.Abs(math.Sin(2 * x)) }),
		broken(func(x float64) float64 { return max(x, 0) }, -1, 0, 1),
		broken(func(x float64) float64 { return math.Abs(math.Abs(x) - 1) }, -2, -1, 0, 1, 2),
	}
	// These have an infinite slope at 0, and squareRoot has no value below it.
	steep      = []twin{written("cbrt(x)", math.Cbrt), written("sqrt(abs(x))", func(x float64) float64 { return math.Sqrt(math.Abs(x)) })}
	squareRoot = written("sqrt(x)", math.Sqrt)
)

// reference is a random program with its allowance, and beside it the real operations.
type reference struct {
	program *program.Program
	Allowance

	operations []func(values []float64) float64 // by value
	misses     []float64                        // of each target, from the operation on its arguments' targets

	rng    *rand.Rand
	ranged bool // the nodes have ranges, as those of a formula do
	cap    float64
}

// newReference returns up to seven narrow stages with skips.
func newReference(rng *rand.Rand) *reference {
	box := make(formula.Box, 1+rng.IntN(3))
	for i := range box {
		box[i] = interval.Point(rng.NormFloat64()).Widen(math.Ldexp(float64(min(rng.IntN(12), 1)), 1-rng.IntN(9)))
	}
	r := &reference{program: &program.Program{Box: box}, rng: rng, ranged: rng.IntN(2) == 0, cap: math.Ldexp(1, -2-rng.IntN(14))}
	var newest []int
	for i, side := range box {
		newest = append(newest, r.add(program.Node{Op: program.Input, Range: side}, false, func(x []float64) float64 { return x[i] }))
	}
	for range 1 + rng.IntN(7) {
		stage := make([]int, 1+rng.IntN(3))
		for i := range stage {
			stage[i] = r.nonlinear(newest)
		}
		newest = stage
	}
	for range 1 + rng.IntN(2) {
		r.program.Outputs = append(r.program.Outputs, r.sum(newest, rng.IntN(2)))
	}
	return r
}

func (r *reference) add(n program.Node, cut bool, operation func([]float64) float64) int {
	limit, miss := r.cap*float64(r.rng.IntN(3)), 0.0
	if n.Op != program.Input && n.Op != program.Hypot && r.rng.IntN(6) == 0 {
		n.Distance = limit / 2
		miss = r.either(n.Distance)
	}
	if n.Range = n.Range.Widen(n.Distance); !r.ranged && n.Op != program.Input {
		n.Range = interval.Entire()
	}
	r.Caps, r.Cuts = append(r.Caps, limit), append(r.Cuts, cut)
	r.operations, r.misses = append(r.operations, operation), append(r.misses, miss)
	return r.program.Add(n)
}

func (r *reference) either(size float64) float64 { return math.Copysign(size, r.rng.NormFloat64()) }

func (r *reference) rangeOf(v int) interval.Interval { return r.program.Nodes[v].Range }

// weight returns a real number, and an enclosure that now and then has it at one end.
func (r *reference) weight() (float64, interval.Interval) {
	w := r.rng.NormFloat64()
	if r.rng.IntN(16) == 0 {
		return w, interval.Point(w).Hull(interval.Point(w + r.either(1.0/64)))
	}
	return w, interval.Point(w)
}

// sum reads the given values and perhaps an older one.
func (r *reference) sum(reads []int, products int) int {
	if older := r.rng.IntN(2 * len(r.operations)); older < len(r.operations) && !slices.Contains(reads, older) {
		reads = append(slices.Clone(reads), older)
	}
	bias, enclosure := r.weight()
	n := program.Node{Op: program.Sum, Form: program.Form{Bias: enclosure}, Range: enclosure}
	var weights []float64
	for _, v := range reads {
		w, enclosure := r.weight()
		weights, n.Terms = append(weights, w), append(n.Terms, program.Term{Value: v, Weight: enclosure})
		n.Range = n.Range.Add(enclosure.Mul(r.rangeOf(v)))
	}
	for range products {
		w, enclosure := r.weight()
		a, b := reads[r.rng.IntN(len(reads))], reads[r.rng.IntN(len(reads))]
		weights, n.Products = append(weights, w), append(n.Products, program.Product{A: a, B: b, Weight: enclosure})
		n.Range = n.Range.Add(enclosure.Mul(r.rangeOf(a)).Mul(r.rangeOf(b)))
	}
	return r.add(n, false, func(values []float64) float64 {
		sum := bias
		for i, v := range reads {
			sum += weights[i] * values[v]
		}
		for i, q := range n.Products {
			sum += weights[len(reads)+i] * values[q.A] * values[q.B]
		}
		return sum
	})
}

func (r *reference) apply(f twin, arg int, cut bool) int {
	n := program.Node{Op: program.Apply, Function: f.function, Args: []int{arg}, Domain: r.rangeOf(arg), Range: interval.Entire()}
	if n.Domain.IsFinite() {
		n.Range = f.function.Series(interval.Variable(n.Domain, 0))[0]
	}
	return r.add(n, cut, func(values []float64) float64 { return f.at(values[arg]) })
}

func (r *reference) nonlinear(reads []int) int {
	kind := r.rng.IntN(16)
	if kind < 2 {
		return r.sum(reads, 1+kind*(1+r.rng.IntN(8)))
	}
	a := r.sum(reads, 0)
	switch {
	case kind > 5:
		return r.apply(gentle[r.rng.IntN(len(gentle))], a, r.rng.IntN(32) == 0)
	case kind == 5:
		return r.apply(steep[r.rng.IntN(len(steep))], a, r.rng.IntN(2) == 0)
	}
	b := r.sum(reads, 0)
	if kind == 4 {
		n := program.Node{Op: program.Max, Args: []int{a, b}, Range: r.rangeOf(a).Max(r.rangeOf(b))}
		return r.add(n, false, func(values []float64) float64 { return max(values[a], values[b]) })
	}
	n := program.Node{Op: program.Hypot, Args: []int{a, b}, Range: interval.Hypot(r.rangeOf(a), r.rangeOf(b))}
	length := r.add(n, false, func(values []float64) float64 { return math.Hypot(values[a], values[b]) })
	if kind == 3 {
		return r.apply(squareRoot, length, true)
	}
	return length
}

// targets returns every node's target at x.
func (r *reference) targets(x []float64) []float64 {
	values := append(slices.Clone(x), r.misses[len(x):]...)
	for v, operation := range r.operations {
		values[v] = operation(values) + r.misses[v]
	}
	return values
}

// run returns what a network with the given local errors computes. That of a cut is its whole
// distance from the operation on the targets.
func (r *reference) run(targets, errors []float64) []float64 {
	values := slices.Clone(targets)
	for v, operation := range r.operations {
		if op := r.program.Nodes[v].Op; r.Cuts[v] || op == program.Max || op == program.Hypot {
			values[v] = operation(targets) + errors[v]
		} else {
			values[v] = operation(values) + errors[v]
		}
	}
	return values
}

// largestErrors gives each node, with either sign, all that its Distance leaves of its cap.
func (r *reference) largestErrors() []float64 {
	errors := make([]float64, len(r.Caps))
	for v, n := range r.program.Nodes {
		errors[v] = r.either(r.Caps[v] - n.Distance)
	}
	return errors
}

// pointIn prefers the ends of each side.
func (r *reference) pointIn(box formula.Box) []float64 {
	x := make([]float64, len(box))
	for i, side := range box {
		x[i] = []float64{side.Lo, side.Hi, min(side.Lo+r.rng.Float64()*side.Width(), side.Hi)}[r.rng.IntN(3)]
	}
	return x
}
