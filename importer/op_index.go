package importer

import (
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/formats/chainfile"
	"github.com/relu2onnx/relu2onnx/network/graph"
)

// take returns the tensor whose entry k along an axis is entry index(k) of x.
func (c *call) take(x *tensor, axis, count int, index func(k int) int) *tensor {
	size, inner := x.shape.Along(axis), x.shape[axis+1:].Size()
	return c.gather(x, x.shape.With(axis, count), func(i int) int {
		return (i/inner/count*size+index(i/inner%count))*inner + i%inner
	})
}

func (c *call) stretch(x *tensor, axis, start, count, step int) *tensor {
	return c.take(x, axis, count, func(k int) int { return start + k*step })
}

func gather(c *call) *tensor {
	x, positions := c.operand(0), c.operand(1)
	axis, indices := x.shape.Axis(c.integer("axis", 0)), positions.integers()
	size := x.shape.Along(axis)
	for k, index := range indices {
		indices[k] = coordinate(index, size)
	}
	y := c.take(x, axis, len(indices), func(k int) int { return indices[k] })
	return y.reshaped(x.shape.With(axis, positions.shape...))
}

// clampIndex resolves an index that may count from the end, and keeps it from low to high.
func clampIndex(index, size, low, high int) int {
	if index < 0 {
		index += size
	}
	return max(low, min(index, high))
}

func slice(c *call) *tensor {
	x := c.operand(0)
	starts, ends, axes := c.parameter("starts", 1, 10), c.parameter("ends", 2, 10), c.parameter("axes", 3, 10)
	steps := slices.Repeat([]int{1}, len(starts))
	if c.opset >= 10 && c.optional(4) != nil {
		steps = c.operand(4).integers()
	}
	if axes == nil {
		axes = graph.Span(0, len(starts))
	}
	if starts == nil || len(ends) != len(starts) || len(axes) != len(starts) || len(steps) != len(starts) || slices.Contains(steps, 0) {
		refuse("it needs one start, end and nonzero step for each axis")
	}
	for i, axis := range x.shape.Axes(axes) {
		start, end, step := starts[i], ends[i], steps[i]
		if full := c.inFull(x.shape)[axis]; start == 0 && step == 1 && (end == chainfile.MaxSize || x.shape[axis] < 0 && 0 < full && full <= end) {
			continue // the whole axis, which may be the batch
		}
		if step < 0 && end == chainfile.MaxSize {
			refuse("it steps backward to the largest integer, on which runtimes differ: end at the least integer to reach the start")
		}
		size, count := x.shape.Along(axis), 0
		if step > 0 {
			start, end = clampIndex(start, size, 0, size), clampIndex(end, size, 0, size)
			count = (end - start + step - 1) / step
		} else if size > 0 {
			start, end = clampIndex(start, size, 0, size-1), clampIndex(end, size, -1, size-1)
			count = (end - start + step + 1) / step
		}
		x = c.stretch(x, axis, start, max(count, 0), step)
	}
	return x
}

func split(c *call) *tensor {
	x, count := c.operand(0), len(c.node.Output)
	axis, lengths := x.shape.Axis(c.integer("axis", 0)), c.parameter("split", 1, 13)
	size := x.shape.Along(axis)
	if c.opset >= 18 && c.integer("num_outputs", count) != count {
		refuse("num_outputs differs from its %d outputs", count)
	}
	if len(lengths) == 0 {
		lengths = slices.Repeat([]int{(size + count - 1) / count}, count)
		if c.opset >= 18 { // the last part may be shorter
			lengths[count-1] = size - (count-1)*lengths[0]
		}
	}
	total := 0
	for _, length := range lengths {
		total += length
	}
	if len(lengths) != count || total != size || slices.Min(lengths) < 0 {
		refuseMisfit("its %d parts do not make up an axis of size %d", count, size)
	}
	parts, start := make([]*tensor, count), 0
	for i, length := range lengths {
		parts[i] = c.stretch(x, axis, start, length, 1)
		start += length
	}
	c.extra = parts[1:]
	return parts[0]
}

