package importer

import (
	"github.com/relu2onnx/relu2onnx/internal/formats/chainfile"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
)

func readNNet(f *chainfile.NNet) *Model {
	c, notChain := f.Chain()
	if notChain == nil {
		return fromChain(c)
	}
	m := traceNNet(f)
	m.NotChain = notChain
	return m
}

// traceNNet reads a file of any kind, without its claim.
func traceNNet(f *chainfile.NNet) *Model {
	m := &Model{NNet: true, Type: f.Network.Type(), Clip: f.Clip()}
	a := newAlgebra(f.Network.Inputs(), new(f.Room))
	var err error
	m.Graph, err = a.builder.Graph(a.settle(nnetOutputs(&a, f)))
	refuseIf(err)
	return m
}

var (
	nnetInput  = templateOf("(min(max(x,low),high) - mean)/range", "x", "low", "high", "mean", "range")
	nnetOutput = templateOf("x*range + mean", "x", "mean", "range")
)

// nnetOutputs returns the outputs of the layers inside the header's clipping and normalisation.
func nnetOutputs(a *algebra, f *chainfile.NNet) []element {
	n := f.Network
	x := values(0, n.Inputs())
	for i, side := range f.Box {
		x[i] = a.expand(nnetInput.formula, nnetInput.names, []element{x[i], number(side.Lo), number(side.Hi), number(f.Means[i]), number(f.Ranges[i])})
	}
	for k, l := range n.Layers() {
		x = a.affine(a.settle(x), l)
		for i := range x {
			if k < n.Depth()-1 {
				x[i] = a.apply(formula.OpRelu, x[i])
			} else if f.Box != nil {
				x[i] = a.expand(nnetOutput.formula, nnetOutput.names, []element{x[i], number(f.Means[n.Inputs()]), number(f.Ranges[n.Inputs()])})
			}
		}
	}
	return x
}
