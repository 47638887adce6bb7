package gains

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/relu2onnx/relu2onnx/internal/analysis/program"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/internal/testkit/must"
)

func TestRelaxationsHoldBesideAPole(t *testing.T) {
	const finest = -12
	f, rng := must.Get(program.FromFormula(formula.MustParse("1/x"), "x")), rand.New(rand.NewPCG(13, 14))
	var cache relaxationCache
	for range 100 {
		near, far := math.Ldexp(1+rng.Float64(), -rng.IntN(11)), 2+rng.Float64()
		if rng.IntN(2) == 0 {
			near, far = -near, -far
		}
		z := interval.Point(near).Hull(interval.Point(far))
		r := cache.enclose(f, z, finest)
		for _, x := range []float64{near, far, near + (far-near)*rng.Float64()*rng.Float64()} {
			for order, y := range []float64{1 / x, -1 / (x * x)} {
				l, noise := r[order], 1e-12*math.Abs(y)
				if !l.values.IsFinite() || !l.values.Widen(noise).Contains(y) || !(math.Abs(y-l.slope*x-l.intercept.value) <= l.intercept.doubt+noise) {
					t.Fatalf("on %v, derivative %d is %g at %g, against %+v", z, order, y, x, l)
				}
			}
		}
		if across := z.Hull(interval.Point(-near / 4)); cache.enclose(f, across, finest)[0].values.IsFinite() {
			t.Fatalf("1/x is bounded on %v", across)
		}
	}
}
