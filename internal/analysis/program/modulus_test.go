package program

import (
	"math"
	"testing"

	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

func TestModulusIsTrueAndTight(t *testing.T) {
	for _, delta := range []float64{1e-3, 1e-12} {
		for name, c := range map[string]struct {
			f    interval.Func
			x    interval.Interval
			want float64
		}{
			"exp":  {interval.Series.Exp, interval.Symmetric(1), -math.E * math.Expm1(-delta)},
			"sqrt": {interval.Series.Sqrt, interval.Interval{Hi: 1}, math.Sqrt(delta)},
			"cbrt": {interval.Series.Cbrt, interval.Interval{Lo: -1, Hi: 2}, 2 * math.Cbrt(delta/2)},
			"log":  {interval.Series.Log, interval.Interval{Lo: 1e-6, Hi: 1}, math.Log1p(delta / 1e-6)},
			"abs":  {interval.Series.Abs, interval.Symmetric(1), delta},
		} {
			if got := FromSpline(c.f, name).Modulus(c.x, delta); got < c.want*(1-1e-14) || got > 1.1*c.want {
				t.Errorf("the modulus of %s at %g is %g, want %g", name, delta, got, c.want)
			}
		}
	}
}
