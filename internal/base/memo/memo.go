package memo

import (
	"context"
	"sync"
)

type contextKey struct{}

// entry keeps keys apart that ask for values of different types.
type entry[K comparable, V any] struct{ key K }

// With returns a context under which [Once] remembers.
func With(ctx context.Context) context.Context {
	return context.WithValue(ctx, contextKey{}, new(sync.Map))
}

// Once returns the value of a key. It is computed only once under a context from [With], and otherwise each time.
func Once[K comparable, V any](ctx context.Context, key K, compute func() V) V {
	known, remembers := ctx.Value(contextKey{}).(*sync.Map)
	if !remembers {
		return compute()
	}
	first, _ := known.LoadOrStore(entry[K, V]{key}, sync.OnceValue(compute))
	value, _ := first.(func() V)
	return value()
}
