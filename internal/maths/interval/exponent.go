package interval

import "math"

// ShrinkExponent returns the least e >= 0 with size <= 2^e, for a finite size.
func ShrinkExponent(size float64) int {
	if size <= 1 {
		return 0
	}
	fraction, e := math.Frexp(size)
	if fraction == 0.5 {
		return e - 1
	}
	return e
}

// ScalesExactly reports whether a weight is 2^k or -2^k with k >= 0. Its products are
// exact unless they overflow, whereas halving a subnormal can lose its last digit.
func ScalesExactly(weight float64) bool {
	fraction, e := math.Frexp(weight)
	return math.Abs(fraction) == 0.5 && e >= 1
}

// ExponentAbove returns the least e, from -400 up, with x < 2^e.
func ExponentAbove(x float64) int {
	_, e := math.Frexp(max(x, 0x1p-401))
	return e
}

// FloorBits rounds x down to so many binary digits.
func FloorBits(x float64, digits int) float64 {
	fraction, e := math.Frexp(x)
	return math.Ldexp(math.Floor(math.Ldexp(fraction, digits)), e-digits)
}
