package importer

import (
	"errors"
	"fmt"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/onnxpb"
)

const chainRule = "a chain is Gemm, Relu, ..., Gemm, and MatMul with an optional Add may stand for a Gemm"

// signature is the form that a node of some operator must have.
type signature struct {
	minInputs, maxInputs int
	follows              []string // what may come before it; "" is the graph's input
	attributes           map[string]onnxpb.Attribute_Kind
}

var operators = map[string]signature{
	"Gemm": {2, 3, []string{"", "Relu"}, map[string]onnxpb.Attribute_Kind{
		"alpha": onnxpb.Attribute_FLOAT, "beta": onnxpb.Attribute_FLOAT,
		"transA": onnxpb.Attribute_INT, "transB": onnxpb.Attribute_INT,
	}},
	"MatMul": {2, 2, []string{"", "Relu"}, nil},
	"Add":    {2, 2, []string{"MatMul"}, nil},
	"Relu":   {1, 1, []string{"Gemm", "MatMul", "Add"}, nil},
}

// checkOperators looks at each node alone. It comes before the other checks
// because an unsupported operator is the most useful thing to say of a model.
func checkOperators(g *onnxpb.Graph) error {
	named := make(map[string]bool, len(g.Node))
	for i, node := range g.Node {
		if err := checkSignature(node); err != nil {
			return nodeError(i, node, err)
		}
		if named[node.GetName()] {
			return nodeError(i, node, errors.New("its name occurs twice: names must be unique"))
		}
		named[node.GetName()] = node.GetName() != ""
	}
	return nil
}

func checkSignature(node *onnxpb.Node) error {
	want, known := operators[node.GetOpType()]
	switch {
	case !isStandard(node.GetDomain()):
		return fmt.Errorf("the domain %s is not supported: use the standard operators", quote(node.GetDomain()))
	case !known:
		return errors.New("the operator is not supported: " + chainRule)
	case len(node.Input) < want.minInputs || len(node.Input) > want.maxInputs:
		return fmt.Errorf("the operator cannot have %d inputs", len(node.Input))
	case len(node.Output) != 1 || node.Output[0] == "":
		return errors.New("it must have one named output")
	}
	for i, a := range node.Attribute {
		kind, known := want.attributes[a.GetName()]
		switch {
		case !known:
			return fmt.Errorf("the attribute %s is not supported", quote(a.GetName()))
		case a.GetType() != kind || a.F != nil && kind != onnxpb.Attribute_FLOAT || a.I != nil && kind != onnxpb.Attribute_INT:
			return fmt.Errorf("the attribute %s must be of type %v", quote(a.GetName()), kind)
		case slices.ContainsFunc(node.Attribute[:i], func(b *onnxpb.Attribute) bool { return a.GetName() == b.GetName() }):
			return fmt.Errorf("the attribute %s occurs twice", quote(a.GetName()))
		}
	}
	return nil
}

// readAttributes returns whether a Gemm or MatMul transposes its matrix. Factors
// are not folded into the weights even where that is exact: a runtime would still
// apply them, with a rounding or an underflow that the network does not show.
func readAttributes(node *onnxpb.Node, hasBias bool) (transposed bool, err error) {
	for _, a := range node.Attribute {
		switch name := a.GetName(); {
		case (name == "alpha" || name == "beta" && hasBias) && a.GetF() != 1:
			return false, fmt.Errorf("%s is %v, and only 1 is supported: multiply it into the weights", name, a.GetF())
		case name == "transA" && a.GetI() != 0:
			return false, errors.New("transA is not supported: give the input the shape [batch, values]")
		case name == "transB":
			if a.GetI() != 0 && a.GetI() != 1 {
				return false, fmt.Errorf("transB is %d, and must be 0 or 1", a.GetI())
			}
			transposed = a.GetI() == 1
		}
	}
	return transposed, nil
}

func nodeError(index int, node *onnxpb.Node, err error) error {
	name := ""
	if node.GetName() != "" {
		name = " named " + quote(node.GetName())
	}
	return fmt.Errorf("node %d, %s%s: %w", index+1, quote(node.GetOpType()), name, err)
}
