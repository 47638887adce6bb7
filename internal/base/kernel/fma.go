package kernel

import "math"

// FMA32 returns a*b + c with a single rounding.
func FMA32(a, b, c float32) float32 {
	product := float64(float64(a) * float64(b)) // exact: 48 bits
	sum := product + float64(c)
	// Rounding twice goes wrong only when the first result lands on a float32 tie, and
	// a tie has at most 25 significant bits.
	if math.Float64bits(sum)&(1<<28-1) == 0 {
		sum = offTie(sum, product, float64(c))
	}
	return float32(sum)
}

// offTie moves the rounded sum of a and b one step toward the exact one, if they differ.
func offTie(sum, a, b float64) float64 {
	shifted := sum - a
	if residual := (a - (sum - shifted)) + (b - shifted); math.Abs(residual) > 0 {
		return math.Nextafter(sum, math.Copysign(math.Inf(1), residual))
	}
	return sum
}
