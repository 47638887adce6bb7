package build_test

import (
	"errors"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/relu2onnx/relu2onnx/build"
	"github.com/relu2onnx/relu2onnx/build/internal/block"
	"github.com/relu2onnx/relu2onnx/build/spec"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/testkit/claimtest"
	"github.com/relu2onnx/relu2onnx/internal/testkit/short"
	"github.com/relu2onnx/relu2onnx/network"
)

var (
	randomCount = flag.Int("formulas", 60, "how many random formulas to build")
	randomFirst = flag.Int("first", 0, "the seed of the first")
)

// shapes are formulas in sub-formulas a, b and c and a constant k. Most are defined for
// all arguments.
var shapes = strings.Fields(`
	a+b a+b a-b k*a+b k*a a+k a*b a*b a*b*c a*b+a*c a^2+k*a*b+b^2 a^2 a^3 (a+k)^4 a/(1+b^2) a/b 1/(2+sin(a))
	abs(a) abs(a-b) relu(a) max(a,b) min(a,b,c) max(a,k) clip(a,-0.5,k) clip(a,b,c) step(1+a^2)*b
	hypot(a,b) hypot(a,k) sqrt(a^2+2*b^2+c^2) sqrt(abs(a)) sqrt(a) sqrt(1+a^2) cbrt(a) abs(a)^1.5 (1+a^2)^k
	(2+sin(a))^b 2^a abs(a)^(2+sin(b)) exp(a) exp(-a^2) exp(a)*exp(b) expm1(a) log(a) log(1+a^2) log1p(abs(a)) log2(2+cos(a))
	log10(3+tanh(a)) sin(a) cos(k*a) sin(a)*cos(b) sin(a)*sin(b) sin(pi*a) tan(tanh(a)) asin(tanh(a)) acos(sin(a)/2) atan(a)
	sinh(a) cosh(a) tanh(a) erf(a) sigmoid(a) softplus(a) gelu(a) silu(a) a*sin(a)+b
	sawtooth(2,a) bspline(1,a) bspline(3,a+2) weierstrass(1/20,2,a)`)

var constants = strings.Fields("0 1 -1 2 3 0.1 -0.3 1/3 pi -e sqrt(2) 7 1e-3")

func pick[T any](rng *rand.Rand, from ...T) T { return from[rng.IntN(len(from))] }

// randomRequest returns formulas that often share their parts, on a box, with options.
func randomRequest(t testing.TB, rng *rand.Rand) build.Formula {
	var (
		sides []string
		pool  []*formula.Expr
	)
	for _, name := range formula.DefaultNames(1 + rng.IntN(4)) {
		lo := pick(rng, "-1", "0", "0", "-2", "0.1", "-pi/2", "1/3", "-0.7", "2")
		sides = append(sides, fmt.Sprintf("%s=%s:%s+%s", name, lo, lo, pick(rng, "1", "2", "2", "pi", "0.25", "1", "3", "1e-3", "0")))
		pool = append(pool, formula.Var(name))
	}
	f := request(t, strings.Join(sides, ","), "0")
	for range 1 + rng.IntN(4) {
		pool = append(pool, formula.MustParse(pick(rng, shapes...)).Substitute(map[string]*formula.Expr{
			"a": pick(rng, pool[len(pool)-1], pool[len(pool)-1], pick(rng, pool...)), "b": pick(rng, pool...), "c": pick(rng, pool...),
			"k": formula.MustParse(pick(rng, constants...)),
		}))
	}
	f.Targets = []*formula.Expr{pool[len(pool)-1]}
	switch rng.IntN(14) {
	case 0, 1:
		f.Targets = append(f.Targets, pick(rng, pool...))
	case 2:
		f.Minimize = build.Relus
	case 3:
		f.MaxDepth = pick(rng, 2, 2, 3, 5, 12)
	case 4:
		f.MaxWidth = pick(rng, 6, 10, 20)
	case 5:
		f.MaxWeight = pick(rng, 1.0, 4)
	case 6:
		f.Clamp = true
	}
	return f
}

// size returns how large the targets get, or false if they are not continuous on the box.
func size(t testing.TB, f build.Formula, dtype network.Type) (float64, bool) {
	problem, err := block.NewProblem(t.Context(), spec.Request{Type: dtype, Eps: 1}, f.Domain, formula.Continuous, f.Targets...)
	if err != nil {
		return 0, false
	}
	size := 1.0
	for i := range f.Targets {
		r, err := problem.Program.Range(t.Context(), problem.Box, i)
		if err != nil {
			t.Fatal(err)
		}
		size = max(size, r.Mag())
	}
	return size, true
}

func TestRandomFormulas(t *testing.T) {
	built, count := 0, short.Unless(*randomCount, 6)
	for seed := *randomFirst; seed < *randomFirst+count; seed++ {
		rng := rand.New(rand.NewPCG(uint64(seed), 4))
		f := randomRequest(t, rng)
		dtype := pick(rng, network.Float64, network.Float64, network.Float32)
		size, ok := size(t, f, dtype)
		if !ok || size > 1e3 {
			continue
		}
		eps := size * math.Ldexp(1, -4-rng.IntN(dtype.Bits()/4))
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Logf("%+v in %v at %g", f, dtype, eps)
			result, err := f.Solve(t.Context(), spec.Request{Type: dtype, Eps: eps})
			_, limited := errors.AsType[*spec.LimitError](err)
			_, unreachable := errors.AsType[*spec.UnreachableError](err)
			// A cube root turns a rounding of 1e-16 near 0 into an error of 5e-6.
			if limited || unreachable && (dtype == network.Float32 || strings.Contains(fmt.Sprint(f.Targets), "cbrt")) {
				t.Skip(err)
			}
			if err != nil {
				t.Fatal(err)
			}
			built++
			claimtest.CheckAt(t, result, claimtest.Inputs(result.Claim, 12, rng), rng)
			checkLimits(t, f, result.Network.Measures())
		})
	}
	if built < count/2 {
		t.Errorf("only %d of %d formulas were built", built, count)
	}
}

func checkLimits(t testing.TB, f build.Formula, m network.Measures) {
	t.Helper()
	if f.MaxDepth > 0 && m.Depth > f.MaxDepth || f.MaxWidth > 0 && m.Width > f.MaxWidth || f.MaxWeight > 0 && m.MaxWeight > f.MaxWeight {
		t.Errorf("%+v gave %+v", f, m)
	}
}
