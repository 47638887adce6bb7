package importer

import (
	"math"
	"slices"

	"github.com/relu2onnx/relu2onnx/formula"
	"github.com/relu2onnx/relu2onnx/internal/onnxpb"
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
		indices[k] = x.shape.spread(s)
	}
	c.room.take(s.elements(), len(operands))
	result, args := make([]element, s.size()), make([]element, len(operands))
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
	scaled     = templateOf("(x-offset)*scale", "x", "offset", "scale")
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
		// Exporters write "no bound" as the end of the type's range.
		if !bound.isNumber() || bound.number != math.Copysign(encodings[x.kind].high, neutral[op]) {
			x = c.combine(op, x, c.scalarOf(x.kind, bound))
		}
	}
	return x
}

// pair returns the operands of a binary operator, ready for NumPy's broadcasting.
// Before opset 7 only the second broadcasts, on request, and from a chosen axis.
func (c *call) pair() (x, y *tensor) {
	x, y = c.operand(0), c.operand(1)
	if c.opset >= 7 {
		return x, y
	}
	axis := c.integer("axis", len(x.shape)-len(y.shape))
	switch wanted := c.flag("broadcast", 0); {
	case !wanted && !slices.Equal(x.shape.sample(), y.shape.sample()):
		refuse("the shapes %v and %v differ, and broadcast is not set", x.shape, y.shape)
	case wanted && y.shape.withBatch() == 1:
		y = y.reshaped(nil)
	case wanted:
		y = alignAt(y, x, x.shape.axis(axis))
	}
	return x, onto(y, x)
}

func arithmeticOf(op formula.Op) operator {
	return func(c *call) *tensor {
		x, y := c.pair()
		return c.combine(op, x, y)
	}
}

// combine applies one of the four operations of arithmetic, max or min.
func (c *call) combine(op formula.Op, x, y *tensor) *tensor {
	sameKind(x, y)
	if op == formula.OpMul || op == formula.OpDiv {
		return c.zip(x.kind, []*tensor{x, y}, func(args []element) element { return c.multiply(op, x.kind, args[0], args[1]) })
	}
	s := broadcast(x.shape, y.shape)
	if op == formula.OpAdd {
		if sum := c.addBias(x, y, s); sum != nil {
			return sum
		}
	}
	return c.computed(x.kind, s, c.pairwise(op, x.spread(s), y.spread(s)))
}

// multiply returns a product or quotient. Integers, which are sizes, have rules of their own.
func (c *call) multiply(op formula.Op, kind onnxpb.DataType, x, y element) element {
	if op == formula.OpMul && y.source == batchSize {
		x, y = y, x
	}
	switch {
	case isFloat(kind) || !y.isNumber():
	case x.source == batchSize && y.number > 0 && op == formula.OpMul:
		return element{source: batchSize, number: x.number * y.number}
	case x.source == batchSize && y.number > 0 && math.Mod(x.number, y.number) == 0:
		return element{source: batchSize, number: x.number / y.number}
	case x.isNumber() && y.number != 0 && op == formula.OpDiv:
		dividend := encodings[kind].convert(x.number)
		return number((dividend - math.Mod(dividend, y.number)) / y.number)
	}
	return c.apply(op, x, y)
}

func power(c *call) *tensor {
	x, y := c.pair()
	return c.each(raised, x.kind, x, y)
}

func variadic(op formula.Op) operator {
	return func(c *call) *tensor {
		operands := c.operands()
		result := operands[0]
		for _, y := range operands[1:] {
			result = c.combine(op, result, y)
		}
		return result
	}
}

func mean(c *call) *tensor {
	count := c.scalarOf(c.real(0).kind, number(float64(len(c.node.Input))))
	return c.combine(formula.OpDiv, variadic(formula.OpAdd)(c), count)
}

func predicate(text string) operator {
	t := templateOf(text, "x", "y")
	return func(c *call) *tensor {
		x, y := c.pair()
		sameKind(x, y)
		return c.each(t, onnxpb.DataType_BOOL, x, y)
	}
}

func equal(c *call) *tensor {
	x, y := c.pair()
	sameKind(x, y)
	return c.zip(onnxpb.DataType_BOOL, []*tensor{x, y}, func(args []element) element {
		if args[0].source == batchSize && args[1].isNumber() && args[1].number <= 0 {
			return number(0) // exporters look for -1 in a shape this way
		}
		return c.expand(equality.formula, equality.names, args)
	})
}

func where(c *call) *tensor {
	condition, x, y := c.operand(0), c.operand(1), c.operand(2)
	if sameKind(x, y); condition.kind != onnxpb.DataType_BOOL {
		refuse("its condition is %v, and must be BOOL", condition.kind)
	}
	return c.zip(x.kind, []*tensor{condition, x, y}, func(args []element) element {
		if args[0].isNumber() {
			return args[2-int(args[0].number)]
		}
		return c.expand(selected.formula, selected.names, args)
	})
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
	want := shape{x.shape.along(x.shape.axis(1))}
	if c.opset < 9 && !c.flag("spatial", 1) {
		want = x.shape[1:]
	}
	operands := []*tensor{x}
	for i := 1; i <= 4; i++ {
		if !slices.Equal(c.real(i).shape, want) {
			refuse("its input %d has the shape %v, and must have %v", i+1, c.real(i).shape, want)
		}
		operands = append(operands, alignAt(c.real(i), x, 1))
	}
	return c.each(normalised, x.kind, append(operands, c.scalarOf(x.kind, c.float("epsilon", 1e-5)))...)
}

func refuseTraining() { refuse("it is in training mode: export the model for inference") }

func scaler(c *call) *tensor {
	x := c.convert(c.operand(0), onnxpb.DataType_FLOAT)
	if len(x.shape) > 2 {
		refuse("its input has the shape %v, and must be a vector or a matrix", x.shape)
	}
	operands := []*tensor{x}
	for _, name := range []string{"offset", "scale"} {
		c.require(name)
		operands = append(operands, onto(vectorOf(c, onnxpb.DataType_FLOAT, c.attribute(name, onnxpb.Attribute_FLOATS).Floats), x))
	}
	return c.each(scaled, x.kind, operands...)
}
