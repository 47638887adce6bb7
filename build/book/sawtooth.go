package book

import (
	"context"
	"fmt"

	"github.com/relu2onnx/relu2onnx/build/internal/block"
	"github.com/relu2onnx/relu2onnx/build/spec"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
)

// MaxFolds is the largest number of folds in a [Sawtooth]. Each fold uses up one
// digit of the input, so float64 has none left long before.
const MaxFolds = 1000

// Sawtooth is the hat function applied Folds times, on [0, 1] (Lemma 3.5). It has
// 2^Folds linear pieces at width 3, and is exact but for underflow.
type Sawtooth struct{ Folds int }

// Goal implements [spec.Builder].
func (s Sawtooth) Goal() (spec.Goal, error) {
	if s.Folds < 1 || s.Folds > MaxFolds {
		return spec.Goal{}, fmt.Errorf("the number of folds is %d: give 1 to %d", s.Folds, MaxFolds)
	}
	domain, err := cube(zero, one, 1)
	return goalOf(domain, formula.Apply(formula.OpSawtooth, formula.Float(float64(s.Folds)), varX)), err
}

// Solve implements [spec.Builder].
func (s Sawtooth) Solve(ctx context.Context, r spec.Request) (*spec.Result, error) {
	return solve(ctx, s, r, func(c *block.Circuit, x []block.Signal, _ float64) (block.Signal, error) {
		f := formula.Apply(formula.OpSawtooth, formula.Float(float64(s.Folds)), block.Variable)
		return c.StateFunction(f, x[0], func() block.Signal { return c.Sawtooth(x[0], s.Folds) }), nil
	}, func() *spec.Reference {
		// Saw(s) has 11s-3 nonzeros, the joint 5 more, and Scale(4^(s+1)) has 18s+35.
		return &spec.Reference{Name: "Lemma 3.5", Depth: 3*s.Folds + 7, Width: 3, Nonzeros: 29*s.Folds + 37, MaxWeight: 1}
	})
}
