package relu2onnx

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/relu2onnx/relu2onnx/build/convert"
	"github.com/relu2onnx/relu2onnx/importer"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/testkit/claimtest"
	"github.com/relu2onnx/relu2onnx/internal/testkit/crown"
	"github.com/relu2onnx/relu2onnx/internal/testkit/graphtest"
	"github.com/relu2onnx/relu2onnx/internal/testkit/must"
	"github.com/relu2onnx/relu2onnx/network"
)

func convertForVerifier(t *testing.T, nodes string, eps float64) *Model {
	t.Helper()
	source := must.Get(importer.Decode(graphtest.Model{Sample: []int64{2}, Nodes: nodes}.Bytes(t)))
	model := convert.Model{Graph: source.Graph, Domain: must.Get(formula.ParseDomain("-1:1"))}
	m, err := Build(t.Context(), model, Options{Eps: eps, For: ForVerifier})
	if err != nil {
		t.Fatal(err)
	}
	if !m.Report.ByCertificate {
		t.Fatal(nodes, m.Report.Notes)
	}
	return m
}

// With one switching hinge for each bend, a convex function's upper bound is its chord, and so is attained.
func TestRelaxationsOfConvexBlocksAreExactAbove(t *testing.T) {
	models := []*Model{convertForVerifier(t, "a MatMul x [[1],[0.5]]; y LeakyRelu a alpha=0.25", 1e-3)}
	for _, target := range []string{"exp(x)+y", "(x-y)^2"} {
		models = append(models, must.Get(Compile(t.Context(), Options{Eps: 1e-3, For: ForVerifier, RequireProof: true}, "x=-1:1,y=-1:1", target)))
	}
	random := rand.New(rand.NewPCG(3, 3))
	for i, m := range models {
		for range 20 {
			x, y := math.Floor(64*random.Float64())/64, math.Floor(64*random.Float64())/64
			box := formula.Box{{Lo: x - 1, Hi: x}, {Lo: y - 1, Hi: y}}
			reached := math.Inf(-1)
			for _, corner := range [][]float64{{x, y}, {x - 1, y}, {x, y - 1}, {x - 1, y - 1}} {
				value, _ := claimtest.Exact(m.Network, corner)[0].Float64()
				reached = max(reached, value)
			}
			if bound := crown.Bounds(m.Network, box)[0].Hi; math.Abs(bound-reached) > 1e-9 {
				t.Fatalf("model %d on %v: the bound is %v, and %v is reached", i, box, bound, reached)
			}
		}
	}
}

func TestRelaxationsStayTightThroughLayers(t *testing.T) {
	if testing.Short() {
		t.Skip("it builds a deep network too")
	}
	const domain, target = "x=-1:2,y=-1:2", "sin(x*y)"
	looseness := func(purpose Purpose) float64 {
		m := must.Get(Compile(t.Context(), Options{Eps: 1e-3, For: purpose, RequireProof: true}, domain, target))
		return must.Get(crown.Looseness(m.Network, m.Claim.Box, 0.5, 9))
	}
	if flat, deep := looseness(ForVerifier), looseness(ForRuntime); flat < 1 || flat > 2 || deep < 2*flat {
		t.Errorf("CROWN's range over the true one is %.3g for a verifier, and %.3g for a runtime", flat, deep)
	}
}

func leastWeight(n *network.Network) float64 {
	least := math.Inf(1)
	for _, layer := range n.Layers() {
		for i := range layer.Outputs() {
			for _, w := range layer.Terms(i) {
				least = min(least, math.Abs(w))
			}
		}
	}
	return least
}

func TestTinyWeightsAreDroppedUnlessTheyMatter(t *testing.T) {
	const tiny = 0x1p-24
	for _, c := range []struct {
		nodes, target string
		least         float64
	}{
		{"a MatMul x [[1,5.9604644775390625e-08],[0.5,1]]; b Relu a; y MatMul b [[1],[2]]", "relu(x+y/2)+2*relu(x*2^-24+y)", 0.5},
		// Nothing reads the second neuron once its weight is gone.
		{"a MatMul x [[1,2],[0.5,1]]; b Relu a; y MatMul b [[1],[5.9604644775390625e-08]]", "relu(x+y/2)+2^-24*relu(2*x+y)", 0.5},
		{"a MatMul x [[1,5.9604644775390625e-08],[0.5,0]]; b Relu a; y MatMul b [[1],[1048576]]", "relu(x+y/2)+relu(x)/16", tiny},
	} {
		m := convertForVerifier(t, c.nodes, 1e-3)
		if least := leastWeight(m.Network); least != c.least {
			t.Errorf("%s: the least weight is %g, not %g", c.target, least, c.least)
		}
		m.Claim.Eps = max(m.Claim.ApproximationBound, 1e-15)
		holdExactly(t, m, referenceOf(c.target))
	}
}

func TestAVerifierIsToldOfDeepBlocks(t *testing.T) {
	options := Options{Eps: 1e-3, For: ForVerifier, Preferences: Preferences{MaxWidth: 6}, RequireProof: true}
	m := must.Get(Compile(t.Context(), options, "x=-1:1", "x^2"))
	if notes := strings.Join(m.Report.Notes, "\n"); m.Network.Measures().Width > 6 || !strings.Contains(notes, "loose") {
		t.Errorf("the width is %d, and the notes are %q", m.Network.Measures().Width, notes)
	}
}
