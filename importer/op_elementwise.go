package importer

import (
	"math"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/formats/onnxpb"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
)

// A template is a formula that is applied to tensors, element by element.
type template struct {
	formula *formula.Expr
	names   []string // of its variables, in the order of the operands
}

func templateOf(text string, names ...string) template {
	return template{formula.MustParse(text), names}
}

// each applies a template to operands, which it broadcasts.
func (c *call) each(t template, kind onnxpb.DataType, operands ...*tensor) *tensor {
	return c.zip(kind, operands, func(args []element) element { return c.expand(t.formula, t.names, args) })
}

func (c *call) zip(kind onnxpb.DataType, operands []*tensor, f func(args []element) element) *tensor {
	var s shape
	for _, x := range operands {
		s = broadcast(s, x.shape)
	}
	indices := make([]func(int) int, len(operands))
	for k, x := range operands {
		indices[k] = spread(x.shape, s)
	}
	c.room.Take(s.Elements(), len(operands))
	result, args := make([]element, s.Size()), make([]element, len(operands))
	for i := range result {
		for k, x := range operands {
			args[k] = x.at(indices[k](i))
		}
		result[i] = f(args)
	}
	return c.computed(kind, s, result)
}

// computed returns the result of arithmetic, which for an integer type must be an integer in its range.
func (c *call) computed(kind onnxpb.DataType, s shape, elements []element) *tensor {
	if e := encodings[kind]; e.precision == 0 && kind != onnxpb.DataType_BOOL {
		for _, x := range elements {
			if x.f != nil || x.varies() || e.convert(x.number) != x.number {
				refuse("its result is no constant integer, though its type is %v", kind)
			}
		}
	}
	return c.tensorOf(kind, s, elements)
}

func (c *call) scalarOf(kind onnxpb.DataType, e element) *tensor {
	return c.tensorOf(kind, nil, []element{e})
}

// A setting is a float attribute with its default.
type setting struct {
	name  string
	value float32
}

// activation returns the operator for a formula of x and its settings.
func activation(text string, settings ...setting) operator {
	t := templateOf(text, "x")
	for _, s := range settings {
		t.names = append(t.names, s.name)
	}
	return func(c *call) *tensor {
		x := c.operand(0)
		operands := []*tensor{x}
		for _, s := range settings {
			operands = append(operands, c.scalarOf(x.kind, c.float(s.name, s.value)))
		}
		return c.each(t, x.kind, operands...)
	}
}

var (
	erfGelu    = activation("gelu(x)")
	tanhGelu   = activation("x*(1+tanh(sqrt(2/pi)*(x+0.044715*x^3)))/2")
	leaky      = templateOf("relu(x) - alpha*relu(-x)", "x", "alpha")
	normalised = templateOf("(x-mean)/sqrt(variance+epsilon)*scale + bias", "x", "scale", "bias", "mean", "variance", "epsilon")
	selected   = templateOf("c*x + (1-c)*y", "c", "x", "y")
	equality   = templateOf("step(x-y)*step(y-x)", "x", "y")
	raised     = templateOf("x^y", "x", "y")
)

func gelu(c *call) *tensor {
	if c.choice("approximate", "none", "tanh") == "tanh" {
		return tanhGelu(c)
	}
	return erfGelu(c)
}

func prelu(c *call) *tensor {
	x, slope := c.real(0), c.real(1)
	if c.opset < 7 && len(slope.shape) == 1 && len(x.shape) > 1 { // one slope for each channel
		slope = alignAt(slope, x, 1)
	}
	return c.each(leaky, x.kind, x, onto(slope, x))
}

// alignAt gives y trailing axes of size 1, so that it broadcasts against the axes of x from the given one.
func alignAt(y, x *tensor, axis int) *tensor {
	missing := len(x.shape) - axis - len(y.shape)
	if missing < 0 {
		refuse("the shape %v does not fit into %v from axis %d", y.shape, x.shape, axis)
	}
	return y.reshaped(slices.Concat(y.shape, slices.Repeat(shape{1}, missing)))
}

// onto requires y to broadcast to the shape of x.
func onto(y, x *tensor) *tensor {
	if !slices.Equal(broadcast(x.shape, y.shape), x.shape) {
		refuse("the shape %v does not broadcast to %v", y.shape, x.shape)
	}
	return y
}

func clip(c *call) *tensor {
	x := c.operand(0)
	for i, op := range []formula.Op{formula.OpMax, formula.OpMin} {
		bound := number(neutral[op])
		if c.opset < 11 {
			bound = c.float([]string{"min", "max"}[i], float32(bound.number))
		} else if given := c.optional(i + 1); given != nil {
			sameKind(x, given)
			bound = given.scalar()
		}
		// Exporters write "no bound" as the end of the type's range, but it brings back a value that overflows.
		if isFloat(x.kind) && bound == number(math.Copysign(encodings[x.kind].high, neutral[op])) {
			if c.nominal {
				continue
			}
			c.beyondNominal = true
		}
		x = c.combine(op, x, c.scalarOf(x.kind, bound))
	}
	return x
}

func batchNormalization(c *call) *tensor {
	x := c.real(0)
	c.float("momentum", 0)
	if c.opset < 7 && !c.flag("is_test", 0) || c.opset >= 14 && c.flag("training_mode", 0) {
		refuseTraining()
	}
	if len(x.shape) == 1 { // one channel
		return c.normalise(x.reshaped(shape{x.shape[0], 1})).reshaped(x.shape)
	}
	return c.normalise(x)
}

func (c *call) normalise(x *tensor) *tensor {
	want := shape{x.shape[x.shape.Axis(1)]} // Keras normalises a layer with a channel for each sample
	if c.opset < 9 && !c.flag("spatial", 1) {
		want = x.shape[1:]
	}
	operands, epsilon := []*tensor{x}, c.scalarOf(x.kind, c.float("epsilon", 1e-5))
	for i := 1; i <= 4; i++ {
		y := c.foldAlong(c.real(i), want)
		if !slices.Equal(y.shape, want) {
			refuseMisfit("its input %d has the shape %v, and must have %v", i+1, y.shape, want)
		}
		operands = append(operands, alignAt(y, x, 1))
	}
	if !x.varies() || !slices.ContainsFunc(operands[1:], (*tensor).varies) {
		return c.each(normalised, x.kind, append(operands, epsilon)...)
	}
	scale, bias, mean, variance := operands[1], operands[2], operands[3], operands[4]
	for _, e := range variance.elements {
		c.name(e, "the variance in ")
	}
	factor := c.each(inverseDeviation, x.kind, variance, epsilon)
	return c.rescale(c.combine(formula.OpMul, c.combine(formula.OpSub, x, mean), factor), scale, bias)
}

func refuseTraining() { refuse("it is in training mode: export the model for inference") }
