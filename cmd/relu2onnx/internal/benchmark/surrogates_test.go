package benchmark

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/relu2onnx/relu2onnx/internal/testkit/must"
	"github.com/relu2onnx/relu2onnx/verify"
)

// smoothModel is one of the corpus, at a thousandth of the range of its narrowest output.
type smoothModel struct {
	path, box, eps string
	released       float64 // the release's ReLUs
}

var smoothModels = map[string][]smoothModel{
	"few": { // one or two inputs
		{"public/omlt_keras_sigmoid", "-1:1", "1.6e-3", 32},
		{"exported/legacy_tanh", "-3:3", "1.4e-2", 2311},
		{"exported/legacy_tanh_float64", "-2:2", "2e-3", 644},
		{"exported/legacy_gelu_erf", "-1.570796:1.570796,0:3.141593", "2e-3", 851},
		{"exported/legacy_gelu_tanh", "-2:2", "2e-3", 606},
		{"exported/dynamo_softplus", "-2:2", "2e-3", 745},
		{"exported/sklearn_scaler_tanh", "280:400,1e5:1e6", "1.2e-2", 601},
	},
	"more": {
		{"exported/legacy_sigmoid", "0:2,0:2,0.5:1.5", "6.8e-4", 366},
		{"exported/legacy_softplus_normalized", "0:2,0:2,0.5:1.5", "6.9e-4", 398},
		{"exported/dynamo_gelu", "-3.141593:3.141593,-4:4,-2:2", "7.1e-3", 1182},
		{"exported/dynamo_silu", "-1:1", "9.7e-4", 2404},
		{"public/cartpole_tanh", "-0.1:0.1,-0.05:0.05,-0.1:0.1,-0.05:0.05", "2e-3", 1530},
		{"public/docking_tanh", "70:106,70:106,-0.14:0.14,-0.14:0.14", "2.5e-4", 10459},
		{"public/attitude_sigmoid", "-0.45:-0.44,-0.55:-0.54,0.65:0.66,-0.75:-0.74,0.85:0.86,-0.65:-0.64", "2.1e-5", 731},
	},
}

// BenchmarkSmoothModels sets the ReLUs of conversions beside the release's.
func BenchmarkSmoothModels(b *testing.B) {
	corpus, program := must.Have(filepath.Abs("../../../../../shared/corpus"))(b), buildCommand(b)
	must.Find(b, corpus)
	for _, inputs := range []string{"few", "more"} {
		var ratios []float64
		for _, m := range smoothModels[inputs] {
			b.Run(inputs+"/"+filepath.Base(m.path), func(b *testing.B) {
				request := fmt.Sprintf("convert %s.onnx --domain %s --eps %s", filepath.Join(corpus, m.path), m.box, m.eps)
				var ours outcome
				for b.Loop() {
					ours = runProved(b, program, b.TempDir(), request)
				}
				ratios = append(ratios, m.released/float64(ours.Relus))
				b.ReportMetric(float64(ours.Relus), "relus")
				b.ReportMetric(m.released/float64(ours.Relus), "times-fewer")
				b.ReportMetric(ours.seconds, "cpu-s")
			})
		}
		fmt.Printf("%s inputs: times fewer ReLUs than the release, geometric mean of %d: %.2f\n", inputs, len(ratios), stat.GeometricMean(ratios, nil))
	}
}

// BenchmarkTablesOfSeveralInputs sets the sizes of the baseline's beside the release's, and beside those without surrogates.
func BenchmarkTablesOfSeveralInputs(b *testing.B) {
	program, folder, several := buildCommand(b), b.TempDir(), regexp.MustCompile(`^fit (\w*map\d*|product|cube)\.csv`)
	writeSources(b, folder)
	for _, size := range []string{"nonzeros", "relus"} {
		b.Run(size, func(b *testing.B) {
			var overRelease, overDirect, times []float64
			for b.Loop() {
				for _, row := range readBaseline(b) {
					if !several.MatchString(row.request) || row.Refusal != "" || strings.Contains(row.request, "--reproducible") {
						continue
					}
					request := row.request + " --minimize " + size
					ours, direct := runProved(b, program, folder, request), runProved(b, program, folder, request+" --skip-passes distillation")
					fmt.Printf("%s: %.0f in %.2f s, without surrogates %.0f in %.2f s, in the release %.0f\n",
						request, ours.size(request), ours.seconds, direct.size(request), direct.seconds, row.size(request))
					overRelease, overDirect = append(overRelease, row.size(request)/ours.size(request)), append(overDirect, direct.size(request)/ours.size(request))
					times = append(times, (ours.seconds+startUp)/(direct.seconds+startUp))
				}
			}
			b.ReportMetric(stat.GeometricMean(overRelease, nil), "times-fewer-than-release")
			b.ReportMetric(stat.GeometricMean(overDirect, nil), "times-fewer-than-without")
			b.ReportMetric(stat.GeometricMean(times, nil), "times-the-time")
		})
	}
}

func runProved(b *testing.B, program, folder, request string) outcome {
	o := runRequest(b, program, folder, request)
	if o.Verdict != string(verify.Proved) {
		b.Fatalf("%s is not proved: %+v", request, o)
	}
	return o
}
