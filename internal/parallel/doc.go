// Package parallel shares numbered jobs among goroutines.
package parallel
