package importer

import (
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
)

// settled remembers the formulas and constants that have become values of the graph.
type settled struct {
	firsts []settlement // by source, which seldom has a second formula
	others map[element]int
}

type settlement struct {
	f     *expression
	value int
}

// valueOf returns the value that e has become. If there is none, e now becomes the given one.
// A node at fault may have left numbers here whose values were never made, so none above that is returned.
func (s *settled) valueOf(e element, fresh int) int {
	if e.varies() {
		if missing := e.source + 1 - len(s.firsts); missing > 0 {
			s.firsts = slices.Grow(s.firsts, missing)[:e.source+1]
		}
		first := &s.firsts[e.source]
		if first.f == nil {
			*first = settlement{e.f, fresh}
		}
		if first.f == e.f {
			return min(first.value, fresh)
		}
	}
	if _, known := s.others[e]; !known {
		s.others[e] = fresh
	}
	return min(s.others[e], fresh)
}

// settle returns a value of the graph for each element, adding those that are still formulas.
func (a *algebra) settle(elements []element) []int {
	values, next := make([]int, len(elements)), a.builder.Values()
	reads, formulas := make([]int, 0, len(elements)), make([]*formula.Expr, 0, len(elements))
	for i, e := range elements {
		if e.varies() && e.f == nil {
			values[i] = e.source
			continue
		}
		f := a.expressionOf(e).formula
		if values[i] = a.settled.valueOf(e, next+len(reads)); values[i] == next+len(reads) {
			a.room.Take(1, 2*perValue)
			reads, formulas = append(reads, max(e.source, 0)), append(formulas, f)
		}
	}
	_, err := a.builder.Elementwise(reads, formulas)
	refuseIf(err)
	return values
}
