// Package parallel runs work in goroutines, and hands their panics to the one that waits for them.
package parallel
