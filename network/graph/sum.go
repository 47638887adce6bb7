package graph

import (
	"math"

	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/network"
)

// tiny is the least size of a factor in [encloseCorner], other than 0.
const tiny = 0x1p-480

// ends are those of an interval, to be picked by the sign of a weight without a jump, and then its width.
type ends [3]float64

func (e ends) isTiny() bool {
	return e[0] != 0 && math.Abs(e[0]) < tiny || e[1] != 0 && math.Abs(e[1]) < tiny
}

// encloseRow encloses a row's values. Where they are close together, as at a point, the greatest is the least plus
// their spread, and needs no sum of its own.
func encloseRow(l network.Layer, row int, inputs []ends) interval.Interval {
	const closeTogether = 0x1p-30 // the spread's own rounding is then far below an ulp of the result
	least, spread := encloseCorner(l, row, inputs, 0)
	if spread <= closeTogether*least.Mig() {
		return interval.Interval{Lo: least.Lo, Hi: interval.AddUp(least.Hi, spread)}
	}
	most, _ := encloseCorner(l, row, inputs, 1)
	return interval.Interval{Lo: least.Lo, Hi: most.Hi}
}

// encloseCorner encloses the least value of a row, for a side of 0, or its greatest, for 1. It is
// tighter and quicker than interval arithmetic. No end may be tiny. It gives the whole line for a
// tiny weight, and after an infinity or an overflow, which leave high, low or mass not finite.
//
// The exact value is high + sum (e_k + d_k). Here e_k is the error of a product, which FMA gives
// exactly as nothing underflows, and d_k that of an addition, by Knuth's two-sum. In low and in mass,
// each of these has been through at most n roundings of relative size u = 2^-53, for n inputs.
// With g = nu/(1-nu), and as nu is far below 1/4,
//
//	|low - sum (e_k + d_k)| <= g sum (|e_k| + |d_k|) <= g mass/(1-g) <= 2nu mass.
//
// It also bounds the spread from the least value to the greatest, which is sum |w_k| width_k. A width that is not 0 is
// at least 2^-52 tiny, so nothing underflows there either, and the same n roundings make a factor of 1 + 2nu.
func encloseCorner(l network.Layer, row int, inputs []ends, side uint64) (corner interval.Interval, spread float64) {
	high, low, mass := l.Bias(row), 0.0, 0.0
	for input, w := range l.Terms(row) {
		if math.Abs(w) < tiny {
			return interval.Entire(), math.Inf(1)
		}
		x := inputs[input][(math.Float64bits(w)>>63^side)&1]
		spread += math.Abs(float64(w * inputs[input][2]))
		product := float64(w * x)
		sum := high + product
		moved := sum - high
		e, d := math.FMA(w, x, -product), (high-(sum-moved))+(product-moved)
		high, low, mass = sum, low+(e+d), mass+(math.Abs(e)+math.Abs(d))
	}
	if !interval.IsFinite(high + low + mass) {
		return interval.Entire(), math.Inf(1)
	}
	lost := float64(float64(l.Inputs()) * 0x1p-52)
	return interval.Point(low).Widen(interval.MulUp(lost, mass)).Shift(high), interval.MulUp(spread, 1+lost)
}
