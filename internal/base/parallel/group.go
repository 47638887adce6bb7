package parallel

import (
	"sync"
	"sync/atomic"
)

// Group is a [sync.WaitGroup] whose Wait raises the first panic of its goroutines.
type Group struct {
	running sync.WaitGroup
	first   atomic.Pointer[error]
}

// Go calls work in a new goroutine.
func (g *Group) Go(work func()) {
	g.running.Go(func() {
		if caught := Catch(func() error { work(); return nil }); caught != nil {
			g.first.CompareAndSwap(nil, &caught)
		}
	})
}

// Wait returns, or panics, once all goroutines have ended.
func (g *Group) Wait() {
	g.running.Wait()
	if caught := g.first.Load(); caught != nil {
		panic(*caught)
	}
}
