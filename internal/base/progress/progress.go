package progress

import (
	"context"
	"sync/atomic"
)

// Stage is a named part of a long job. Its methods are safe for concurrent use.
type Stage struct {
	name  string
	total int64
	done  atomic.Int64
}

type key struct{}

// Watch returns a context that records the stages started under it, and a
// function that returns the newest of them, or nil before the first.
func Watch(ctx context.Context) (context.Context, func() *Stage) {
	newest := new(atomic.Pointer[Stage])
	return context.WithValue(ctx, key{}, newest), newest.Load
}

// Start begins a stage of total steps; a total of 0 means that it is not known.
// The stage lasts until the next one starts.
func Start(ctx context.Context, name string, total int) *Stage {
	s := &Stage{name: name, total: int64(total)}
	if newest, ok := ctx.Value(key{}).(*atomic.Pointer[Stage]); ok {
		newest.Store(s)
	}
	return s
}

// Add records that n more steps are done. It costs one atomic addition.
func (s *Stage) Add(n int) { s.done.Add(int64(n)) }

// Name returns what the stage does, such as "running gorgonia".
func (s *Stage) Name() string { return s.name }

// Steps returns how many steps are done, and of how many.
func (s *Stage) Steps() (done, total int64) { return s.done.Load(), s.total }
