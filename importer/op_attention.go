package importer

import (
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/formats/onnxpb"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/network/graph"
)

// attention is softmax(scale Q K' + mask) V for each head, with no cache.
func attention(c *call) *tensor {
	q, k, v := c.heads(0, "q_num_heads"), c.heads(1, "kv_num_heads"), c.real(2)
	v = c.splitHeads(v, k.shape[1])
	c.integer("softmax_precision", 0)     // it only rounds
	c.integer("qk_matmul_output_mode", 0) // of an output that is not supported
	if c.float("softcap", 0) != number(0) {
		refuse("it has a softcap, which runtimes apply either before or after the mask: export it as separate nodes")
	}
	heads, shared := q.shape.Along(1), k.shape.Along(1)
	if shared == 0 || heads%shared != 0 || v.shape[1] != shared {
		refuseMisfit("its %d heads do not share %d keys and %d values evenly", heads, shared, v.shape[1])
	}
	ofHead := func(head int) int { return head / (heads / shared) }
	k, v = c.take(k, 1, heads, ofHead), c.take(v, 1, heads, ofHead)

	var scale element
	if c.attributes["scale"] != nil {
		scale = c.float("scale", 0)
	} else {
		scale = c.expand(inverseDeviation.formula, inverseDeviation.names, []element{number(float64(q.shape.Along(3))), number(0)})
	}
	if scale.enclosure().Lo <= 0 {
		refuse("its scale must be positive")
	}
	scores := c.combine(formula.OpMul, c.matrixProduct(q, c.permute(k, []int{0, 1, 3, 2}), false), c.scalarOf(q.kind, scale))
	if mask := c.optional(3); mask != nil {
		scores = c.masked(scores, c.foldAlong(mask, scores.shape))
	}
	if c.flag("is_causal", 0) {
		scores = c.triangle(scores, excluded, func(row, column int) bool { return column <= row })
	}
	y := c.matrixProduct(c.softmax(graph.Softmax, scores, []int{3}), v, false)
	if len(c.operand(0).shape) == 4 {
		return y
	}
	y = c.permute(y, []int{0, 2, 1, 3})
	return y.reshaped(shape{y.shape[0], y.shape[1], heads * y.shape.Along(3)})
}

// heads returns an operand with the axes batch, head, position and feature. An attribute counts the heads if it has no such axis.
func (c *call) heads(index int, attribute string) *tensor {
	return c.splitHeads(c.real(index), c.integer(attribute, 0))
}

func (c *call) splitHeads(x *tensor, count int) *tensor {
	switch rank := len(x.shape); {
	case rank == 4 && len(c.operand(0).shape) == 4:
		return x
	case rank != 3 || len(c.operand(0).shape) != 3 || count < 1 || x.shape.Along(2)%count != 0:
		refuseMisfit("an input of shape %v does not make %d heads", x.shape, count)
	}
	return c.permute(x.reshaped(x.shape.With(2, count, x.shape[2]/count)), []int{0, 2, 1, 3})
}

// masked adds a mask to scores, or else excludes those at which it is false.
func (c *call) masked(scores, mask *tensor) *tensor {
	if last := len(mask.shape) - 1; last < 0 || mask.shape[last] != scores.shape[3] {
		refuse("its mask has the shape %v, and needs an entry for each of %d keys", mask.shape, scores.shape[3])
	}
	if mask.kind != onnxpb.DataType_BOOL {
		return c.combine(formula.OpAdd, scores, onto(mask, scores))
	}
	if !mask.isNumbers() {
		refuse("its mask depends on the input")
	}
	return c.zip(scores.kind, []*tensor{scores, onto(mask, scores)}, func(args []element) element {
		if args[1] == number(0) {
			return excluded
		}
		return args[0]
	})
}

// isNaN serves only Where(IsNaN(x), y, x), which guards a softmax against a row that is wholly masked.
// That is x wherever x is a real number.
func isNaN(c *call) *tensor {
	x, test := c.real(0), first(c.node.Output)
	c.room.Take(len(c.needed), perElement)
	isMisused := func(index int) bool {
		reader := c.graph.Node[index]
		isGuard := reader.GetOpType() == "Where" && len(reader.Input) == 3 && reader.Input[1] != test && reader.Input[2] == c.node.Input[0]
		return !isGuard && slices.Contains(reader.Input, test)
	}
	if slices.Contains(c.outputs, test) || slices.ContainsFunc(c.needed, isMisused) {
		refuse("it is supported only in Where(IsNaN(x), y, x)")
	}
	return c.filled(c.scalarOf(onnxpb.DataType_BOOL, number(0)), x.shape)
}

func trilu(c *call) *tensor {
	x, isUpper, diagonal := c.operand(0), c.flag("upper", 1), 0
	if k := c.optional(1); k != nil {
		k.scalar()
		diagonal = k.integers()[0]
	}
	return c.triangle(x, number(0), func(row, column int) bool {
		return column-row == diagonal || (column-row > diagonal) == isUpper
	})
}

// triangle puts fill in the places of each matrix that are not kept.
func (c *call) triangle(x *tensor, fill element, keeps func(row, column int) bool) *tensor {
	rows, columns := x.shape.Along(x.shape.Axis(-2)), x.shape.Along(x.shape.Axis(-1))
	elements := x.spread(x.shape)
	for i := range elements {
		if !keeps(i/columns%rows, i%columns) {
			elements[i] = fill
		}
	}
	return c.tensorOf(x.kind, x.shape, elements)
}
