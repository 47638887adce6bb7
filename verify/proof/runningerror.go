package proof

import (
	"math"

	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// runningError is a running error analysis. It computes the coefficients of a function in float64, and
// bounds how far their rounding moves the function. Each operation is told the size of what its
// result will multiply. Exact operations cost nothing, and an overflow makes the loss infinite.
type runningError struct{ loss float64 }

// charge records that a coefficient is off by miss.
func (l *runningError) charge(miss, size float64) {
	if miss != 0 {
		l.grow(math.Abs(miss), size)
	}
}

// grow rounds once to nearest, and takes the next float.
func (l *runningError) grow(miss, size float64) {
	switch loss := math.FMA(miss, size, l.loss); {
	case !(loss <= math.MaxFloat64):
		l.loss = math.Inf(1)
	case size != 0:
		l.loss = math.Float64frombits(math.Float64bits(loss) + 1)
	}
}

// add returns a+b. Knuth's two-sum gives its error exactly.
func (l *runningError) add(a, b, size float64) float64 {
	sum := a + b
	share := sum - a
	l.charge((a-(sum-share))+(b-share), size)
	return sum
}

// mul returns a*b. A fused multiply-add gives its error, exactly unless that underflows.
func (l *runningError) mul(a, b, size float64) float64 {
	product := float64(a * b)
	l.charge(math.FMA(a, b, -product), size)
	if math.Abs(product) < 0x1p-960 && a != 0 && b != 0 {
		l.charge(math.SmallestNonzeroFloat64, size)
	}
	return product
}

// addProduct returns sum + a*b.
func (l *runningError) addProduct(sum, a, b, size float64) float64 {
	return l.add(sum, l.mul(a, b, size), size)
}

// addRise returns the constant value + slope*(to - from).
func (l *runningError) addRise(value, slope, from, to float64) float64 {
	if slope == 0 || from == to {
		return value
	}
	return l.addProduct(value, slope, l.add(to, -from, math.Abs(slope)), 1)
}

// offset encloses x - origin.
func offset(x, origin float64) interval.Interval { return interval.Point(x).Shift(-origin) }
