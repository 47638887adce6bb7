package importer

import (
	"math"

	"github.com/relu2onnx/relu2onnx/internal/formats/chainfile"
	"github.com/relu2onnx/relu2onnx/internal/formats/onnxpb"
)

func identity(c *call) *tensor { return c.operand(0).reshaped(c.operand(0).shape) }

func dropout(c *call) *tensor {
	x := c.real(0)
	var training bool
	if c.opset < 12 {
		c.float("ratio", 0)
		training = c.opset < 7 && !c.flag("is_test", 0)
	} else {
		c.integer("seed", 0)
		mode := c.optional(2)
		training = mode != nil && mode.scalar() != number(0)
	}
	if training {
		refuseTraining()
	}
	if len(c.node.Output) > 1 { // the mask keeps everything
		if c.opset < 12 && c.used[c.node.Output[1]] {
			refuse("its mask is used, on which runtimes differ before opset 12: export with a later opset")
		}
		c.extra = []*tensor{c.filled(c.scalarOf(onnxpb.DataType_BOOL, number(1)), x.shape)}
	}
	return x
}

func cast(c *call) *tensor {
	c.require("to")
	return c.castTo(onnxpb.DataType(c.integer("to", 0)))
}

func castLike(c *call) *tensor { return c.castTo(c.operand(1).kind) }

func (c *call) castTo(kind onnxpb.DataType) *tensor {
	// These concern only 8-bit floats.
	c.flag("saturate", 1)
	c.choice("round_mode", "up", "down", "nearest")
	return c.convert(c.operand(0), kind)
}

var nonzero = templateOf("1-step(x)*step(-x)", "x")

// convert rounds constants as Cast does, and refuses to round anything else.
func (c *call) convert(x *tensor, kind onnxpb.DataType) *tensor {
	from, to := encodings[x.kind], encodings[kind]
	if to == nil {
		refuse("the type %v is not supported", kind)
	}
	if x.kind == kind || isFloat(kind) && (x.kind == onnxpb.DataType_BOOL || isFloat(x.kind) && to.includes(from)) {
		y := x.reshaped(x.shape)
		y.kind = kind
		return y
	}
	return c.zip(kind, []*tensor{x}, func(args []element) element {
		switch e := args[0]; {
		case e.source == constant && isFloat(x.kind):
			return c.castConstant(e, to)
		case e.varies() && to.isTruth():
			return c.expand(nonzero.formula, nonzero.names, args)
		case e.isNumber() && from.convert(e.number) == e.number:
			return number(to.convert(e.number))
		case e.source != batchSize || to.precision > 0 || to.width < 4:
			refuse("a cast from %v to %v rounds, so the model is no exact function of real numbers: export it in one type", x.kind, kind)
		}
		return args[0]
	})
}

func constantOf(c *call) *tensor {
	if a := c.attributes.Take("value", onnxpb.Attribute_TENSOR); a != nil {
		return c.load(a.GetT())
	}
	if a := c.attributes.Take("value_float", onnxpb.Attribute_FLOAT); a != nil {
		return c.scalarOf(onnxpb.DataType_FLOAT, number(float64(a.GetF())))
	}
	if a := c.attributes.Take("value_int", onnxpb.Attribute_INT); a != nil {
		return c.scalarOf(onnxpb.DataType_INT64, number(fromInteger(a.GetI())))
	}
	if a := c.attributes.Take("value_floats", onnxpb.Attribute_FLOATS); a != nil {
		return c.floats(a)
	}
	a := c.attributes.Take("value_ints", onnxpb.Attribute_INTS)
	if a == nil {
		refuse("only a dense constant of numbers is supported")
	}
	return vectorOf(c, onnxpb.DataType_INT64, a.Ints, fromInteger)
}

func (c *call) floats(a *onnxpb.Attribute) *tensor {
	return vectorOf(c, onnxpb.DataType_FLOAT, a.Floats, func(x float32) float64 { return float64(x) })
}

func vectorOf[T float32 | int64](c *call, kind onnxpb.DataType, list []T, convert func(T) float64) *tensor {
	s := shape{len(list)}
	elements := make([]element, s.Elements())
	for i, v := range list {
		elements[i] = number(convert(v))
	}
	return c.tensorOf(kind, s, elements)
}

func constantOfShape(c *call) *tensor {
	value := c.scalarOf(onnxpb.DataType_FLOAT, number(0))
	if a := c.attributes.Take("value", onnxpb.Attribute_TENSOR); a != nil {
		value = c.load(a.GetT())
	}
	return c.filled(value, sizesIn(c.operand(0)))
}

// filled returns a tensor whose every element is the only one of value.
func (c *call) filled(value *tensor, s shape) *tensor {
	value.scalar()
	return c.gather(value, s, func(int) int { return 0 })
}

// rangeOf counts in integers, which every runtime does exactly.
func rangeOf(c *call) *tensor {
	const largest = 1 << 24 // float32 holds the integers up to this
	sameKind(c.operand(0), c.operand(1), c.operand(2))
	integer := func(index int) int {
		e := c.operand(index).scalar()
		if !e.isNumber() || e.number != math.Trunc(e.number) || math.Abs(e.number) > largest || encodings[c.operand(0).kind].width < 4 {
			refuse("its start, limit and step must be constant integers of at most %d in size, in 32 or 64 bits", largest)
		}
		return int(e.number)
	}
	start, limit, step := integer(0), integer(1), integer(2)
	if step == 0 {
		refuse("its step is 0")
	}
	s := shape{max(0, int(math.Ceil(float64(limit-start)/float64(step))))}
	elements := make([]element, s.Elements())
	for i := range elements {
		elements[i] = number(float64(start + i*step))
	}
	return c.tensorOf(c.operand(0).kind, s, elements)
}

func shapeOf(c *call) *tensor {
	s := c.inFull(c.operand(0).shape)
	if c.opset >= 15 {
		start, end := clampIndex(c.integer("start", 0), len(s), 0, len(s)), clampIndex(c.integer("end", len(s)), len(s), 0, len(s))
		s = s[start:max(start, end)]
	}
	elements := make([]element, len(s))
	for i, size := range s {
		if elements[i] = number(float64(size)); size < 0 {
			elements[i] = element{source: batchSize, number: float64(-size)}
		}
	}
	return c.tensorOf(onnxpb.DataType_INT64, shape{len(s)}, elements)
}

// sizesIn reads a shape from a tensor.
func sizesIn(x *tensor) shape {
	var s shape
	for _, e := range shapeElements(x) {
		s = append(s, sizeOf(e))
	}
	return s
}

func shapeElements(x *tensor) []element {
	if isFloat(x.kind) || x.varies() || len(x.shape) != 1 || x.shape.Along(0) > chainfile.MaxRank {
		refuse("a shape must be a list of at most %d integers that do not depend on the input", chainfile.MaxRank)
	}
	return x.list()
}

func sizeOf(e element) int {
	if e.number < 0 {
		refuse("a tensor cannot have the size %v", e.number)
	}
	if e.source == batchSize {
		return -toInt(e.number)
	}
	return toInt(e.number)
}
