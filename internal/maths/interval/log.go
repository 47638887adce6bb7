package interval

import "math"

// atanhSeries is atanh(s)/s in z = s². Its terms fall by z or faster. The second
// ball term keeps the error near 2^-64, which Pow multiplies by up to 745.
var atanhSeries = newPowerSeries(0.03, 2, inverseOdd)

// logRatio returns log((d+n)/(d-n)) = 2 atanh(n/d) for |n/d| <= 0.172.
func logRatio(n, d ball) ball {
	s := n.div(d)
	return s.ldexp(1).mul(atanhSeries.at(s.mul(s)))
}

// logOf returns log x for a finite x > 0.
func logOf(x float64) ball {
	m, e := math.Frexp(x)
	if m < sqrtHalf.hi {
		m, e = 2*m, e-1
	}
	// Now 0.707 < m < 1.415, so m-1 is exact.
	sum, err := twoSum(m, 1)
	y := logRatio(exact(m-1), ball{hi: sum, lo: err})
	if e == 0 {
		return y
	}
	return y.add(ln2.mul(exact(float64(e))))
}

// log1pOf returns log(1+x) for -1 < x < 2^1000.
func log1pOf(x ball) ball {
	if math.Abs(x.hi) < 0.25 {
		return logRatio(x, x.add(two))
	}
	// log w = log w.hi + log(1+d), and |log(1+d) - d| <= d² for |d| <= 1/2.
	w := x.add(one)
	d := w.sub(exact(w.hi)).div(exact(w.hi))
	size := math.Abs(d.hi) + d.rad
	if small := size < 0.25; !small {
		return unknown
	}
	return logOf(w.hi).add(d.widen(size * size))
}

// logarithm extends at, given for finite x > 0 other than 1, to an interval.
func logarithm(a Interval, at pointFunc) Interval {
	if a.Hi <= 0 {
		return Entire()
	}
	return increasing(a, func(x float64) Interval {
		switch {
		case x <= 0:
			return Point(math.Inf(-1))
		case x == 1:
			return Interval{}
		case x > math.MaxFloat64:
			return Point(x)
		}
		return at(x)
	})
}

// Log encloses the natural logarithm over the positive part of a.
func Log(a Interval) Interval {
	return logarithm(a, func(x float64) Interval { return logOf(x).interval() })
}

// Log2 encloses the binary logarithm over the positive part of a. It is exact
// at powers of two.
func Log2(a Interval) Interval {
	return logarithm(a, func(x float64) Interval {
		if m, e := math.Frexp(x); m == 0.5 {
			return Point(float64(e - 1))
		}
		return logOf(x).mul(log2E).interval()
	})
}

// Log10 encloses the decimal logarithm over the positive part of a. It is exact
// at the powers of ten that are floats.
func Log10(a Interval) Interval {
	const lastExact = 22
	return logarithm(a, func(x float64) Interval {
		y := logOf(x).mul(log10E)
		if n := math.Round(y.hi); 0 < n && n <= lastExact && math.Pow10(int(n)) == x {
			return Point(n)
		}
		return y.interval()
	})
}

// Log1p encloses log(1+x) over the part of a above -1, accurately near 0.
func Log1p(a Interval) Interval {
	if a.Hi <= -1 {
		return Entire()
	}
	return increasing(a, func(x float64) Interval {
		switch {
		case x <= -1:
			return Point(math.Inf(-1))
		case math.Abs(x) < tiny:
			return nearZero(one, x)
		case x > math.MaxFloat64:
			return Point(x)
		case x > 1/tiny:
			return logOf(x).widen(tiny).interval() // 0 < log(1+x) - log x < 1/x
		}
		return log1pOf(exact(x)).interval()
	})
}
