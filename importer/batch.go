package importer

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
	"sync"

	"github.com/relu2onnx/relu2onnx/internal/formats/chainfile"
	"github.com/relu2onnx/relu2onnx/network/graph"
)

// GraphFor returns Graph, unless there are as many inputs as a whole run of a fixed batch has, and the file
// is no plain chain. It then returns the function of that run, which is what older claims are about.
func (m *Model) GraphFor(inputs int) *graph.Graph {
	if m == nil {
		return nil
	}
	if m.wholeBatch == nil || inputs != m.Batch*m.Graph.Inputs() {
		return m.Graph
	}
	return cmp.Or(m.wholeBatch(), m.Graph)
}

func (m *Model) keepWholeBatch(data []byte, folder, cut string) {
	if m.Batch <= 1 || m.Network != nil {
		return
	}
	data = bytes.Clone(data)
	m.wholeBatch = sync.OnceValue(func() (g *graph.Graph) {
		_ = catch(func() { g = traceONNX(chainfile.OpenONNX(data), folder, cut, true).Graph }) // it may be too large
		return g
	})
}

// readSample takes a fixed first axis for the batch, unless an operator mixes its rows.
func (m *Model) readSample(f *onnxFile) {
	rows := f.fixedBatch()
	if rows == 0 {
		m.readGraph(f)
		return
	}
	asBatch := catch(func() { m.readAs(f, reading{rows: rows}) })
	if asBatch == nil {
		return
	}
	asWhole := catch(func() { m.readGraph(f) })
	// The whole batch may be too large for its nodes to be judged.
	if faults, ok := errors.AsType[*UnsupportedError](asBatch); ok && asWhole != nil && !errors.As(asWhole, new(*UnsupportedError)) {
		refuseIf(faults)
	}
	refuseIf(asWhole)
}

// fixedBatch returns the size, above 1, with which every input starts, or 0. A lone vector is one sample,
// and so is a model that has a symbolic size.
func (f *onnxFile) fixedBatch() (rows int) {
	rank := 0
	for _, v := range f.inputs {
		sizes := declaredSizes(v)
		if len(sizes) == 0 || slices.Contains(sizes, 0) || rows != 0 && sizes[0] != rows {
			return 0
		}
		rows, rank = sizes[0], max(rank, len(sizes))
	}
	if rank < 2 || rows < 2 {
		return 0
	}
	return rows
}

// readGraph takes a symbolic size, if there is one, for the batch or else for 1.
func (m *Model) readGraph(f *onnxFile) {
	err := catch(func() { m.readAs(f, reading{batch: symbolicAxis}) })
	if errors.Is(err, errBatchOfOne) {
		m.readAs(f, reading{batch: batchOfOne})
		return
	}
	refuseIf(err)
}

func (m *Model) readAs(f *onnxFile, how reading) {
	t := newTracer(f, how)
	m.Graph, m.Type = t.run()
	if m.Batch = how.rows; !t.batched {
		m.Batch = 1
	}
	if t.squeezesBatch != nil {
		f.checkBatchOfOne(m.Graph, nodeAt(f.graph, slices.Index(f.graph.Node, t.squeezesBatch)))
	}
	if t.beyondNominal {
		if nominal, err := f.trace(reading{batch: t.batch, rows: t.rows, nominal: true}); err == nil {
			m.Graph = m.Graph.WithDigestOf(nominal)
		}
	}
}

func (f *onnxFile) trace(how reading) (g *graph.Graph, err error) {
	err = catch(func() { g, _ = newTracer(f, how).run() })
	return g, err
}

// checkBatchOfOne requires a sample to give the same alone, when a Squeeze removes the batch axis, as it
// does among others. A model that cannot run on one sample has only the other meaning.
func (f *onnxFile) checkBatchOfOne(g *graph.Graph, squeeze Node) {
	alone, err := f.trace(reading{batch: batchOfOne})
	if unsupported, ok := errors.AsType[*UnsupportedError](err); ok {
		if _, cannotRun := errors.AsType[chainfile.MisfitError](unsupported.Faults[0].Reason); cannotRun {
			return
		}
	}
	if err != nil || alone.Digest() != g.Digest() {
		refuse("%v: with no axes it also removes a batch of one, so the model is no function of one sample: export it with the axes named", squeeze)
	}
}

