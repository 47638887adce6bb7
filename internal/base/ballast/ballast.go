// Package ballast spaces out the garbage collector. A build keeps a few megabytes and allocates gigabytes,
// so the collector would otherwise run hundreds of times a second.
package ballast

import "runtime/debug"

const bytes = 16 << 20

var held []byte

// Hold adds to the heap a block that is never touched, unless memory is short. It is for programs, not libraries.
func Hold() {
	if held == nil && debug.SetMemoryLimit(-1) > 64*bytes {
		held = make([]byte, bytes)
	}
}
