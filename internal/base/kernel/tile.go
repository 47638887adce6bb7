package kernel

import "unsafe"

// runTiles passes the rows of x through the program, one tile after another.
func (r *Runner[V, T]) runTiles(m *machine[T], w *workspace[T], y, x []V) {
	inputs, outputs := r.inputs, len(r.outputs)
	for left := len(x) / inputs; left > 0; {
		with := m.routinesFor(left)
		rows, slots := min(left, with.lanes), w.take(r.slots*with.lanes)
		tileY, tileX := y[:rows*outputs], x[:rows*inputs]
		load(m, slots, with.lanes, tileX, rows, inputs)
		if nan := with.runAll(r.steps, slots); nan {
			// The portable kernel skips the zeros of dense blocks, and fixes a NaN's bits.
			r.runTiles(&r.fallback, w, tileY, tileX)
		} else {
			store(tileY, rows, slots, with.lanes, r.outputs)
		}
		y, x, left = y[len(tileY):], x[len(tileX):], left-rows
	}
}

// load transposes the rows of x into the first slots. Spare lanes repeat the first row,
// so that what they held before cannot raise a false alarm of NaN.
func load[V, T Float](m *machine[T], slots []T, lanes int, x []V, rows, inputs int) {
	if same, ok := any(x).([]T); ok && rows == lanes {
		if inputs == 1 {
			copy(slots, same)
			return
		}
		if inputs == 2 && m.unzip != nil {
			m.unzip(slots, slots[lanes:], same)
			return
		}
	}
	for j := range inputs {
		slot := slots[j*lanes:][:lanes]
		gather(slot[:rows], x[j:], inputs)
		fill(slot[rows:], slot[0])
	}
}

// store transposes the slots of the outputs into the rows of y.
func store[V, T Float](y []V, rows int, slots []T, lanes int, outputs []uint32) {
	for j, output := range outputs {
		slot := slots[int(output)*lanes:][:rows]
		if same, ok := any(y).([]T); ok && len(outputs) == 1 {
			copy(same, slot)
		} else {
			scatter(y[j:], len(outputs), slot)
		}
	}
}

// gather and scatter are unrolled, which about halves their time.

func gather[V, T Float](slot []T, x []V, stride int) {
	at := 0
	for ; len(slot) >= 4; slot, at = slot[4:], at+4*stride {
		slot[0], slot[1], slot[2], slot[3] = T(x[at]), T(x[at+stride]), T(x[at+2*stride]), T(x[at+3*stride])
	}
	for i := range slot {
		slot[i] = T(x[at+i*stride])
	}
}

func scatter[V, T Float](y []V, stride int, slot []T) {
	at := 0
	for ; len(slot) >= 4; slot, at = slot[4:], at+4*stride {
		y[at], y[at+stride], y[at+2*stride], y[at+3*stride] = V(slot[0]), V(slot[1]), V(slot[2]), V(slot[3])
	}
	for i, v := range slot {
		y[at+i*stride] = V(v)
	}
}

// A workspace is one thread's memory for slots.
type workspace[T Float] struct{ memory []T }

// take returns count values that start on a cache line, as vector loads prefer.
func (w *workspace[T]) take(count int) []T {
	if len(w.memory) < count {
		const line = 64
		memory := make([]T, count+line/sizeOf[T]())
		skip := -uintptr(unsafe.Pointer(&memory[0])) % line
		w.memory = memory[int(skip)/sizeOf[T]():]
	}
	return w.memory[:count]
}

func sizeOf[T Float]() int { return int(unsafe.Sizeof(T(0))) }
