package block

import (
	"github.com/relu2onnx/relu2onnx/build/internal/curve"
	"github.com/relu2onnx/relu2onnx/interval"
)

// BrokenLine returns the line's value at z, with at most the given number of hinges
// in a layer and a running sum beside them (Theorem 3.1). The target is the line
// itself, continued straight past its ends.
//
// Hinges point outward from the flattest piece, so that steep pieces, as at a
// square root, contribute only where they lie and nothing large has to cancel.
func (c *Circuit) BrokenLine(z Signal, line curve.Line, perLayer int) Signal {
	if len(line.Points) == 1 {
		return Constant(interval.Point(line.Points[0].Y))
	}
	pivot, steepest := 0, 0.0
	for i := range len(line.Points) - 1 {
		if line.Slope(i).Mag() < line.Slope(pivot).Mag() {
			pivot = i
		}
		steepest = max(steepest, line.Slope(i).Mag())
	}
	// The two ends give the range only while z stays between them.
	first, last := line.Points[0], line.Points[len(line.Points)-1]
	values := interval.Point(first.Y)
	for _, p := range line.Points {
		values = values.Hull(interval.Point(p.Y))
	}
	overshoot := max(0, interval.SubUp(first.X, z.bounds.Lo), interval.SubUp(z.bounds.Hi, last.X))
	return Apply(Lemma{
		Range:     values.Widen(interval.MulUp(steepest, overshoot)),
		Error:     interval.MulUp(steepest, z.err),
		Lipschitz: []float64{steepest},
	}, func(in ...Signal) Signal { return c.sumHinges(in[0], line, pivot, perLayer) }, z)
}

func (c *Circuit) sumHinges(z Signal, line curve.Line, pivot, perLayer int) Signal {
	defer c.NotBefore(c.floor)
	anchor := line.Points[pivot]
	sum := z.Shift(-anchor.X).Times(line.Slope(pivot)).Shift(anchor.Y)
	for first := 1; first < len(line.Points)-1; first += perLayer {
		var hinges []Hinge
		var bends []interval.Interval
		for i := first; i < min(first+perLayer, len(line.Points)-1); i++ {
			hinges = append(hinges, Hinge{Knot: line.Points[i].X, Left: i <= pivot})
			bends = append(bends, line.Slope(i).Sub(line.Slope(i-1)))
		}
		sum = c.Store(sum)
		group := c.Hinges(z, hinges...).CombineEnclosed(bends...)
		sum = sum.Add(group)
		c.NotBefore(max(c.floor, group.Level()+1))
	}
	return sum
}
