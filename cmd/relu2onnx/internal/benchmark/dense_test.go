package benchmark

import (
	_ "embed"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/relu2onnx/relu2onnx"
	"github.com/relu2onnx/relu2onnx/build/spec"
	"github.com/relu2onnx/relu2onnx/export"
	"github.com/relu2onnx/relu2onnx/internal/runtimes/densetime"
	"github.com/relu2onnx/relu2onnx/internal/testkit/must"
	"github.com/relu2onnx/relu2onnx/internal/testkit/pytest"
	"github.com/relu2onnx/relu2onnx/network"
)

//go:embed onnxruntime_turns.py
var turnsScript string

// timeInTurns returns onnxruntime's nanoseconds a row for each network.
func timeInTurns(b *testing.B, networks []*network.Network) (times []float64) {
	const batch = 2048
	folder, args := b.TempDir(), []string{"-c", turnsScript, strconv.Itoa(batch)}
	for i, n := range networks {
		path := filepath.Join(folder, fmt.Sprint(i, ".onnx"))
		must.Succeed(b, os.WriteFile(path, must.Have(export.Marshal(n, nil))(b), 0o600))
		args = append(args, path)
	}
	command := exec.CommandContext(b.Context(), pytest.Python(b), args...)
	command.Stderr = os.Stderr
	for field := range strings.FieldsSeq(string(must.Have(command.Output())(b))) {
		times = append(times, must.Have(strconv.ParseFloat(field, 64))(b))
	}
	return times
}

// BenchmarkDenseTime fits the prices of package densetime, by least squares on the relative error, and says how far
// off the ones that it has are.
func BenchmarkDenseTime(b *testing.B) {
	const shapes = 80
	for b.Loop() {
		fmt.Println("\n| Type | A layer | An output | A product | Error of the model in use |\n| --- | ---: | ---: | ---: | ---: |")
		for _, dtype := range []network.Type{network.Float32, network.Float64} {
			random := rand.New(rand.NewPCG(1, 1))
			var networks []*network.Network
			for i := range shapes {
				networks = append(networks, randomDense(b, random, dtype, 4+float64(i%4)))
			}
			work, misses := mat.NewDense(shapes, 3, nil), make([]float64, shapes)
			for i, took := range timeInTurns(b, networks) {
				w := densetime.WorkOf(networks[i])
				work.SetRow(i, []float64{w.Layers / took, w.Outputs / took, w.Products / took})
				misses[i] = math.Log(densetime.Row(networks[i]) / took)
			}
			var prices mat.VecDense
			must.Succeed(b, prices.SolveVec(work, mat.NewVecDense(shapes, slices.Repeat([]float64{1}, shapes))))
			fmt.Printf("| %v | %.3g | %.3g | %.3g | %.0f%% |\n", dtype, prices.AtVec(0), prices.AtVec(1), prices.AtVec(2), 100*stat.StdDev(misses, nil))
		}
	}
	b.ReportMetric(0, "ns/op")
}

// randomDense returns a network of up to six hidden layers, whose widths are spread evenly up to 2^digits on a logarithmic scale.
func randomDense(b *testing.B, random *rand.Rand, dtype network.Type, digits float64) *network.Network {
	layers, inputs := make([]network.Layer, 2+random.IntN(6)), 1+random.IntN(3)
	for k := range layers {
		rows := make([]network.Row, 1)
		if k < len(layers)-1 {
			rows = make([]network.Row, int(math.Exp2(1+(digits-1)*random.Float64())))
		}
		for i := range rows {
			rows[i] = network.Row{Bias: 1, Terms: []network.Term{{Input: i % inputs, Weight: 1}}}
		}
		layers[k], inputs = network.NewLayer(inputs, rows...), len(rows)
	}
	return must.Have(network.New(dtype, layers...))(b)
}

// BenchmarkMinimizeTime gives onnxruntime's speed on the network that minimises time, over that on one hidden layer and on the default.
func BenchmarkMinimizeTime(b *testing.B) {
	tuned := []function{{"sin(x)", "x=-pi:pi"}, {"exp(-x/3)*cos(2*x)", "x=0:6"}, {"x*y", "x=-1:1,y=-1:1"}}
	for b.Loop() {
		speedTable(b, tuned)
		speedTable(b, unseen[:6])
	}
	b.ReportMetric(0, "ns/op")
}

func speedTable(b *testing.B, functions []function) {
	tolerances := []float64{1e-3, 1e-4}
	overShallow, overDefault := make([][]float64, len(tolerances)), make([][]float64, len(tolerances))
	fmt.Println("\n| Formula | Box | 1e-3 | 1e-4 |\n| --- | --- | ---: | ---: |")
	for _, f := range functions {
		fmt.Printf("| `%s` | `%s` |", f.formula, f.domain)
		for i, eps := range tolerances {
			var networks []*network.Network
			for _, preferences := range []spec.Preferences{{Minimize: spec.Time}, {MaxDepth: 2}, {}} {
				options := relu2onnx.Options{Eps: eps, Preferences: preferences}
				networks = append(networks, must.Have(relu2onnx.Compile(b.Context(), options, f.domain, f.formula))(b).Network)
			}
			times := timeInTurns(b, networks)
			fmt.Printf(" **%.0f** / %.0f / %.0f |", times[0], times[1], times[2])
			overShallow[i], overDefault[i] = append(overShallow[i], times[1]/times[0]), append(overDefault[i], times[2]/times[0])
		}
		fmt.Println()
	}
	printMeans("times faster than one hidden layer", overShallow)
	fmt.Printf("| the least of those | | %.2f | %.2f |\n", slices.Min(overShallow[0]), slices.Min(overShallow[1]))
	printMeans("times faster than the default", overDefault)
}
