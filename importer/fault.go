package importer

import (
	"fmt"
	"strings"

	"github.com/relu2onnx/relu2onnx/internal/formats/chainfile"
	"github.com/relu2onnx/relu2onnx/internal/formats/onnxpb"
)

// Node identifies a node of an ONNX graph.
type Node struct {
	Number   int // its place in the file, from 1
	Operator string
	Name     string // may be empty
}

func nodeAt(g *onnxpb.Graph, index int) Node {
	return Node{index + 1, g.Node[index].GetOpType(), g.Node[index].GetName()}
}

func (n Node) String() string { return chainfile.NodeName(n.Number, n.Operator, n.Name) }

// Fault is a node that cannot be read, and the reason.
type Fault struct {
	Node
	Reason error
}

// UnsupportedError lists the nodes that keep a model from being read.
type UnsupportedError struct {
	Faults []Fault
	// Cut is the computed tensor that the first of them reads, if any. With it for
	// [Options.Cut], the graph is read up to that node.
	Cut string
}

// Error names the nodes in one line, however many there are in a real model.
func (e *UnsupportedError) Error() string {
	const most = 200
	if e == nil || len(e.Faults) == 0 {
		return "the model cannot be read"
	}
	var parts []string
	for _, f := range e.Faults[:min(len(e.Faults), most)] {
		parts = append(parts, fmt.Sprintf("%v: %v", f.Node, f.Reason))
	}
	if len(e.Faults) > most {
		parts = append(parts, fmt.Sprintf("and %d more", len(e.Faults)-most))
	}
	if len(e.Faults) > 1 {
		return fmt.Sprintf("%d nodes cannot be read: %s", len(e.Faults), strings.Join(parts, "; "))
	}
	return strings.Join(parts, "; ")
}
