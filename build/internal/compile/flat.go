package compile

import (
	"context"
	"errors"
	"math"

	"github.com/relu2onnx/relu2onnx/build/internal/block"
	"github.com/relu2onnx/relu2onnx/build/spec"
	"github.com/relu2onnx/relu2onnx/claim"
	"github.com/relu2onnx/relu2onnx/internal/limits"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/internal/maths/polyline"
)

// A verifier bounds each ReLU that can switch between two lines, so it loses in proportion to the ReLU's weight,
// also where two of them cancel. Folds and squares are made of such pairs. A flat block is one layer with one
// switching hinge for each bend, and relaxing those gives the chord and a tangent of each convex stretch.
// For a solver, a flat block is one table, whose relaxation is the convex hull of its graph.

// More hinges than both of these, in all and for each block, are of no use to a verifier. They are empirical.
const maxFlatHinges, hingesPerBlock = 1 << 15, 1 << 8

// negligibleShares are the parts of eps by which a tiny weight may move its row, if it is dropped. The later ones are for
// programs whose gains make too much of that. They are empirical.
var negligibleShares = []float64{0x1p-8, 0x1p-20, 0}

// IsFlat reports whether each block gets one layer.
func (c *Compiler) IsFlat() bool { return c.problem.Flat || c.maxHinges > 0 }

// suitPurpose has a front end choose among the shapes that suit the problem's purpose best, and then among others.
func (c *Compiler) suitPurpose(ctx context.Context, choose func(*Compiler) (*Outcome, error)) (found *Outcome, err error) {
	p := c.problem
	switch {
	case p.For.IsExact():
	case p.Minimize == spec.Time:
		return c.fastest(ctx, choose)
	default:
		return choose(c)
	}
	shares := negligibleShares
	if p.For == claim.ForMILP { // a dropped weight would turn a hinge away from the others on its sum
		shares = []float64{0}
	}
	for _, p.Flat = range []bool{true, false} {
		for _, share := range shares {
			p.Negligible = share * p.Eps
			if found, err = choose(c); !errors.As(err, new(*spec.UnreachableError)) {
				break
			}
		}
		if !IsRefusal(err) {
			break
		}
	}
	return found, err
}

// checkFlat refuses flat blocks that would be more hinges than are of use.
func (j *job) checkFlat() error {
	most := j.maxHinges
	if j.problem.Flat {
		most = float64(max(maxFlatHinges, hingesPerBlock*j.blocks))
	}
	if j.IsFlat() && j.blocks > 0 && j.hinges() > most {
		return &limits.TooLargeError{What: "hinges in blocks of one layer", Limit: int64(most)}
	}
	return nil
}

// flatPrice returns the price of a block that cannot have squares.
func flatPrice(p Price) Price {
	if p.Hinges > 0 {
		p.Steps = maxShare
	}
	return p
}

// isReadFlat reports whether a block's result is a long sum that rows of hinges will read. Each of those would repeat it.
func (w *wirer) isReadFlat(v int, out block.Signal) bool {
	return w.IsFlat() && w.layers == 0 && w.places[v].layersAfter > 0 && out.Terms() >= termsForFewRows
}

// fromBelow returns a line that equals the given one on z, and whose hinges all point right. The first lies
// far below z, and never switches.
func fromBelow(line polyline.Line, z interval.Interval) block.PivotedLine {
	below := block.FarBelow(z.Hull(line.Knots[0]))
	if below >= line.Knots[0].Lo || math.IsInf(below, 0) {
		return block.PivotedLine{Line: line}
	}
	line, _ = line.WithKnot(below)
	line.Slopes[0] = interval.Interval{}
	return block.PivotedLine{Line: line}
}
