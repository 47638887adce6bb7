package interval

import (
	"fmt"
	"math"
	"math/big"
)

// An Interval is the set of real numbers x with Lo <= x <= Hi. The zero value is
// the point 0.
//
// It is never empty: Lo <= Hi, neither end is NaN, Lo may be -Inf and Hi may be
// +Inf. An infinite end stands for "unbounded" and is not a member, which is why
// zero times any interval is zero. Every operation expects and keeps this
// invariant.
type Interval struct{ Lo, Hi float64 }

// Point returns the interval that holds x alone. An infinity is read as a
// number that overflowed, and NaN as an unknown one.
func Point(x float64) Interval {
	switch {
	case math.Abs(x) <= math.MaxFloat64:
		return Interval{x, x}
	case x > 0:
		return Interval{math.MaxFloat64, x}
	case x < 0:
		return Interval{x, -math.MaxFloat64}
	}
	return Entire()
}

// Symmetric returns [-|r|, |r|], or [Entire] if r is NaN.
func Symmetric(r float64) Interval {
	if math.IsNaN(r) {
		return Entire()
	}
	return Interval{0 - math.Abs(r), math.Abs(r)}
}

// Entire returns the whole real line.
func Entire() Interval { return entire }

// As a variable, it lets the compiler inline the functions that may return it.
var entire = Interval{math.Inf(-1), math.Inf(1)}

// FromRat returns the tightest interval that holds r, and [Entire] for nil.
func FromRat(r *big.Rat) Interval {
	if r == nil {
		return Entire()
	}
	// Most are quotients of two integers that floats can hold, which need no math/big.
	const digits = 53
	if n := r.Num(); n.BitLen() <= digits {
		if r.IsInt() {
			return Point(float64(n.Int64()))
		} else if d := r.Denom(); d.BitLen() <= digits {
			return Point(float64(n.Int64())).Div(Point(float64(d.Int64())))
		}
	}
	x, exact := r.Float64()
	switch {
	case exact && x != 0 || math.IsInf(x, 0): // math/big calls some underflows to 0 exact
		return Point(x)
	case new(big.Rat).SetFloat64(x).Cmp(r) < 0:
		return Interval{x, math.Nextafter(x, math.Inf(1))}
	}
	return Interval{math.Nextafter(x, math.Inf(-1)), x}
}

// Pi returns the tightest interval that holds π.
func Pi() Interval { return Interval{0x1.921fb54442d18p1, 0x1.921fb54442d19p1} }

// E returns the tightest interval that holds e.
func E() Interval { return Interval{0x1.5bf0a8b145769p1, 0x1.5bf0a8b14576ap1} }

// Mag returns the greatest absolute value in a.
func (a Interval) Mag() float64 { return max(-a.Lo, a.Hi, 0) }

// Mig returns the least absolute value in a.
func (a Interval) Mig() float64 { return max(a.Lo, -a.Hi, 0) }

// Mid returns a finite member of a at or next to its middle. It is 0 for the
// whole line and ±MaxFloat64 for a half-line.
func (a Interval) Mid() float64 {
	lo, hi := float64(a.Lo), float64(a.Hi)
	switch m := float64((lo + hi) / 2); {
	case math.Abs(m) <= math.MaxFloat64:
		return m
	case math.IsNaN(m):
		return 0
	case !a.IsFinite():
		return math.Copysign(math.MaxFloat64, m)
	}
	return float64(lo/2) + float64(hi/2)
}

// Rad returns the least float r such that [Mid-r, Mid+r] encloses a.
func (a Interval) Rad() float64 {
	m := a.Mid()
	return max(SubUp(a.Hi, m), SubUp(m, a.Lo))
}

// Width returns Hi-Lo, rounded up.
func (a Interval) Width() float64 { return SubUp(a.Hi, a.Lo) }

// Contains reports whether Lo <= x <= Hi.
func (a Interval) Contains(x float64) bool { return a.Lo <= x && x <= a.Hi }

// Encloses reports whether b is a subset of a.
func (a Interval) Encloses(b Interval) bool { return a.Lo <= b.Lo && b.Hi <= a.Hi }

// IsPoint reports whether a holds a single number.
func (a Interval) IsPoint() bool { return a.Lo == a.Hi }

// IsFinite reports whether both ends of a are finite.
func (a Interval) IsFinite() bool { return a.Lo >= -math.MaxFloat64 && a.Hi <= math.MaxFloat64 }

// IsFinite reports whether x is neither infinite nor NaN.
func IsFinite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

// Hull returns the least interval that encloses a and b.
func (a Interval) Hull(b Interval) Interval { return Interval{min(a.Lo, b.Lo), max(a.Hi, b.Hi)} }

// Intersect returns the numbers common to a and b, and whether there are any.
// If there are none, the interval is the zero value.
func (a Interval) Intersect(b Interval) (Interval, bool) {
	if c := (Interval{max(a.Lo, b.Lo), min(a.Hi, b.Hi)}); c.Lo <= c.Hi {
		return c, true
	}
	return Interval{}, false
}

// Meet combines two enclosures of one quantity. If they are disjoint, neither can be
// trusted, and the result is [Entire].
func (a Interval) Meet(b Interval) Interval {
	if both, ok := a.Intersect(b); ok {
		return both
	}
	return Entire()
}

// Bisect splits a at [Interval.Mid]. The halves share that point.
func (a Interval) Bisect() (lo, hi Interval) {
	m := a.Mid()
	return Interval{a.Lo, m}, Interval{m, a.Hi}
}

// String returns "[Lo, Hi]", with the shortest decimals that identify the ends.
func (a Interval) String() string { return fmt.Sprintf("[%g, %g]", a.Lo, a.Hi) }
