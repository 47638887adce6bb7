package interval

import "math"

// A powerSeries evaluates a sum of c[k] z^k for |z| <= radius. The first terms,
// which decide the last bit, are summed in ball arithmetic, and the tail by
// Horner's rule in floats, under an error bound worked out once.
type powerSeries struct {
	head   []ball
	tail   []float64
	radius float64
	err    float64 // bounds the error of the tail at a float z
	slope  float64 // bounds the derivative of the tail as stored
}

// newPowerSeries keeps as many terms as float64 can use. The caller proves that
// they at least halve: |c[k+1]| radius <= |c[k]|/2 for every k.
//
// Write t[j] for the tail's coefficients and R for the radius. The tail errs by
//
//	Σ |t[j] - float(t[j])| R^j   for storing them as floats
//	Σ (j+1) u |t[j]| R^j         since t[j] passes through j+1 fused steps
//	2 |t[n]| R^n                 for the terms from the first one left out.
func newPowerSeries(radius float64, heads int, c func(k int) ball) *powerSeries {
	s := &powerSeries{radius: radius}
	for k := range heads {
		s.head = append(s.head, c(k))
	}
	negligible := unit / 8 * math.Abs(c(heads).hi)
	for j, power := 0, 1.0; ; j, power = j+1, power*radius {
		t := c(heads + j)
		term := float64(math.Abs(t.hi) * power)
		s.err += float64((math.Abs(t.lo) + t.rad) * power)
		if term <= negligible {
			s.err += float64(2*term) + float64((math.Abs(t.lo)+t.rad)*power)
			s.err, s.slope = bound(s.err), bound(s.slope)
			return s
		}
		s.tail = append(s.tail, t.hi)
		s.err += float64(float64(j+1) * unit * term)
		s.slope += float64(float64(j) * term / radius)
	}
}

// at encloses the sum of the series.
func (s *powerSeries) at(z ball) ball {
	offset := math.Abs(z.lo) + z.rad
	if inside := bound(math.Abs(z.hi)+offset) <= s.radius; !inside {
		return unknown
	}
	var tail float64
	for j := len(s.tail) - 1; j >= 0; j-- {
		tail = math.FMA(tail, z.hi, s.tail[j])
	}
	sum := ball{hi: tail, rad: bound(s.err + float64(s.slope*offset))}
	for k := len(s.head) - 1; k >= 0; k-- {
		sum = sum.mul(z).add(s.head[k])
	}
	return sum
}

// inverseFactorial returns 1/n!.
func inverseFactorial(n int) ball {
	factorial := one
	for k := 2; k <= n; k++ {
		factorial = factorial.mul(exact(float64(k)))
	}
	return one.div(factorial)
}

// inverseOdd returns 1/(2k+1).
func inverseOdd(k int) ball { return one.div(exact(float64(2*k + 1))) }
