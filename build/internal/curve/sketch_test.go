package curve_test

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/relu2onnx/relu2onnx/build/internal/curve"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

func TestSketchSeesKinksAndSpikes(t *testing.T) {
	program, err := formula.Compile([]string{"x"}, formula.MustParse("sin(3*x)+abs(x-0.3)+exp(-1e10*(x+0.7)^2)"))
	if err != nil {
		t.Fatal(err)
	}
	const tolerance = 1e-9
	sketch, err := curve.NewSketch(context.Background(), program.Func(), interval.Symmetric(1), tolerance)
	if err != nil {
		t.Fatal(err)
	}
	rng := rand.New(rand.NewPCG(1, 1))
	for i := range 600 {
		x := []float64{0, 0.3, -0.7}[i%3] + (2*rng.Float64()-1)*[]float64{1, 1e-8, 3e-5}[i%3]
		want := math.Sin(3*x) + math.Abs(x-0.3) + math.Exp(-1e10*(x+0.7)*(x+0.7))
		if got := sketch.At(x); math.Abs(got-want) > 2*tolerance {
			t.Fatalf("at %v: got %v, want %v", x, got, want)
		}
	}
	if kinks := sketch.Kinks(-1, 1); len(kinks) != 1 || math.Abs(kinks[0]-0.3) > 1e-8 {
		t.Errorf("kinks at %v, want one at 0.3", kinks)
	}
	if !slices.ContainsFunc(sketch.Joints(-1, 1), func(x float64) bool { return sketch.At(x) > math.Sin(3*x)+1.5 }) {
		t.Error("no joint lies on the spike")
	}
}

// The closest polynomial to t^n of lower degree misses it by 2^(1-n). Holding both ends
// stretches the Chebyshev polynomial until its outer zeros lie there.
func TestMinimaxMatchesChebyshev(t *testing.T) {
	for n := 3; n <= 5; n++ {
		var y curve.Samples
		for j, node := range curve.Nodes {
			y[j] = math.Pow(node, float64(n))
		}
		free := math.Ldexp(1, 1-n)
		held := free / math.Pow(math.Cos(math.Pi/float64(2*n)), float64(n))
		for _, test := range []struct {
			fixed bool
			want  float64
		}{{false, free}, {true, held}} {
			rest := y.Minus(curve.Minimax(&y, n-1, curve.Pin{Value: y[0], Fixed: test.fixed}, curve.Pin{Value: 1, Fixed: test.fixed}))
			if got := rest.Peak(); math.Abs(got/test.want-1) > 0.04 || test.fixed && math.Abs(rest[0]) > 1e-12 {
				t.Errorf("t^%d with fixed ends %v: error %v, and %v at the start; want %v", n, test.fixed, got, rest[0], test.want)
			}
		}
		if got := y.Chebyshev(n); math.Abs(got-free) > 1e-12 {
			t.Errorf("t^%d has the Chebyshev coefficient %v, want %v", n, got, free)
		}
	}
}
