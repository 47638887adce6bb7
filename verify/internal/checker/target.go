package checker

import (
	"math"
	"slices"

	"github.com/relu2onnx/relu2onnx/claim"
	"github.com/relu2onnx/relu2onnx/internal/analysis/program"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// target is a function of a block's arguments, as one of its inputs. It is a [proof.Smooth].
type target struct {
	inputs int
	args   []argument
	of     func(args ...interval.Series) interval.Series
	knots  []float64 // of the first input, to steer the cuts
}

func (b *block) target(of func(args ...interval.Series) interval.Series) target {
	return target{len(b.inputs), b.args, of, nil}
}

func (t target) Inputs() int  { return t.inputs }
func (t target) Outputs() int { return 1 }

func (t target) Knots(int) []float64 { return t.knots }

// knotsOf returns the values of an input just below and just above each knot of a function, whose
// argument lies in x.
func knotsOf(f *program.Function, a argument, x interval.Interval) (knots []float64) {
	add := func(knot interval.Interval) {
		if t := a.preimage(knot); t.IsFinite() {
			knots = append(knots, math.Nextafter(t.Lo, math.Inf(-1)), math.Nextafter(t.Hi, math.Inf(1)))
		}
	}
	for _, knot := range f.Knots {
		add(interval.Point(knot).Widen(knotBlur * x.Mag()))
	}
	for i := 0; f.Line != nil && i < len(f.Line.Knots); i++ {
		add(f.Line.Knots[i])
	}
	slices.Sort(knots)
	return knots
}

func (t target) Series(inputs []interval.Series) []interval.Series {
	args := make([]interval.Series, len(t.args))
	for k, a := range t.args {
		args[k] = inputs[a.input].Scale(interval.Point(a.scale)).Shift(interval.Point(a.shift))
	}
	return []interval.Series{t.of(args...)}
}

func (t target) Enclose(box formula.Box, out []interval.Interval) error {
	inputs := make([]interval.Series, len(box))
	for i, side := range box {
		inputs[i] = interval.Constant(side, 0)
	}
	out[0] = t.Series(inputs)[0][0]
	return nil
}

func (t target) Eval(x, out []float64) error {
	value := make([]interval.Interval, 1)
	err := t.Enclose(interval.Points(x), value)
	out[0] = value[0].Mid()
	return err
}

// clipped returns f(clip(z)), for a function that is continuous on x. Across an end of x it has a slope,
// and no higher derivative.
func clipped(f *program.Function, x interval.Interval) func(z ...interval.Series) interval.Series {
	return func(args ...interval.Series) interval.Series {
		z := args[0]
		if x.Encloses(z[0]) {
			return f.Series(z)
		}
		inside := interval.Constant(z[0].Max(interval.Point(x.Lo)).Min(interval.Point(x.Hi)), z.Order())
		_, touches := z[0].Intersect(x)
		for k := 1; k < len(z) && touches; k++ {
			if inside[k] = interval.Entire(); k == 1 {
				inside[k] = z[1].Hull(interval.Interval{})
			}
		}
		return f.Series(inside)
	}
}

// written returns a function of the block's arguments as a formula, whose kinks the prover can cancel
// against the network's. It must be defined on the block's box.
func (b *block) written(of func(args ...*formula.Expr) *formula.Expr) (claim.Target, error) {
	names := []string{"u", "v"}[:len(b.inputs)]
	var args []*formula.Expr
	for _, a := range b.args {
		scaled := formula.Apply(formula.OpMul, formula.Float(a.scale), formula.Var(names[a.input]))
		args = append(args, formula.Apply(formula.OpAdd, scaled, formula.Float(a.shift)))
	}
	return formula.Compile(names, of(args...))
}

// hasKinks reports whether a formula has an operation that the prover takes for a broken line.
func hasKinks(e *formula.Expr, seen map[*formula.Expr]bool) bool {
	switch e.Op() {
	case formula.OpAbs, formula.OpRelu, formula.OpMax, formula.OpMin, formula.OpClip, formula.OpSawtooth:
		return !e.IsConstant()
	default:
	}
	for _, arg := range e.Args() {
		if !seen[arg] && hasKinks(arg, seen) {
			return true
		}
		seen[arg] = true
	}
	return false
}
