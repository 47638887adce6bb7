package importer

import (
	"errors"
	"slices"
	"strings"

	"github.com/relu2onnx/relu2onnx/internal/formats/chainfile"
	"github.com/relu2onnx/relu2onnx/internal/formats/onnxpb"
)

// An onnxFile is a decoded file, with the part of its graph that is to be read.
type onnxFile struct {
	graph        *onnxpb.Graph
	opset        int
	folder       string // where external data lies, or "" if there may be none
	room         allowance
	initializers map[string]*onnxpb.Tensor
	inputs       []*onnxpb.ValueInfo // those that are no initializers
	outputs      []string
	labels       []string        // the outputs that are left out
	needed       []int           // the nodes on which the outputs depend
	spent        [][]int         // by node: those whose results it is the last to read
	decisive     []bool          // by node: whether a cast or a comparison depends on its values
	used         map[string]bool // the tensors that are outputs, or that a needed node reads
}

func readONNX(file *chainfile.ONNX, folder, cut string) (m *Model) {
	var c *chainfile.Chain
	notChain := errors.New("it is cut")
	if cut == "" {
		c, notChain = file.Chain()
	}
	if notChain == nil {
		m = fromChain(c)
	} else {
		m = traceONNX(file, folder, cut, false)
		m.NotChain = notChain
	}
	if folder != "" {
		m.Files = externalFiles(file.Graph, folder)
	}
	return m
}

// traceONNX reads a file of any kind, without its claim. If whole is set, a fixed batch is one sample.
func traceONNX(file *chainfile.ONNX, folder, cut string, whole bool) *Model {
	f := &onnxFile{graph: file.Graph, opset: file.Opset, folder: folder, room: file.Room, initializers: file.Initializers, inputs: file.Inputs}
	f.findEnds(cut)
	f.findNeeded()
	nodes := make([]*onnxpb.Node, len(f.needed))
	for k, i := range f.needed {
		nodes[k] = f.graph.Node[i]
	}
	m := describeONNX(file, f.outputs[0], nodes)
	if m.Labels = f.labels; whole {
		m.readGraph(f)
	} else {
		m.readSample(f)
	}
	file.Finish()
	return m
}

// describeONNX returns all of a model but its function.
func describeONNX(file *chainfile.ONNX, output string, nodes []*onnxpb.Node) *Model {
	m := &Model{
		Input: file.Inputs[0].GetName(), InputShape: declaredSizes(file.Inputs[0]), Output: output,
		Opset: file.Opset, IRVersion: int(file.GetIrVersion()),
		Producer: strings.TrimSpace(file.GetProducerName() + " " + file.GetProducerVersion()),
	}
	for _, node := range nodes {
		if !slices.Contains(m.Operators, node.GetOpType()) {
			m.Operators = append(m.Operators, node.GetOpType())
		}
	}
	return m
}

func first(names []string) string {
	if len(names) == 0 {
		return ""
	}
	return names[0]
}
