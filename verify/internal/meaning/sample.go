package meaning

import (
	"math"

	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/internal/maths/ring"
)

// sample encloses p at one point of the box, whose coordinates bear no simple relation to each other.
func (r *algebra) sample(p poly) interval.Interval { return p.EncloseBy(r.sampleAtom) }

func (r *algebra) sampleAtom(a *atom) interval.Interval {
	if a.Constant {
		return a.Value
	}
	value, known := r.samples[a]
	if known {
		return value
	}
	switch a.Op {
	case formula.OpVar:
		_, place := math.Modf(math.Sqrt(float64(a.ID)+math.Pi) * math.Phi)
		value = interval.Point(min(max(math.FMA(place-0.5, a.Value.Rad(), a.Value.Mid()), a.Value.Lo), a.Value.Hi))
	case formula.OpAdd:
		value = r.sample(a.Args[0])
	default:
		value = r.encloseCall(a.Op, a.Args, r.sample)
	}
	r.samples[a] = value
	return value
}

// mayBeEqual reports false only if p and q differ.
func (r *algebra) mayBeEqual(p, q poly) bool {
	r.Spend(ring.Length(p, q) / 4)
	return r.sample(p).Sub(r.sample(q)).Contains(0)
}
