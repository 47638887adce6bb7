// Package graphtest compares the ways in which a graph gives its outputs.
package graphtest
