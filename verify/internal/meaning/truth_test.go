package meaning_test

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/relu2onnx/relu2onnx/internal/analysis/certificate"
	"github.com/relu2onnx/relu2onnx/internal/analysis/program"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/internal/testkit/bigmath"
	"github.com/relu2onnx/relu2onnx/internal/testkit/exact"
	"github.com/relu2onnx/relu2onnx/verify/internal/meaning"
)

type point = map[string]*big.Float

// sample returns a point of the box, often on its boundary.
func sample(rng *rand.Rand, variables []string, box formula.Box) point {
	at := point{}
	for i, side := range box {
		at[variables[i]] = bigmath.New(min(max(side.Lo+side.Width()*(1.3*rng.Float64()-0.15), side.Lo), side.Hi))
	}
	return at
}

// near allows for the reference's own rounding, which a root can enlarge.
func near(x, y *big.Float, distance float64) bool {
	distance += 0x1p-80 * (1 + math.Abs(bigmath.Float64(x)))
	return bigmath.Within(bigmath.Sub(x, y), -distance*(1+0x1p-50), distance*(1+0x1p-50))
}

func holds(bounds interval.Interval, x *big.Float) bool {
	return bigmath.Within(x, bounds.Lo, bounds.Hi) || near(x, bigmath.New(min(max(bigmath.Float64(x), bounds.Lo), bounds.Hi)), 0)
}

// isHuge reports whether a node is beyond what the reference can evaluate.
func isHuge(n program.Node) bool { return n.Range.Mag() > 1e8 }

// subjects yields the formulas that need each identity, and then random ones of moderate size.
func subjects(t *testing.T, each func(subject, *rand.Rand)) {
	t.Helper()
	for i, text := range rewritten {
		s, err := lower(t, space, text)
		if err != nil {
			t.Fatal(err)
		}
		each(s, rand.New(rand.NewPCG(uint64(*randomFirst), uint64(i)))) //nolint:gosec // seeds are not negative.
	}
	for seed := *randomFirst; seed < *randomFirst+*randomCount/2; seed++ {
		if s, rng, ok := randomSubject(t, seed); ok && !slices.ContainsFunc(s.lowered[0].Program.Nodes, isHuge) {
			each(s, rng)
		}
	}
}

func TestIdentitiesHoldInHighPrecision(t *testing.T) {
	subjects(t, func(s subject, rng *rand.Rand) {
		box := s.lowered[0].Program.Box
		plain, merged, err := meaning.Normalised(t.Context(), s.variables, box, s.targets[0])
		if err != nil {
			t.Fatal(s.name, err)
		}
		for range 3 {
			at := sample(rng, s.variables, box)
			want, errWant := exact.Formula(s.targets[0], at)
			for _, e := range []*formula.Expr{plain, merged} {
				if got, err := exact.Formula(e, at); errors.Join(err, errWant) != nil || !near(want, got, 0) {
					t.Fatalf("%s is %v at %v, and %.300v is %v (%v)", s.name, want, at, e, got, errors.Join(err, errWant))
				}
			}
		}
	})
}

// refute evaluates the stated program in high precision, and returns what is false of the proved one there.
func refute(variables []string, targets []*formula.Expr, stated certificate.Program, proved *program.Program, at point) (failed error) {
	evaluate := func(e *formula.Expr, at point) *big.Float {
		y, err := exact.Formula(e, at)
		if failed = errors.Join(failed, err); err != nil {
			return bigmath.New(0)
		}
		return y
	}
	check := func(ok bool, v int, what string) {
		if !ok {
			failed = errors.Join(failed, fmt.Errorf("the %s of value %d is false at %v: %+v", what, v, at, proved.Nodes[v]))
		}
	}
	var values []*big.Float
	for _, name := range variables {
		values = append(values, at[name])
	}
	number := func(x certificate.Number, enclosure interval.Interval) *big.Float {
		value := bigmath.New(x.Float)
		if x.Formula != "" {
			value = evaluate(formula.MustParse(x.Formula), nil)
		}
		check(holds(enclosure, value), len(values), "weight")
		return value
	}
	for _, s := range stated.Nodes {
		v := len(values)
		n := proved.Nodes[v]
		y := number(s.Bias, n.Bias)
		for i, t := range s.Terms {
			y = bigmath.Add(y, bigmath.Mul(number(t.Weight, n.Terms[i].Weight), values[t.Value]))
		}
		for i, q := range s.Products {
			y = bigmath.Add(y, bigmath.Mul(number(q.Weight, n.Products[i].Weight), bigmath.Mul(values[q.A], values[q.B])))
		}
		switch s.Op {
		case program.Apply:
			t, f := values[s.Args[0]], formula.MustParse(s.Function)
			y = evaluate(f, point{certificate.Variable: t})
			check(holds(n.Domain, t), v, "domain")
			x := min(max(bigmath.Float64(t), n.Domain.Lo), n.Domain.Hi)
			check(holds(n.Function.Series(interval.Variable(interval.Point(x), 0))[0], evaluate(f, point{certificate.Variable: bigmath.New(x)})), v, "function")
		case program.Max:
			y = slices.MaxFunc([]*big.Float{values[s.Args[0]], values[s.Args[1]]}, (*big.Float).Cmp)
		case program.Hypot:
			y = bigmath.Hypot(values[s.Args[0]], values[s.Args[1]])
		}
		if values = append(values, y); s.Target != "" {
			values[v] = evaluate(formula.MustParse(s.Target), at)
		}
		check(near(values[v], y, n.Distance), v, "distance")
		check(holds(n.Range, values[v]), v, "range")
	}
	for i, v := range proved.Outputs {
		y, distance := evaluate(targets[i], at), 0.0
		if v != stated.Outputs[i] {
			distance = proved.Nodes[v].Distance
		}
		check(near(y, values[stated.Outputs[i]], distance), v, "formula")
		check(holds(proved.Nodes[v].Range, y), v, "range")
	}
	return failed
}

