package relu2onnx_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/relu2onnx/relu2onnx"
	"github.com/relu2onnx/relu2onnx/build"
	"github.com/relu2onnx/relu2onnx/claim"
	"github.com/relu2onnx/relu2onnx/export"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/internal/testkit/networktest"
	"github.com/relu2onnx/relu2onnx/internal/testkit/pytest"
)

// query asks the real solvers for the range of each output of a file, with the inputs fixed. That must hold
// inner, and lie within outer.
type query struct {
	File    string
	Fixed   map[string]float64
	Columns []string

	inner, outer []interval.Interval
}

// far is the limit that read_formulation.py puts on an output.
const far = 1000

func newQuery(file string, f *relu2onnx.Formulation, x []float64) query {
	q := query{File: file, Fixed: map[string]float64{}, Columns: f.Outputs}
	for i, name := range f.Inputs {
		q.Fixed[name] = x[i]
	}
	return q
}

func textOf(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func askSolvers(t *testing.T, queries []query) {
	const tolerance = 1e-5 // the solvers' own
	text, err := json.Marshal(queries)
	if err != nil {
		t.Fatal(err)
	}
	var answers []map[string][][2]float64
	if err := json.Unmarshal([]byte(pytest.Script(t, ".", textOf(t, "testdata/read_formulation.py"), string(text))), &answers); err != nil {
		t.Fatal(err)
	}
	for i, q := range queries {
		for _, solver := range []string{"HiGHS", "SCIP"} {
			for k, name := range q.Columns {
				got := interval.Interval{Lo: answers[i][solver][k][0], Hi: answers[i][solver][k][1]}
				if !got.Widen(tolerance).Encloses(q.inner[k]) || !q.outer[k].Widen(tolerance).Encloses(got) {
					t.Errorf("%s lets %s range over %v in %s at %v, want from %v to %v", solver, name, got, filepath.Base(q.File), q.Fixed, q.inner[k], q.outer[k])
				}
			}
		}
	}
}

func exportFormulation(t *testing.T, m *relu2onnx.Model, name string, options relu2onnx.ExportOptions) (string, *relu2onnx.Formulation) {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	report, err := m.Export(t.Context(), path, options)
	if err != nil {
		t.Fatal(err)
	}
	return path, report.Formulation
}

func TestFormulationsInSolvers(t *testing.T) {
	pytest.Python(t)
	rng := rand.New(rand.NewPCG(3, 4))
	askSolvers(t, append(graphQueries(t, rng), bandQueries(t, rng)...))
}

// graphQueries asks that each output of a random network have one value, the network's.
func graphQueries(t *testing.T, rng *rand.Rand) (queries []query) {
	for i, widths := range [][]int{{1, 6, 5, 2}, {2, 4, 3, 1}, {3, 3, 3, 2, 1}, {1, 9, 1}} {
		n := networktest.Random(t, relu2onnx.Float32, rng.NormFloat64, widths...)
		source := filepath.Join(t.TempDir(), "random.onnx")
		data, err := export.Marshal(n, nil)
		if err := cmp.Or(err, os.WriteFile(source, data, 0o600)); err != nil {
			t.Fatal(err)
		}
		m, err := relu2onnx.Load(source)
		if err != nil {
			t.Fatal(err)
		}
		for j, name := range []string{"random.lp", "random.mps"} {
			options := relu2onnx.ExportOptions{Domain: "-2:2"}
			if (i+j)%2 == 0 {
				options.Formulation.Blocks = relu2onnx.Logarithmic
			}
			file, f := exportFormulation(t, m, name, options)
			for range 2 {
				x := networktest.Values(relu2onnx.Float64, func() float64 { return 4*rng.Float64() - 2 }, n.Inputs())
				q := newQuery(file, f, x)
				for _, y := range networktest.Exact(n, networktest.Rationals(x...)) {
					q.inner = append(q.inner, interval.FromRat(y))
				}
				q.outer = q.inner
				queries = append(queries, q)
			}
		}
	}
	return queries
}

// bandQueries asks that the target be feasible, and nothing far from it. A careless writer would garble the names.
func bandQueries(t *testing.T, rng *rand.Rand) (queries []query) {
	const eps, domain = 0.05, "inflow=-1:1,end=0:1,θ=0:2,block1_fill1=0:0,BND=1:2,qsection=0:1,y=0:1"
	long := strings.Repeat("+0*y", 400) // the claim then needs several lines
	m, err := relu2onnx.Compile(t.Context(), relu2onnx.Options{Eps: eps, For: relu2onnx.ForMILP}, domain, "inflow*end+sin(3*θ)"+long)
	if err != nil {
		t.Fatal(err)
	}
	for _, format := range [][2]string{{"band.lp", `\ `}, {"band.mps", "* "}} {
		name, comment := format[0], format[1]
		file, f := exportFormulation(t, m, name, relu2onnx.ExportOptions{})
		var text string
		for line := range strings.SplitSeq(textOf(t, file), "\n") {
			if part, ok := strings.CutPrefix(line, comment+claim.MetadataKey+" "); ok {
				text += part
			}
		}
		if kept, err := claim.Parse([]byte(text)); err != nil || kept.Variables[2] != "θ" || kept.Target[0] != m.Claim.Target[0] {
			t.Errorf("%s does not keep the claim: %v", name, err)
		}
		for _, x := range [][]float64{{1, 1, 2, 0, 1, 0, 0}, {2*rng.Float64() - 1, rng.Float64(), 2 * rng.Float64(), 0, 2, 1, 1}} {
			q, y := newQuery(file, f, x), interval.Point(x[0]*x[1]+math.Sin(3*x[2]))
			q.inner, q.outer = []interval.Interval{y}, []interval.Interval{y.Widen(2 * eps)}
			queries = append(queries, q)
		}
		// An output may lie as far away as it likes on one side, and only on that.
		for region, side := range map[relu2onnx.FormulationOptions]float64{{Region: relu2onnx.Epigraph}: 1, {Region: relu2onnx.Hypograph}: -1} {
			file, f := exportFormulation(t, m, name, relu2onnx.ExportOptions{Formulation: region})
			q, y := newQuery(file, f, []float64{0.5, 0.5, 1, 0, 1, 0, 0}), 0.25+math.Sin(3)
			q.inner = []interval.Interval{interval.Point(y).Hull(interval.Point(side * far))}
			q.outer = []interval.Interval{q.inner[0].Widen(2 * eps)}
			queries = append(queries, q)
		}
	}
	return queries
}

// The optimum of the thirteen units at 1,800 MW is known to be 17963.83.
func TestDispatchExampleBoundsTheOptimum(t *testing.T) {
	const optimum, eps = 17963.83, 30
	pytest.Python(t)
	program, err := build.ReadProgram("examples/dispatch/units.txt")
	if err != nil {
		t.Fatal(err)
	}
	m, err := relu2onnx.Build(t.Context(), program, relu2onnx.Options{Eps: eps, For: relu2onnx.ForMILP, RequireProof: true})
	if err != nil {
		t.Fatal(err)
	}
	file, _ := exportFormulation(t, m, "dispatch.lp", relu2onnx.ExportOptions{})
	var bound float64
	var powers string
	if _, err := fmt.Sscanf(pytest.Script(t, ".", textOf(t, "examples/dispatch/solve.py"), file, "1800"), "no dispatch costs less than %f\n%s", &bound, &powers); err != nil {
		t.Fatal(err)
	}
	if bound > optimum || bound < optimum-2*eps {
		t.Errorf("the dual bound is %v, and the optimum %v", bound, optimum)
	}
	// The first unit's optimum lies on a valve point, which must therefore be a knot.
	first, _, _ := strings.Cut(powers, ",")
	if power, err := strconv.ParseFloat(first, 64); err != nil || math.Abs(math.Sin(0.035*power)) > 1e-5 {
		t.Errorf("the powers are %s", powers)
	}
}
