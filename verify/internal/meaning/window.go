package meaning

import (
	"github.com/relu2onnx/relu2onnx/internal/analysis/certificate"
	"github.com/relu2onnx/relu2onnx/internal/analysis/program"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// windowed returns the product of f(clip(u, l, r)) and h(u), for a broken line h that is 0 wherever u is
// outside [l, r]. That is f(u) h(u), if f is defined on all that u reaches. It is multiplied out, so that
// windows which add up to 1 cancel.
func (m *matcher) windowed(q certificate.Product) (poly, bool) {
	patch, hat := &m.program.Nodes[q.A], &m.program.Nodes[q.B]
	if patch.Op != program.Apply || hat.Op != program.Apply || hat.Function.Line == nil {
		return nil, false
	}
	clip, u := &m.program.Nodes[patch.Args[0]], hat.Args[0]
	if clip.Op != program.Apply || clip.Args[0] != u || clip.Function.Formula.Op() != formula.OpClip || !m.Spend(m.values[patch.Args[0]].cost) {
		return nil, false
	}
	args, reach, line := clip.Function.Formula.Args(), m.program.Nodes[u].Range, hat.Function.Line
	l, errLeft := formula.Constant(args[1])
	r, errRight := formula.Constant(args[2])
	if errLeft != nil || errRight != nil || args[0].Op() != formula.OpVar || l.Hi > r.Lo || !reach.IsFinite() {
		return nil, false
	}
	last := len(line.Knots) - 1
	before := l.Hi <= reach.Lo || l.Hi <= line.Knots[0].Lo && line.Values[0].Mag() == 0 && line.Slopes[0].Mag() == 0
	after := r.Lo >= reach.Hi || r.Lo >= line.Knots[last].Hi && line.Values[last].Mag() == 0 && line.Slopes[last+1].Mag() == 0
	if !before || !after {
		return nil, false
	}
	whole := certificate.Node{Args: []int{u}, Function: patch.Function.Formula.String()}
	f, _, err := m.function(whole)
	if err != nil {
		return nil, false
	}
	hat.Function.Support = &interval.Interval{Lo: l.Lo, Hi: r.Hi}
	return m.Distribute(m.values[q.B].poly, m.Single(m.translate(f.Formula, map[string]poly{certificate.Variable: m.values[u].poly}))), true
}
