package proof

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/relu2onnx/relu2onnx/build/spec"
	"github.com/relu2onnx/relu2onnx/internal/analysis/grid"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/internal/testkit/gridtest"
	"github.com/relu2onnx/relu2onnx/internal/testkit/must"
	"github.com/relu2onnx/relu2onnx/internal/testkit/networktest"
	"github.com/relu2onnx/relu2onnx/network"
)

func TestSeparateTermsAndFormsAreProved(t *testing.T) {
	for i, c := range [][2]string{
		{"sqrt(x)+y", "x=0:1,y=0:1"},
		{"sin(0.3*x+2*y-z)", "x=-1:1,y=-1:1,z=0:1"},
		{"(sin(a)+exp(b)-tanh(c))/3+log(d)+cos(f+g)-2*u*v+w", "a=-3:3,b=0:1,c=-2:2,d=1:3,f=0:1,g=0:2,u=-1:1,v=0:1,w=0:1"},
	} {
		r := must.Get(compiled(c[0], c[1]).Solve(t.Context(), spec.Request{Type: networktest.Types[i%2], Eps: 1e-4}))
		p := problemOf(r)
		p.Budget, p.MostError = 50_000, &r.Claim.ApproximationBound
		if got := must.Get(Prove(t.Context(), p)); got.Total() > p.Bound || !got.Confirms(*p.MostError) || got.Error.Hi > 1.01*got.Error.Lo {
			t.Errorf("%s: got %+v for the bound %v", c[0], got, p.Bound)
		}
	}
}

// The worst input of a sum is found one input at a time, so that the bound is met nearly in full.
func TestSeparationAgainstRationalArithmetic(t *testing.T) {
	random, separated, closest := rand.New(rand.NewPCG(25, 26)), 0, 0.0
	var builds []*spec.Result
	for i, target := range []string{"1/(2+x)-y^3+1/(1+z^2)", "1/(3+0.3*x-y/7)+z^2", "(x-y+z/3)^3", "x*y-abs(z)/(2+z)+1/3"} {
		builds = append(builds, must.Get(compiled(target, "x=-1:1,y=-0.3:2,z=-1:1").Solve(t.Context(), spec.Request{Type: networktest.Types[i/2], Eps: 3e-3})))
	}
	for i := range trials(120) {
		r := builds[i%len(builds)]
		p := problemOf(r)
		p.Network, p.Budget = mutate(r.Network, random), 1<<(9+random.IntN(6))
		p.Bound *= []float64{0, 1, 1, 1, 30, 1000}[random.IntN(6)]
		found := must.Get(p.separate(t.Context(), must.Get(newCircuit(p.Network)), newBasis(3), 1e-6))
		if found.suspect == nil {
			found.suspect = pointIn(p.Box, random)
		} else {
			separated++
		}
		x, worst := found.suspect, 0.0
		for range 40 {
			miss, _ := exactError(p.Network, r, x).Float64()
			if miss > found.bound {
				t.Fatalf("%s: the error at %v is %v, above the proved %v", r.Claim.Target, x, miss, found.bound)
			} else if miss > worst {
				found.suspect, worst = x, miss
			}
			axis := random.IntN(len(x))
			x = slices.Clone(found.suspect)
			x[axis] = pointIn(around(x, p.Box, random), random)[axis]
		}
		closest = max(closest, worst/found.bound)
	}
	if separated < trials(36) || closest < 0.99 {
		t.Errorf("%d networks were separated, and no error passed %v of its bound", separated, closest)
	}
}

// The network is relu(target - cut) + cut, which errs only near one point.
func TestRunningSumThatCrossesZeroIsNotLinear(t *testing.T) {
	for _, cut := range []float64{0, 1e-7, 1e-5, 1e-3} {
		n := chain(t,
			network.Dense(2, []float64{1, 0, -1, 0, 0, 1, 0, -1}, []float64{-0.3, 0.3, -0.3, 0.3}),
			network.Dense(4, []float64{1, 1, 1, 1}, []float64{-cut}), network.Dense(1, []float64{1}, []float64{cut}))
		p := Problem{Network: n, Target: program(2, "abs(x-0.3)+abs(y-0.3)"), Box: []interval.Interval{unitInterval, unitInterval}, Bound: 1e-3, Budget: 1000}
		found := must.Get(p.separate(t.Context(), must.Get(newCircuit(n)), newBasis(2), 0))
		if found.bound < cut || cut < 1e-3 && found.bound > 2*cut+1e-12 {
			t.Errorf("the error is %v, and its bound %v", cut, found.bound)
		}
	}
}

func TestCutsFollowTheKnotsOfATable(t *testing.T) {
	bent := func(x []float64) float64 { return 3*max(x[0]-0.35, 0) + x[1] }
	table := must.Get(grid.NewLookup(gridtest.Tabulate([][]float64{{0, 0.35, 4.2}, {0, 1.1}}, bent), grid.Linear))
	n := chain(t, network.Dense(2, []float64{1, 0, 0, 1}, []float64{-0.3500001, 0}), network.Dense(2, []float64{3, 1}, []float64{0}))
	r := must.Get(Prove(t.Context(), Problem{Network: n, Target: table, Box: table.Box(), Bound: 1e-6, Budget: 200}))
	if r.Total() > 3.1e-7 || r.Error.Lo < 2.9e-7 {
		t.Errorf("got %+v, and the error is 3e-7", r)
	}
}

// Every start of a long sum might be the form, and each try reads all of it.
func TestSearchForAFormIsLimited(t *testing.T) {
	for _, terms := range []int{10, 2000} {
		target := program(2, "sin("+strings.Repeat("x+", terms)+"y)")
		g := splitTarget(t.Context(), target, []interval.Interval{unitInterval, unitInterval})[0]
		if found := g.weights != nil; found != (terms == 10) {
			t.Errorf("a form of %d terms: found is %v", terms, found)
		}
	}
}
