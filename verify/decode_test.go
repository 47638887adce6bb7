package verify

import (
	"bytes"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/relu2onnx/relu2onnx/claim"
	"github.com/relu2onnx/relu2onnx/export"
	"github.com/relu2onnx/relu2onnx/importer"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/testkit/networktest"
	"github.com/relu2onnx/relu2onnx/network"
)

// The certificate is not even UTF-8, which onnx-go must pass over too.
func TestChainIsDescribedAsTheImporterWould(t *testing.T) {
	n := networktest.Random(t, network.Float32, networktest.Eighths(rand.New(rand.NewPCG(1, 2))), 1, 3, 1)
	c := &claim.Claim{
		Variables: []string{"x"}, Box: formula.Box{{Hi: 1}}, Target: []string{"x"}, Type: n.Type(), Eps: 1, Bound: 1,
		Certificate: "damaged",
	}
	for _, format := range []export.Format{{}, {MatMul: true, BatchOfOne: true}, {NNet: true}} {
		data, err := format.Marshal(n, c)
		if err != nil {
			t.Fatal(err)
		}
		data = bytes.Replace(data, []byte("damaged"), []byte("dam\xffged"), 1)
		got, onnx, err := decodeChain(data)
		want, wantErr := importer.Decode(data)
		if err != nil || wantErr != nil {
			t.Fatal(err, wantErr)
		}
		if _, err := confirmWeights(onnx, n); err != nil || got.Graph.Digest() != want.Graph.Digest() {
			t.Errorf("%+v: the function changed: %v", format, err)
		}
		if got.Graph, want.Graph = nil, nil; !reflect.DeepEqual(got, want) || !strings.HasSuffix(got.Claim.Certificate, "ged") {
			t.Errorf("%+v: got %+v, want %+v", format, got, want)
		}
	}
}
