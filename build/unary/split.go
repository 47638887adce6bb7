package unary

import (
	"errors"

	"github.com/relu2onnx/relu2onnx/build/block"
	"github.com/relu2onnx/relu2onnx/interval"
)

// trySplit considers a plan for each side of 0, if f may be infinitely steep there:
//
//	f(x) = f(min(x, 0)) + f(max(x, 0)) - f(0)
//
// In one table, the steep hinges of one side or the other would grow huge and have to cancel.
// At the end of a table they point at the steep place, and stay small.
func (s *search) trySplit(whole *view) error {
	if s.x.Lo >= 0 || s.x.Hi <= 0 || s.Goal.MaxDepth == 1 || whole.f(interval.Variable(interval.Interval{}, 1))[1].IsFinite() {
		return nil
	}
	options := s.Options
	options.Tolerance, options.InputTerms = s.Tolerance*(15.0/32), 1
	options.Goal.MaxDepth, options.Goal.MaxWidth = max(s.Goal.MaxDepth-1, 0), (s.Goal.MaxWidth+1)/2
	var sides [2]*Plan
	for i, side := range []interval.Interval{{Lo: s.x.Lo}, {Hi: s.x.Hi}} {
		var err error
		if sides[i], err = DesignFunc(s.ctx, whole.f, side, options); errors.As(err, new(*UnreachableError)) {
			return nil
		} else if err != nil {
			return err
		}
	}
	level := block.Constant(whole.f(interval.Variable(interval.Interval{}, 0))[0])
	both := func(c *block.Circuit, z, base block.Signal) block.Signal {
		left, right := sides[0].Wire(c, c.Relu(z.Neg()).Neg()), sides[1].Wire(c, c.Relu(z))
		return c.Accumulate(base, left, right, level.Neg())
	}
	s.accept(s.measure(whole, both, 0, "below 0 "+sides[0].Description+"; above it "+sides[1].Description))
	return nil
}
