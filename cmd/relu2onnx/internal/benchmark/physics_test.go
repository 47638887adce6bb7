package benchmark

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"fmt"
	"os"
	"strconv"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/relu2onnx/relu2onnx/internal/testkit/must"
	"github.com/relu2onnx/relu2onnx/verify"
)

// BenchmarkPhysics sets the ReLUs of formulas from physics beside the release's. RELU2ONNX_FORMULAS may name another
// file with the columns name, formula, domain, eps and released_relus. A pattern such as Physics/^II picks some.
func BenchmarkPhysics(b *testing.B) {
	path := cmp.Or(os.Getenv("RELU2ONNX_FORMULAS"), "../../../../../shared/physics.csv")
	must.Find(b, path)
	text := must.Have(os.ReadFile(path))(b)
	rows, program := must.Have(csv.NewReader(bytes.NewReader(text)).ReadAll())(b), buildCommand(b)
	var ratios []float64
	for _, row := range rows[1:] {
		b.Run(row[0], func(b *testing.B) {
			request := fmt.Sprintf("build (%s) --domain %s --eps %s --minimize relus --dtype float64", row[1], row[2], row[3])
			relus := 0
			for b.Loop() {
				ours := runRequest(b, program, b.TempDir(), request)
				if relus = ours.Relus; ours.Verdict != string(verify.Proved) {
					b.Fatalf("it is not proved: %+v", ours)
				}
			}
			b.ReportMetric(float64(relus), "relus")
			if released, err := strconv.ParseFloat(row[4], 64); err == nil { // else the release refused it
				ratios = append(ratios, released/float64(relus))
				b.ReportMetric(released/float64(relus), "times-fewer")
			}
		})
	}
	fmt.Printf("times fewer ReLUs than the release, geometric mean of %d: %.3f\n", len(ratios), stat.GeometricMean(ratios, nil))
}
