package importer

import (
	"errors"
	"fmt"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/onnxpb"
	"github.com/relu2onnx/relu2onnx/network"
)

// chain is the part of a graph that has been read so far. ONNX lists each node
// after those it reads, so a chain's nodes have only one possible order.
type chain struct {
	graph     *onnxpb.Graph
	dataType  onnxpb.DataType
	constants map[string]*onnxpb.Tensor
	room      *allowance

	layers   []dense
	widths   map[string]int // of the input and of each result; the input's is 0 until a layer reads it
	last     string         // the value that the next node must read
	operator string         // the operator that gave it
}

func (m *Model) readGraph(g *onnxpb.Graph, room *allowance) error {
	constants, err := byName("initializer", g.Initializer, (*onnxpb.Tensor).GetName)
	if err != nil {
		return err
	}
	input, err := soleInput(g, constants)
	if err != nil {
		return err
	}
	c := &chain{
		graph: g, dataType: input.GetType().GetTensorType().GetElemType(), constants: constants, room: room,
		widths: map[string]int{input.GetName(): 0}, last: input.GetName(),
	}
	if err := c.read(); err != nil {
		return err
	}
	if err := c.checkDeclarations(); err != nil {
		return err
	}
	m.Input, m.Output, m.Batch = input.GetName(), c.last, int(dimensions(input)[0].GetDimValue())
	layers := make([]network.Layer, len(c.layers))
	for i, d := range c.layers {
		layers[i] = d.layer()
	}
	m.Network, err = network.New(types[c.dataType], layers...)
	return err
}

func (c *chain) read() error {
	for _, t := range c.graph.Initializer {
		if err := checkTensor(t, c.dataType); err != nil {
			return fmt.Errorf("initializer %s: %w", quote(t.GetName()), err)
		}
	}
	for i, node := range c.graph.Node {
		if err := c.extend(node); err != nil {
			return nodeError(i, node, err)
		}
	}
	switch outputs := c.graph.Output; {
	case c.operator == "Relu":
		return errors.New("the graph ends with Relu: " + chainRule)
	case len(outputs) != 1:
		return fmt.Errorf("the graph has %d outputs, and a chain must have one", len(outputs))
	case outputs[0].GetName() != c.last:
		return fmt.Errorf("the output %s must be the last node's result, %s", quote(outputs[0].GetName()), quote(c.last))
	}
	return nil
}

// extend adds a node that has passed checkSignature.
func (c *chain) extend(node *onnxpb.Node) error {
	operator, operands, result := node.GetOpType(), node.Input, node.Output[0]
	if operator == "Add" && operands[1] == c.last {
		operands = []string{operands[1], operands[0]}
	}
	if operands[0] != c.last {
		return c.wrongOperand(operands[0], "the chain's latest value "+quote(c.last))
	}
	if !slices.Contains(operators[operator].follows, c.operator) {
		return fmt.Errorf("it cannot be applied to %s: %s", quote(c.last), chainRule)
	}
	if _, taken := c.widths[result]; taken || c.constants[result] != nil {
		return fmt.Errorf("its result %s is already defined: names must be unique", quote(result))
	}
	var err error
	switch operator {
	case "Gemm", "MatMul":
		err = c.addLayer(node)
	case "Add":
		err = c.addBias(operands[1])
	}
	if err != nil {
		return err
	}
	_, c.widths[result] = c.layers[len(c.layers)-1].shape()
	c.last, c.operator = result, operator
	return nil
}

func (c *chain) addLayer(node *onnxpb.Node) error {
	hasBias := len(node.Input) == 3 && node.Input[2] != ""
	transposed, err := readAttributes(node, hasBias)
	if err != nil {
		return err
	}
	name := node.Input[1]
	d := dense{matrix: c.constants[name], transposed: transposed}
	switch {
	case d.matrix == nil:
		return c.wrongOperand(name, "an initializer")
	case len(d.matrix.Dims) != 2:
		return fmt.Errorf("the weights %s have the shape %v, and must be a matrix", quote(name), d.matrix.Dims)
	case !c.room.take(d.matrix.Dims...):
		return fmt.Errorf("shared matrices expand to over %d weights more than the file holds: store each layer's own", spareElements)
	}
	inputs, _ := d.shape()
	if len(c.layers) > 0 && inputs != c.widths[c.last] {
		return fmt.Errorf("the weights %s of shape %v read %d values, but %s has %d",
			quote(name), d.matrix.Dims, inputs, quote(c.last), c.widths[c.last])
	}
	c.widths[c.last] = inputs
	c.layers = append(c.layers, d)
	if hasBias {
		return c.addBias(node.Input[2])
	}
	return nil
}

func (c *chain) addBias(name string) error {
	d := &c.layers[len(c.layers)-1]
	if d.bias = c.constants[name]; d.bias == nil {
		return c.wrongOperand(name, "an initializer")
	}
	_, outputs := d.shape()
	if n := int64(outputs); !slices.Equal(d.bias.Dims, []int64{n}) && !slices.Equal(d.bias.Dims, []int64{1, n}) {
		return fmt.Errorf("the bias %s has the shape %v, and must have [%d] or [1 %[3]d]", quote(name), d.bias.Dims, n)
	}
	return nil
}

// wrongOperand explains why a node cannot read the named value.
func (c *chain) wrongOperand(name, want string) error {
	reason := "nothing defines it"
	if _, earlier := c.widths[name]; earlier {
		reason = "branches and skip connections are not supported"
	} else if c.constants[name] != nil {
		reason = "the weights must be the second operand"
	} else if slices.ContainsFunc(c.graph.Node, func(n *onnxpb.Node) bool { return n.Output[0] == name }) {
		reason = "the graph is cyclic, or its nodes are out of order"
	}
	return fmt.Errorf("it reads %s in place of %s: %s", quote(name), want, reason)
}
