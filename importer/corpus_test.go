package importer_test

import (
	"archive/zip"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/relu2onnx/relu2onnx/importer"
	"github.com/relu2onnx/relu2onnx/internal/testkit/must"
	"github.com/relu2onnx/relu2onnx/table"
)

const corpus, samples = "../../shared/corpus", 16

// reference returns the rows of an array in the .io.npz file beside a model.
func reference(t *testing.T, model, array string, columns int) []float64 {
	archive, err := zip.OpenReader(strings.TrimSuffix(model, filepath.Ext(model)) + ".io.npz")
	must.Succeed(t, err)
	defer archive.Close() //nolint:errcheck // Nothing was written.
	file, err := archive.Open(array + ".npy")
	must.Succeed(t, err)
	reader, err := table.NewReader[float64](t.Context(), file, table.Columns{Count: columns})
	must.Succeed(t, err)
	values := make([]float64, samples*columns)
	if rows, err := reader.Read(values); err != nil || rows != samples {
		t.Fatalf("read %d rows of %s: %v", rows, array, err)
	}
	return values
}

func load(t *testing.T, path, cut string) *importer.Model {
	t.Helper()
	m, err := importer.Load(path, importer.Options{Cut: cut})
	must.Succeed(t, err)
	return m
}

func checkReference(t *testing.T, path string, m *importer.Model) {
	checkOutputs(t, m.Graph, reference(t, path, "x", m.Graph.Inputs()), reference(t, path, "y", m.Graph.Outputs()))
}

func TestCorpus(t *testing.T) {
	must.Find(t, corpus)
	paths, err := filepath.Glob(corpus + "/*/*.*nn[xe]*")
	must.Succeed(t, err)
	paths = slices.DeleteFunc(paths, func(path string) bool { return filepath.Ext(path) == ".data" })
	if len(paths) != 34 {
		t.Fatalf("found %d models", len(paths))
	}
	chains := []string{
		"acasxu_nnet2onnx.onnx", "cartpole_relu.nnet", "double_pendulum_relu.onnx", "legacy_relu_nobias_flatten.onnx",
		"marabou_fc1.onnx", "omlt_gemm_mixed_transb.onnx", "vnncomp_small.onnx",
	}
	special := map[string]func(*testing.T, string){"marabou_two_branches.onnx": checkTwoOutputs}
	for _, path := range paths {
		name := filepath.Base(path)
		t.Run(name, func(t *testing.T) {
			if check := special[name]; check != nil {
				check(t, path)
				return
			}
			m := load(t, path, "")
			checkReference(t, path, m)
			if (m.Network != nil) != slices.Contains(chains, name) {
				t.Errorf("it has the network %v: %v", m.Network, m.NotChain)
			}
			if m.Network != nil {
				data, err := importer.ReadFile(path)
				must.Succeed(t, err)
				checkDecoding(t, data)
			}
		})
	}
}

func checkTwoOutputs(t *testing.T, path string) {
	first, second := reference(t, path, "y", 12), reference(t, path, "y1", 12)
	var want []float64
	for i := range samples {
		want = slices.Concat(want, first[12*i:][:12], second[12*i:][:12])
	}
	checkOutputs(t, load(t, path, "").GraphFor(12), reference(t, path, "x", 12), want)
}

// Claims name their source by its digest, so these must never change.
func TestDigestsAndOutputsOfExportedModels(t *testing.T) {
	for name, want := range map[string]string{
		"dynamo_softplus":        "182d61d0ef6fb7d82370d92bf3fe29e6e4a2b6d97ecc60b8b2197ad786deadb3",
		"legacy_gelu_erf":        "3f91a0f3002cdcfe672542c381892c263c140b17d19bb0b231f586d0cba94aed",
		"legacy_relu_batchnorm":  "523227774ac3815f22d325ad0430e08277b1183391310300d82fa71c21613f1d",
		"legacy_relu_view_clamp": "9d2b096a608b00a7623380f897f7a994a73e0df95353caf254552d1f96a02702",
		"sklearn_scaler_tanh":    "57de60ec4166d385117b2b15cebe83c4503de8f2f103030a49cba182add55005",
	} {
		path := filepath.Join("testdata", name+".onnx")
		m := load(t, path, "")
		checkReference(t, path, m)
		if got := m.Graph.Digest(); got != want {
			t.Errorf("%s has the digest %s, want %s", name, got, want)
		}
	}
}

func TestCorpusBoxes(t *testing.T) {
	must.Find(t, corpus)
	for name, want := range map[string]string{
		"acasxu_prop_1.vnnlib":       "0.6:0.679857769,-0.5:0.5,-0.5:0.5,0.45:0.5,-0.5:-0.45",
		"acasxu_prop_3.vnnlib":       ",0.3:0.5,0.3:0.5",
		"acasxu_prop_6.vnnlib":       "-0.129289109:0.700434925,-0.499999896:0.499999896,",
		"vnncomp_small.vnnlib":       "-1:1",
		"acasxu_1_1_normalised.nnet": ",100:1200,0:1200",
		"cartpole_relu.nnet":         "no minima and maxima",
	} {
		if got := outcome(importer.LoadDomain(corpus + "/public/" + name)); !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}
