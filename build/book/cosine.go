package book

import (
	"cmp"
	"context"

	"github.com/relu2onnx/relu2onnx/build/internal/block"
	"github.com/relu2onnx/relu2onnx/build/internal/wave"
	"github.com/relu2onnx/relu2onnx/build/spec"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// Cosine is cos(Frequency*x - Phase) on [-Radius, Radius], at a width of at most 9
// (Theorem 3.2). Doubling the frequency adds three layers.
type Cosine struct {
	Frequency *formula.Expr // default 1
	Phase     *formula.Expr // default 0
	Radius    *formula.Expr // default 1
}

// Sine is sin(Frequency*x - Phase), a [Cosine] a quarter period later (Corollary 3.1).
type Sine Cosine

// Goal implements [spec.Builder].
func (w Cosine) Goal() (spec.Goal, error) { return w.goal(formula.OpCos) }

// Goal implements [spec.Builder].
func (w Sine) Goal() (spec.Goal, error) { return Cosine(w).goal(formula.OpSin) }

func (w Cosine) goal(op formula.Op) (spec.Goal, error) {
	var read parameters
	frequency, phase := read.number("the frequency", w.Frequency, one), read.number("the phase", w.Phase, zero)
	angle := times(frequency.expr, varX)
	if !phase.expr.Equal(zero) {
		angle = formula.Apply(formula.OpSub, angle, phase.expr)
	}
	return read.centred(formula.Apply(op, angle), w.Radius, 1)
}

// Solve implements [spec.Builder].
func (w Cosine) Solve(ctx context.Context, r spec.Request) (*spec.Result, error) {
	return w.build(ctx, r, sinusoid{w, "Theorem 3.2", 0})
}

// Solve implements [spec.Builder].
func (w Sine) Solve(ctx context.Context, r spec.Request) (*spec.Result, error) {
	return Cosine(w).build(ctx, r, sinusoid{w, "Corollary 3.1", 0.5})
}

// sinusoid is a builder of cos(z - pi*lag).
type sinusoid struct {
	spec.Builder
	source string
	lag    float64
}

func (w Cosine) build(ctx context.Context, r spec.Request, kind sinusoid) (*spec.Result, error) {
	ctx = cmp.Or(ctx, context.Background())
	goal, err := kind.Goal()
	if err != nil {
		return nil, err
	}
	rate := valueOf(w.Frequency, one).Div(interval.Pi())
	lag := valueOf(w.Phase, zero).Div(interval.Pi()).Shift(kind.lag)
	return solve(ctx, kind, r, func(c *block.Circuit, x []block.Signal, tolerance float64) (block.Signal, error) {
		return wave.CosPi(ctx, c, x[0], wave.Wave{Rate: rate, Phase: lag.Neg(), Formula: ofVariable(goal.Formulas[0])}, tolerance)
	}, func() *spec.Reference {
		depth := cosineDepth(rate.Mid(), lag.Mid(), valueOf(w.Radius, one).Mid(), theoremEps(r.Eps))
		return reference(kind.source, depth, 9)
	})
}
