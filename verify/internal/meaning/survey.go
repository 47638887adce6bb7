package meaning

import (
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/analysis/certificate"
	"github.com/relu2onnx/relu2onnx/internal/analysis/gains"
	"github.com/relu2onnx/relu2onnx/internal/analysis/program"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// surveyed encloses a value by zonotopes on cells, which hold their own along a loop. One survey serves all
// values, and reads the stated operations alone. It assumes that their functions are continuous where their
// arguments lie, which has been proved of this value and all before it.
func (m *matcher) surveyed(v int) interval.Interval {
	// Empirical: a hint that is closer to the samples than this share of its width came from a search.
	const work, minRoom = 1 << 30, 1.0 / 32
	if m.ranges == nil {
		found, err := gains.Ranges(m.ctx, m.operations(), work, func(v int, sampled interval.Interval) interval.Interval {
			goal := interval.Entire()
			if v < len(m.box) || m.stated[v-len(m.box)].Range == nil {
				return goal
			}
			hint := *m.stated[v-len(m.box)].Range
			roomy := sampled.Widen(minRoom * sampled.Width())
			if hint.Lo < roomy.Lo {
				goal.Lo = hint.Lo
			}
			if hint.Hi > roomy.Hi {
				goal.Hi = hint.Hi
			}
			return goal
		})
		if m.ranges = append([]interval.Interval{}, found...); err != nil {
			m.Fail(err)
		}
	}
	if v >= len(m.ranges) {
		return interval.Entire()
	}
	return m.ranges[v]
}

// operations returns the stated program without ranges. It ends before the first node that is malformed, or
// whose target is not its operation.
func (m *matcher) operations() *program.Program {
	p := program.New(m.box)
	end := slices.IndexFunc(m.stated, func(n certificate.Node) bool { return n.Target != "" })
	for i, stated := range m.stated {
		n, err := enclosed(stated)
		if err != nil || i == end {
			break
		}
		if n.Op == program.Apply {
			f, err := m.parse(stated.Function)
			if err != nil {
				break
			}
			n.Function = f.Function
		}
		n.Range, n.Domain = interval.Entire(), interval.Entire()
		p.Add(n)
	}
	return p
}
