package kernel

import "math"

// The most sources and targets of a block. The part of the sources that the assembly
// works on at a time fits the first-level cache, and the weights fit the second.
const blockSources, blockTargets = 96, 128

func (l *Layer) paddedRows() int { return (l.rows() + groupRows - 1) / groupRows * groupRows }

// isDense reports whether a layer is better run as a matrix, zeros and all. Those zeros
// can change a sum only by making it NaN, and [Runner] computes a NaN again without them.
func (l *Layer) isDense() bool {
	const fewInputs = 16
	return l.Inputs >= fewInputs && l.rows() >= 2*groupRows && 3*int64(len(l.Weights)) >= 2*int64(l.paddedRows())*int64(l.Inputs)
}

// denseLayer computes layer k in blocks.
func (c *compiler[T]) denseLayer(k int) {
	c.endCode()
	l := &c.layers[k]
	sources, targets, bias := make([]uint32, l.Inputs), make([]uint32, l.paddedRows()), make([]T, l.paddedRows())
	for j, source := range c.read[k] {
		sources[j] = c.slot[source]
	}
	for row := range targets {
		targets[row] = c.allocate()
	}
	for row, b := range l.Bias {
		bias[row] = T(b)
	}
	next := append([]int(nil), l.Start...) // each row's first term that is in no block yet
	for left := 0; left < len(sources); left += blockSources {
		right := min(left+blockSources, len(sources))
		for top := 0; top < len(targets); top += blockTargets {
			bottom := min(top+blockTargets, len(targets))
			b := &block[T]{sources: sources[left:right], targets: targets[top:bottom], floor: T(math.Inf(-1))}
			if left == 0 {
				b.bias = bias[top:bottom]
			}
			if right == len(sources) && !c.isLast(k) {
				b.floor = 0
			}
			b.pack(l, top, left, next)
			c.steps = append(c.steps, step[T]{block: b})
			c.work += len(b.weights)
		}
	}

	for _, source := range c.read[k] {
		c.use(source)
	}
	c.free = append(c.free, targets[l.rows():]...)
	for row, result := range c.read[k+1] {
		c.slot[result] = targets[row]
		if c.isLast(k) {
			c.emit(opLoad, targets[row], 1, 0)
			c.close(opOutput, result)
		} else {
			c.use(result)
		}
	}
}

// pack fills in the weights of the block whose corner is at row top and column left.
func (b *block[T]) pack(l *Layer, top, left int, next []int) {
	b.weights = make([]T, len(b.sources)*len(b.targets))
	for row := top; row < min(top+len(b.targets), l.rows()); row++ {
		weights := b.row(row - top)
		i, end := next[row], l.Start[row+1]
		for ; i < end && l.column(i) < left+len(b.sources); i++ {
			weights[(l.column(i)-left)*groupRows] = T(l.Weights[i])
		}
		next[row] = i
	}
}

// row returns a slice in which every groupRows-th element is a weight of the row.
func (b *block[T]) row(row int) []T {
	return b.weights[row/groupRows*groupRows*len(b.sources)+row%groupRows:]
}
