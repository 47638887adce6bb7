package importer

import (
	"math"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/formats/onnxpb"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
)

// pair returns the operands of a binary operator, ready for NumPy's broadcasting.
// Before opset 7 only the second broadcasts, on request, and from a chosen axis.
func (c *call) pair() (x, y *tensor) {
	x, y = c.operand(0), c.operand(1)
	if c.opset >= 7 {
		return x, y
	}
	axis := c.integer("axis", len(x.shape)-len(y.shape))
	switch wanted := c.flag("broadcast", 0); {
	case !wanted && !slices.Equal(x.shape.Sample(), y.shape.Sample()):
		refuse("the shapes %v and %v differ, and broadcast is not set", x.shape, y.shape)
	case wanted && y.shape.WithBatch() == 1:
		y = y.reshaped(nil)
	case wanted:
		y = alignAt(y, x, x.shape.Axis(axis))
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
	if op == formula.OpDiv {
		if probabilities := c.spelledSoftmax(x, y); probabilities != nil {
			return probabilities
		}
		c.nameDenominators(y)
	}
	if (op == formula.OpMul || op == formula.OpDiv) && (!x.varies() || !y.varies()) {
		return c.zip(x.kind, []*tensor{x, y}, func(args []element) element { return c.multiply(op, x.kind, args[0], args[1]) })
	}
	s := broadcast(x.shape, y.shape)
	if op == formula.OpAdd {
		if sum := c.addBias(x, y, s); sum != nil {
			return sum
		}
	}
	c.room.Take(s.Elements(), 2*perElement)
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

var inverse = templateOf("1/x", "x")

func reciprocal(c *call) *tensor {
	x := c.operand(0)
	c.nameDenominators(x)
	return c.each(inverse, x.kind, x)
}

func power(c *call) *tensor {
	x, y := c.pair()
	if y.isNumbers() && y.shape.Size() == 1 && y.at(0).number < 0 {
		c.nameDenominators(x)
	}
	return c.each(raised, x.kind, x, y)
}

// modulo serves the arithmetic of sizes and axes.
func modulo(c *call) *tensor {
	x, y := c.pair()
	sameKind(x, y)
	truncates := c.flag("fmod", 0)
	if isFloat(x.kind) || !x.isNumbers() || !y.isNumbers() {
		refuse("it jumps, and is supported only for constant integers")
	}
	return c.zip(x.kind, []*tensor{x, y}, func(args []element) element {
		dividend, divisor := args[0].number, args[1].number
		if divisor == 0 || max(math.Abs(dividend), math.Abs(divisor)) >= 1<<53 {
			refuse("it divides by zero, or has an integer of over 53 bits")
		}
		rest := math.Mod(dividend, divisor) + 0 // not -0
		if !truncates && rest != 0 && (rest < 0) != (divisor < 0) {
			rest += divisor
		}
		return number(rest)
	})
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

// compared returns the operands of a comparison.
func (c *call) compared() (x, y *tensor) {
	x, y = c.pair()
	sameKind(x, y)
	return c.threshold(0, x, y), c.threshold(1, y, x)
}

func predicate(text string) operator {
	t := templateOf(text, "x", "y")
	return func(c *call) *tensor {
		x, y := c.compared()
		return c.each(t, onnxpb.DataType_BOOL, x, y)
	}
}

// logical holds an operator to truth values, which alone its formula suits.
func logical(f operator) operator {
	return func(c *call) *tensor {
		if kind := c.operand(0).kind; kind != onnxpb.DataType_BOOL {
			refuse("its input is %v, and must be BOOL", kind)
		}
		return f(c)
	}
}

func equal(c *call) *tensor {
	x, y := c.compared()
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
		switch args[0] {
		case number(1):
			return args[1]
		case number(0):
			return args[2]
		}
		return c.expand(selected.formula, selected.names, args)
	})
}
