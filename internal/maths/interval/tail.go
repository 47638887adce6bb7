package interval

import (
	"math"
	"sync"
)

// A Tail stands for what is left of a smooth function f when the first k terms of its series about 0 are
// taken off and the rest is divided by x^k. That is smooth too: for the sine and k = 1 it is sin(x)/x.
//
// Write f_n(x) for the Taylor coefficient of order n. The tail is the divided difference f[0,...,0,x], and its
// coefficient of order j is the one with x repeated j more times. By the Hermite-Genocchi formula,
//
//	(*) that coefficient is a mean of f_(k+j)(tx) over t in [0, 1], with weights that do not depend on x.
type Tail struct {
	f     Func
	shape tailShape
	near  func() (atZero, around Series) // the series of f at 0 and on [-tailRadius, tailRadius]
}

// A tailShape says where a tail takes its extremes.
type tailShape uint8

const (
	wavy     tailShape = iota
	monotone           // every f_n is, and so by (*) is every coefficient of a tail
	bent               // f is odd, and convex or concave from 0 on, so f(x)/x is monotone in |x|
)

const (
	// MaxTailOrder is the most terms that can be taken off.
	MaxTailOrder = 12

	// Within tailRadius the power series is summed, of which tailTerms coefficients are kept. They are
	// empirical: further out the quotient loses few digits, and the series would need more terms.
	tailRadius = 0.25
	tailTerms  = 60
)

// The tails, of e^x, log(1+x), sin, sinh, tanh, atan and the integral of e^(-x²). At 0, every derivative
// of these is an integer.
var (
	ExpTail  = newTail(Series.Exp, monotone)
	LogTail  = newTail(Series.Log1p, monotone)
	SinTail  = newTail(Series.Sin, wavy)
	SinhTail = newTail(Series.Sinh, bent)
	TanhTail = newTail(Series.Tanh, bent)
	AtanTail = newTail(Series.Atan, bent)
	ErfTail  = newTail(func(x Series) Series { return x.Erf().Scale(one.div(twoOverSqrtPi).interval()) }, bent)
)

func newTail(f Func, shape tailShape) *Tail {
	return &Tail{f, shape, sync.OnceValues(func() (Series, Series) {
		return f(Variable(Interval{}, tailTerms-1)), f(Variable(Symmetric(tailRadius), tailTerms-1))
	})}
}

// Over encloses the tail of order k, from 1 to [MaxTailOrder], over a.
func (t *Tail) Over(k int, a Interval) Interval { return t.expand(k, a, 0)[0] }

// Series returns the series of the tail of order k of g.
func (t *Tail) Series(k int, s Series) Series {
	return s.substitute(t.expand(k, s.value(), max(s.Order(), 0)))
}

// expand returns the tail's own series over x.
func (t *Tail) expand(k int, x Interval, order int) Series {
	switch {
	case !x.IsFinite():
		return Constant(entire, order)
	case x.Mag() <= tailRadius && (x.IsPoint() || order > 0):
		return t.sum(k, x, order)
	case x.IsPoint():
		return t.quotient(k, x, order)
	case t.shape == monotone:
		return t.expand(k, Point(x.Lo), order).hull(t.expand(k, Point(x.Hi), order))
	case t.shape == bent && k == 1 && order == 0:
		return t.expand(k, Point(x.Mig()), 0).hull(t.expand(k, Point(x.Mag()), 0))
	}
	var r Series
	for i, zone := range [...]Interval{{x.Lo, -tailRadius}, Symmetric(tailRadius), {tailRadius, x.Hi}} {
		if part := (Interval{max(x.Lo, zone.Lo), min(x.Hi, zone.Hi)}); part.Lo < part.Hi && i == 1 {
			r = t.sum(k, part, order).hull(r)
		} else if part.Lo < part.Hi {
			r = t.quotient(k, part, order).hull(r)
		}
	}
	if x.Width() > x.Mig()/8 { // only then is the mean (*) likely to be tighter
		for j, c := range t.f(Variable(x.Hull(Interval{}), k+order))[k:] {
			r[j] = r[j].Meet(c)
		}
	}
	if t.shape == bent && k == 1 {
		r[0] = t.Over(k, x)
	}
	return r.seal(len(r))
}

// hull widens a series that the caller has just made to hold another, which may be nil.
func (s Series) hull(t Series) Series {
	for k, c := range t {
		s[k] = s[k].Hull(c)
	}
	return s.seal(len(s))
}

// quotient takes off one term at a time: tail_(n+1)(x) = (tail_n(x) - f_n(0))/x.
func (t *Tail) quotient(k int, x Interval, order int) Series {
	atZero, _ := t.near()
	variable := Variable(x, order)
	r := t.f(variable)
	for _, c := range atZero[:k] {
		r = r.Shift(c.Neg()).Div(variable)
	}
	return r
}

// sum runs that recurrence downward, from a tail so late that (*) encloses it well enough.
func (t *Tail) sum(k int, x Interval, order int) Series {
	atZero, around := t.near()
	r, last := make(Series, order+1), tailTerms-1-order
	if last < k {
		return append(t.sum(k, x, tailTerms-1-k), make(Series, k-last)...).seal(tailTerms - k)
	}
	// What is unknown of the late tail shrinks by |x| at each step. On an interval, it need only be small
	// beside the width.
	negligible := math.Ldexp(max(unit, x.Width()), -10)
	from := min(k+order, last)
	for weight := 1.0; from < last && float64(weight*around[from+order].Width()) > negligible; from++ {
		weight *= x.Mag()
	}
	copy(r, around[from:])
	for n := from - 1; n >= k; n-- {
		for j := order; j > 0; j-- {
			r[j] = r[j].Mul(x).Add(r[j-1])
		}
		r[0] = r[0].Mul(x).Add(atZero[n])
	}
	return r
}
