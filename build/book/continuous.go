package book

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/relu2onnx/relu2onnx/build/internal/block"
	"github.com/relu2onnx/relu2onnx/build/internal/curve"
	"github.com/relu2onnx/relu2onnx/build/spec"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// MaxKnots is the largest number of knots in a [Continuous] network.
const MaxKnots = 100_000

// Continuous is any continuous function of one variable, at a width of at most 9
// (Theorem 3.1). It is a broken line whose knots crowd where the function bends.
type Continuous struct {
	Target *formula.Expr
	Domain formula.Domain
}

// Goal implements [spec.Builder].
func (b Continuous) Goal() (spec.Goal, error) {
	return goalOf(b.Domain, b.Target), checkUnary("continuous", b.Domain, b.Target)
}

// Solve implements [spec.Builder].
func (b Continuous) Solve(ctx context.Context, r spec.Request) (*spec.Result, error) {
	ctx = cmp.Or(ctx, context.Background())
	target, series, err := inContinuousParts(ctx, r, "continuous", b.Domain, b.Target)
	if err != nil {
		return nil, err
	}
	var line curve.Line
	result, err := solve(ctx, b, r, func(c *block.Circuit, x []block.Signal, tolerance float64) (block.Signal, error) {
		options := curve.LineOptions{Tolerance: tolerance, MaxKnots: MaxKnots, Knots: r.Type}
		if line, err = curve.FitLine(ctx, series, x[0].Range(), options); err != nil {
			return block.Signal{}, err
		}
		return c.StateFunction(ofVariable(target), x[0], func() block.Signal {
			y := wireLine(c, x[0], line)
			return y.Retarget(interval.AddUp(y.Error(), line.Error))
		}), nil
	}, func() *spec.Reference { return &spec.Reference{Name: "Theorem 3.1", Width: 9} })
	if errors.Is(err, curve.ErrTooManyKnots) {
		return nil, &spec.TooLargeError{What: "knots", Limit: MaxKnots, Remedy: errors.New("raise eps, or use build")}
	}
	if err != nil {
		return nil, err
	}
	result.Notes = []string{fmt.Sprintf("a broken line of %d pieces", max(len(line.Points)-1, 1))}
	return result, nil
}

// wireLine returns the line's value at an input. Hinges point outward from the flattest piece, so that
// steep pieces, as at a square root, contribute only where they lie and nothing large has to cancel.
func wireLine(c *block.Circuit, x block.Signal, line curve.Line) block.Signal {
	const hingesPerLayer = 6 // beside two lanes for x and one for the sum
	if len(line.Points) == 1 {
		return block.Constant(interval.Point(line.Points[0].Y))
	}
	flattest := 0
	for i := range len(line.Points) - 1 {
		if line.Slope(i).Mag() < line.Slope(flattest).Mag() {
			flattest = i
		}
	}
	grouping := block.Grouping{Size: hingesPerLayer, Abreast: 1, Careful: true}
	return curve.WireLines(c, x, line.Points[flattest].X, grouping, line)[0]
}
