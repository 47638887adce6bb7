package walk

import (
	"context"
	"math/big"

	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// Corner is an end of a maximal linear piece of a network with one input.
type Corner struct {
	X      *big.Rat
	Y      []*big.Rat
	Slopes []*big.Rat // of each output, on the piece that starts here, or at the very end on the last piece
}

// Corners visits the corners on an interval that has some width, in order. It reports whether it
// came to the end, as [Walker.Walk] does.
func (w *Walker) Corners(ctx context.Context, on interval.Interval, budget int64, visit func(Corner)) bool {
	slopes, isFirst := make([]dyadic, w.network.Outputs()), true
	var start, end affine // with their roots where the piece starts, and at t = 1
	start.slope.set(factorOf(1))
	end.slope.set(factorOf(1))
	end.offset.set(factorOf(-1))
	return w.Walk(ctx, Segment{[]float64{on.Lo}, []float64{on.Hi}}, w.network.Depth(), budget, func(p Piece) bool {
		if bends := w.update(slopes, p.outputs); bends || isFirst {
			visit(p.corner(&start))
		}
		if w.compareRoots(p.end, &end) == 0 {
			visit(p.corner(&end))
		}
		isFirst = false
		start.slope.copy(&p.end.slope)
		start.offset.copy(&p.end.offset)
		return true
	})
}

// corner returns the one at the root of at, which is an end of the piece.
func (p Piece) corner(at *affine) Corner {
	input := &p.walker.inputs[0]
	c := Corner{X: quotient(p.walker.determinant(input, at), &at.slope)}
	for i := range p.outputs {
		c.Y = append(c.Y, quotient(p.walker.determinant(&p.outputs[i], at), &at.slope))
		c.Slopes = append(c.Slopes, quotient(&p.outputs[i].slope, &input.slope))
	}
	return c
}

func quotient(a, b *dyadic) *big.Rat {
	var top, bottom big.Int
	top.Lsh(&a.mantissa, uint(max(a.exponent-b.exponent, 0)))
	bottom.Lsh(&b.mantissa, uint(max(b.exponent-a.exponent, 0)))
	return new(big.Rat).SetFrac(&top, &bottom)
}

func (d *dyadic) copy(from *dyadic) {
	d.mantissa.Set(&from.mantissa)
	d.exponent = from.exponent
}
