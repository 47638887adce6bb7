// Package headroom lets a job refuse what would not fit in memory. A Go program cannot recover
// once an allocation has failed, so the question has to be asked before.
//
// The measure is the runtime's own memory limit, which GOMEMLIMIT or package memcap sets. Where
// there is none, nothing is refused. An answer may end a job, but must never change its result.
package headroom
