package unary

import (
	"errors"

	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// findCut returns a place at which two tables would round less than one.
//
// Where f is infinitely steep at 0, the hinges of one side or the other would grow huge and have
// to cancel. At the end of a table they point at the steep place, and stay small. Otherwise
// halves have fewer hinges and shorter ones, which can make up for a near miss.
func (s *search) findCut(f interval.Func) (cut float64, ok bool) {
	if s.x.Lo < 0 && s.x.Hi > 0 && !f(interval.Variable(interval.Interval{}, 1))[1].IsFinite() {
		return 0, true
	}
	cut = s.Type.Round(s.x.Mid())
	return cut, !s.afterCut && s.leastTotal < 2*s.Tolerance && s.x.Lo < cut && cut < s.x.Hi
}

// trySplit designs each side of a cut on its own.
func (s *search) trySplit(whole *view) error {
	cut, ok := s.findCut(whole.f)
	if !ok || s.Goal.MaxDepth == 1 {
		return nil
	}
	options := s.Options
	options.Tolerance = s.Tolerance * (besidesRounding / 2)
	options.InputTerms, options.afterCut, options.Goal.Addends = 1, true, 0
	options.Goal.MaxDepth, options.Goal.MaxWidth = max(s.Goal.MaxDepth-1, 0), (s.Goal.MaxWidth+1)/2
	var sides []*Plan
	for _, side := range []interval.Interval{{Lo: s.x.Lo, Hi: cut}, {Lo: cut, Hi: s.x.Hi}} {
		plan, err := DesignFunc(s.ctx, whole.f, side, options)
		if errors.As(err, new(*UnreachableError)) {
			return nil
		}
		if err != nil {
			return err
		}
		sides = append(sides, plan)
	}
	s.proveSplit(whole, cut, sides[0], sides[1])
	return nil
}
