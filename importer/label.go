package importer

import (
	"slices"
	"strings"

	"github.com/relu2onnx/relu2onnx/internal/formats/onnxpb"
)

// choosesClass lists the operators whose first result is a label, which jumps from class to class.
var choosesClass = []string{"ArgMax", "ArgMin", "Binarizer", "LinearClassifier", "SVMClassifier", "TreeEnsembleClassifier"}

func refuseLabel() {
	refuse("it gives a label, which is no continuous function: export the scores or the probabilities as an output")
}

// labelsOf returns the outputs that are no real numbers, such as the list of classes, if one of them follows from a
// choice of class. It returns none if no other output would be left.
func labelsOf(g *onnxpb.Graph) (labels []string) {
	chosen := map[string]bool{}
	for _, node := range g.Node {
		if slices.ContainsFunc(node.Input, func(name string) bool { return name != "" && chosen[name] }) {
			for _, name := range node.Output {
				chosen[name] = true
			}
		} else if slices.Contains(choosesClass, node.GetOpType()) {
			chosen[first(node.Output)] = true
		}
	}
	for _, v := range g.Output {
		if declared := v.GetType().GetTensorType(); declared != nil && !isFloat(declared.GetElemType()) {
			labels = append(labels, v.GetName())
		}
	}
	if len(labels) == len(g.Output) || !slices.ContainsFunc(labels, func(name string) bool { return chosen[name] }) {
		return nil
	}
	return labels
}

// LeftOut says in one line which outputs of the file the model leaves out, or is empty.
func (m *Model) LeftOut() string {
	const most = 4
	if m == nil || len(m.Labels) == 0 {
		return ""
	}
	var names []string
	for _, name := range m.Labels[:min(len(m.Labels), most)] {
		names = append(names, quote(name))
	}
	if len(m.Labels) > most {
		names = append(names, "...")
	}
	return "labels are left out, as they jump from class to class: " + strings.Join(names, ", ")
}