func concat(c *call) *tensor {
	c.require("axis")
	parts := c.operands()
	axis := parts[0].shape.Axis(c.integer("axis", 0))
	if axis != parts[0].shape.BatchAxis() {
		return c.join(axis, parts...)
	}
	// Each part makes its turns through the samples, until a Reshape parts them again.
	s := parts[0].shape
	for i, x := range parts {
		if !slices.Equal(x.shape, s) {
			chainfile.RefuseMixing()
		}
		parts[i] = x.reshaped(s.Sample())
	}
	c.turns *= len(parts)
	y := c.join(axis, parts...)
	return y.reshaped(y.shape.With(axis, -y.shape[axis]))
}

func (c *call) join(axis int, parts ...*tensor) *tensor {
	s := parts[0].shape.With(axis, 0)
	for _, x := range parts {
		agree(len(x.shape), len(s), parts[0].shape, x.shape)
		for k, size := range x.shape {
			if k != axis {
				agree(size, s[k], parts[0].shape, x.shape)
			}
		}
		s[axis] += x.shape.Along(axis)
	}
	elements, blocks, offset := make([]element, s.Elements()), s[:axis].Size(), 0
	for _, x := range parts {
		length, stride := x.shape[axis:].Size(), s[axis:].Size()
		for i := range blocks * length {
			elements[i/length*stride+offset+i%length] = x.at(i)
		}
		offset += length
	}
	return c.tensorOf(parts[0].kind, s, elements)
}

func tile(c *call) *tensor {
	x, repeats := c.operand(0), sizesIn(c.operand(1))
	if len(repeats) != len(x.shape) {
		refuseMisfit("it has %d repeats for an input of shape %v", len(repeats), x.shape)
	}
	for axis, times := range repeats {
		switch size := x.shape[axis]; {
		case times == 1:
		case times == -1 && size > 0: // one copy for each sample
			x = x.reshaped(x.shape.With(axis, -size))
		default:
			x = c.take(x, axis, x.shape.Along(axis)*repeats.Along(axis), func(k int) int { return k % size })
		}
	}
	return x
}

func pad(c *call) *tensor {
	x, pads := c.operand(0), c.parameter("pads", 1, 11)
	mode, fill, axes := c.choice("mode", "constant", "reflect", "edge", "wrap"), number(0), graph.Span(0, len(x.shape))
	if c.opset < 11 {
		fill = c.float("value", 0)
	} else if value := c.optional(2); value != nil {
		sameKind(x, value)
		fill = value.scalar()
	}
	if c.opset >= 18 && c.optional(3) != nil {
		axes = x.shape.Axes(c.operand(3).integers())
	}
	if len(pads) != 2*len(axes) {
		refuseMisfit("it has %d pads for %d axes", len(pads), len(axes))
	}
	for i, axis := range axes {
		if before, after := pads[i], pads[len(axes)+i]; before != 0 || after != 0 {
			x = c.padAxis(x, axis, before, after, mode, c.computed(x.kind, nil, []element{fill}))
		}
	}
	return x
}

// padAxis first crops an end whose pad is negative, and pads what remains.
func (c *call) padAxis(x *tensor, axis, before, after int, mode string, fill *tensor) *tensor {
	size := x.shape.Along(axis) + min(before, 0) + min(after, 0)
	if size < 1 || mode == "reflect" && max(before, after) >= size {
		refuse("the pads %d and %d are too large for an axis of size %d", before, after, x.shape[axis])
	}
	if mode == "wrap" && before > size {
		refuse("it wraps %d entries before an axis of size %d, on which runtimes differ: pad in steps of at most that size", before, size)
	}
	x = c.stretch(x, axis, -min(before, 0), size, 1)
	before, after = max(before, 0), max(after, 0)
	if mode == "constant" {
		return c.join(axis, c.filled(fill, x.shape.With(axis, before)), x, c.filled(fill, x.shape.With(axis, after)))
	}
	return c.take(x, axis, before+size+after, func(k int) int {
		switch k -= before; mode {
		case "edge":
			return max(0, min(k, size-1))
		case "wrap":
			return (k%size + size) % size
		default:
			return min(max(k, -k), 2*(size-1)-k)
		}
	})
}