// An export at a fixed batch writes that size into its shapes and constants. What follows turns such an axis
// of k*rows entries back into k for each sample, which is the same tensor for a batch of that size.

// aligns lists the operators whose operands' last axes correspond. So does the bias of a Gemm.
var aligns = []string{
	"Add", "Sub", "Mul", "Div", "Pow", "Sum", "Mean", "Max", "Min", "PRelu", "Where", "Concat", "MatMul", "LayerNormalization", "RMSNormalization",
	"Greater", "GreaterOrEqual", "Less", "LessOrEqual", "Equal", "And", "Or", "Xor",
}

// foldBatch gives a batch axis to each constant operand that repeats itself along that of another.
func (c *call) foldBatch() {
	if c.rows == 0 || !slices.Contains(aligns, c.node.GetOpType()) {
		return
	}
	k := slices.IndexFunc(c.node.Input, func(name string) bool { return name != "" && c.tensors[name].shape.BatchAxis() >= 0 })
	if k < 0 {
		return
	}
	s := c.tensors[c.node.Input[k]].shape
	if c.node.GetOpType() == "MatMul" && s.BatchAxis() >= len(s)-2 { // only its stacks correspond
		return
	}
	c.folded = map[int]*tensor{}
	for i, name := range c.node.Input {
		if name != "" {
			c.folded[i] = c.foldAlong(c.tensors[name], s)
		}
	}
}

// foldAlong returns x with the batch axis of s, or else as it is.
func (c *call) foldAlong(x *tensor, s shape) *tensor {
	axis := s.BatchAxis() + len(x.shape) - len(s)
	if c.rows == 0 || c.turns > 1 || s.BatchAxis() < 0 || axis < 0 || x.shape.BatchAxis() >= 0 || x.shape[axis] != -s[s.BatchAxis()]*c.rows {
		return x
	}
	block, each := x.shape[axis:].Size(), x.shape[axis]/c.rows
	for i := range x.shape.Size() {
		if x.at(i) != x.at(i-i%block+i%(block/c.rows)) {
			return x
		}
	}
	return c.stretch(x, axis, 0, each, 1).reshaped(x.shape.With(axis, -each))
}

// inFull returns a shape with the size of a fixed batch written out.
func (t *tracer) inFull(s shape) shape {
	if axis := s.BatchAxis(); axis >= 0 && t.rows > 0 {
		return s.With(axis, -s[axis]*t.rows)
	}
	return s
}

// PyTorch's attention reshapes [L N E] to [LN E] for a Gemm, and back. In between, the batch axis makes L turns through
// the samples. No other operator tells the entries of that axis apart, so it is enough to carry that count along.

// countTurns takes that of the node's operands, which must agree.
func (c *call) countTurns() {
	for _, name := range c.node.Input {
		if x := c.tensors[name]; x != nil && x.shape.BatchAxis() >= 0 {
			turns := max(c.turnsOf[name], 1)
			if c.turns = cmp.Or(c.turns, turns); c.turns != turns {
				chainfile.RefuseMixing()
			}
		}
	}
}

// placeBatch returns the shape of a Reshape's result with its batch axis, and sets the turns. Under a fixed batch, to is written out.
func (c *call) placeBatch(from, to shape) shape {
	if from.BatchAxis() < 0 || c.rows == 0 && from.Size() == 0 {
		return from.Reshape(to, -1, false)
	}
	agree(c.inFull(from).WithBatch(), to.WithBatch(), c.inFull(from), to)
	// So many times does the tensor pass through the samples, in the order of its elements.
	passes := from[:from.BatchAxis()].Size() * c.turns
	for axis, size := range to {
		before, rows := to[:axis].Size(), cmp.Or(c.rows, -1)
		if before > 0 && passes > 0 && passes%before == 0 && size/rows > 0 && size%(passes/before*rows) == 0 {
			c.turns = passes / before
			return to.With(axis, -size/rows)
		}
	}
	chainfile.RefuseMixing()
	return nil
}