var edits = [][2]string{
	{"sin", "cos"}, {"cos", "sin"}, {"+", "-"}, {"-", "+"}, {"*", "/"}, {"max", "min"}, {"abs", "relu"}, {"abs", ""}, {"x", "y"}, {"x", "(-x)"},
	{"2", "3"}, {"1", "1.000000000000000000001"}, {"3", "0"}, {"pi", "e"}, {"exp", "expm1"}, {"(t", "(-t"}, {"^2", "^-2"}, {"sqrt", "cbrt"},
}

// edited makes one replacement in a formula, if that leaves a formula.
func edited(rng *rand.Rand, text string) string {
	for range 20 {
		edit, from := pick(rng, edits...), rng.IntN(len(text)+1)
		changed := text[:from] + strings.Replace(text[from:], edit[0], edit[1], 1)
		if _, err := formula.Parse(changed); err == nil && changed != text {
			return changed
		}
	}
	return text
}

func moved(rng *rand.Rand, x interval.Interval) interval.Interval {
	by := func() float64 { return pick(rng, 0, 1e-9, 1e-3, 0.3, -0.3, -2) * x.Width() }
	return interval.Point(x.Lo + by()).Hull(interval.Point(x.Hi - by()))
}

func mutateNode(rng *rand.Rand, n *certificate.Node, v int, was program.Node) {
	number := func(x *certificate.Number) {
		x.Formula, x.Float = edited(rng, x.Formula), pick(rng, -x.Float, 0, math.Nextafter(x.Float, 9), x.Float+1, math.Inf(1))
	}
	index := func() int { return rng.IntN(v+2) - rng.IntN(2) }
	n.Terms, n.Products, n.Args = slices.Clone(n.Terms), slices.Clone(n.Products), slices.Clone(n.Args)
	switch kind := rng.IntN(12); {
	case kind == 0:
		n.Op = program.Op(pick[uint8](rng, 0, 1, 2, 3, 4, 5))
	case kind <= 2 && n.Target != "":
		n.Target, n.Shift = pick(rng, n.Target, edited(rng, n.Target)), pick(rng, n.Shift, 0, 1, -n.Shift)
	case kind == 1 && n.Op == program.Sum:
		n.Target, n.Distance = pick(rng, "x", "x*y", "sqrt(x)", "abs(x)^y"), pick(rng, 0, 1e-3, 10)
	case kind <= 4:
		n.Range = new(moved(rng, was.Range))
	case kind <= 6 && n.Op == program.Apply:
		n.Domain = pick(rng, nil, new(moved(rng, was.Domain)))
	case kind <= 9 && n.Op == program.Apply:
		n.Function = edited(rng, n.Function)
	case len(n.Args) > 0:
		n.Args[rng.IntN(len(n.Args))] = index()
	case kind <= 6 && len(n.Terms) > 0:
		number(&n.Terms[rng.IntN(len(n.Terms))].Weight)
	case kind == 7 && len(n.Terms) > 0:
		n.Terms[rng.IntN(len(n.Terms))].Value = index()
	case kind <= 9 && len(n.Products) > 0:
		number(&n.Products[rng.IntN(len(n.Products))].Weight)
	case kind == 10 && len(n.Products) > 0:
		n.Products[rng.IntN(len(n.Products))].A = index()
	default:
		number(&n.Bias)
	}
}

