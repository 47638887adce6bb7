package kernel

// routines run the steps of a program on slots of one size.
type routines[T Float] struct {
	lanes int // values in a slot
	// sparse runs code, and reports whether it wrote a NaN that must be computed again.
	sparse func(code []instruction[T], slots []T) (nan bool)
	// dense runs a block.
	dense func(slots, weights, bias []T, sources, targets []uint32, floor T)
}

// A machine is one implementation of programs.
type machine[T Float] struct {
	name         string
	wide, narrow routines[T] // for full tiles, and for a few inputs
	// unzip, if there is one, separates the two inputs of a full tile.
	unzip func(even, odd, pairs []T)
}

// machines lists those that this processor can run, the fastest first.
func machines[T Float]() []machine[T] { return append(assembled[T](), portableMachine[T]()) }

func portableMachine[T Float]() machine[T] {
	return machine[T]{name: "portable", wide: portable[T](portableLanes), narrow: portable[T](1)}
}

// Name says which kernel this processor runs: "AVX-512", "AVX2" or "portable".
func Name() string { return machines[float64]()[0].name }

// routinesFor returns those that are quicker on so many rows.
func (m *machine[T]) routinesFor(rows int) *routines[T] {
	if rows <= 2*m.narrow.lanes {
		return &m.narrow
	}
	return &m.wide
}

func (r *routines[T]) runAll(steps []step[T], slots []T) (nan bool) {
	for i := range steps {
		nan = r.run(&steps[i], slots) || nan
	}
	return nan
}

// run performs one step. Entering it is where the scheduler can take the thread back.
//
//go:noinline
func (r *routines[T]) run(s *step[T], slots []T) (nan bool) {
	if b := s.block; b != nil {
		r.dense(slots, b.weights, b.bias, b.sources, b.targets, b.floor)
		return false
	}
	return r.sparse(s.code, slots)
}
