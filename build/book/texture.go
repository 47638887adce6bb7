package book

import (
	"cmp"
	"context"

	"github.com/relu2onnx/relu2onnx/build/internal/block"
	"github.com/relu2onnx/relu2onnx/build/internal/wave"
	"github.com/relu2onnx/relu2onnx/build/spec"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// Texture is cos(Frequency*Warp)*Envelope on [-Radius, Radius], where Warp and
// Envelope are formulas in x that [Smooth] accepts. Its width is at most 32, and 18
// for a radius of at most 1. The depth grows only with the frequency's logarithm.
type Texture struct {
	Frequency *formula.Expr // default 1
	Warp      *formula.Expr // default x
	Envelope  *formula.Expr // default 1
	Radius    *formula.Expr // default 1
}

// Goal implements [spec.Builder].
func (b Texture) Goal() (spec.Goal, error) {
	var read parameters
	frequency := read.positive("the frequency", b.Frequency, one)
	carrier := formula.Apply(formula.OpCos, times(frequency.expr, cmp.Or(b.Warp, varX)))
	return read.centred(formula.Apply(formula.OpMul, carrier, cmp.Or(b.Envelope, one)), b.Radius, 1)
}

// Solve implements [spec.Builder].
func (b Texture) Solve(ctx context.Context, r spec.Request) (*spec.Result, error) {
	ctx = cmp.Or(ctx, context.Background())
	goal, err := b.Goal()
	if err != nil {
		return nil, err
	}
	frequency := valueOf(b.Frequency, one)
	warp, envelope := &smoothFunction{target: cmp.Or(b.Warp, varX)}, &smoothFunction{target: cmp.Or(b.Envelope, one)}
	for _, f := range []*smoothFunction{warp, envelope} {
		if f.target, f.series, err = inContinuousParts(ctx, r, "texture", goal.Domain, f.target); err != nil {
			return nil, err
		}
	}
	// Phase, cosine and product each get a quarter of the tolerance. The amplitude gets a fifth, as the
	// carrier that multiplies its error may pass 1.
	warp.eps, envelope.eps = r.Eps/4/max(1, frequency.Hi), r.Eps/5
	return solve(ctx, b, r, func(c *block.Circuit, x []block.Signal, tolerance float64) (block.Signal, error) {
		amplitude, err := envelope.wire(ctx, c, x[0], tolerance/5)
		if err != nil {
			return block.Signal{}, err
		}
		share := tolerance / 4 / max(1, amplitude.Range().Mag())
		phase, err := warp.wire(ctx, c, x[0], share/max(1, frequency.Hi))
		if err != nil {
			return block.Signal{}, err
		}
		cos := formula.Apply(formula.OpCos, times(cmp.Or(b.Frequency, one), block.Variable))
		carrier, err := wave.CosPi(ctx, c, phase, wave.Wave{Rate: frequency.Div(interval.Pi()), Formula: cos}, share)
		return c.Multiply(c.Store(carrier), c.Store(amplitude), tolerance/4), err
	}, func() *spec.Reference {
		radius := valueOf(b.Radius, one).Mid()
		return textureReference(warp.reference().Depth, envelope.reference().Depth, frequency.Mid(), radius, r.Eps)
	})
}
