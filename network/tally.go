package network

import (
	"math"

	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// Tally bounds the rounding error of one row of a Gemm, from the ranges of the
// values that the row reads.
//
// The bound holds for any runtime that rounds to nearest in the row's type, or in
// one with at least ten more digits: in any order of summation, with or without
// fused multiply-add, with or without flushed subnormals. Zero weights are left
// out: their products are exactly 0, and adding 0 is exact. A nil Tally bounds nothing.
type Tally struct {
	dtype              Type
	bias               float64
	terms              int     // nonzero products, and the bias if it is not 0
	positive, negative float64 // bound the sums of the terms of each sign
	products           float64 // bounds the rounding of all products
	flushable          float64 // bounds what flushed factors lose, in units of tiny
}

// NewTally starts the tally of a row with the given bias.
func NewTally(t Type, bias float64) Tally {
	tally := Tally{dtype: t, bias: bias, positive: max(bias, 0), negative: max(-bias, 0)}
	if bias != 0 {
		tally.terms = 1
	}
	return tally
}

// Add counts the product of a weight and a value of the type that lies in x.
func (t *Tally) Add(weight float64, x interval.Interval) {
	product := x.Scale(weight)
	if t == nil || product.Mag() == 0 {
		return
	}
	t.terms++
	t.positive = interval.AddUp(t.positive, max(product.Hi, 0))
	t.negative = interval.AddUp(t.negative, max(-product.Lo, 0))
	t.flushable = interval.AddUp(t.flushable, math.Abs(weight))
	if math.Abs(weight) < t.dtype.Tiny() {
		t.flushable = interval.AddUp(t.flushable, x.Mag())
	}
	// A power of two only moves the exponent.
	if fraction, _ := math.Frexp(weight); math.Abs(fraction) != 0.5 {
		t.products = interval.AddUp(t.products, t.oneRounding(product.Mag()))
	}
}

// Underflow bounds the error that numbers below the normal range cause. A flushed
// input moves its product by at most |w| tiny, and each of fewer than 2n products
// and sums, or a flushed bias, loses at most tiny:
//
//	(2n + sum |w|) tiny
//
// A subnormal weight may lose its whole product, |x| tiny.
func (t *Tally) Underflow() float64 {
	if t == nil {
		return math.Inf(1)
	}
	// The first factor is 0 or at least 2, and tiny is a power of two, so the product is exact.
	return float64(interval.AddUp(float64(2*t.terms), t.flushable) * t.dtype.Tiny())
}

// Rounding bounds the row's whole error, given that the exact sum has size at most
// result. Before a relu, result need only bound the positive part: the last
// rounding keeps the sign of its argument, and relu erases the rest.
//
// The computed sum is the exact one plus the errors of its operations. With n
// terms, and h(m) the error of rounding a number of size at most m:
//
//	products                      sum h(|w x|)          (0 for a power of two)
//	the n-2 inner additions       h(partial) each       (see partial)
//	the last addition             h(result + the errors so far)
//
// A fused multiply-add only leaves out a product's rounding.
//
// A small bias b beside one exact product p costs less. The type holds p, and rounding moves a
// number no further than p is from it: by |b| into a wider type, and by 2|b| from there.
func (t *Tally) Rounding(result float64) float64 {
	if t == nil {
		return math.Inf(1)
	}
	err := interval.AddUp(t.Underflow(), t.products)
	if t.terms < 2 {
		return err
	}
	partial := t.partial()
	err = interval.AddProductUp(err, float64(t.terms-2), t.oneRounding(partial))
	last := t.oneRounding(min(interval.AddUp(result, err), partial))
	if t.terms == 2 && t.bias != 0 && t.products == 0 {
		last = min(last, interval.MulUp(3, math.Abs(t.bias)))
	}
	return interval.AddUp(err, last)
}

// Overflows reports whether a product or a partial sum might be infinite. No other
// bound of the tally holds then.
func (t *Tally) Overflows() bool { return t == nil || t.partial() >= t.dtype.Max() }

// partial bounds every product and partial sum, before and after rounding.
//
// An exact partial sum lies in [-negative, positive], so its size is at most m,
// the larger of the two. Let P bound the computed ones too. Each differs from its
// exact value by the underflow, the products' errors, and at most n roundings of
// relative size v = u(1 + 2^-9):
//
//	P <= m + underflow + products + n v P
func (t *Tally) partial() float64 {
	growth := interval.SubDown(1, interval.MulUp(float64(t.terms), t.relative()))
	if growth <= 0 {
		return math.Inf(1)
	}
	first := interval.AddUp(max(t.positive, t.negative), interval.AddUp(t.Underflow(), t.products))
	return interval.DivUp(first, growth)
}

// oneRounding bounds the error of rounding a number of size at most m <= 2^(k+1):
// half a unit in the last place, which is at most 2^k u.
func (t *Tally) oneRounding(m float64) float64 {
	if m == 0 || math.IsInf(m, 0) {
		return m
	}
	if m > 0x1p-900 { // the float below m has the exponent k, and the product is exact
		return float64(t.relative() * math.Float64frombits((math.Float64bits(m)-1)&(2047<<52)))
	}
	fraction, e := math.Frexp(m)
	if fraction == 0.5 {
		e--
	}
	return interval.Point(t.relative()).Ldexp(e - 1).Hi
}

// relative is the unit roundoff, with room for rounding in a wider type first.
func (t *Tally) relative() float64 { return t.dtype.Roundoff() * (1 + 0x1p-9) }
