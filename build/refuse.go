package build

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/hint"
)

// LimitError says that no network was found within the limits on depth and width.
type LimitError struct {
	Asked  Shape
	Enough Shape // limits within which one was built; zero if the formulas are too large to look for them
}

func (e *LimitError) Error() string {
	if e.Enough == (Shape{}) {
		return fmt.Sprintf("no network that meets eps was found within %v: allow more, or raise eps", e.Asked)
	}
	return fmt.Sprintf("no network that meets eps was found within %v: allow %v", e.Asked, e.Enough)
}

// refuse explains why nothing was found within the limits. If they are at fault, it names
// others, which it has tried.
func (c *compiler) refuse(asked Shape) error {
	if p, err := c.lower(strategy{tableBias: 1}); err == nil && p.blocks > manyBlocks {
		return cmp.Or[error](c.checkRounding(p), &LimitError{Asked: asked})
	}
	free, err := c.smallest(Shape{})
	if err != nil {
		return err
	}
	raised := func(depth, width int) (s Shape) {
		if asked.Depth > 0 {
			s.Depth = max(asked.Depth, depth)
		}
		if asked.Width > 0 {
			s.Width = max(asked.Width, width)
		}
		return s
	}
	m := free.Network.Measures()
	enough := raised(m.Depth, m.Width)
	// Limits that only a huge network meets are poor advice, and slow to try.
	const modestWeights = 1 << 15
	c.ctx = hint.WithoutAdvice(c.ctx)
	c.problem.MaxWeights = min(c.problem.MaxWeights, max(modestWeights, 4*m.Nonzeros))
	tried := []Shape{asked, enough}
	var least int
	if p, err := c.lower(flattest); err == nil {
		least = c.leastDepth(p)
	}
	width := max(asked.Width, c.leastWidth())
	for _, s := range []Shape{raised(least, c.nearest.Width), raised(c.nearest.Depth, c.nearest.Width), raised(2*least, 2*width), raised(4*least, 4*width)} {
		if slices.Contains(tried, s) || !enough.Allows(s.Depth, s.Width) {
			continue
		}
		tried = append(tried, s)
		if _, err := c.smallest(s); err == nil {
			return &LimitError{asked, s}
		}
	}
	return &LimitError{asked, enough}
}
