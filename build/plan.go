package build

import (
	"slices"

	"github.com/relu2onnx/relu2onnx/build/block"
	"github.com/relu2onnx/relu2onnx/interval"
)

// plan is one way to compute the outputs. It holds for every tolerance.
type plan struct {
	steps   []*step // each after its arguments
	outputs []*step
	choices string // equal for equal plans
}

// step is a quantity, and the block that computes it from earlier ones.
type step struct {
	op     operation
	args   []*step           // distinct
	bounds interval.Interval // encloses the quantity
	price  price
	layers int // the fewest hidden layers that the block can take

	readers int  // steps and outputs
	inexact bool // it or a step before it approximates
	height  int  // the fewest hidden layers from the inputs to it

	// Between it and the outputs lie at least this many layers, and at most this many
	// blocks that can put more layers to use.
	layersAfter, elasticAfter int
}

// operation is a kind of block.
type operation interface {
	// allow returns the error in an argument that adds about share to the result's.
	allow(arg int, share float64) float64

	// wire returns the step's quantity, given its arguments. The result's Error covers
	// theirs and the block's own, and the block aims to keep it within the allowance.
	wire(w *wirer, s *step, args []block.Signal, a allowance) (block.Signal, error)
}

// gains are the sensitivities of an operation to each of its arguments.
type gains []float64

func (g gains) allow(arg int, share float64) float64 { return share / max(g[arg], 0x1p-1000) }

// price estimates what a block's accuracy costs. The zero value is an exact block.
type price struct {
	// steps is the growth in nonzeros when the tolerance shrinks by a factor e, as far
	// as size goes with its logarithm.
	steps float64
	// cells and hinges are the sizes of a table, and of a single layer, at a tolerance of 1.
	// They go with its fourth root and its square root.
	cells, hinges float64
}

func (p price) isExact() bool { return p.steps == 0 }

// finish lists the steps that the outputs need, and relates them to one another.
func (p *plan) finish() {
	var visit func(*step)
	visit = func(s *step) {
		if s.readers++; s.readers > 1 {
			return
		}
		s.inexact = !s.price.isExact()
		for _, arg := range s.args {
			visit(arg)
			s.inexact, s.height = s.inexact || arg.inexact, max(s.height, arg.height)
		}
		s.height += s.layers
		p.steps = append(p.steps, s)
	}
	for _, s := range p.outputs {
		visit(s)
	}
	for _, s := range slices.Backward(p.steps) {
		elastic := s.elasticAfter
		if !s.price.isExact() {
			elastic++
		}
		for _, arg := range s.args {
			arg.layersAfter, arg.elasticAfter = max(arg.layersAfter, s.layersAfter+s.layers), max(arg.elasticAfter, elastic)
		}
	}
}

// height returns the fewest hidden layers that the plan can take.
func (p *plan) height() int {
	height := 0
	for _, s := range p.outputs {
		height = max(height, s.height)
	}
	return height
}

func (p *plan) isExact() bool {
	return !slices.ContainsFunc(p.outputs, func(s *step) bool { return s.inexact })
}
