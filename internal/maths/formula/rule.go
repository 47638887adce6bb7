package formula

import (
	"math/big"

	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// A rule computes an operation on two operands. One that has a single operand
// is given it twice.
type rule struct {
	// enclose and series assume that the operands lie in the domain.
	enclose func(a, b interval.Interval) interval.Interval
	series  func(a, b interval.Series) interval.Series
	// holder is nil unless the slope can be infinite where the function is continuous.
	holder holderBound
	// exact is nil unless rational operands give a rational result.
	exact func(x []*big.Rat) *big.Rat

	// need describes the domain, and is empty if there is no restriction.
	need string
	// inside reports whether all of a and b lie in the domain. It may be nil
	// if enclose is unbounded whenever they do not.
	inside func(a, b interval.Interval) bool
	// closed says that the domain includes its edge.
	closed bool
	// steady reports whether a and b hold no jump. It is nil if there are none.
	steady func(a, b interval.Interval) bool
}

// apply encloses the result, and says what keeps it from meeting the requirement.
func (r *rule) apply(a, b interval.Interval, req Requirement) (interval.Interval, fault) {
	value := r.enclose(a, b)
	return value, r.fault(a, b, value, req)
}

// fault is the second half of [rule.apply].
func (r *rule) fault(a, b, value interval.Interval, req Requirement) fault {
	switch {
	case r.inside != nil && !r.inside(a, b) && (req != bounded || !r.closed):
		return undefined
	case !value.IsFinite() && r.inside == nil && r.need != "":
		return undefined
	case !value.IsFinite():
		return overflows
	case req == Continuous && r.steady != nil && !r.steady(a, b):
		return jumps
	default:
		return noFault
	}
}

// excludes reports whether narrow operands lie wholly outside the domain. It
// only chooses the wording of an error.
func (r *rule) excludes(a, b interval.Interval) bool {
	at := func(a, b float64) bool { return r.inside(interval.Point(a), interval.Point(b)) }
	return r.inside != nil && !at(a.Lo, b.Lo) && !at(a.Mid(), b.Mid()) && !at(a.Hi, b.Hi)
}

func unary(enclose func(interval.Interval) interval.Interval, series func(interval.Series) interval.Series) rule {
	return rule{
		enclose: func(a, _ interval.Interval) interval.Interval { return enclose(a) },
		series:  func(a, _ interval.Series) interval.Series { return series(a) },
	}
}

func binary(enclose func(a, b interval.Interval) interval.Interval, series func(a, b interval.Series) interval.Series) rule {
	return rule{enclose: enclose, series: series}
}

// rational returns r with its form for rational operands.
func (r rule) rational(exact func([]*big.Rat) *big.Rat) rule {
	r.exact = exact
	return r
}

// only returns r with a domain.
func (r rule) only(need string, inside func(a, b interval.Interval) bool) rule {
	r.need, r.inside = need, inside
	return r
}

// cutTo returns r with a closed domain for its first operand, to which an
// enclosure that spills over the edge is cut.
func (r rule) cutTo(lo, hi float64) rule {
	enclose := r.enclose
	r.enclose = func(a, b interval.Interval) interval.Interval { return enclose(clamp(a, lo, hi), b) }
	r.closed = true
	return r
}

// clamp returns the range of min(max(x,lo),hi) over a.
func clamp(a interval.Interval, lo, hi float64) interval.Interval {
	return interval.Interval{Lo: min(max(a.Lo, lo), hi), Hi: min(max(a.Hi, lo), hi)}
}
