package network

import (
	"errors"
	"fmt"
	"math"
	"sync"

	"github.com/relu2onnx/relu2onnx/internal/base/kernel"
)

// Evaluate runs the network in its own type on a batch of inputs, stored row by
// row, and returns the outputs the same way. It is short for an [Evaluator] of
// float64 values on all cores, with a new slice for the result.
func (n *Network) Evaluate(x []float64) ([]float64, error) {
	if err := n.Validate(); err != nil {
		return nil, err
	}
	e := Evaluator[float64]{network: n, runner: n.compile().on64}
	y := make([]float64, len(x)/n.Inputs()*n.Outputs())
	if err := e.Evaluate(y, x); err != nil {
		return nil, err
	}
	return y, nil
}

// Evaluator runs a network on slices of T. It is safe for concurrent use, and once
// it has run it allocates nothing.
//
// Inputs are first rounded to the network's type. Each row starts from its bias and
// adds its terms in order, with one correctly rounded fused multiply-add a term, so
// the result has the same bits on every machine, for every batch size and number of
// threads. Relu keeps a NaN. An output that is zero is +0, and all NaNs are alike.
type Evaluator[T Float] struct {
	network *Network
	runner  runner[T]
	threads int
}

// NewEvaluator returns an evaluator that uses at most the given number of threads, or
// all cores if that is 0. T may be wider than the network's type, but not narrower.
func NewEvaluator[T Float](n *Network, threads int) (*Evaluator[T], error) {
	if err := n.Validate(); err != nil {
		return nil, err
	}
	if threads < 0 {
		return nil, fmt.Errorf("network: cannot evaluate on %d threads: give a positive number, or 0 for all cores", threads)
	}
	c := n.compile()
	r, ok := c.on64.(runner[T])
	if !ok {
		r, ok = c.on32.(runner[T])
	}
	if !ok {
		return nil, errors.New("network: float32 cannot hold the outputs of a float64 network: evaluate float64 slices")
	}
	return &Evaluator[T]{n, r, threads}, nil
}

// Evaluate writes to y the outputs for a batch of inputs x. Both are stored row by
// row, and they must not overlap. A small batch runs on the caller's thread alone.
func (e *Evaluator[T]) Evaluate(y, x []T) error {
	if e == nil || e.network == nil {
		return errors.New("network: there is no evaluator: make one with NewEvaluator")
	}
	inputs, outputs := e.network.Inputs(), e.network.Outputs()
	rows := len(x) / inputs
	if len(x) != rows*inputs {
		return fmt.Errorf("network: %d values are not a whole number of inputs of dimension %d", len(x), inputs)
	}
	if len(y) != rows*outputs {
		return fmt.Errorf("network: there is room for %d outputs, but the batch has %d", len(y), rows*outputs)
	}
	e.runner.Run(y, x, e.threads)
	return nil
}

type runner[T Float] interface{ Run(y, x []T, threads int) }

// compiled is a network's program, ready for each type of slice.
type compiled struct {
	once sync.Once
	on32 runner[float32] // nil for a float64 network
	on64 runner[float64]
}

func (n *Network) compile() *compiled {
	c := &n.compiled
	c.once.Do(func() {
		layers := make([]kernel.Layer, len(n.layers))
		for k, l := range n.layers {
			layers[k] = kernel.Layer{Inputs: l.inputs, Start: l.start, Columns: l.columns, Weights: l.weights, Bias: l.bias}
		}
		if n.dtype == Float64 {
			c.on64 = kernel.NewRunner[float64](kernel.Compile[float64](layers))
			return
		}
		program := kernel.Compile[float32](layers)
		c.on32, c.on64 = kernel.NewRunner[float32](program), kernel.NewRunner[float64](program)
	})
	return c
}

// FMA returns a*b + c with a single rounding to the type, which must hold a, b and c.
func (t Type) FMA(a, b, c float64) float64 {
	if t == Float64 {
		return math.FMA(a, b, c)
	}
	return float64(kernel.FMA32(float32(a), float32(b), float32(c)))
}
