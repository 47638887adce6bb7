package kernel

import "slices"

// A value is an input or the result of a row. A row that only copies a value has none
// of its own, and costs nothing.
type value int32

type values struct {
	// read[k][j] is input j of layer k. One more entry lists the outputs.
	read [][]value
	// uses counts the reads of each value. Computing a row counts as one more, so that
	// a value that nothing reads gives up its slot too.
	uses []int32
}

func numberValues(layers []Layer) *values {
	v := &values{read: make([][]value, len(layers)+1), uses: make([]int32, layers[0].Inputs)}
	for input := range layers[0].Inputs {
		v.read[0] = append(v.read[0], value(input))
	}
	for k := range layers {
		l, sources := &layers[k], v.read[k]
		results, dense := make([]value, l.rows()), l.isDense()
		for row := range results {
			columns := l.Columns[l.Start[row]:l.Start[row+1]]
			if !dense && isCopy(layers, k, row) {
				results[row] = sources[columns[0]]
				continue
			}
			results[row], v.uses = value(len(v.uses)), append(v.uses, 1)
			if !dense {
				for _, column := range columns {
					v.uses[sources[column]]++
				}
			}
		}
		if dense {
			for _, source := range sources {
				v.uses[source]++
			}
		}
		v.read[k+1] = results
	}
	return v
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
