package kernel

const (
	// A step's code ends with the first sum that takes it past maxCode instructions,
	// and a row of more terms is summed in pieces.
	maxCode = 2048
	// stretch is how many rows of a wide layer are computed before the next layer takes
	// them up. Their slots fit the first-level cache.
	stretch = 24
)

// compiler gives each value a slot from when it is first written until its last use.
type compiler[T Float] struct {
	*Program[T]
	layers []Layer
	*values
	slot []uint32 // of each value
	free []uint32 // the latest is taken first, being still in the cache
	code []instruction[T]
}

// Compile returns the program for at least one layer. The layers must fit together,
// and T must hold their weights. Time and memory are linear in their size.
func Compile[T Float](layers []Layer) *Program[T] {
	c := compiler[T]{Program: &Program[T]{inputs: layers[0].Inputs}, layers: layers, values: numberValues(layers)}
	c.slot = make([]uint32, len(c.uses))
	for input := range c.inputs {
		c.slot[input] = c.allocate()
	}
	for k := 0; k < len(layers); k++ {
		switch {
		case layers[k].isDense():
			c.denseLayer(k)
		case c.narrowsAfter(k):
			c.interleave(k)
			k++
		default:
			c.rows(k, 0, layers[k].rows())
		}
	}
	c.endCode()
	for _, v := range c.read[len(layers)] {
		c.outputs = append(c.outputs, c.slot[v])
	}
	return c.Program
}

func (c *compiler[T]) isLast(k int) bool { return k == len(c.layers)-1 }

// narrowsAfter reports whether layer k is wide and feeds few sums, as the hinges of a table do.
func (c *compiler[T]) narrowsAfter(k int) bool {
	stored := 0
	for row := range c.layers[k].rows() {
		if c.isStored(k, row) {
			stored++
		}
	}
	return stored > 2*stretch && !c.isLast(k) && !c.layers[k+1].isDense() && 2*c.layers[k+1].rows() <= stored
}

// isStored reports whether a row of a sparse layer is computed into a slot of its own.
func (c *compiler[T]) isStored(k, row int) bool {
	return !isCopy(c.layers, k, row) && !c.isHinge(c.read[k+1][row])
}

// rows computes the given rows of layer k.
func (c *compiler[T]) rows(k, first, end int) {
	l := &c.layers[k]
	for row := first; row < end; row++ {
		c.sum(k, row, l.Start[row], l.Start[row+1])
	}
}

// interleave computes layer k one stretch at a time, and after each adds to the sums of
// layer k+1 the terms that have become known. As columns ascend, their order is kept.
func (c *compiler[T]) interleave(k int) {
	rows, next := c.layers[k].rows(), &c.layers[k+1]
	type piece struct{ row, from, to int }
	pieces := make([][]piece, (rows+stretch-1)/stretch)
	for row := range next.rows() {
		from, end := next.Start[row], next.Start[row+1]
		if from == end {
			c.sum(k+1, row, from, end)
		}
		for from < end {
			s, to := next.column(from)/stretch, from
			for to < end && next.column(to)/stretch == s {
				to++
			}
			pieces[s], from = append(pieces[s], piece{row, from, to}), to
		}
	}
	for s, ready := range pieces {
		c.rows(k, s*stretch, min((s+1)*stretch, rows))
		for _, p := range ready {
			c.sum(k+1, p.row, p.from, p.to)
		}
	}
}

// sum adds some terms to a row of layer k, whose earlier terms have been added.
func (c *compiler[T]) sum(k, row, from, to int) {
	if !c.isStored(k, row) {
		return
	}
	for ; to-from > maxCode; from += maxCode {
		c.sum(k, row, from, from+maxCode)
	}
	l, result := &c.layers[k], c.read[k+1][row]
	first, bias, next := l.Start[row], T(l.Bias[row]), from
	switch {
	case from > first:
		c.emit(opLoad, c.slot[result], 1, 0)
	case from == to || c.isHinge(c.read[k][l.column(from)]):
		c.emit(opConstant, 0, 0, bias)
	default:
		weight := T(l.Weights[from])
		c.emit(opening(weight, bias), c.use(c.read[k][l.column(from)]), weight, bias)
		next++
	}
	for i := next; i < to; i++ {
		c.extend(c.read[k][l.column(i)], T(l.Weights[i]))
	}
	if from == first {
		c.slot[result] = c.allocate()
	}
	switch {
	case to < l.Start[row+1]:
		c.close(opStore, result)
	case c.isLast(k):
		c.close(opOutput, result)
	case isNonnegative(c.layers, k, row):
		c.close(opStore, result)
		c.use(result)
	default:
		c.close(opRelu, result)
		c.use(result)
	}
}

func opening[T Float](weight, bias T) opcode {
	switch {
	case weight == 1 && bias == 0:
		return opLoad
	case weight == 1:
		return opShift
	case weight == -1:
		return opReflect
	case bias == 0:
		return opScale
	}
	return opAffine
}

// extend adds one term to the accumulator.
func (c *compiler[T]) extend(source value, weight T) {
	switch h := c.hinges[source]; {
	case h.weight == 1:
		c.emit(opHinge, c.use(h.source), weight, T(h.bias))
	case h.weight == -1:
		c.emit(opLeftHinge, c.use(h.source), weight, T(h.bias))
	case weight == 1:
		c.emit(opAdd, c.use(source), weight, 0)
	case weight == -1:
		c.emit(opSubtract, c.use(source), weight, 0)
	default:
		c.emit(opFMA, c.use(source), weight, 0)
	}
}

func (c *compiler[T]) emit(op opcode, slot uint32, weight, bias T) {
	c.code = append(c.code, instruction[T]{op, slot, weight, bias})
}

// close ends a sum.
func (c *compiler[T]) close(op opcode, result value) {
	c.emit(op, c.slot[result], 0, 0)
	if len(c.code) >= maxCode {
		c.endCode()
	}
}

func (c *compiler[T]) endCode() {
	if len(c.code) > 0 {
		c.steps = append(c.steps, step[T]{code: append([]instruction[T](nil), c.code...)})
		c.work += len(c.code)
		c.code = c.code[:0]
	}
}

func (c *compiler[T]) allocate() uint32 {
	if len(c.free) == 0 {
		c.slots++
		return uint32(c.slots - 1)
	}
	slot := c.free[len(c.free)-1]
	c.free = c.free[:len(c.free)-1]
	return slot
}

// use counts one use of a value and returns its slot, which is free after the last.
func (c *compiler[T]) use(v value) uint32 {
	if c.uses[v]--; c.uses[v] == 0 {
		c.free = append(c.free, c.slot[v])
	}
	return c.slot[v]
}
