package block

import (
	"context"
	"math"

	"github.com/relu2onnx/relu2onnx/build/internal/curve"
	"github.com/relu2onnx/relu2onnx/interval"
	"github.com/relu2onnx/relu2onnx/network"
)

// Fitted returns the function that p was fitted to, at the ideal value of z, within
// tolerance. That value must lie in the interval of the fit.
func (c *Circuit) Fitted(z Signal, p curve.Polynomial, tolerance float64) Signal {
	t := z.Retarget(0).Shift(-p.Centre).Times(interval.Point(1).Div(interval.Point(p.Radius)))
	value := c.Polynomial(t, p.Coefficients, max(tolerance-p.Error, tolerance/4))
	return value.Retarget(interval.AddUp(value.err, p.Error))
}

// CosPi returns cos(pi z) within tolerance, besides the error that z brings
// (Theorem 3.2). The cosine is even and has period 2 in z, so for |z| <= 2^s
//
//	cos(pi z) = cos(pi w),   w = sawtooth(s, |z|/2^s) in [0, 1]
//
// and a polynomial is needed on half a period only. As the slope is at most pi,
// an error in z costs at most pi times as much.
func (c *Circuit) CosPi(ctx context.Context, z Signal, tolerance float64) (Signal, error) {
	if !z.Reach().IsFinite() {
		return unbounded(), nil
	}
	w := z.Shift(-2 * math.Round(z.bounds.Mid()/2))
	if w.bounds.Width() > 1 {
		folds := network.ShrinkExponent(w.bounds.Mag())
		w = c.Sawtooth(c.Abs(w).Scale(math.Ldexp(1, -folds)), folds)
	}
	const degree = 20 // reaches the precision of float64
	p, err := curve.FitPolynomial(ctx, interval.Series.CosPi, w.bounds, degree, tolerance/2)
	if err != nil {
		return Signal{}, err
	}
	cos := c.Fitted(w, p, tolerance)
	cos = cos.Narrow(interval.CosPi(w.bounds).Widen(cos.err))
	return cos.Retarget(interval.AddProductUp(cos.err, interval.Pi().Hi, z.err)), nil
}
