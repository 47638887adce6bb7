package benchmark

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/relu2onnx/relu2onnx/build/convert"
	"github.com/relu2onnx/relu2onnx/build/spec"
	"github.com/relu2onnx/relu2onnx/export"
	"github.com/relu2onnx/relu2onnx/importer"
	"github.com/relu2onnx/relu2onnx/internal/formats/onnxpb"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/internal/testkit/must"
	"github.com/relu2onnx/relu2onnx/network"
	"github.com/relu2onnx/relu2onnx/network/graph"
)

func BenchmarkLibraryModels(b *testing.B) {
	wide := func(n int) []int { return []int{20, n / 200, 180, 2} }
	deep := func(n int) []int { return slices.Repeat([]int{4}, n+1) }
	narrow := func(n int) []int { return slices.Repeat([]int{100}, n/10_000+1) } // fits the lines of .nnet
	onModel := func(activation string, widths func(n int) []int, run func(b *testing.B, m *importer.Model)) func(*testing.B, int) func() {
		return func(b *testing.B, n int) func() {
			m := must.Have(importer.Decode(perceptron(b, activation, widths(n)...)))(b)
			return func() { run(b, m) }
		}
	}
	decode := func(format export.Format, widths func(n int) []int) func(*testing.B, int) func() {
		return func(b *testing.B, n int) func() {
			data := must.Have(format.Marshal(denseChain(b, widths(n)...), nil))(b)
			return func() { must.Have(importer.Decode(data))(b) }
		}
	}
	marshal := func(format export.Format, widths func(n int) []int) func(*testing.B, int) func() {
		return func(b *testing.B, n int) func() {
			chain := denseChain(b, widths(n)...)
			return func() { must.Have(format.Marshal(chain, nil))(b) }
		}
	}
	exact := func(b *testing.B, m *importer.Model) {
		must.Have(convert.Exact{Source: m}.Solve(b.Context(), spec.Request{Type: network.Float64, Eps: 0}))(b)
	}
	onBox := func(b *testing.B, m *importer.Model) {
		must.Have(convert.Model{Graph: m.Graph, Domain: must.Have(formula.ParseDomain("-1:1"))(b)}.Solve(b.Context(), spec.Request{Type: network.Float64, Eps: 1e-3}))(b)
	}
	growth(b,
		call{"`export.Marshal`, n weights", 200_000, marshal(export.Format{}, wide)},
		call{"`export.Marshal`, n layers", 500, marshal(export.Format{}, deep)},
		call{"`export.Marshal` as .nnet, n weights", 40_000, marshal(export.Format{NNet: true}, narrow)},
		call{"`importer.Decode`, n weights", 200_000, decode(export.Format{}, wide)},
		call{"`importer.Decode`, n layers", 500, decode(export.Format{}, deep)},
		call{"`importer.Decode` of .nnet, n weights", 40_000, decode(export.Format{NNet: true}, narrow)},
		call{"`importer.DecodeDomain`, n inputs", 784, func(b *testing.B, n int) func() {
			var text strings.Builder
			for i := range n {
				fmt.Fprintf(&text, "(declare-const X_%[1]d Real)\n(assert (<= X_%[1]d 0.%[1]d))\n(assert (>= X_%[1]d -1.5e-2))\n", i)
			}
			return func() { must.Have(importer.DecodeDomain([]byte(text.String())))(b) }
		}},
		call{"`Graph.Evaluate`, n rows of 128 `Tanh`", 10_000, func(b *testing.B, n int) func() {
			g := must.Have(importer.Decode(perceptron(b, "Tanh", 3, 64, 64, 1)))(b).Graph
			x := uniformRows(n * g.Inputs())
			return func() { must.Have(g.Evaluate(x))(b) }
		}},
		call{"`Graph.Enclose`, n weights", 40_000, onModel("Sigmoid", wide, func(b *testing.B, m *importer.Model) {
			must.Succeed(b, m.Graph.Enclose(slices.Repeat(formula.Box{interval.Symmetric(1)}, 20), make([]interval.Interval, 2)))
		})},
		call{"`Graph.Digest`, n weights", 200_000, onModel("Tanh", wide, func(_ *testing.B, m *importer.Model) { m.Graph.Digest() })},
		call{"`convert.Exact`, n weights of `LeakyRelu`", 40_000, onModel("LeakyRelu", wide, exact)},
		call{"`convert.Exact`, n layers of `LeakyRelu`", 500, onModel("LeakyRelu", deep, exact)},
		call{"`convert.Model`, n weights of `Relu`", 40_000, onModel("Relu", wide, onBox)},
		call{"`convert.Model`, n layers of `Relu`", 3, onModel("Relu", deep, onBox)},
		call{"`convert.Model`, n `Sigmoid`", 16, onModel("Sigmoid", func(n int) []int { return []int{2, n, 1} }, onBox)},
	)
}

