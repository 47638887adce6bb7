package kernel

import (
	"math"
	"slices"
)

// A value is an input or the result of a row. A row that only copies a value has none
// of its own, and costs nothing.
type value int32

type values struct {
	// read[k][j] is input j of layer k. One more entry lists the outputs.
	read [][]value
	// uses counts the reads of each value. Computing a row counts as one more, so that
	// a value that nothing reads gives up its slot too.
	uses []int32
	// hinges holds the values that get no slot, since each sum computes them for itself.
	hinges []hinge
}

// A hinge is relu(bias + weight*source) with a weight of 1 or -1. The zero hinge is none.
type hinge struct {
	source value
	weight int8
	bias   float64
}

// Computing a hinge this many times is quicker than storing it and loading it again.
const maxHingeReads = 2

func numberValues(layers []Layer) *values {
	v := &values{read: make([][]value, len(layers)+1)}
	for range layers[0].Inputs {
		v.read[0] = append(v.read[0], v.add(0, hinge{}))
	}
	for k := range layers {
		if layers[k].isDense() {
			v.addDense(layers, k)
		} else {
			v.addSparse(layers, k)
		}
	}
	for i, h := range v.hinges {
		reads := v.uses[i] - 1
		if h.weight != 0 && 0 < reads && reads <= maxHingeReads && !v.isHinge(h.source) {
			v.uses[h.source] += reads - 1
		} else {
			v.hinges[i] = hinge{}
		}
	}
	return v
}

func (v *values) add(uses int32, h hinge) value {
	v.uses, v.hinges = append(v.uses, uses), append(v.hinges, h)
	return value(len(v.uses) - 1)
}

func (v *values) isHinge(of value) bool { return v.hinges[of].weight != 0 }

func (v *values) addDense(layers []Layer, k int) {
	for _, source := range v.read[k] {
		v.uses[source]++
		v.hinges[source] = hinge{} // a block reads slots
	}
	for range layers[k].rows() {
		v.read[k+1] = append(v.read[k+1], v.add(1, hinge{}))
	}
}

func (v *values) addSparse(layers []Layer, k int) {
	l, sources := &layers[k], v.read[k]
	results := make([]value, l.rows())
	for row := range results {
		first, end := l.Start[row], l.Start[row+1]
		if isCopy(layers, k, row) {
			results[row] = sources[l.column(first)]
			continue
		}
		var h hinge
		if end == first+1 && math.Abs(l.Weights[first]) == 1 {
			h = hinge{sources[l.column(first)], int8(l.Weights[first]), l.Bias[row]}
		}
		results[row] = v.add(1, h)
		for i := first; i < end; i++ {
			v.uses[sources[l.column(i)]]++
		}
	}
	v.read[k+1] = results
}

// isCopy reports whether a row is relu(x) for an x that has been through relu already.
func isCopy(layers []Layer, k, row int) bool {
	l := &layers[k]
	first := l.Start[row]
	return 0 < k && k < len(layers)-1 && l.Start[row+1] == first+1 && l.Weights[first] == 1 && l.Bias[row] == 0
}

// isNonnegative reports whether a row has nothing to gain from relu.
func isNonnegative(layers []Layer, k, row int) bool {
	l := &layers[k]
	return k > 0 && l.Bias[row] >= 0 &&
		!slices.ContainsFunc(l.Weights[l.Start[row]:l.Start[row+1]], func(w float64) bool { return w < 0 })
}
