package chainfile

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/relu2onnx/relu2onnx/internal/formats/onnxpb"
)

// anyBatch is the size of an axis that has one entry for each sample.
const anyBatch = -1

// ErrBatchOfOne says that a graph with a symbolic batch size runs only when that is 1.
var ErrBatchOfOne = errors.New("it works only for a batch of one")

// A Shape lists the sizes of a tensor's axes. One of them may be -k, which stands
// for k entries of each sample in a batch of any size, sample after sample. A tensor
// holds the elements of one sample. An operator that keeps to that axis's rules
// does the same to every sample, whatever their number.
type Shape []int

// BatchAxis returns the axis of the batch, or -1.
func (s Shape) BatchAxis() int { return slices.IndexFunc(s, func(size int) bool { return size < 0 }) }

// Sample returns the shape for a batch of one.
func (s Shape) Sample() Shape {
	sizes := make(Shape, len(s))
	for i, size := range s {
		sizes[i] = max(size, -size)
	}
	return sizes
}

// Size returns the number of elements of one sample.
func (s Shape) Size() int {
	if len(s) > MaxRank {
		Refuse("a tensor has %d dimensions, and the most is %d", len(s), MaxRank)
	}
	size, bound := 1, 1 // bound skips zeros, so that no part of s overflows either
	for _, n := range s {
		if n = max(n, -n); n > MaxSize/bound {
			Refuse("the shape %v is too large: export the model with smaller shapes", s)
		}
		size, bound = size*n, bound*max(n, 1)
	}
	return size
}

// Elements is Size for a tensor that has to be worked out element by element.
func (s Shape) Elements() int {
	if s.Size() > MaxWidth {
		Refuse("the shape %v is too large, as a computed tensor may have %d elements a sample", s, MaxWidth)
	}
	return s.Size()
}

// WithBatch is the product of the sizes, negative if one of them is the batch.
func (s Shape) WithBatch() int {
	if s.BatchAxis() >= 0 {
		return -s.Size()
	}
	return s.Size()
}

// Check refuses a shape that is too large, or has the batch twice.
func (s Shape) Check() {
	if axis := s.BatchAxis(); axis >= 0 && s[axis+1:].BatchAxis() >= 0 {
		RefuseMixing()
	}
	s.Size()
}

// RefuseMixing refuses an operator that moves or combines elements across samples.
func RefuseMixing() {
	Refuse("it mixes the rows of a batch, so the model is no function of one sample")
}

// A MisfitError is a fault of shapes for which no runtime runs the model.
type MisfitError struct{ error }

// RefuseMisfit is [Refuse] for a [MisfitError].
func RefuseMisfit(format string, args ...any) { RefuseIf(MisfitError{fmt.Errorf(format, args...)}) }

// Axis resolves an axis that may count from the end.
func (s Shape) Axis(axis int) int {
	if axis < -len(s) || axis >= len(s) {
		RefuseMisfit("a tensor of shape %v has no axis %d", s, axis)
	}
	return (axis + len(s)) % len(s)
}

// Axes resolves a list of distinct axes.
func (s Shape) Axes(list []int) []int {
	var resolved []int
	for _, axis := range list {
		if slices.Contains(resolved, s.Axis(axis)) {
			Refuse("the axis %d is named twice", axis)
		}
		resolved = append(resolved, s.Axis(axis))
	}
	return resolved
}

// Along returns the size of an axis along which an operator moves or combines elements.
func (s Shape) Along(axis int) int {
	if s[axis] < 0 {
		RefuseMixing()
	}
	return s[axis]
}

// With returns s with other sizes in place of one axis.
func (s Shape) With(axis int, sizes ...int) Shape { return slices.Concat(s[:axis], sizes, s[axis+1:]) }

// Agree requires two sizes, which come from the given shapes, to be equal.
func Agree(a, b int, s, r Shape) {
	if a != b && a == -b {
		RefuseIf(ErrBatchOfOne)
	}
	if a != b {
		RefuseMisfit("the shapes %v and %v do not fit together", s, r)
	}
}

// regroup returns the shape to, which must have as many elements. Samples stay apart only if as many
// of them lie before the batch axis as did.
func (s Shape) regroup(to Shape) Shape {
	Agree(s.WithBatch(), to.WithBatch(), s, to)
	if s[:max(s.BatchAxis(), 0)].Size() != to[:max(to.BatchAxis(), 0)].Size() {
		RefuseMixing()
	}
	return to
}

// Flatten returns the shape that the operator gives.
func (s Shape) Flatten(axis int) Shape {
	if axis != len(s) {
		axis = s.Axis(axis)
	}
	return s.regroup(Shape{s[:axis].WithBatch(), s[axis:].WithBatch()})
}

// Reshape returns the shape that the operator gives.
func (s Shape) Reshape(to Shape, inferred int, copyZeros bool) Shape {
	return s.regroup(s.Complete(to, inferred, copyZeros))
}

// Complete fills in the sizes for a Reshape. It works out the one at inferred, unless that is -1,
// and copies those that are 0 if copyZeros is set.
func (s Shape) Complete(to Shape, inferred int, copyZeros bool) Shape {
	for axis, size := range to {
		if axis == inferred {
			to[axis] = 1
		} else if size == 0 && copyZeros {
			to[axis] = s[s.Axis(axis)]
		}
	}
	if inferred >= 0 && to.Size() > 0 {
		to[inferred] = s.WithBatch() / to.WithBatch()
	}
	return to
}

// StoredShape returns the shape of a constant, which has no batch.
func StoredShape(t *onnxpb.Tensor) (s Shape) {
	for _, size := range t.GetDims() {
		if size < 0 {
			Refuse("it has a dimension of %d: export the model again", size)
		} else if size > MaxSize {
			Refuse("a dimension of %d is too large: export the model with smaller shapes", size)
		}
		s = append(s, int(size))
	}
	return s
}

// declaredShape has the batch for a size that is no number.
func declaredShape(v *onnxpb.ValueInfo) (s Shape) {
	for _, dim := range v.GetType().GetTensorType().GetShape().GetDim() {
		size, isNumber := dim.GetValue().(*onnxpb.Dimension_DimValue)
		switch {
		case !isNumber:
			s = append(s, anyBatch)
		case size.DimValue < 1:
			Refuse("it has a dimension of %d", size.DimValue)
		default:
			s = append(s, ToInt(float64(size.DimValue)))
		}
	}
	return s
}

func (s Shape) String() string {
	words := make([]string, min(len(s), MaxRank))
	for i := range words {
		switch size := s[i]; {
		case size == anyBatch:
			words[i] = "N"
		case size < 0:
			words[i] = strconv.Itoa(-size) + "N"
		default:
			words[i] = strconv.Itoa(size)
		}
	}
	return fmt.Sprint(words)
}

// ToInt converts an integer, saturating at a size that no tensor reaches.
func ToInt(x float64) int { return int(max(-MaxSize, min(x, MaxSize))) }
