package importer

import (
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/formats/chainfile"
)

// This file has the operators that read or replace elements at constant indices. PyTorch writes them for
// x[:, [1, 0]] and y[:, 0] = v.

// A selection is a tensor's worth of places in another.
type selection struct {
	shape  shape
	places []int
}

func (c *call) selected(x *tensor, from selection) *tensor {
	return c.gather(x, from.shape, func(i int) int { return from.places[i] })
}

func (c *call) replaced(x *tensor, at selection, updates *tensor) *tensor {
	sameKind(x, updates)
	if c.opset >= 16 {
		c.choice("reduction", "none")
	}
	if updates = c.foldAlong(updates, at.shape); !slices.Equal(updates.shape, at.shape) {
		refuseMisfit("its updates have the shape %v, and must have %v", updates.shape, at.shape)
	}
	elements, isReplaced := x.spread(x.shape), make([]bool, x.shape.Size())
	for i, place := range at.places {
		if isReplaced[place] {
			refuse("it names an element twice, and a runtime may keep either update")
		}
		elements[place], isReplaced[place] = updates.at(i), true
	}
	return c.tensorOf(x.kind, x.shape, elements)
}

// coordinate resolves an index along an axis of the given size.
func coordinate(index, size int) int {
	if index < -size || index >= size {
		refuseMisfit("the index %d is outside an axis of size %d", index, size)
	}
	return (index + size) % size
}

// elementsOf selects an element for each index: the one in the same place, but along the node's axis.
func (c *call) elementsOf(s shape) selection {
	indices, axis := c.foldAlong(c.operand(1), s), s.Axis(c.integer("axis", 0))
	size, batch := s.Along(axis), s.BatchAxis()
	if len(indices.shape) != len(s) {
		refuseMisfit("its indices have the shape %v, and need as many axes as %v", indices.shape, s)
	}
	if batch >= 0 && indices.shape[batch] != s[batch] {
		chainfile.RefuseMixing()
	}
	for k := range s {
		if k != batch && indices.shape.Along(k) > s[k] && k != axis {
			refuseMisfit("indices of shape %v reach past an input of shape %v", indices.shape, s)
		}
	}
	strides := stridesOf(s)
	stride := strides[axis]
	strides[axis] = 0
	places, offset := indices.reshaped(indices.shape.Sample()).integers(), offsets(indices.shape, strides)
	for i, index := range places {
		places[i] = offset(i) + coordinate(index, size)*stride
	}
	return selection{indices.shape, places}
}

// slicesOf selects a slice for each row of indices, which holds its coordinates along the first axes.
func (c *call) slicesOf(s shape) selection {
	indices := c.operand(1)
	list, last := indices.integers(), indices.shape.Axis(-1)
	outer, depth := slices.Clone(indices.shape[:last]), indices.shape[last]
	if depth < 1 || depth > len(s) {
		refuseMisfit("indices of shape %v do not fit an input of shape %v", indices.shape, s)
	}
	if batch := s.BatchAxis(); batch >= 0 && batch < depth {
		if c.rows == 0 || c.turns > 1 || s[batch] != -1 || len(outer) == 0 || outer[0] != c.rows {
			chainfile.RefuseMixing()
		}
		list, outer[0] = c.ofEachSample(list, depth, batch), -1
	}
	result := selection{shape: slices.Concat(outer, s[depth:])}
	c.room.Take(result.shape.Elements(), perElement)
	sizes, strides := s.Sample(), stridesOf(s)
	for row := range slices.Chunk(list, depth) {
		start := 0
		for axis, index := range row {
			start += coordinate(index, sizes[axis]) * strides[axis]
		}
		for k := range s[depth:].Size() {
			result.places = append(result.places, start+k)
		}
	}
	return result
}

// ofEachSample returns the first sample's indices. The others' must differ only in the column that names the sample.
func (c *call) ofEachSample(list []int, depth, column int) []int {
	each := len(list) / c.rows
	for i, index := range list {
		if i%depth == column && index != i/each || i%depth != column && index != list[i%each] {
			chainfile.RefuseMixing()
		}
	}
	return list[:each]
}

// target returns the tensor to be updated. Under a fixed batch it may be a constant with a row for each sample.
func (c *call) target() *tensor {
	x := c.operand(0)
	if updates := c.operand(2).shape; updates.BatchAxis() == 0 && len(x.shape) > 0 {
		return c.foldAlong(x, x.shape.With(0, -1))
	}
	return c.foldAlong(x, c.operand(2).shape)
}

func gatherElements(c *call) *tensor {
	x := c.operand(0)
	return c.selected(x, c.elementsOf(x.shape))
}

func gatherND(c *call) *tensor {
	if c.opset >= 12 && c.integer("batch_dims", 0) != 0 {
		refuse("batch_dims must be 0")
	}
	x := c.operand(0)
	return c.selected(x, c.slicesOf(x.shape))
}

func scatterElements(c *call) *tensor {
	x := c.target()
	return c.replaced(x, c.elementsOf(x.shape), c.operand(2))
}

func scatterND(c *call) *tensor {
	x := c.target()
	return c.replaced(x, c.slicesOf(x.shape), c.operand(2))
}