func TestWhatIsAcceptedIsTrue(t *testing.T) {
	accepted, refused := 0, 0
	subjects(t, func(s subject, rng *rand.Rand) {
		for try := range 5 { // the first is not mutated
			l := pick(rng, s.lowered...)
			targets, box, stated := slices.Clone(s.targets), slices.Clone(l.Program.Box), l.Stated
			stated.Nodes = slices.Clone(stated.Nodes)
			switch kind := rng.IntN(4); {
			case try == 0:
			case kind == 0:
				targets[0] = formula.MustParse(edited(rng, targets[0].String()))
			case kind == 1 || len(stated.Nodes) == 0:
				i := rng.IntN(len(box))
				box[i] = moved(rng, box[i])
			default:
				i := rng.IntN(len(stated.Nodes))
				mutateNode(rng, &stated.Nodes[i], len(box)+i, l.Program.Nodes[len(box)+i])
			}
			proved, err := meaning.Formulas(t.Context(), s.variables, targets, box, stated)
			if err != nil {
				refused++
				continue
			}
			if accepted++; slices.ContainsFunc(proved.Nodes[:len(box)+len(stated.Nodes)], isHuge) {
				continue
			}
			for range 3 {
				if err := refute(s.variables, targets, stated, proved, sample(rng, s.variables, box)); err != nil {
					t.Fatalf("%v on %v: %v\n%s", targets, box, err, describe(len(box), stated))
				}
			}
		}
	})
	if t.Log(accepted, "accepted,", refused, "refused"); accepted < refused || refused == 0 {
		t.Fail()
	}
}

// TestRemainderReachesItsGoal states x^2 on [0, 1] by folds. With k of them, the error is 4^-(k+1).
func TestRemainderReachesItsGoal(t *testing.T) {
	for _, folds := range []int{2, 6, 10} {
		term := func(v int, weight float64) certificate.ExactTerm {
			return certificate.ExactTerm{Value: v, Weight: certificate.Number{Float: weight}}
		}
		least := math.Ldexp(1, -2*folds-2)
		var stated certificate.Program
		total := certificate.Node{Op: program.Sum, Terms: []certificate.ExactTerm{term(0, 1)}, Distance: 1.01 * least}
		for k := range folds {
			stated.Nodes = append(stated.Nodes,
				certificate.Node{Op: program.Apply, Function: "relu(t-0.5)", Args: []int{2 * k}},
				certificate.Node{Op: program.Sum, Terms: []certificate.ExactTerm{term(2*k, 2), term(2*k+1, -4)}})
			total.Terms = append(total.Terms, term(2*k+2, -math.Ldexp(1, -2*k-2)))
		}
		stated.Nodes, stated.Outputs = append(stated.Nodes, total), []int{2*folds + 1}
		proved, err := meaning.Formulas(t.Context(), []string{"x"}, []*formula.Expr{formula.MustParse("x^2")}, formula.Box{{Hi: 1}}, stated)
		if err != nil {
			t.Fatal(err)
		}
		if got := proved.Nodes[proved.Outputs[0]].Distance; got < least || got > total.Distance {
			t.Errorf("%d folds are within %g, want %g", folds, got, least)
		}
	}
}

// TestHugeProgramsEndSoon gives nests that would not fit in memory if they were multiplied or written out.
func TestHugeProgramsEndSoon(t *testing.T) {
	for _, function := range []string{"t^2", "(t+1)^4000/2^1000", "t*t/4+t/4", "sin(t)+cos(t)+t/3", "max(t,t^2)/3", "1/(2+t)+1/(3+t)", "sqrt(t^2+abs(t))", "0.3^4000*t"} {
		stated := certificate.Program{Outputs: []int{400}}
		for v := range 400 {
			stated.Nodes = append(stated.Nodes, certificate.Node{Op: program.Apply, Function: function, Args: []int{v}})
		}
		proved, err := meaning.Formulas(t.Context(), []string{"x"}, []*formula.Expr{formula.MustParse("x")}, formula.Box{{Hi: 0.1}}, stated)
		if err == nil && proved.Nodes[proved.Outputs[0]].Distance < 0.05 {
			t.Errorf("a nest of %s is taken to be near x", function)
		}
	}
}

func BenchmarkFormulas(b *testing.B) {
	s, err := lower(b, "c=1:5,v=1:5,u=1:5", "(u+v)/(1+u*v/c^2)")
	for l := s.lowered[0]; err == nil && b.Loop(); {
		_, err = meaning.Formulas(b.Context(), s.variables, s.targets, l.Program.Box, l.Stated)
	}
	if err != nil {
		b.Fatal(err)
	}
}
