package kernel

// Columns holds a batch value by value, as slots do, so that it can pass from one program
// to the next without being transposed.
type Columns[T Float] struct {
	memory []T
	rows   int
	slots  workspace[T] // of whichever program is running, so that many programs need only one
}

// Resize makes room for so many rows and columns, whose contents are then arbitrary.
func (c *Columns[T]) Resize(rows, columns int) {
	if c.rows = rows; len(c.memory) < rows*columns {
		c.memory = make([]T, rows*columns)
	}
}

// Column returns one value of every row.
func (c *Columns[T]) Column(i int) []T { return c.memory[i*c.rows:][:c.rows] }

// Load copies x, which is stored row by row, to the given columns.
func (c *Columns[T]) Load(columns []int, x []T) {
	for j, column := range columns {
		gather(c.Column(column), x[j:], len(columns))
	}
}

// Store copies the given columns to y, row by row.
func (c *Columns[T]) Store(y []T, columns []int) {
	for j, column := range columns {
		scatter(y[j:], len(columns), c.Column(column))
	}
}

// RunColumns computes the columns named by outputs from those named by inputs, on the caller's
// thread. A column may be among both.
func (r *Runner[V, T]) RunColumns(c *Columns[T], outputs, inputs []int) {
	r.runColumns(&r.machine, c, outputs, inputs, 0, c.rows)
}

// runColumns is [Runner.runTiles] for the rows from first up to end.
func (r *Runner[V, T]) runColumns(m *machine[T], c *Columns[T], outputs, inputs []int, first, end int) {
	for first < end {
		with := m.routinesFor(end - first)
		rows, slots := min(end-first, with.lanes), c.slots.take(r.slots*with.lanes)
		for j, column := range inputs {
			slot := slots[j*with.lanes:][:with.lanes]
			copy(slot[:rows], c.Column(column)[first:])
			fill(slot[rows:], slot[0])
		}
		if nan := with.runAll(r.steps, slots); nan {
			r.runColumns(&r.fallback, c, outputs, inputs, first, first+rows)
		} else {
			for j, column := range outputs {
				copy(c.Column(column)[first:][:rows], slots[int(r.outputs[j])*with.lanes:])
			}
		}
		first += rows
	}
}
