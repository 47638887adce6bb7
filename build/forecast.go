package build

import (
	"fmt"
	"math"
	"slices"

	"github.com/relu2onnx/relu2onnx/build/block"
	"github.com/relu2onnx/relu2onnx/build/internal/unary"
	"github.com/relu2onnx/relu2onnx/internal/onnxpb"
)

// forecast predicts a plan's size within a limit on depth, so that one that is past the limits
// costs neither time nor memory. It counts only the blocks that are left a single layer. They
// grow like 1/sqrt(tolerance), and each of their neurons reads all those of the block before.
type forecast struct {
	*wirer
	terms map[*step]float64 // the neurons that each step's signal reads

	weights float64
	widths  []float64 // of the inputs, and of each hidden layer
	tooWide bool      // some block needs a longer row of hinges than it may have
}

// checkSize returns [block.ErrTooLarge] if the plan is sure to give that, or to miss the
// tolerance for lack of neurons.
func (w *wirer) checkSize() error {
	if w.layers == 0 {
		return nil
	}
	f := forecast{wirer: w, terms: map[*step]float64{}, widths: make([]float64, w.plan.height()+1)}
	f.widths[0] = float64(len(w.inputs))
	for _, s := range w.plan.outputs {
		terms := f.visit(s)
		f.weights += terms
	}
	entries := 0.0
	for k, width := range f.widths[1:] {
		entries = math.FMA(f.widths[k], width, entries)
	}
	// Blocks that may take more layers need not lie where they were counted.
	packed := w.layers == w.plan.height()
	if f.tooWide || f.weights > float64(w.problem.MaxWeights) || packed && entries > float64(onnxpb.MaxSize/(w.problem.Type.Bits()/8)) {
		return block.ErrTooLarge
	}
	return nil
}

// visit counts a step and those before it, and returns its terms.
func (f *forecast) visit(s *step) float64 {
	if terms, ok := f.terms[s]; ok || f.negligible(s) {
		return terms
	}
	reads, all := make([]float64, len(s.args)), 0.0
	for i, arg := range s.args {
		reads[i] = f.visit(arg)
		if arg.height < s.start || s.passes(i) && arg.height < s.height { // it waits in one lane
			reads[i] = min(reads[i], 1)
		}
		if all += reads[i]; s.passes(i) {
			f.terms[s] += reads[i]
		}
	}
	if s.layers > 0 && f.goal(s, s.start).MaxDepth == 1 {
		f.oneLayer(s, reads, all)
	}
	f.terms[s] = max(f.terms[s], 1)
	return f.terms[s]
}

// oneLayer counts the rows of hinges of a block, given the terms of each argument and of all.
func (f *forecast) oneLayer(s *step, reads []float64, all float64) {
	tolerance := max(f.budget[s].own, leastShare)
	switch op := s.op.(type) {
	case hinges:
		f.row(s, float64(len(op.line.Hinges)), all)
	case *combination:
		for _, p := range op.products {
			squares, height := op.squaresOf(p)
			share := tolerance / squares / float64(len(op.products))
			for range int(squares) {
				f.row(s, math.Sqrt(height/(2*share)), max(reads[p.a], reads[p.b]))
			}
		}
	default:
		f.row(s, s.price.leastHinges/math.Sqrt(tolerance), all)
	}
}

func (f *forecast) row(s *step, hinges, reads float64) {
	if f.widths[s.start+1] += hinges; s.start+1 == s.height {
		f.terms[s] += hinges
	}
	f.weights, f.tooWide = math.FMA(hinges, reads, f.weights), f.tooWide || hinges > unary.MaxKnots
}

// manyBlocks is the number of approximating blocks past which a plan takes too long to be built
// for the sake of advice alone.
const manyBlocks = 64

// checkRounding refuses a plan of many blocks if most of them would have to err by less than a few
// roundings of their own values. No block comes within several times that.
func (c *compiler) checkRounding(p *plan) error {
	if p.blocks <= manyBlocks {
		return nil
	}
	const few = 4
	var least []float64 // the eps that each block needs
	eps := c.problem.Eps
	budget := p.budget(eps)
	for _, s := range p.steps {
		switch a := budget[s]; {
		case s.price.isExact():
		case a.total < s.bounds.Rad():
			least = append(least, few*resolution(c.problem.Type, s.bounds.Rad())*(eps/max(a.own, leastShare)))
		default: // a constant will do
			least = append(least, 0)
		}
	}
	slices.Sort(least)
	if median := least[(len(least)-1)/2]; median > eps {
		return fmt.Errorf("%w well above %.0e", c.roundingAddsUp(p), median)
	}
	return nil
}

func (c *compiler) roundingAddsUp(p *plan) error {
	return fmt.Errorf("eps %g is below what can be proved in %v, where the rounding of %d blocks adds up: raise eps", c.problem.Eps, c.problem.Type, p.blocks)
}