// BenchmarkOtherModels compares the evaluation of models that are no chains with onnxruntime's, on one thread.
func BenchmarkOtherModels(b *testing.B) {
	const corpus = "../../../../../shared/corpus/exported/"
	must.Find(b, corpus)
	for b.Loop() {
		fmt.Println("\n| Model | ns a row | onnxruntime | Ratio |\n| --- | ---: | ---: | ---: |")
		for _, name := range []string{"legacy_tanh", "legacy_tanh_float64", "legacy_gelu_erf", "legacy_softplus_normalized", "legacy_relu_batchnorm"} {
			data, folder := must.Have(os.ReadFile(corpus+name+".onnx"))(b), b.TempDir()
			m := must.Have(importer.Decode(data))(b)
			x := uniformRows(inputRows * m.Graph.Inputs())
			must.Succeed(b, os.WriteFile(filepath.Join(folder, "model.onnx"), withEndsXY(b, data, m), 0o600))
			must.Succeed(b, os.WriteFile(filepath.Join(folder, "x.bin"), must.Have(binary.Append(nil, binary.LittleEndian, x))(b), 0o600))
			ours := timeEvaluator(b, graph.Evaluator{Graph: m.Graph, Threads: 1}.Evaluate, m.Graph.Inputs(), m.Graph.Outputs(), x).row
			theirs := timeOnnxruntime(b, folder, 1).row
			fmt.Printf("| `%s` | %.0f | %.0f | %.2f |\n", name, ours, theirs, theirs/ours)
		}
		fmt.Println()
	}
	b.ReportMetric(0, "ns/op")
}

// withEndsXY gives a model's input and output the names that [timeOnnxruntime] uses.
func withEndsXY(b *testing.B, data []byte, m *importer.Model) []byte {
	var model onnxpb.Model
	must.Succeed(b, proto.Unmarshal(data, &model))
	ends := map[string]string{m.Input: "x", m.Output: "y"}
	for _, node := range model.Graph.Node {
		for _, names := range [][]string{node.Input, node.Output} {
			for i, name := range names {
				names[i] = cmp.Or(ends[name], name)
			}
		}
	}
	model.Graph.Input[0].Name, model.Graph.Output[0].Name = new("x"), new("y")
	return must.Have(proto.Marshal(&model))(b)
}

func uniformRows(count int) []float64 {
	rng, x := rand.New(rand.NewPCG(1, 2)), make([]float64, count)
	for i := range x {
		x[i] = 2*rng.Float64() - 1
	}
	return x
}

// denseChain has the given widths, from input to output, and keeps its values at a size near 1.
func denseChain(b *testing.B, widths ...int) *network.Network {
	return randomChain(b, rand.New(rand.NewPCG(7, 8)), network.Float32, widths)
}

func randomChain(b *testing.B, rng *rand.Rand, t network.Type, widths []int) *network.Network {
	var layers []network.Layer
	for k, outputs := range widths[1:] {
		values := make([]float32, (widths[k]+1)*outputs)
		for i := range values {
			values[i] = float32(rng.NormFloat64() / math.Sqrt(float64(widths[k])))
		}
		layers = append(layers, network.Dense(widths[k], values[outputs:], values[:outputs]))
	}
	return must.Have(network.New(t, layers...))(b)
}

// perceptron returns the file of a [denseChain] with another activation.
func perceptron(b *testing.B, activation string, widths ...int) []byte {
	return withActivation(b, denseChain(b, widths...), activation)
}

// withActivation returns the file of a chain, with another operator for each Relu.
func withActivation(b *testing.B, chain *network.Network, activation string) []byte {
	var model onnxpb.Model
	must.Succeed(b, proto.Unmarshal(must.Have(export.Marshal(chain, nil))(b), &model))
	for _, node := range model.Graph.Node {
		if node.GetOpType() == "Relu" {
			node.OpType = &activation
		}
	}
	return must.Have(proto.Marshal(&model))(b)
}
