package walk

import (
	"math"
	"math/big"
	"math/bits"

	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// dyadic is the exact number mantissa * 2^exponent. Floats are dyadic, and so are
// their sums and products. The zero value is 0.
type dyadic struct {
	mantissa big.Int
	exponent int
	peak     int // the most words that the mantissa has held
}

func (d *dyadic) sign() int  { return d.mantissa.Sign() }
func (d *dyadic) words() int { return wordsOf(&d.mantissa) }

// wordsOf counts words of 64 bits, on any machine.
func wordsOf(n *big.Int) int { return (len(n.Bits())*bits.UintSize + 63) / 64 }

func (d *dyadic) set(f factor) {
	d.mantissa.SetInt64(f.mantissa)
	d.exponent = f.exponent
}

func (d *dyadic) float() *big.Float {
	f := new(big.Float).SetInt(&d.mantissa)
	return f.SetMantExp(f, d.exponent)
}

// enclose returns the nearest floats on both sides.
func (d *dyadic) enclose() interval.Interval {
	switch x, accuracy := d.float().Float64(); accuracy {
	case big.Below:
		return interval.Interval{Lo: x, Hi: math.Nextafter(x, math.Inf(1))}
	case big.Above:
		return interval.Interval{Lo: math.Nextafter(x, math.Inf(-1)), Hi: x}
	default:
		return interval.Point(x)
	}
}

// factor is a float as mantissa * 2^exponent, with a mantissa that is odd or zero.
type factor struct {
	mantissa int64
	exponent int
}

func factorOf(x float64) factor {
	if x == 0 {
		return factor{}
	}
	fraction, exponent := math.Frexp(x)
	zeros := bits.TrailingZeros64(uint64(math.Abs(fraction) * (1 << 53)))
	return factor{int64(fraction*(1<<53)) >> zeros, exponent - 53 + zeros}
}

// times returns f multiplied by a sign.
func (f factor) times(sign int) factor { return factor{f.mantissa * int64(sign), f.exponent} }

// The prices of the operations, in steps of roughly a nanosecond. Growth is dear so
// that a budget bounds memory too: a word of 8 bytes is kept for every 128 steps.
const (
	stepsPerOperation = 64
	stepsPerWord      = 3
	stepsPerNewWord   = 128
)

// calculator does exact arithmetic without allocating, and counts its steps.
type calculator struct {
	steps       int64
	left, right dyadic
	small       big.Int
}

// addProduct adds f*x to sum.
func (c *calculator) addProduct(sum *dyadic, f factor, x *dyadic) {
	if x.sign() == 0 {
		return
	}
	term, exponent := &x.mantissa, x.exponent+f.exponent
	if size := max(f.mantissa, -f.mantissa); size != 1 { // most weights are powers of two
		term = c.left.mantissa.Mul(term, c.small.SetInt64(size))
	}
	switch {
	case sum.sign() == 0:
		sum.exponent = exponent
	case exponent > sum.exponent:
		term = c.left.mantissa.Lsh(term, uint(exponent-sum.exponent))
	case exponent < sum.exponent:
		sum.mantissa.Lsh(&sum.mantissa, uint(sum.exponent-exponent))
		sum.exponent = exponent
	}
	if f.mantissa > 0 {
		sum.mantissa.Add(&sum.mantissa, term)
	} else {
		sum.mantissa.Sub(&sum.mantissa, term)
	}
	if low := sum.mantissa.Bits(); len(low) > 0 && uint32(low[0]) == 0 { // a few zeros are not worth a shift
		zeros := sum.mantissa.TrailingZeroBits()
		sum.mantissa.Rsh(&sum.mantissa, zeros)
		sum.exponent += int(zeros)
	}
	words := max(sum.words(), wordsOf(term))
	c.steps += stepsPerOperation + stepsPerWord*int64(words) + stepsPerNewWord*int64(max(0, words-sum.peak))
	sum.peak = max(sum.peak, words)
}

// determinant returns p.slope*l.offset - l.slope*p.offset, which is p.slope times the
// value of l at the root of p. The result lasts until the next operation.
func (c *calculator) determinant(l, p *affine) *dyadic {
	c.multiply(&c.left, &p.slope, &l.offset)
	c.multiply(&c.right, &l.slope, &p.offset)
	align(&c.left, &c.right)
	c.left.mantissa.Sub(&c.left.mantissa, &c.right.mantissa)
	return &c.left
}

func (c *calculator) multiply(product, a, b *dyadic) {
	product.mantissa.Mul(&a.mantissa, &b.mantissa)
	product.exponent = a.exponent + b.exponent
	c.steps += stepsPerOperation + int64(a.words())*int64(b.words())
}

// align gives a and b the same exponent and keeps their values.
func align(a, b *dyadic) {
	if a.exponent < b.exponent {
		a, b = b, a
	}
	if b.sign() == 0 {
		b.exponent = a.exponent
		return
	}
	a.mantissa.Lsh(&a.mantissa, uint(a.exponent-b.exponent))
	a.exponent = b.exponent
}

// affine is the function slope*t + offset. One that is not flat also stands for its
// root, which spares the walk all division.
type affine struct{ slope, offset dyadic }

// signAt returns the sign of l at the root of p.
func (c *calculator) signAt(l, p *affine) int {
	if l.slope.sign() == 0 {
		c.steps++
		return l.offset.sign()
	}
	return c.determinant(l, p).sign() * p.slope.sign()
}

// compareRoots orders the roots of p and q.
func (c *calculator) compareRoots(p, q *affine) int { return c.signAt(q, p) * q.slope.sign() }

// valueAt returns l at the root of p, rounded to a float64.
func (c *calculator) valueAt(l, p *affine) float64 {
	value, _ := new(big.Float).SetPrec(53).Quo(c.determinant(l, p).float(), p.slope.float()).Float64()
	c.steps += 8 * stepsPerOperation
	return value
}
