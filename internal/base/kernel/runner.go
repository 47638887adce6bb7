package kernel

import (
	"runtime"
	"sync"
	"sync/atomic"
)

const (
	// shareBytes is the work that a thread takes at a time, as the bytes that pass
	// through its vector units: some tens of microseconds.
	shareBytes = 4 << 20
	// A program whose wide slots would take more than maxWideBytes runs on narrow ones.
	maxWideBytes = 128 << 20
)

// Runner runs a program of type T on values of type V, which it converts to T and back.
// It is safe for concurrent use.
type Runner[V, T Float] struct {
	*Program[T]
	machine  machine[T]
	fallback machine[T] // portable
	share    int        // rows; whole tiles

	workspaces sync.Pool // *workspace[T]
	batches    sync.Pool // *batch[V, T]
}

// NewRunner returns a runner that uses the fastest kernel that the processor has.
func NewRunner[V, T Float](p *Program[T]) *Runner[V, T] { return newRunner[V](p, machines[T]()[0]) }

func newRunner[V, T Float](p *Program[T], m machine[T]) *Runner[V, T] {
	r := &Runner[V, T]{Program: p, machine: m, fallback: portableMachine[T]()}
	if p.slots > maxWideBytes/(m.wide.lanes*sizeOf[T]()) {
		r.machine.wide, r.fallback.wide = r.machine.narrow, r.fallback.narrow
	}
	tile := r.machine.wide.lanes
	r.share = tile * max(1, shareBytes/sizeOf[T]()/tile/(p.work+p.inputs))
	r.workspaces.New = func() any { return new(workspace[T]) }
	r.batches.New = func() any {
		b := &batch[V, T]{runner: r}
		b.help = func() {
			defer b.helpers.Done()
			b.work()
		}
		return b
	}
	return r
}

// Run writes to y the outputs for the rows of x. Their lengths must match, and they must
// not overlap. It uses at most the given number of threads, or all cores if that is 0.
func (r *Runner[V, T]) Run(y, x []V, threads int) {
	// Waking a thread costs about as much as one share.
	worthwhile := len(x) / (2 * r.share * r.inputs)
	if worthwhile < 2 || threads == 1 {
		r.runSerially(y, x)
		return
	}
	if cores := runtime.GOMAXPROCS(0); threads == 0 || threads > cores {
		threads = cores
	}
	b := r.batches.Get().(*batch[V, T])
	b.y, b.x = y, x
	b.taken.Store(0)
	for range min(threads, worthwhile) - 1 {
		b.helpers.Add(1)
		go b.help()
	}
	b.work()
	b.helpers.Wait()
	b.y, b.x = nil, nil
	r.batches.Put(b)
}

// A batch is one call of Run that several threads work on.
type batch[V, T Float] struct {
	runner  *Runner[V, T]
	y, x    []V
	taken   atomic.Int64 // rows
	help    func()       // made once, because a closure is an allocation
	helpers sync.WaitGroup
}

func (b *batch[V, T]) work() {
	r := b.runner
	rows, outputs := len(b.x)/r.inputs, len(r.outputs)
	for {
		first := int(b.taken.Add(int64(r.share))) - r.share
		if first >= rows {
			return
		}
		end := min(first+r.share, rows)
		r.runSerially(b.y[first*outputs:end*outputs], b.x[first*r.inputs:end*r.inputs])
	}
}

func (r *Runner[V, T]) runSerially(y, x []V) {
	w := r.workspaces.Get().(*workspace[T])
	r.runTiles(&r.machine, w, y, x)
	r.workspaces.Put(w)
}
