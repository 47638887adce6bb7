//go:build cgo

package arenas

import (
	"math"
	"os"
	"syscall"
)

func init() {
	const variable = "MALLOC_ARENA_MAX"
	var limit syscall.Rlimit
	if _, set := os.LookupEnv(variable); set || syscall.Getrlimit(syscall.RLIMIT_AS, &limit) != nil || limit.Cur == math.MaxUint64 {
		return
	}
	// glibc gives each thread a stack of this size. Go code does not run on it.
	if syscall.Getrlimit(syscall.RLIMIT_STACK, &limit) == nil {
		limit.Cur = min(limit.Cur, 1<<20)
		_ = syscall.Setrlimit(syscall.RLIMIT_STACK, &limit)
	}
	_ = syscall.Exec("/proc/self/exe", os.Args, append(os.Environ(), variable+"=1")) // on failure, go on as we are
}
