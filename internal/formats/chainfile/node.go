package chainfile

import (
	"fmt"

	"github.com/relu2onnx/relu2onnx/internal/formats/onnxpb"
)

// NodeName names a node in a message. Its number is its place in the file, from 1.
func NodeName(number int, operator, name string) string {
	if name == "" {
		return fmt.Sprintf("node %d, %s", number, Quote(operator))
	}
	return fmt.Sprintf("node %d, %s named %s", number, Quote(operator), Quote(name))
}

// Attributes holds those of a node that its operator has not asked for.
type Attributes map[string]*onnxpb.Attribute

// AttributesOf returns all those of a node.
func AttributesOf(node *onnxpb.Node) Attributes {
	return ByName("attribute", node.Attribute, (*onnxpb.Attribute).GetName)
}

// Take removes and returns the named attribute, or nil if it is absent.
func (left Attributes) Take(name string, kind onnxpb.Attribute_Kind) *onnxpb.Attribute {
	a := left[name]
	if a == nil {
		return nil
	}
	delete(left, name)
	for other, held := range [...]bool{
		onnxpb.Attribute_FLOAT: a.F != nil, onnxpb.Attribute_INT: a.I != nil, onnxpb.Attribute_STRING: a.S != nil,
		onnxpb.Attribute_TENSOR: a.T != nil, onnxpb.Attribute_GRAPH: a.G != nil, onnxpb.Attribute_FLOATS: len(a.Floats) > 0,
		onnxpb.Attribute_INTS: len(a.Ints) > 0, onnxpb.Attribute_STRINGS: len(a.Strings) > 0,
	} {
		if a.GetType() != kind || held && other != int(kind) {
			Refuse("the attribute %s must be of type %v", Quote(name), kind)
		}
	}
	return a
}

// Float takes a float.
func (left Attributes) Float(name string, otherwise float32) float32 {
	if a := left.Take(name, onnxpb.Attribute_FLOAT); a != nil {
		return a.GetF()
	}
	return otherwise
}

// Integer takes an integer.
func (left Attributes) Integer(name string, otherwise int) int64 {
	if a := left.Take(name, onnxpb.Attribute_INT); a != nil {
		return a.GetI()
	}
	return int64(otherwise)
}

// Flag takes an integer that must be 0 or 1, since runtimes differ on other values.
func (left Attributes) Flag(name string, otherwise int) bool {
	value := left.Integer(name, otherwise)
	if value != 0 && value != 1 {
		Refuse("%s is %d, and must be 0 or 1", name, value)
	}
	return value == 1
}

// RefuseRest refuses an attribute that is left over, since it might change the meaning.
func (left Attributes) RefuseRest(node *onnxpb.Node, opset int) {
	for _, a := range node.Attribute {
		if left[a.GetName()] != nil {
			Refuse("the attribute %s is not supported in opset %d", Quote(a.GetName()), opset)
		}
	}
}
