package checker

import (
	"math"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/internal/maths/polyline"
	"github.com/relu2onnx/relu2onnx/network"
)

// isRelu reports whether a line is the relu, and the block is that of its very argument. A comparison of
// their values would round, and a model that is copied should keep its approximation bound of 0.
func (b *block) isRelu(line *polyline.Line) bool {
	if line == nil || len(b.inputs) != 1 || len(b.rows) != 2 {
		return false
	}
	a, hinge, last := b.args[0], b.rows[0], b.rows[1]
	return slices.Equal(line.Knots, relu.Line.Knots) && slices.Equal(line.Values, relu.Line.Values) && slices.Equal(line.Slopes, relu.Line.Slopes) &&
		slices.Equal(hinge.Terms, []network.Term{{Weight: a.scale}}) && hinge.Bias == a.shift && slices.Equal(last.Terms, termOn(1)) && last.Bias == 0
}

// asLine is [lineOf] for the block on a part of its box.
func (b *block) asLine(box interval.Interval) (line polyline.Line, miss float64, ok bool) {
	if len(b.inputs) != 1 || !box.IsFinite() {
		return line, 0, false
	}
	return lineOf(b.rows, box, b.spend)
}

// missOfLine compares a broken line with another, which is within moved of the block on a part of its box.
// Their difference is one too, so it is largest at an end or at a knot of either.
func (b *block) missOfLine(line *polyline.Line, own polyline.Line, moved float64, box interval.Interval) (miss float64) {
	a := b.args[0]
	points := append(slices.Clone(own.Knots), interval.Point(box.Hi))
	if a.scale != 0 {
		for _, knot := range line.Knots {
			points = append(points, a.preimage(knot))
		}
	}
	b.spend(len(points))
	for _, t := range points {
		if t, inside := t.Intersect(box); inside {
			miss = max(miss, own.Range(t).Sub(line.Range(a.at(t))).Mag())
		}
	}
	return interval.AddUp(miss, moved)
}

// missOfPieces does so with any target, piece by piece. A piece is halved while its
// bound is above the goal, and well above every error that has been seen.
func (b *block) missOfPieces(target target, own polyline.Line, moved float64, box interval.Interval) (miss float64) {
	enough, cells := b.goal(), int64(0)
	for i, knot := range own.Knots {
		difference := func(t interval.Series) interval.Series {
			return target.Series([]interval.Series{t})[0].Sub(t.Shift(knot.Neg()).Scale(own.Slopes[i+1]).Shift(own.Values[i]))
		}
		piece := interval.Interval{Lo: knot.Lo, Hi: box.Hi}
		if i+1 < len(own.Knots) {
			piece.Hi = own.Knots[i+1].Hi
		}
		for open := []interval.Interval{piece}; len(open) > 0; cells++ {
			cell := open[len(open)-1]
			open = open[:len(open)-1]
			bound, mid := interval.RangeOn(difference, cell, pieceOrder).Mag(), cell.Mid()
			if bound > enough {
				seen := interval.RangeOn(difference, interval.Point(mid), 0)
				enough = max(enough, math.FMA(1+errorSlack, seen.Mig(), 4*seen.Width()))
			}
			if bound > enough && cell.Lo < mid && mid < cell.Hi && cells < b.cellsLeft && b.ctx.Err() == nil {
				lo, hi := cell.Bisect()
				open = append(open, hi, lo)
			} else {
				miss = max(miss, bound)
			}
		}
	}
	b.charge(cells)
	return b.noted(interval.AddUp(miss, moved))
}
