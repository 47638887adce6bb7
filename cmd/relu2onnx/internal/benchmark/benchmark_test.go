package benchmark

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/relu2onnx/relu2onnx/importer"
	"github.com/relu2onnx/relu2onnx/internal/base/kernel"
	"github.com/relu2onnx/relu2onnx/internal/testkit/must"
	"github.com/relu2onnx/relu2onnx/network"
)

func BenchmarkModels(b *testing.B) {
	folder := cmp.Or(os.Getenv("RELU2ONNX_MODELS"), "../../../../models")
	files := must.Have(filepath.Glob(filepath.Join(folder, "*.onnx")))(b)
	if len(files) == 0 {
		b.Fatalf("there are no ONNX files in %s", folder)
	}
	sideBySide(b, files...)
}

// ACAS Xu has six dense hidden layers of 50 neurons. Only the first file is a plain chain.
func BenchmarkDense(b *testing.B) {
	const folder = "../../../../../shared/corpus/public/"
	must.Find(b, folder)
	sideBySide(b, folder+"acasxu_nnet2onnx.onnx", folder+"acasxu_1_1.onnx", folder+"acasxu_1_1_normalised.nnet")
}

// sideBySide prints one table for one thread, and another for all cores.
func sideBySide(b *testing.B, files ...string) {
	for _, threads := range slices.Compact([]int{1, runtime.GOMAXPROCS(0)}) {
		b.Run(fmt.Sprint("threads=", threads), func(b *testing.B) {
			defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(threads)) // gorgonia takes all there are
			var ratios []float64
			for b.Loop() {
				ratios = raceTable(b, files, threads)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(stat.GeometricMean(ratios, nil), "mean-ratio")
			b.ReportMetric(slices.Min(ratios), "least-ratio")
		})
	}
}

// raceTable prints a line for each file, and returns how many times faster than onnxruntime it ran.
func raceTable(b *testing.B, files []string, threads int) (ratios []float64) {
	fmt.Printf("\nKernel %s, threads %d, times in ns\n\n", kernel.Name(), threads)
	fmt.Println("| Model | Type | Depth | Nonzeros | A row (batch) | onnxruntime (batch) | Ratio | gorgonia | One call | onnxruntime |")
	fmt.Println("| --- | --- |" + strings.Repeat(" ---: |", 8))
	for _, file := range files {
		m := must.Have(importer.Load(file, importer.Options{}))(b)
		if m.Network == nil {
			m.Network = bareChain(b, file, m)
		}
		ours, theirs := race(b, m, threads)
		size, ratio := m.Network.Measures(), theirs.row/ours.row
		fmt.Printf("| %s | %v | %d | %d | %.2f (%d) | %.1f (%d) | %.1f | %.0f | %.0f | %.0f |\n",
			strings.TrimSuffix(filepath.Base(file), filepath.Ext(file)), m.Network.Type(), size.Depth, size.Nonzeros,
			ours.row, ours.batch, theirs.row, theirs.batch, ratio, timeGorgonia(b, m), math.Ceil(ours.call), theirs.call)
		ratios = append(ratios, ratio)
	}
	fmt.Println()
	return ratios
}

// bareChain returns what the other runtimes are given for a file that is no plain chain:
// its layers, with any batch size, and without the header of a .nnet file.
func bareChain(b *testing.B, file string, m *importer.Model) *network.Network {
	if m.NNet {
		const firstLimit, limits = 3, 4 // minima, maxima, means and ranges
		lines := slices.Collect(strings.Lines(string(must.Have(os.ReadFile(file))(b))))
		lines = slices.DeleteFunc(lines, func(line string) bool { return strings.HasPrefix(line, "//") })
		copy(lines[firstLimit:], slices.Repeat([]string{"0\n"}, limits))
		m = must.Have(importer.Decode([]byte(strings.Join(lines, ""))))(b)
	}
	n := m.Graph.Network(m.Type)
	if n == nil {
		b.Fatalf("%s is more than a chain: %v", file, m.NotChain)
	}
	return n
}
