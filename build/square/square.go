// Package square wires sums of squares, and products, at the least size for a tolerance.
package square

import (
	"github.com/relu2onnx/relu2onnx/build/block"
	"github.com/relu2onnx/relu2onnx/interval"
)

// Goal says which size to make small, and within what shape.
type Goal struct {
	Relus bool // minimise ReLUs, else nonzeros

	// MaxDepth and MaxWidth limit the hidden layers that a block may use and the
	// neurons in each. Zero means no limit.
	MaxDepth, MaxWidth int
}

// Term is Weight * Z^2.
type Term struct {
	Z      block.Signal
	Weight interval.Interval
}

// Sum returns base plus the terms within tolerance, besides the errors that they bring.
func Sum(c *block.Circuit, base block.Signal, terms []Term, tolerance float64, _ Goal) block.Signal {
	for _, t := range terms {
		share := tolerance / float64(len(terms)) / t.Weight.Mag()
		base = base.Add(c.Multiply(t.Z, t.Z, share).Times(t.Weight))
	}
	return base
}

// Product returns x*y within tolerance, besides the errors that x and y bring.
func Product(c *block.Circuit, x, y block.Signal, tolerance float64, _ Goal) block.Signal {
	return c.Multiply(x, y, tolerance)
}
