package meaning

import (
	"context"

	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/internal/maths/ring"
)

type (
	poly   = ring.Poly
	factor = ring.Factor
	atom   = ring.Atom
)

// An algebra is a ring of functions that are defined on the whole of a box, with the identities between them.
type algebra struct {
	*ring.Ring
	ctx       context.Context
	variables []string
	box       formula.Box
	inputs    map[string]poly

	typed     map[uint64]poly
	radicands []poly // positive constants whose roots are atoms
	facts     map[uint64][]fact
	samples   map[*atom]interval.Interval

	searching int // the work left for ranges
	depth     int // of the formula that is being read
}

// maxSearching limits the searches of one algebra. The largest formulas that can be built take a part of it.
const maxSearching = 1 << 22

func newAlgebra(ctx context.Context, variables []string, box formula.Box) *algebra {
	r := &algebra{
		Ring: ring.New(), ctx: ctx, variables: variables, box: box, inputs: map[string]poly{},
		typed: map[uint64]poly{}, facts: map[uint64][]fact{}, samples: map[*atom]interval.Interval{}, searching: maxSearching,
	}
	for i, name := range variables {
		if r.inputs[name] = r.Float(box[i].Lo); !box[i].IsPoint() {
			r.inputs[name] = r.NewAtom(&atom{Op: formula.OpVar, Expr: formula.Var(name), Value: box[i]})
		}
	}
	return r
}
