package block

import (
	"math"

	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// steps returns the least number k of squaring steps with size 4^-(k+1) <= tolerance,
// but no more than the circuit's type can profit from.
func (c *Circuit) steps(size, tolerance float64) int {
	k := 0
	for k < c.Type().Precision()/2 && stepError(size, k) > tolerance {
		k++
	}
	return k
}

// stepError returns size 4^-(k+1), rounded up.
func stepError(size float64, k int) float64 { return interval.MulUp(size, math.Ldexp(1, -2*k-2)) }

// Square returns z^2 within tolerance, besides the error that z brings (Proposition 3.1).
// It takes two more layers if z, or its rounding, can be negative.
func (c *Circuit) Square(z Signal, tolerance float64) Signal {
	if z.Reach().Lo < 0 {
		z = c.Relu(c.Abs(z)) // one neuron, which stands for |Z| and has the same square
	}
	if !z.Reach().IsFinite() {
		return unbounded()
	}
	// With p = r z in [0, 1], the block is Sq_k(p)/r^2, whose slope is at most 2/r.
	r, size := normaliser(z)
	k := c.steps(size.Sqr().Hi, tolerance)
	own := stepError(size.Sqr().Hi, k)
	return Apply(Lemma{
		Range:     z.bounds.Sqr().Add(interval.Interval{Hi: own}),
		Error:     interval.AddUp(own, ProductError(z, z)),
		Lipschitz: []float64{interval.MulUp(2, size.Hi)},
	}, func(in ...Signal) Signal {
		return c.differenceOfSquares(in[0].Scale(r), Signal{}, k, interval.Interval{Hi: 1}).Times(size.Sqr())
	}, z)
}

// Multiply returns x*y within tolerance, besides the errors that x and y bring
// (Proposition 3.2). In the ideal circuit it is exactly 0 where x or y is.
//
// Scale x and y to u and v in [-1, 1]. With p = |u+v|/2 and q = |u-v|/2, the block
// is Sq_k(p) - Sq_k(q), and uv = p^2 - q^2. Both squares err upward by at most
// 4^-(k+1), so their difference errs by no more. The slope of Sq_k(|z|) is within
// 2^-k of 2z, so the block's slope in u is within 2^-k of v.
func (c *Circuit) Multiply(x, y Signal, tolerance float64) Signal {
	return c.stateProduct(x, y, func() (Signal, float64) { return c.multiply(x, y, tolerance) })
}

// multiply also returns the block's own error.
func (c *Circuit) multiply(x, y Signal, tolerance float64) (Signal, float64) {
	if !x.Reach().IsFinite() || !y.Reach().IsFinite() {
		return unbounded(), 0
	}
	rx, sizeX := normaliser(x)
	ry, sizeY := normaliser(y)
	size := sizeX.Mul(sizeY)
	k := c.steps(size.Hi, tolerance)
	own, slack := stepError(size.Hi, k), 1+math.Ldexp(1, -k)
	// Sq_j increases, so Sq_j(p) - Sq_j(q) has the sign of p - q, which is that of uv.
	within := interval.Symmetric(1)
	if x.Reach().Mul(y.Reach()).Lo >= 0 {
		within.Lo = 0
	}
	return Apply(Lemma{
		Range:     x.bounds.Mul(y.bounds).Widen(own),
		Error:     interval.AddUp(own, ProductError(x, y)),
		Lipschitz: []float64{interval.MulUp(sizeY.Hi, slack), interval.MulUp(sizeX.Hi, slack)},
	}, func(in ...Signal) Signal {
		u, v := in[0].Scale(rx/2), in[1].Scale(ry/2)
		return c.differenceOfSquares(c.Abs(u.Add(v)), c.Abs(u.Sub(v)), k, within).Times(size)
	}, x, y), own
}

// ProductError bounds |xy - XY| <= |x| |y - Y| + |Y| |x - X|, for ideal values x, y
// and targets X, Y.
func ProductError(x, y Signal) float64 {
	return interval.AddProductUp(interval.MulUp(x.bounds.Mag(), y.err), y.bounds.Widen(y.err).Mag(), x.err)
}

// normaliser returns a factor r that takes the reach of s into [-1, 1], and 1/r.
func normaliser(s Signal) (r float64, size interval.Interval) {
	const least = 0x1p-1000 // keeps r finite
	r = ShortBelow(interval.DivDown(1, max(s.Reach().Mag(), least)))
	return r, interval.Point(1).Div(interval.Point(r))
}

// differenceOfSquares returns Sq_k(p) - Sq_k(q) for p and q in [0, 1], where
//
//	Sq_k(p) = p - sum_(j=1..k) t_j,   t_j = sawtooth(j, p) / 4^j
//
// interpolates p^2 at the multiples of 2^-k. One accumulator serves both squares.
// The caller vouches that the difference lies within the given range for every k.
func (c *Circuit) differenceOfSquares(p, q Signal, k int, within interval.Interval) Signal {
	sum := p.Sub(q).Narrow(within)
	for j := 1; j <= k; j++ {
		p, q = c.tooth(p, j), c.tooth(q, j)
		sum = Sum(c.Store(sum), p.Neg(), q).Narrow(within)
	}
	return sum
}

// tooth returns t_j from t_(j-1), which lies in [0, 4^(1-j)].
func (c *Circuit) tooth(t Signal, j int) Signal {
	if t.bounds.Mag() == 0 && t.Terms() == 0 {
		return t
	}
	t = t.Narrow(interval.Interval{Hi: math.Ldexp(1, 2-2*j)})
	return c.Hinges(t, Hinge{}, Hinge{Knot: math.Ldexp(1, 1-2*j)}).Combine(0.5, -1)
}
