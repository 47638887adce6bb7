package relu2onnx_test

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/relu2onnx/relu2onnx"
	"github.com/relu2onnx/relu2onnx/build"
	"github.com/relu2onnx/relu2onnx/claim"
	"github.com/relu2onnx/relu2onnx/export"
	"github.com/relu2onnx/relu2onnx/internal/analysis/composite"
	"github.com/relu2onnx/relu2onnx/internal/analysis/grid"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/internal/testkit/claimtest"
	"github.com/relu2onnx/relu2onnx/internal/testkit/gridtest"
	"github.com/relu2onnx/relu2onnx/internal/testkit/networktest"
	"github.com/relu2onnx/relu2onnx/internal/testkit/short"
	"github.com/relu2onnx/relu2onnx/network"
	"github.com/relu2onnx/relu2onnx/network/graph"
	"github.com/relu2onnx/relu2onnx/verify"
)

// joined is a loop over two random models and a table, and the same function in exact arithmetic.
type joined struct {
	program *build.Program
	f, g    *network.Network
	table   *grid.Lookup
}

func newJoined(t *testing.T, rng *rand.Rand, rule grid.Interpolation) joined {
	t.Helper()
	dir, draw := t.TempDir(), func() float64 { return rng.NormFloat64() / 2 }
	j := joined{f: networktest.Random(t, network.Float32, draw, 2, 5, 4, 1), g: networktest.Random(t, network.Float32, draw, 2, 6, 1)}
	write := func(name string, data []byte, err error) {
		if err := errors.Join(err, os.WriteFile(filepath.Join(dir, name), data, 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	for name, n := range map[string]*network.Network{"f.onnx": j.f, "g.onnx": j.g} {
		data, err := export.Format{}.Marshal(n, nil)
		write(name, data, err)
	}
	rate, axis := 1+rng.Float64(), []float64{-2, -1.25, -0.5, 0, 0.75, 1}
	g := gridtest.Tabulate([][]float64{axis, axis}, func(x []float64) float64 { return math.Sin(rate*x[0] + x[1]) })
	csv := []byte("a,b,z\n")
	for i, z := range g.Values[0] {
		csv = fmt.Appendf(csv, "%v,%v,%v\n", axis[i/len(axis)], axis[i%len(axis)], z)
	}
	var err error
	j.table, err = grid.NewLookup(g, rule)
	write("t.csv", csv, err)
	j.program, err = build.ParseProgram(fmt.Sprintf(`input x, y = -1:1
		f = model("f.onnx"); g = model("g.onnx"); z = table("t.csv", interpolation=%q)
		next(p, q) = (p + (q + g(q, p))/4, q + (p*f(p, q) + z(x, -y))/4)
		output u, v = iterate(next, 3, x, z(y, x/2))`, rule), dir)
	if err != nil {
		t.Fatal(err)
	}
	return j
}

func (j joined) exact(x []float64) []*big.Rat {
	z := func(a, b float64) *big.Rat { return gridtest.Exact(j.table.Grid, j.table.Rule, []float64{a, b})[0] }
	call := func(n *network.Network, a, b *big.Rat) *big.Rat { return networktest.Exact(n, []*big.Rat{a, b})[0] }
	step := func(from, a, b *big.Rat) *big.Rat {
		sum := new(big.Rat).Add(a, b)
		return sum.Add(from, sum.Quo(sum, big.NewRat(4, 1)))
	}
	p, q := new(big.Rat).SetFloat64(x[0]), z(x[1], x[0]/2)
	for range 3 {
		p, q = step(p, q, call(j.g, q, p)), step(q, new(big.Rat).Mul(p, call(j.f, p, q)), z(x[0], -x[1]))
	}
	return []*big.Rat{p, q}
}

func encloses(x interval.Interval, r *big.Rat) bool { return x.Encloses(interval.FromRat(r)) }

func TestCallsAreEnclosed(t *testing.T) {
	for seed := range uint64(short.Trials(8)) {
		rng := rand.New(rand.NewPCG(seed, 1))
		j := newJoined(t, rng, []grid.Interpolation{grid.Linear, grid.Cubic}[seed%2])
		goal, err := j.program.Goal()
		target, ok := goal.Original.(*composite.Program)
		if !ok {
			t.Fatal(err)
		}
		for size := 1.0; size > 1e-3; size /= 4 {
			a, b := make([]float64, 2), make([]float64, 2)
			box, path := make(formula.Box, 2), make([]interval.Series, 2)
			for i := range box {
				a[i] = (2*rng.Float64() - 1) * (1 - size)
				b[i] = a[i] + (2*rng.Float64()-1)*size
				box[i] = interval.Point(a[i]).Hull(interval.Point(b[i]))
				path[i] = interval.Series{box[i], interval.Point(b[i]).Shift(-a[i])}
			}
			values, atA, atB := make([]interval.Interval, 2), j.exact(a), j.exact(b)
			ranges, err := target.OutputRanges(t.Context(), formula.Box{box[0], interval.Point(a[1])})
			if err := errors.Join(err, target.Enclose(box, values)); err != nil {
				t.Fatal(err)
			}
			for k, s := range target.Series(path) {
				rise := new(big.Rat).Sub(atB[k], atA[k])
				if !encloses(ranges[k], atA[k]) || !encloses(values[k], atA[k]) || !encloses(values[k], atB[k]) || !encloses(s[1], rise) {
					t.Fatalf("seed %d: output %d from %v to %v is not within %v, %v and %v", seed, k, a, b, ranges[k], values[k], s)
				}
			}
		}
	}
}

func TestCallsKeepTheirClaims(t *testing.T) {
	for seed := range uint64(short.Trials(2)) {
		rng := rand.New(rand.NewPCG(seed, 2))
		j := newJoined(t, rng, []grid.Interpolation{grid.Linear, grid.Cubic}[seed%2])
		options := relu2onnx.Options{Eps: 2e-2, Type: []network.Type{network.Float32, network.Float64}[seed%2], RequireProof: true}
		model, err := relu2onnx.Build(t.Context(), j.program, options)
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		for _, x := range claimtest.Inputs(model.Claim, 40, rng) {
			stored, want := networktest.Exact(model.Network, networktest.Rationals(x...)), j.exact(x)
			for k, y := range (claimtest.Runtime{}).Run(model.Network, x, rng) {
				if !encloses(interval.Symmetric(model.Claim.ApproximationBound), new(big.Rat).Sub(stored[k], want[k])) ||
					!encloses(interval.Point(y).Widen(model.Claim.Bound), want[k]) {
					t.Fatalf("seed %d: output %d at %v is %v, and should be %v", seed, k, x, y, want[k].FloatString(9))
				}
			}
		}
		if seed == 0 {
			checkOtherSources(t, j, model, rng)
		}
	}
}

// checkOtherSources requires that no claim about other sources is proved, though the certificate stays.
func checkOtherSources(t *testing.T, j joined, model *relu2onnx.Model, rng *rand.Rand) {
	t.Helper()
	f, g := graph.FromNetwork(j.f), graph.FromNetwork(j.g)
	other := graph.FromNetwork(networktest.Random(t, network.Float32, rng.NormFloat64, 2, 5, 4, 1))
	dented := *j.table.Grid
	dented.Values = [][]float64{slices.Clone(dented.Values[0])}
	dented.Values[0][21] += 0.1
	table, err := grid.NewLookup(&dented, j.table.Rule)
	cubic, errCubic := grid.NewLookup(j.table.Grid, grid.Cubic)
	if err := errors.Join(err, errCubic); err != nil {
		t.Fatal(err)
	}
	check := func(change func(*claim.Claim), originals ...claim.Original) (*verify.Report, error) {
		c, options := *model.Claim, verify.Options{Budget: 1000}
		c.Sources = slices.Clone(c.Sources)
		change(&c)
		data, err := export.Format{}.Marshal(model.Network, &c)
		if err != nil {
			t.Fatal(err)
		}
		for _, original := range originals {
			options.Sources = append(options.Sources, verify.Given{Original: original})
		}
		return verify.Bytes(t.Context(), data, options)
	}
	same := func(*claim.Claim) {}
	if report, err := check(same, j.table, g, f, g); err != nil || report.Verdict != verify.Proved {
		t.Fatal(err, report)
	}
	if _, err := check(same, j.table, g, other, f); err == nil || !strings.Contains(err.Error(), "source 3 is none") {
		t.Errorf("a model that plays no part should be refused: %v", err)
	}
	for file, given := range map[string][]claim.Original{"f.onnx": {other, g, j.table}, "t.csv": {f, g, cubic}} {
		_, err := check(same, given...)
		if missing, ok := errors.AsType[*claim.MissingSourcesError](err); !ok || len(missing.Sources) != 1 || missing.Sources[0].File != file {
			t.Errorf("%s should be missing: %v", file, err)
		}
	}
	for name, change := range map[string]func(*claim.Claim){
		"swapped models": func(c *claim.Claim) { c.Sources[0].SHA256, c.Sources[1].SHA256 = g.Digest(), f.Digest() },
		"another model":  func(c *claim.Claim) { c.Sources[0].SHA256 = other.Digest() },
		"another table":  func(c *claim.Claim) { c.Sources[2].SHA256 = table.Digest() },
		"other arguments": func(c *claim.Claim) {
			c.Program = strings.Replace(c.Program, "g(q, p)", "g(p, q)", 1)
		},
	} {
		changed := claim.Claim{Sources: slices.Clone(model.Claim.Sources)}
		change(&changed)
		given := slices.DeleteFunc([]claim.Original{f, g, j.table, other, table}, func(o claim.Original) bool {
			return !slices.ContainsFunc(changed.Sources, func(s claim.SourceFile) bool { return s.SHA256 == o.Digest() })
		})
		if report, err := check(change, given...); err != nil || report.Verdict != verify.Refuted {
			t.Errorf("%s should be refuted: %v", name, err)
		}
	}
	if _, err := check(func(c *claim.Claim) { c.Program = strings.Replace(c.Program, "linear", "cubic", 1) }, f, g, j.table); err == nil {
		t.Error("a program read its table otherwise than the claim's sources say")
	}
}

func TestPendulumExample(t *testing.T) {
	program, err := build.ReadProgram("examples/pendulum/loop.txt")
	controller, errLoad := relu2onnx.Load("examples/pendulum/controller.onnx")
	if err := errors.Join(err, errLoad); err != nil {
		t.Fatal(err)
	}
	model, err := relu2onnx.Build(t.Context(), program, relu2onnx.Options{Eps: 1e-3, Type: network.Float32, RequireProof: true})
	if err != nil {
		t.Fatal(err)
	}
	for _, x := range claimtest.Inputs(model.Claim, 50, rand.New(rand.NewPCG(1, 3))) {
		theta, omega := x[0], x[1]
		for range 10 {
			u, _ := claimtest.Exact(controller.Network, []float64{theta, omega})[0].Float64()
			theta, omega = theta+0.05*omega, omega+0.05*(2*math.Sin(theta)+8*u)
		}
		if y, err := model.Network.Evaluate(x); err != nil || max(math.Abs(y[0]-theta), math.Abs(y[1]-omega)) > model.Claim.Bound {
			t.Fatalf("at %v it gives %v, and should give %v, %v (%v)", x, y, theta, omega, err)
		}
	}
}

// The first step's range ends at 1.05, which has so few digits that a certificate would add no room to it. The late
// results of the model have narrower ranges than the neurons that hold them.
func TestALoopOnAWideBoxKeepsItsCertificate(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes a second")
	}
	program, err := build.ParseProgram(`input t, w = -1:1; control = model("controller.onnx")
		advance(t, w) = (t + 0.05*w, w + 0.05*(2*sin(t) + 8*control(t, w)))
		iterate(advance, 10, t, w)`, "examples/pendulum")
	if err != nil {
		t.Fatal(err)
	}
	model, err := relu2onnx.Build(t.Context(), program, relu2onnx.Options{Eps: 1e-3, Type: network.Float64})
	if err != nil {
		t.Fatal(err)
	}
	if !model.Report.ByCertificate {
		t.Error(model.Report.Notes)
	}
}

func TestCallsAmongFormulasThatAreContinuousAsAWhole(t *testing.T) {
	controller, err := relu2onnx.Load("examples/pendulum/controller.onnx")
	program, errParse := build.ParseProgram(`input x, y = -1:1; f = model("controller.onnx")
		u = f(where(x < 0, x^2, x), y)
		output a, b = sin(u)/u, sign(u)*u^2`, "examples/pendulum")
	if err := errors.Join(err, errParse); err != nil {
		t.Fatal(err)
	}
	model, err := relu2onnx.Build(t.Context(), program, relu2onnx.Options{Eps: 1e-2, RequireProof: true})
	if err != nil {
		t.Fatal(err)
	}
	if model.Claim.Type != network.Float32 {
		t.Errorf("it takes %v", model.Claim.Type)
	}
	for _, x := range claimtest.Inputs(model.Claim, 50, rand.New(rand.NewPCG(1, 4))) {
		u, _ := claimtest.Exact(controller.Network, []float64{max(x[0], -x[0]*math.Abs(x[0])), x[1]})[0].Float64()
		a, b := 1.0, u*math.Abs(u)
		if u != 0 {
			a = math.Sin(u) / u
		}
		if y, err := model.Network.Evaluate(x); err != nil || max(math.Abs(y[0]-a), math.Abs(y[1]-b)) > model.Claim.Bound {
			t.Fatalf("at %v it gives %v, and should give %v, %v (%v)", x, y, a, b, err)
		}
	}
}
