package wave

import (
	"context"
	"math"

	"github.com/relu2onnx/relu2onnx/build/internal/block"
	"github.com/relu2onnx/relu2onnx/build/internal/curve"
	"github.com/relu2onnx/relu2onnx/internal/analysis/certificate"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// Wave is cos(pi z) for z = Rate*x + Phase.
type Wave struct {
	Rate, Phase interval.Interval
	Formula     *formula.Expr // the same of [block.Variable], for the stated program; nil if there is none
}

// CosPi returns a wave within tolerance, besides the error that z brings
// (Theorem 3.2). The cosine is even and has period 2 in z, so for |z| <= 2^s
//
//	cos(pi z) = cos(pi w),   w = sawtooth(s, |z|/2^s) in [0, 1]
//
// and a polynomial is needed on half a period only. As the slope is at most pi,
// an error in z costs at most pi times as much.
func CosPi(ctx context.Context, c *block.Circuit, x block.Signal, wave Wave, tolerance float64) (block.Signal, error) {
	z := x.Times(wave.Rate).Plus(wave.Phase)
	if !z.Reach().IsFinite() {
		return block.Constant(interval.Entire()).Retarget(math.Inf(1)), nil
	}
	shift := -2 * math.Round(z.Range().Mid()/2)
	w, read := z.Shift(shift), x
	var hint certificate.Block
	if w.Range().Width() > 1 {
		w, hint = c.Zigzag(w, wave.Phase.Mid()+shift)
		read = w.Named(x.Value())
	}
	const degree = 20 // reaches the precision of float64
	p, err := curve.FitPolynomial(ctx, interval.Series.CosPi, w.Range(), degree, tolerance/2)
	if err != nil {
		return block.Signal{}, err
	}
	cos := c.Opaque(func() block.Signal { return p.Wire(c, w, tolerance) })
	if hint.Error = cos.Error(); wave.Formula != nil {
		cos = c.StateApply(block.Function(wave.Formula), hint, read, cos)
	}
	cos = cos.Narrow(interval.CosPi(w.Range()).Widen(cos.Error()))
	return cos.Retarget(interval.AddProductUp(cos.Error(), interval.Pi().Hi, z.Error())), nil
}
