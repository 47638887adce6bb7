package book

import (
	"cmp"
	"context"
	"fmt"

	"github.com/relu2onnx/relu2onnx/build/internal/block"
	"github.com/relu2onnx/relu2onnx/internal/base/progress"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// patchFunc returns f(z) within tolerance, for the function f that is being stitched.
// It need only work on the range of z, which is two neighbouring cells.
type patchFunc func(z block.Signal, tolerance float64) (block.Signal, error)

// stitch returns f at the ideal value of x, from patches that run one after another
// beside a running sum (Lemma 3.9). It adds at most 4 to their width. The knots
// must ascend, be at least four, and span the range of x.
//
// Patch i covers the two cells around knot i, and is weighted by a hat psi_i over
// them. The first and last hat stay at 1 towards the ends, so the hats sum to 1. A
// patch reads x clipped to its cells, which keeps it bounded where its hat is 0.
//
// Let e bound the patches' errors and m the products' own. A product is exactly 0
// where its hat is, and at most two hats are not, so
//
//	|sum - f| <= sum_i psi_i |patch_i - f| + 2m <= e + 2m
func stitch(ctx context.Context, c *block.Circuit, x block.Signal, knots []float64, tolerance float64, patch patchFunc) (block.Signal, error) {
	if err := checkKnots(knots, x.Range()); err != nil {
		return block.Signal{}, err
	}
	defer c.NotBefore(0)
	stage := progress.Start(ctx, "stitching patches", len(knots)-2)
	var sum block.Signal
	var values interval.Interval // holds 0 and every patch
	var patchError, productError float64
	for i := 1; i < len(knots)-1; i++ {
		if err := cmp.Or(ctx.Err(), c.Err()); err != nil {
			return block.Signal{}, err
		}
		clipped, hat := window(c, x.Retarget(0), knots, i)
		y, err := patch(clipped, tolerance/2)
		if err != nil {
			return block.Signal{}, err
		}
		product := c.Multiply(y.Retarget(0), c.Store(hat), tolerance/4)
		values = values.Hull(y.Range())
		patchError, productError = max(patchError, y.Error()), max(productError, product.Error())
		// A partial sum is a convex combination of 0 and the patches, but for 2m.
		next := sum.Add(product).Narrow(values.Widen(interval.MulUp(2, productError)))
		if i == 1 {
			sum = next.Named(product.Value())
		} else {
			sum = c.StateTotal(sum, product, next)
		}
		if i < len(knots)-2 {
			sum = c.Store(sum)
			c.NotBefore(sum.Level())
		}
		stage.Add(1)
	}
	return sum.Retarget(interval.AddProductUp(patchError, 2, productError)), nil
}

// window returns x clipped to the cells around knot i, and the hat over them.
func window(c *block.Circuit, x block.Signal, knots []float64, i int) (clipped, hat block.Signal) {
	left, middle, right := knots[i-1], knots[i], knots[i+1]
	hinges := c.Hinges(x, block.Hinge{Knot: left}, block.Hinge{Knot: middle}, block.Hinge{Knot: right})
	steepness := func(from, to float64) interval.Interval {
		return interval.Point(1).Div(interval.Point(to).Shift(-from))
	}
	up, down, base := steepness(left, middle), steepness(middle, right), 0.0
	if i == 1 {
		up, base = interval.Interval{}, 1
	}
	if i == len(knots)-2 {
		down = interval.Interval{}
	}
	clipped = hinges.Combine(1, 0, -1).Shift(left).Narrow(interval.Interval{Lo: left, Hi: right})
	hat = hinges.CombineEnclosed(up, up.Add(down).Neg(), down).Shift(base).Narrow(interval.Interval{Hi: 1})
	clip := formula.Apply(formula.OpClip, block.Variable, formula.Float(left), formula.Float(right))
	rise, fall := one, zero
	if i > 1 {
		rise = ramp(left, middle)
	}
	if i < len(knots)-2 {
		fall = ramp(middle, right)
	}
	state := func(f *formula.Expr, s block.Signal) block.Signal {
		return c.StateFunction(f, x, func() block.Signal { return s })
	}
	return state(clip, clipped), state(formula.Apply(formula.OpSub, rise, fall), hat)
}

// ramp is the broken line that rises from 0 to 1 between two knots.
func ramp(from, to float64) *formula.Expr {
	minus := func(a, b *formula.Expr) *formula.Expr { return formula.Apply(formula.OpSub, a, b) }
	past := func(knot float64) *formula.Expr {
		return formula.Apply(formula.OpRelu, minus(block.Variable, formula.Float(knot)))
	}
	return formula.Apply(formula.OpDiv, minus(past(from), past(to)), minus(formula.Float(to), formula.Float(from)))
}

func checkKnots(knots []float64, x interval.Interval) error {
	if len(knots) < 4 || !(knots[0] <= x.Lo && x.Hi <= knots[len(knots)-1]) {
		return fmt.Errorf("stitching needs at least 4 knots that span %v", x)
	}
	for i, knot := range knots[1:] {
		if !(knots[i] < knot) {
			return fmt.Errorf("the knots %g and %g do not ascend: move the interval nearer to 0, or use float64", knots[i], knot)
		}
	}
	return nil
}
