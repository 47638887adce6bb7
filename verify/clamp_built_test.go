package verify_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/relu2onnx/relu2onnx/build"
	"github.com/relu2onnx/relu2onnx/build/reproducible"
	"github.com/relu2onnx/relu2onnx/build/spec"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/testkit/claimtest"
	"github.com/relu2onnx/relu2onnx/internal/testkit/networktest"
	"github.com/relu2onnx/relu2onnx/internal/testkit/short"
	"github.com/relu2onnx/relu2onnx/verify"
)

var oddSides = []string{
	"0.1:0.7", "-pi:pi", "-4.05:-0.1", "0:1", "-1:0", "2:2", "1e-9:1", "-1:-1e-40", "1e-40:3", "-1e-320:1", "-1:-1e-320",
	"1000:1000.3", "-1e6:1e-3", "-1e-3:1e6", "1e-30:3e-30", "-3e20:1e19", "-1/3:1e-17", "0:1e-40", "-1e-42:-1e-44", "-5e-38:2e-40",
}

func TestClampsHoldsForWhatIsBuiltWithAClamp(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	built := 0
	for _, side := range short.Cases(oddSides) {
		domain, err := formula.ParseDomain("x=" + side + ",unused=0:1,y=" + oddSides[random.IntN(5)])
		if err != nil {
			t.Fatal(err)
		}
		targets := []*formula.Expr{formula.MustParse("max(x,y)"), formula.MustParse("x-y^2")}
		for _, f := range []build.Formula{{}, {MaxWeight: 1}, {MaxWidth: 8}, {MaxDepth: 5}} {
			f.Domain, f.Targets, f.Clamp = domain, targets, true
			for _, builder := range []spec.Builder{f, reproducible.Builder{Original: f}} {
				for _, dtype := range networktest.Types {
					box, _ := domain.Box(nil, dtype.Bits())
					result, err := builder.Solve(t.Context(), spec.Request{Type: dtype, Eps: 1e-2 * max(1, box[0].Mag())})
					if err != nil {
						continue // few reproducible networks are so small
					}
					if built++; !verify.Clamps(result.Network, result.Claim.Box) {
						t.Errorf("%v in %v, by %+v: no clamp is found", domain, dtype, builder)
					}
					checkFarOutside(t, result, random)
				}
			}
		}
	}
	if want := 10 * len(short.Cases(oddSides)); built < want {
		t.Errorf("only %d networks were built, want %d", built, want)
	}
}

// checkFarOutside holds shuffling runtimes to the bound, against max(x,y) and x-y^2 at the nearest point of the box.
func checkFarOutside(t *testing.T, result *spec.Result, random *rand.Rand) {
	t.Helper()
	n, c := result.Network, result.Claim
	for _, runtime := range claimtest.Runtimes() {
		for range 8 {
			var x, nearest []float64
			for _, side := range c.Box {
				far := math.Ldexp(random.NormFloat64(), random.IntN(160)-40)
				value := n.Type().Round(far + []float64{side.Lo, side.Hi}[random.IntN(2)])
				x, nearest = append(x, value), append(nearest, min(max(value, side.Lo), side.Hi))
			}
			want := []float64{max(nearest[0], nearest[2]), nearest[0] - nearest[2]*nearest[2]}
			for i, y := range runtime.Run(n, x, random) {
				if !(math.Abs(y-want[i]) <= c.Bound) {
					t.Fatalf("on %v in %v, output %d at %v is %g, want %g", c.Box, n.Type(), i, x, y, want[i])
				}
			}
		}
	}
}
