package importer

import (
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/formats/chainfile"
)

// findEnds takes the cut, if there is one, for the only output.
func (f *onnxFile) findEnds(cut string) {
	f.labels = labelsOf(f.graph)
	isLabel := chainfile.ByName("label", f.labels, func(name string) string { return name })
	for _, v := range f.graph.Output {
		if isLabel[v.GetName()] == "" {
			f.outputs = append(f.outputs, v.GetName())
		}
	}
	if cut != "" {
		f.outputs, f.labels = []string{cut}, nil
	}
	if len(f.inputs) == 0 || len(f.outputs) == 0 {
		refuse("the graph has %d inputs that are not initializers and %d outputs, and needs one of each", len(f.inputs), len(f.outputs))
	}
}

// findNeeded checks that each name is defined once and before its use, as ONNX demands.
func (f *onnxFile) findNeeded() {
	const noNode = -1
	producers := make(map[string]int, len(f.initializers)+len(f.graph.Node))
	for name := range f.initializers {
		producers[name] = noNode
	}
	for _, v := range f.inputs {
		producers[v.GetName()] = noNode
	}
	if _, unnamed := producers[""]; unnamed {
		refuse("every input and initializer needs a name")
	}
	for i, node := range f.graph.Node {
		for _, name := range node.Output {
			if _, taken := producers[name]; taken {
				refuse("%v: its result %s is already defined: names must be unique", nodeAt(f.graph, i), quote(name))
			} else if name != "" {
				producers[name] = i
			}
		}
	}
	wanted := make([]bool, len(f.graph.Node))
	f.spent, f.decisive, f.used = make([][]int, len(wanted)), make([]bool, len(wanted)), map[string]bool{}
	for _, name := range f.outputs {
		f.used[name] = true
		if producer, defined := producers[name]; !defined {
			refuse("the graph has no tensor %s; its last node reads %.80q", quote(name), first(f.graph.Node[len(f.graph.Node)-1].Input))
		} else if producer != noNode {
			wanted[producer] = true
		}
	}
	for i, node := range slices.Backward(f.graph.Node) {
		if !wanted[i] {
			continue
		}
		f.needed = append(f.needed, i)
		f.decisive[i] = node.GetOpType() != "Shape" && (f.decisive[i] || slices.Contains(deciding, node.GetOpType()))
		for _, name := range node.Input {
			f.used[name] = name != ""
			switch producer, defined := producers[name]; {
			case name == "":
			case !defined:
				refuse("%v: it reads %s, and nothing defines it", nodeAt(f.graph, i), quote(name))
			case producer >= i:
				refuse("%v: it reads %s too early: the graph is cyclic, or its nodes are out of order", nodeAt(f.graph, i), quote(name))
			case producer != noNode:
				f.decisive[producer] = f.decisive[producer] || f.decisive[i]
				if !wanted[producer] {
					wanted[producer], f.spent[i] = true, append(f.spent[i], producer)
				}
			}
		}
	}
	slices.Reverse(f.needed)
}
