package importer

import (
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/formats/chainfile"
)

type shape = chainfile.Shape

// stridesOf returns the distance between neighbours along each axis.
func stridesOf(s shape) []int {
	strides := make([]int, len(s))
	for i := range s {
		strides[i] = s[i+1:].Size()
	}
	return strides
}

// offsets returns the function from a row-major index in s to the sum of its coordinates times strides.
func offsets(s shape, strides []int) func(int) int {
	sizes := s.Sample()
	return func(index int) (offset int) {
		for axis := len(sizes) - 1; axis >= 0; axis-- {
			offset += index % sizes[axis] * strides[axis]
			index /= sizes[axis]
		}
		return offset
	}
}

// spread returns the function from an index in target, to which s broadcasts, to an index in s.
func spread(s, target shape) func(int) int {
	strides := make([]int, len(target))
	for axis, stride := range stridesOf(s) {
		if s[axis] != 1 {
			strides[len(target)-len(s)+axis] = stride
		}
	}
	return offsets(target, strides)
}

// broadcast returns the shape to which NumPy's rules extend both.
func broadcast(s, r shape) shape {
	if len(s) < len(r) {
		s, r = r, s
	}
	result := slices.Clone(s)
	for i, size := range r {
		switch longer := &result[len(s)-len(r)+i]; {
		case *longer == 1:
			*longer = size
		case size != 1:
			agree(*longer, size, s, r)
		}
	}
	result.Check()
	return result
}
