package compile_test

import (
	"math/rand/v2"
	"testing"

	"github.com/relu2onnx/relu2onnx/build/internal/block"
	"github.com/relu2onnx/relu2onnx/build/internal/compile"
	"github.com/relu2onnx/relu2onnx/build/spec"
	"github.com/relu2onnx/relu2onnx/internal/analysis/program"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/internal/maths/polyline"
	"github.com/relu2onnx/relu2onnx/internal/testkit/claimtest"
)

// twin writes a program, and beside it each value's target as a formula, which the compiler never reads.
type twin struct {
	*program.Program
	t       *testing.T
	targets []*formula.Expr
}

func newTwin(t *testing.T, box ...interval.Interval) *twin {
	w := &twin{Program: program.New(box), t: t}
	for _, name := range formula.DefaultNames(len(box)) {
		w.targets = append(w.targets, formula.Var(name))
	}
	return w
}

// stands records the target of a new value, as a formula in the targets a, b and c of its arguments.
func (w *twin) stands(v int, text string, args ...int) int {
	names := map[string]*formula.Expr{}
	for i, arg := range args {
		names["abc"[i:i+1]] = w.targets[arg]
	}
	w.targets = append(w.targets, formula.MustParse(text).Substitute(names))
	return v
}

func (w *twin) constant(text string) interval.Interval {
	value, err := formula.Constant(formula.MustParse(text))
	if err != nil {
		w.t.Fatal(err)
	}
	return value
}

// sum adds k*a + b + 1/3.
func (w *twin) sum(k string, a, b int) int {
	terms := []program.Term{{Value: a, Weight: w.constant(k)}, {Value: b, Weight: interval.Point(1)}}
	if a == b {
		terms = []program.Term{{Value: a, Weight: w.constant(k).Shift(1)}}
	}
	return w.stands(w.AddSum(program.Form{Terms: terms, Bias: w.constant("1/3")}), "("+k+")*a+b+1/3", a, b)
}

// product adds a*b + k*c.
func (w *twin) product(k string, a, b, c int) int {
	form := program.Form{Terms: []program.Term{{Value: c, Weight: w.constant(k)}}}
	return w.stands(w.AddSum(form, program.Product{A: a, B: b, Weight: interval.Point(1)}), "a*b+("+k+")*c", a, b, c)
}

func (w *twin) maximum(a, b int) int {
	return w.stands(w.Add(program.Node{Op: program.Max, Args: []int{a, b}, Range: w.Nodes[a].Range.Max(w.Nodes[b].Range)}), "max(a,b)", a, b)
}

func (w *twin) hypot(a, b int) int {
	length := interval.Hypot(w.Nodes[a].Range, w.Nodes[b].Range)
	return w.stands(w.Add(program.Node{Op: program.Hypot, Args: []int{a, b}, Range: length}), "hypot(a,b)", a, b)
}

// apply adds a function of a, or returns a if the function is not continuous on its range.
func (w *twin) apply(text string, a int) int {
	f, err := program.FromFormula(formula.MustParse(text).Substitute(map[string]*formula.Expr{"a": formula.Var("x")}), "x")
	if err != nil {
		w.t.Fatal(err)
	}
	if f.CheckContinuous(w.t.Context(), w.Nodes[a].Range) != nil {
		return a
	}
	return w.stands(w.addFunction(f, a), text, a)
}

// clip adds a broken line of a.
func (w *twin) clip(a int) int {
	knots := []interval.Interval{w.constant("-1/3"), w.constant("0.7")}
	line := polyline.New(knots, knots, []interval.Interval{{}, interval.Point(1), {}})
	return w.stands(w.addFunction(program.FromLine(line, nil), a), "clip(a,-1/3,0.7)", a)
}

func (w *twin) addFunction(f *program.Function, a int) int {
	x := w.Nodes[a].Range
	return w.Add(program.Node{Op: program.Apply, Function: f, Args: []int{a}, Domain: x, Range: f.Series(interval.Variable(x, 1))[0]})
}

// ripple moves the target of the newest value away from its operation, by up to the distance.
func (w *twin) ripple(distance float64) {
	v := len(w.Nodes) - 1
	w.Nodes[v].Distance, w.Nodes[v].Range = distance, w.Nodes[v].Range.Widen(distance)
	w.targets[v] = formula.MustParse("a+d*cos(99*b)").Substitute(map[string]*formula.Expr{"a": w.targets[v], "b": w.targets[0], "d": formula.Float(distance)})
}

// forgetRanges leaves them to a survey, as the front end for models does.
func (w *twin) forgetRanges() {
	for v := len(w.Box); v < len(w.Nodes); v++ {
		w.Nodes[v].Range, w.Nodes[v].Domain = interval.Entire(), interval.Entire()
	}
}

func (w *twin) compile(style compile.Style, r spec.Request, outputs ...int) (*spec.Result, error) {
	w.Outputs = outputs
	problem, plan := block.ProblemOn(r, formula.DefaultNames(len(w.Box)), w.Box), compile.NewPlan(w.Program, style, nil)
	for _, v := range outputs {
		problem.Targets = append(problem.Targets, w.targets[v])
	}
	return compile.Run(w.t.Context(), problem, func(c *compile.Compiler) (*compile.Outcome, error) {
		return c.Compile(w.t.Context(), plan, r.Shape())
	})
}

// checked compiles the outputs, and holds the network to both parts of its bound in high precision.
func (w *twin) checked(r spec.Request, outputs ...int) *spec.Result {
	w.t.Helper()
	result, err := w.compile(compile.Style{}, r, outputs...)
	if err != nil {
		w.t.Fatal(err)
	}
	claimtest.Check(w.t, result, rand.New(rand.NewPCG(1, 2)))
	return result
}
