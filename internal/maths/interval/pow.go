package interval

import "math"

// Sqrt returns the tightest enclosure of the square root over the part of a
// that is not negative.
func Sqrt(a Interval) Interval {
	if a.Hi < 0 {
		return Entire()
	}
	return increasing(a, sqrtAt)
}

// Cbrt encloses the real cube root over a. It is exact at cubes.
func Cbrt(a Interval) Interval {
	return increasingOdd(a, func(x float64) Interval {
		if x == 0 || x > math.MaxFloat64 {
			return Point(x)
		}
		m, k := scaledExp(logOf(x).div(exact(3)))
		// A float whose cube is a float has at most 18 significant bits.
		if root := float64(float32(m.hi)) * pow2(k); repeatedProduct(root, 3) == Point(x) {
			return Point(root)
		}
		return m.interval().Ldexp(k)
	})
}

// Hypot encloses √(x² + y²) for x in a and y in b, without needless overflow.
func Hypot(a, b Interval) Interval {
	return Interval{hypotAt(a.Mig(), b.Mig()).Lo, hypotAt(a.Mag(), b.Mag()).Hi}
}

func hypotAt(x, y float64) Interval {
	larger := max(x, y)
	if x == 0 || y == 0 || larger > math.MaxFloat64 {
		return Point(larger)
	}
	_, e := math.Frexp(larger)
	squares := Point(x).Ldexp(-e).Sqr().Add(Point(y).Ldexp(-e).Sqr())
	return Sqrt(squares).Ldexp(e).Max(Point(larger))
}

// PowInt encloses x^n over a, leaving out x = 0 when n is negative. It takes
// 0^0 to be 1.
func PowInt(a Interval, n int) Interval { return powInt(a, n, powIntAt) }

// powInt extends at, which encloses x^n for x >= 0, to an interval.
func powInt(a Interval, n int, at func(x float64, n int) Interval) Interval {
	power := func(x float64) Interval { return at(x, n) }
	odd := n%2 != 0
	switch {
	case n == 0:
		return Point(1)
	case n > 0 && odd:
		return increasingOdd(a, power)
	case n > 0:
		return increasing(a.Abs(), power)
	case a == Interval{}, odd && a.Lo < 0 && a.Hi > 0:
		return Entire()
	case odd && a.Lo < 0:
		return decreasing(a.Abs(), power).Neg()
	}
	return decreasing(a.Abs(), power)
}

func powIntAt(x float64, n int) Interval {
	y := repeatedProduct(x, n)
	// Products lose about an ulp for each factor, so long ones are also enclosed as exp(n log x).
	const fewFactors = 4 // empirical: up to here that is slower and no tighter
	if size := math.Abs(float64(n)); size > fewFactors && size < 1<<53 && !y.IsPoint() {
		return y.Meet(powAt(x, float64(n)))
	}
	return y
}

// repeatedProduct encloses x^n for x >= 0 and n != 0, by repeated squaring.
func repeatedProduct(x float64, n int) Interval {
	if x == 0 && n < 0 {
		return Point(math.Inf(1))
	}
	count := uint(max(n, -n))
	y, square := Point(1), Point(x)
	for ; count > 1; count >>= 1 {
		if count&1 == 1 {
			y = y.Mul(square)
		}
		square = square.Sqr()
	}
	y = y.Mul(square)
	if n < 0 {
		return Point(1).Div(y)
	}
	return y
}

// Pow encloses x^y for x in a and y in b, where x > 0, or x = 0 and y > 0. Use
// [PowInt] for a negative base.
func Pow(a, b Interval) Interval {
	if a.Hi < 0 || a.Hi == 0 && b.Hi <= 0 {
		return Entire()
	}
	a = a.Relu()
	if n, ok := b.integer(); ok {
		return PowInt(a, n)
	}
	switch {
	case a.Hi == 0:
		return Interval{}
	case b == Point(0.5):
		return Sqrt(a)
	}
	// The power is monotone in each argument, so its extremes are at corners. Along
	// y it rises when x > 1 and falls when x < 1.
	corner := func(x, forLarge, forSmall float64) Interval {
		if x > 1 {
			return powAt(x, forLarge)
		}
		return powAt(x, forSmall)
	}
	switch {
	case a.IsPoint() && b.IsPoint():
		return powAt(a.Lo, b.Lo)
	case b.Lo >= 0:
		return Interval{corner(a.Lo, b.Lo, b.Hi).Lo, corner(a.Hi, b.Hi, b.Lo).Hi}
	case b.Hi <= 0:
		return Interval{corner(a.Hi, b.Lo, b.Hi).Lo, corner(a.Lo, b.Hi, b.Lo).Hi}
	}
	return Interval{
		min(corner(a.Lo, b.Lo, b.Hi).Lo, corner(a.Hi, b.Lo, b.Hi).Lo),
		max(corner(a.Lo, b.Hi, b.Lo).Hi, corner(a.Hi, b.Hi, b.Lo).Hi),
	}
}

// integer returns the only member of a, if that is an integer that any int holds.
func (a Interval) integer() (int, bool) {
	if a.IsPoint() && a.Lo == math.Floor(a.Lo) && math.Abs(a.Lo) <= math.MaxInt32 {
		return int(a.Lo), true
	}
	return 0, false
}

// powAt encloses x^y for x >= 0, or its limit where an argument is 0 or infinite.
func powAt(x, y float64) Interval {
	switch {
	case x == 1 || y == 0:
		return Point(1)
	case x == 0 || x > math.MaxFloat64:
		if (x == 0) == (y > 0) {
			return Interval{}
		}
		return Point(math.Inf(1))
	}
	log := logOf(x)
	if rough := y * log.hi; math.Abs(rough) > expLimit {
		return expAt(rough) // the exact exponent is out of range too
	}
	return expOf(log.mul(exact(y)))
}
