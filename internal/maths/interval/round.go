package interval

import "math"

// Go cannot set the rounding mode. Each operation here rounds to nearest, finds
// the sign of its own error exactly, and steps to the next float if it must.
// The downward forms are 0 - up, not -up, so that they return +0 for zero.

// minResidual is a magnitude above which the residual of a product, quotient or
// root is a multiple of 2^-1074, so that a fused multiply-add keeps its sign.
const minResidual = 0x1p-960

// stepUp returns the float after x if short is set, and x otherwise.
// It must not be asked to step from zero or from +Inf.
func stepUp(x float64, short bool) float64 {
	bits := math.Float64bits(x)
	next := bits + uint64(int64(bits)>>63|1)
	if short {
		bits = next
	}
	return math.Float64frombits(bits)
}

// hasResidual reports whether x is finite and far from underflow.
func hasResidual(x float64) bool {
	const least, infinity = (1023 - 960) << 53, 2047 << 53
	return math.Float64bits(x)<<1-least < infinity-least
}

// AddUp returns the least float that is at least a+b. Inf-Inf is +Inf.
func AddUp(a, b float64) float64 {
	// The conversions keep a caller's product from being fused into the sum.
	a, b = float64(a), float64(b)
	s := a + b
	// If s >= a+b, neither test holds, because rounding is monotone. If s < a+b,
	// the one that takes away the larger operand is exact (Dekker), and holds.
	bits := math.Float64bits(s)
	next := bits + uint64(int64(bits)>>63|1)
	if s-a < b {
		bits = next
	}
	if s-b < a {
		bits = next
	}
	if s != s { // NaN becomes +Inf, spelt so that the function is small enough to inline
		bits = 2047 << 52
	}
	return math.Float64frombits(bits)
}

// AddDown returns the greatest float that is at most a+b. Inf-Inf is -Inf.
func AddDown(a, b float64) float64 { return 0 - AddUp(-a, -b) }

// SubUp returns the least float that is at least a-b.
func SubUp(a, b float64) float64 { return AddUp(a, -b) }

// SubDown returns the greatest float that is at most a-b.
func SubDown(a, b float64) float64 { return 0 - AddUp(-a, b) }

// MulUp returns the least float that is at least a*b. 0*Inf is 0.
func MulUp(a, b float64) float64 {
	p := float64(a * b)
	switch {
	case hasResidual(p):
		return stepUp(p, math.FMA(a, b, -p) > 0)
	case a == 0 || b == 0:
		return 0
	case math.IsNaN(p):
		return math.Inf(1)
	case math.IsInf(a, 0) || math.IsInf(b, 0):
		return p
	}
	fa, ea := math.Frexp(a)
	fb, eb := math.Frexp(b)
	return ldexpUp(MulUp(fa, fb), ea+eb)
}

// products returns [MulDown(a, b), MulUp(c, d)], in one call where both are ordinary.
func products(a, b, c, d float64) Interval {
	lo, hi := float64(a*b), float64(c*d)
	if hasResidual(lo) && hasResidual(hi) {
		return Interval{-stepUp(-lo, math.FMA(a, b, -lo) < 0), stepUp(hi, math.FMA(c, d, -hi) > 0)}
	}
	return Interval{MulDown(a, b), MulUp(c, d)}
}

// MulDown returns the greatest float that is at most a*b. 0*Inf is 0.
func MulDown(a, b float64) float64 { return 0 - MulUp(-a, b) }

// DivUp returns the least float that is at least a/b. Division by zero and by
// infinity follow IEEE 754, but 0/0 and Inf/Inf are +Inf.
func DivUp(a, b float64) float64 {
	if math.Signbit(b) {
		a, b = -a, -b
	}
	q := float64(a / b)
	switch {
	case hasResidual(q) && hasResidual(a):
		return stepUp(q, math.FMA(-q, b, a) > 0)
	case math.IsNaN(q):
		return math.Inf(1)
	case a == 0 || math.IsInf(b, 0):
		return 0
	case b == 0 || math.IsInf(a, 0):
		return q
	}
	fa, ea := math.Frexp(a)
	fb, eb := math.Frexp(b)
	return ldexpUp(DivUp(fa, fb), ea-eb)
}

// DivDown returns the greatest float that is at most a/b. Division by zero and
// by infinity follow IEEE 754, but 0/0 and Inf/Inf are -Inf.
func DivDown(a, b float64) float64 { return 0 - DivUp(-a, b) }

// SqrtUp returns the least float that is at least the square root of max(x, 0).
func SqrtUp(x float64) float64 { return sqrtAt(x).Hi }

func sqrtAt(x float64) Interval {
	switch {
	case x <= 0:
		return Interval{}
	case x < minResidual:
		return sqrtAt(x * 0x1p200).Ldexp(-100)
	case x <= math.MaxFloat64:
		r := math.Sqrt(x)
		residual := math.FMA(-r, r, x)
		return Interval{-stepUp(-r, residual < 0), stepUp(r, residual > 0)}
	}
	return Point(x)
}

// ldexpUp returns the least float that is at least x * 2^e.
func ldexpUp(x float64, e int) float64 {
	const outOfRange = 2200 // for any float
	e = min(max(e, -outOfRange), outOfRange)
	y := math.Ldexp(x, e)
	// Scaling back is exact, or overflows on the side to which y was rounded.
	if math.Ldexp(y, -e) < x {
		return math.Nextafter(y, math.Inf(1))
	}
	return y
}

// pow2 returns 2^e for -1022 <= e <= 1023.
func pow2(e int) float64 { return math.Float64frombits(uint64(e+1023) << 52) }

// AddProductUp returns an upper bound on a + b*c, rounding the product and the sum up.
func AddProductUp(a, b, c float64) float64 { return AddUp(a, MulUp(b, c)) }

// RoundUp returns the least float of the given size, 32 or 64 bits, that is at least x.
func RoundUp(x float64, bits int) float64 { return 0 - RoundDown(-x, bits) }

// RoundDown returns the greatest float of the given size, 32 or 64 bits, that is at most x.
func RoundDown(x float64, bits int) float64 {
	switch {
	case bits != 32 || math.IsInf(x, 1):
		return x + 0 // not -0
	case x < -math.MaxFloat32:
		return math.Inf(-1)
	}
	// Go does not define a conversion that overflows.
	nearest := float32(min(x, math.MaxFloat32))
	if float64(nearest) > x {
		nearest = math.Nextafter32(nearest, -math.MaxFloat32)
	}
	return float64(nearest) + 0
}
