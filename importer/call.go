package importer

import (
	"cmp"
	"slices"
	"strings"

	"github.com/relu2onnx/relu2onnx/internal/formats/chainfile"
	"github.com/relu2onnx/relu2onnx/internal/formats/onnxpb"
	"github.com/relu2onnx/relu2onnx/network"
)

// A call is one node being run. Its operator asks for the operands and attributes
// that it has in the file's opset. Any that is left over is refused, since it might
// change the meaning.
type call struct {
	*tracer
	node       *onnxpb.Node
	index      int                  // of the node
	asked      int                  // one more than the last operand asked for
	attributes chainfile.Attributes // those not yet asked for
	extra      []*tensor            // the results after the first
	folded     map[int]*tensor      // by index, what stands in for an operand: see [call.foldBatch]
	turns      int                  // see [call.countTurns]
	names      map[string]string    // by role: see [call.name]
}

func (c *call) run() {
	name := c.node.GetOpType()
	if !chainfile.IsStandard(c.node.GetDomain()) {
		name = c.node.GetDomain() + ":" + name
	}
	operator := operators[name]
	switch {
	case strings.HasPrefix(name, "ai.onnx.ml:TreeEnsemble"):
		refuseTrees()
	case name == "ArgMax" || name == "ArgMin":
		refuseLabel()
	case operator == nil && chainfile.IsStandard(c.node.GetDomain()):
		refuse("the operator is not supported")
	case operator == nil:
		refuse("the operator, of the domain %s, is not supported", quote(c.node.GetDomain()))
	}
	c.attributes = chainfile.AttributesOf(c.node)
	if slices.ContainsFunc(c.node.Input, func(name string) bool { return name != "" && c.lookUp(name) == nil }) {
		return // it follows a node at fault
	}
	c.format, c.once = nil, slices.Contains(roundsOnce, c.node.GetOpType())
	for _, name := range c.node.Input {
		if x := c.tensors[name]; x != nil {
			c.room.Take(x.shape.Size(), 1) // reading takes time, even if the node then fails
			if c.format == nil && c.decisive[c.index] && isFloat(x.kind) {
				c.format = encodings[x.kind]
			}
		}
	}
	c.countTurns()
	c.foldBatch()
	result := operator(c)
	c.attributes.RefuseRest(c.node, c.opset)
	if len(c.node.Input) > c.asked {
		refuse("the operator cannot have %d inputs in opset %d", len(c.node.Input), c.opset)
	}
	results := append([]*tensor{c.withRecipe(result)}, c.extra...)
	for i, name := range c.node.Output {
		switch {
		case name == "":
		case i >= len(results):
			refuse("its output %d, %s, is not supported", i+1, quote(name))
		default:
			if c.tensors[name] = results[i]; c.turns > 1 {
				c.turnsOf[name] = c.turns
			}
		}
	}
}

// standIn gives a node at fault a result of unknown values if its shape is evident,
// so that faults further on can be found too.
func (c *call) standIn() {
	if !slices.Contains(keepsShape, c.node.GetOpType()) || len(c.node.Output) == 0 {
		return
	}
	x := c.tensors[first(c.node.Input)]
	for _, name := range c.node.Input {
		if y := c.tensors[name]; x != nil && y != nil && y.shape.Size() > x.shape.Size() {
			x = y
		}
	}
	if x != nil && x.varies() {
		unknown := c.affine(nil, network.NewLayer(0, make([]network.Row, x.shape.Size())...))
		c.tensors[c.node.Output[0]] = c.tensorOf(x.kind, x.shape, unknown)
	}
}

// name gives the value that e is a formula of a role in this node, for a message about a box on which it reaches 0.
func (c *call) name(e element, role string) {
	if !e.varies() {
		return
	}
	if c.names == nil {
		c.names = map[string]string{}
	}
	if c.names[role] == "" {
		c.names[role] = role + nodeAt(c.graph, c.index).String()
	}
	c.room.Take(1, perValue)
	c.builder.Name(e.source, c.names[role])
}

func (c *call) nameDenominators(x *tensor) {
	for _, e := range x.elements {
		c.name(e, "the denominator of ")
	}
}

// optional returns an operand, or nil if it is left out.
func (c *call) optional(index int) *tensor {
	c.asked = max(c.asked, index+1)
	if index >= len(c.node.Input) || c.node.Input[index] == "" {
		return nil
	}
	return cmp.Or(c.folded[index], c.tensors[c.node.Input[index]])
}

func (c *call) operand(index int) *tensor {
	x := c.optional(index)
	if x == nil {
		refuse("its input %d is missing", index+1)
	}
	return x
}

// operands returns all operands, which must be at least one and of one type.
func (c *call) operands() []*tensor {
	all := []*tensor{c.operand(0)}
	for i := 1; i < len(c.node.Input); i++ {
		all = append(all, c.operand(i))
	}
	sameKind(all...)
	return all
}

// real returns an operand that must have a floating-point type.
func (c *call) real(index int) *tensor {
	x := c.operand(index)
	if !isFloat(x.kind) {
		refuse("its input %d is %v, and only floating-point types are supported", index+1, x.kind)
	}
	return x
}

func (c *call) require(name string) {
	if c.attributes[name] == nil {
		refuse("the attribute %s is missing", quote(name))
	}
}

func (c *call) float(name string, otherwise float32) element {
	return number(float64(c.attributes.Float(name, otherwise)))
}

func (c *call) integer(name string, otherwise int) int {
	return toInt(float64(c.attributes.Integer(name, otherwise)))
}

func (c *call) flag(name string, otherwise int) bool { return c.attributes.Flag(name, otherwise) }

// choice reads an attribute that must be one of the options. The first is the default.
func (c *call) choice(name string, options ...string) string {
	a := c.attributes.Take(name, onnxpb.Attribute_STRING)
	if a == nil {
		return options[0]
	}
	if !slices.Contains(options, string(a.S)) {
		refuse("%s is %s, and must be one of %q", name, quote(string(a.S)), options)
	}
	return string(a.S)
}

// integers returns nil if the attribute is absent.
func (c *call) integers(name string) []int {
	a := c.attributes.Take(name, onnxpb.Attribute_INTS)
	if a == nil {
		return nil
	}
	list := make([]int, len(a.Ints))
	for i, v := range a.Ints {
		list[i] = toInt(float64(v))
	}
	return list
}

// parameter reads a list of integers that is an attribute before the given opset,
// and an operand from then on. It returns nil if the list is absent.
func (c *call) parameter(name string, index, since int) []int {
	if c.opset < since {
		return c.integers(name)
	}
	return c.optional(index).integers()
}
