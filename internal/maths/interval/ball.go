package interval

import "math"

// A ball is a real number known to lie within rad of hi+lo, where |lo| <= u|hi|
// and u is the unit roundoff. The elementary functions are written in ball
// arithmetic, so that this file and powerseries.go hold the whole of their
// rounding analysis. A radius of +Inf or NaN says that nothing is known.
//
// Callers scale their operands so that no hi overflows.
type ball struct{ hi, lo, rad float64 }

const (
	unit  = 0x1p-53  // u: a rounding errs by at most u times its result, barring underflow
	unit2 = 0x1p-106 // u²

	// narrow is the largest relative radius of a divisor.
	narrow = 0x1p-20
)

// bound turns a radius computed to first order, in round-to-nearest, into a
// true one. The factor covers 1/(1-narrow) in div together with up to 2^30
// factors of 1+u, which come from rounding the radius and from writing |hi| for
// |hi+lo|. The term covers underflow: a few errors of 2^-1075, magnified by at
// most 2^100 in div and sqrt.
func bound(rad float64) float64 { return float64(rad*(1+0x1p-16)) + 0x1p-600 }

// exact returns the ball that holds x alone.
func exact(x float64) ball { return ball{hi: float64(x)} }

// constant returns the ball around a number whose nearest float is hi and whose
// remainder's nearest float is lo.
func constant(hi, lo float64) ball { return ball{hi, lo, unit2 * math.Abs(hi)} }

var unknown = ball{rad: math.Inf(1)}

// twoSum returns the rounded sum of a and b and its exact error (Knuth).
func twoSum(a, b float64) (sum, err float64) {
	sum = a + b
	bPart := sum - a
	return sum, (a - (sum - bPart)) + (b - bPart)
}

// normalized returns the ball around hi+lo, given |lo| <= |hi| (Dekker).
func normalized(hi, lo, rad float64) ball {
	sum := hi + lo
	return ball{sum, lo - (sum - hi), bound(rad)}
}

func (a ball) neg() ball { return ball{-a.hi, -a.lo, a.rad} }

// widen allows for a further absolute error.
func (a ball) widen(err float64) ball { return ball{a.hi, a.lo, bound(a.rad + float64(err))} }

// positive reports whether every number in a is above zero.
func (a ball) positive() bool { return a.hi > 2*a.rad }

// add rounds only in forming t and l, by at most u|t| and u|l|.
func (a ball) add(b ball) ball {
	s, e := twoSum(a.hi, b.hi)
	t := a.lo + b.lo
	l := t + e
	hi, lo := twoSum(s, l)
	return ball{hi, lo, bound(a.rad + b.rad + float64(unit*(math.Abs(t)+math.Abs(l))))}
}

func (a ball) sub(b ball) ball { return a.add(b.neg()) }

// mul errs, relative to p, by
//
//	u²    for leaving out a.lo*b.lo
//	2u²   for rounding e + a.lo*b.hi, which is at most 2u|p|
//	3u²   for rounding l, which is at most 3u|p|.
func (a ball) mul(b ball) ball {
	p := float64(a.hi * b.hi)
	e := math.FMA(a.hi, b.hi, -p)
	l := math.FMA(a.hi, b.lo, math.FMA(a.lo, b.hi, e))
	carried := float64(math.Abs(a.hi)*b.rad) + float64((math.Abs(b.hi)+b.rad)*a.rad)
	return normalized(p, l, carried+float64(6*unit2*math.Abs(p)))
}

// div uses A/B = q + (r + a.lo - q*b.lo)/B for the centres A and B, where the
// remainder r is exact and each of the three terms is at most u|a.hi|. It errs,
// relative to q, by
//
//	2u² + 3u²   for the two roundings in the numerator
//	3u²         for dividing by b.hi in place of B
//	3u²         for rounding l.
//
// The radii carry over as (a.rad + |A/B| b.rad) / (|B| - b.rad).
func (a ball) div(b ball) ball {
	size := math.Abs(b.hi)
	if usable := size >= 0x1p-100 && b.rad <= narrow*size; !usable {
		return unknown
	}
	q := float64(a.hi / b.hi)
	r := math.FMA(-q, b.hi, a.hi)
	l := float64((math.FMA(-q, b.lo, r) + a.lo) / b.hi)
	carried := float64((a.rad + float64(math.Abs(q)*b.rad)) / size)
	return normalized(q, l, carried+float64(11*unit2*math.Abs(q)))
}

// sqrt uses √A = s + d/2s - d²/8s³ + ... with d = A - s², so |d| <= 3u s². It
// errs, relative to s, by 9u²/8 for stopping there and by 3u²/2 for each of two
// roundings. The radius carries over as |√x - √A| <= |x - A|/√A.
func (a ball) sqrt() ball {
	if a.hi < 0x1p-200 {
		return unknown
	}
	s := math.Sqrt(a.hi)
	l := (math.FMA(-s, s, a.hi) + a.lo) / (2 * s)
	return normalized(s, l, a.rad/s+float64(5*unit2*s))
}

// ldexp returns a * 2^e for e <= 1023. It uses 2^-700 in place of any smaller
// factor, and allows for the whole of the result.
func (a ball) ldexp(e int) ball {
	const least = -700
	if e < least {
		return ball{}.widen((math.Abs(a.hi) + a.rad) * pow2(least))
	}
	c := pow2(e)
	return ball{float64(a.hi * c), float64(a.lo * c), bound(a.rad * c)}
}

// interval returns an enclosure of a. The term u|lo| covers the rounding of lo±r.
func (a ball) interval() Interval {
	r := bound(a.rad + float64(unit*math.Abs(a.lo)))
	return Interval{AddDown(a.hi, a.lo-r), AddUp(a.hi, a.lo+r)}
}
