package importer

import (
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/formats/chainfile"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/network"
)

// A product is a stored matrix applied to a whole tensor.
type product struct {
	reads   []int
	layer   network.Layer
	hasBias bool
}

func gemm(c *call) *tensor {
	a, b, bias := c.real(0), c.real(1), c.optional(2)
	alpha, beta, transA, transB := c.float("alpha", 1), c.float("beta", 1), c.flag("transA", 0), c.flag("transB", 0)
	if c.opset < 7 {
		c.flag("broadcast", 0) // runtimes broadcast the bias either way
	}
	// Old exporters leave it to Gemm to flatten its input.
	if len(a.shape) != 2 && !transA {
		a = a.reshaped(a.shape.Flatten(min(len(a.shape)/2, 1)))
	}
	if len(a.shape) != 2 || len(b.shape) != 2 {
		refuse("its inputs have the shapes %v and %v, and must be matrices", a.shape, b.shape)
	}
	if transA {
		a = c.permute(a, []int{1, 0})
	}
	y := c.matrixProduct(a, b, transB)
	if alpha != number(1) {
		y = c.combine(formula.OpMul, y, c.scalarOf(y.kind, alpha))
	}
	if bias == nil || beta == number(0) {
		return y
	}
	if bias = onto(c.foldAlong(bias, y.shape), y); beta != number(1) {
		bias = c.combine(formula.OpMul, bias, c.scalarOf(y.kind, beta))
	}
	return c.combine(formula.OpAdd, y, bias)
}

func matMul(c *call) *tensor {
	a, b := c.real(0), c.real(1)
	switch {
	case len(a.shape) == 0 || len(b.shape) == 0:
		refuseMisfit("it cannot multiply a scalar")
	case len(b.shape) > 1:
		return c.matrixProduct(a, b, false)
	case len(a.shape) == 2 && a.isNumbers():
		return c.matrixProduct(b, a, true)
	}
	y := c.matrixProduct(a, b.reshaped(shape{1, b.shape[0]}), true)
	return y.reshaped(y.shape[:len(y.shape)-1])
}

// matrixProduct multiplies as NumPy does. b has at least two axes, and exactly two if it is to be transposed.
func (c *call) matrixProduct(a, b *tensor, transposed bool) *tensor {
	sameKind(a, b)
	inner, outer := len(b.shape)-2, len(b.shape)-1
	if transposed {
		inner, outer = outer, inner
	}
	last := len(a.shape) - 1
	agree(a.shape[last], b.shape[inner], a.shape, b.shape)
	depth := a.shape.Along(last)
	if len(b.shape) == 2 && b.isNumbers() && b.shape.BatchAxis() < 0 && a.varies() {
		return c.applyLayer(a, c.layerOf(matrix{b, transposed}))
	}
	rows := a.shape[max(last-1, 0):last] // a vector has no such axis
	stackA, stackB := a.shape[:last-len(rows)], b.shape[:len(b.shape)-2]
	stack := broadcast(stackA, stackB)
	s := slices.Concat(stack, rows, shape{b.shape[outer]})
	s.Check()
	matrixA, matrixB, strides := spread(stackA, stack), spread(stackB, stack), stridesOf(b.shape)
	height, width := rows.Size(), b.shape[outer:outer+1].Size()
	return c.tensorOf(a.kind, s, c.sums(s.Elements(), func(i int, term func(x, y element)) {
		sheet, row, column := i/width/height, i/width%height, i%width
		firstA, firstB := (matrixA(sheet)*height+row)*depth, matrixB(sheet)*depth*width+column*strides[outer]
		for k := range depth {
			term(a.at(firstA+k), b.at(firstB+k*strides[inner]))
		}
	}))
}

// A matrix is a tensor of numbers, of shape [inputs, outputs], or [outputs, inputs] if it is transposed.
type matrix struct {
	*tensor
	transposed bool
}

// layerOf reads a matrix once, though each use counts: it costs whoever runs the graph as much.
func (c *call) layerOf(w matrix) network.Layer {
	c.room.Take(w.shape.Size(), perWeight)
	l, known := c.layers[w]
	if !known {
		l = w.layer()
		c.layers[w] = l
	}
	return l
}

func (w matrix) layer() network.Layer {
	read := func(out []float64, first int) {
		w.encoding.decode(out, w.raw[first*w.encoding.width:])
		for _, weight := range out {
			if weight-weight != 0 { // cheaper than the call, which then refuses
				finite(weight)
			}
		}
	}
	return chainfile.Layer(w.shape[0], w.shape[1], w.transposed, read)
}

// applyLayer applies l along the last axis of x.
func (c *call) applyLayer(x *tensor, l network.Layer) *tensor {
	s := x.shape.With(len(x.shape)-1, l.Outputs())
	reads, elements := c.settle(x.elements), make([]element, 0, s.Elements())
	c.room.Take(len(reads)/l.Inputs()-1, l.Nonzeros()*perWeight+perNode)
	for row := range slices.Chunk(reads, l.Inputs()) {
		elements = append(elements, c.affine(row, l)...)
	}
	y := c.tensorOf(x.kind, s, elements)
	if len(reads) == l.Inputs() {
		y.product = &product{reads: reads, layer: l}
	}
	return y
}

// addBias returns x+y, of shape s, if one is a product that can take the other as
// its bias, and else nil. So MatMul and Add give the same graph as Gemm.
func (c *call) addBias(x, y *tensor, s shape) *tensor {
	if x.product == nil {
		x, y = y, x
	}
	if x.product == nil || x.product.hasBias || !y.isNumbers() || s.Size() != x.shape.Size() {
		return nil
	}
	bias := make([]float64, s.Size())
	for i, e := range y.spread(s) {
		if isExcluded(e) {
			return nil
		}
		bias[i] = finite(e.number)
	}
	p := &product{x.product.reads, x.product.layer.WithBias(bias), true}
	c.room.Take(p.layer.Nonzeros(), 1) // each use of a matrix takes time
	sum := c.tensorOf(x.kind, s, c.affine(p.reads, p.layer))
	sum.product = p
	return sum
}
