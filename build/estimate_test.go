package build

import (
	"strings"
	"testing"

	"github.com/relu2onnx/relu2onnx/build/spec"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/network"
)

func TestALongChainKeepsOneProfileALink(t *testing.T) {
	const links = 500
	domain, err := formula.ParseDomain("x=-1:1")
	if err != nil {
		t.Fatal(err)
	}
	chain := formula.MustParse(strings.Repeat("sin(", links) + "x" + strings.Repeat(")", links))
	front, err := Formula{Domain: domain, Targets: []*formula.Expr{chain}}.newFrontEnd(t.Context(), spec.Request{Type: network.Float64, Eps: 1e-5})
	if err != nil {
		t.Fatal(err)
	}
	outputs := front.graph.Outputs
	front.newChooser(strategy{tableBias: 1}, outputs, nil).choose(front.graph.View(outputs[0]).Terms[0].Node)
	if got := len(front.estimates.profiles); got < links || got > links+8*longChain {
		t.Errorf("%d links keep %d profiles", links, got)
	}
}
