package graph

import (
	"cmp"
	"context"
	"fmt"
	"runtime"

	"github.com/relu2onnx/relu2onnx/internal/base/kernel"
	"github.com/relu2onnx/relu2onnx/internal/base/parallel"
)

// Evaluate runs the graph on a batch of inputs, stored row by row, and returns the
// outputs the same way. It is short for an [Evaluator] on all cores, with a new slice
// for the result.
func (g *Graph) Evaluate(x []float64) ([]float64, error) {
	if g.isEmpty() {
		return nil, errNoGraph
	}
	y := make([]float64, len(x)/g.inputs*g.Outputs())
	if err := (Evaluator{Graph: g}).Evaluate(y, x); err != nil {
		return nil, err
	}
	return y, nil
}

// Eval sets out to the outputs at x, as [Graph.Evaluate] computes them.
func (g *Graph) Eval(x, out []float64) error {
	if err := g.checkLengths(len(x), len(out)); err != nil {
		return err
	}
	return Evaluator{Graph: g}.Evaluate(out, x)
}

// Evaluator runs a graph in float64, on the kernels that run a network. The result is
// the same on every machine, for every batch size and number of threads. It proves
// nothing: [Graph.Enclose] does. It is safe for concurrent use.
type Evaluator struct {
	Graph   *Graph
	Threads int // the most to use, or 0 for all cores
}

// Evaluate writes to y the outputs for a batch of inputs x. Both are stored row by row,
// and they must not overlap. It fails where a formula is undefined.
func (e Evaluator) Evaluate(y, x []float64) error {
	if e.Graph.isEmpty() {
		return errNoGraph
	}
	inputs, outputs := e.Graph.inputs, e.Graph.Outputs()
	rows := len(x) / inputs
	if len(x) != rows*inputs {
		return fmt.Errorf("graph: %d values are not a whole number of inputs of dimension %d", len(x), inputs)
	}
	if len(y) != rows*outputs {
		return fmt.Errorf("graph: there is room for %d outputs, but the batch has %d", len(y), rows*outputs)
	}
	p := e.Graph.plan()
	tiles := (rows + p.tile - 1) / p.tile
	threads := min(tiles, rows/p.share)
	if threads < 2 || e.Threads == 1 {
		return p.run(y, x)
	}
	if threads = min(threads, runtime.GOMAXPROCS(0)); e.Threads > 0 {
		threads = min(threads, e.Threads)
	}
	// Each thread runs whole tiles to their end, so that the first error too is always the same.
	failures := make([]error, threads)
	err := parallel.Each(context.Background(), threads, threads, func(_, k int) error {
		from, to := tiles*k/threads*p.tile, min(tiles*(k+1)/threads*p.tile, rows)
		failures[k] = p.run(y[from*outputs:to*outputs], x[from*inputs:to*inputs])
		return nil
	})
	return cmp.Or(err, cmp.Or(failures...))
}

// run takes the rows of x through all passes, one tile after another.
func (p *plan) run(y, x []float64) error {
	tile := p.tiles.Get().(*kernel.Columns[float64])
	defer p.tiles.Put(tile)
	for len(x) > 0 {
		rows := min(p.tile, len(x)/len(p.inputs))
		tile.Resize(rows, p.width)
		tile.Load(p.inputs, x)
		for i := range p.passes {
			if err := p.passes[i].run(tile); err != nil {
				return fmt.Errorf("graph: %w", err)
			}
		}
		tile.Store(y, p.outputs)
		y, x = y[rows*len(p.outputs):], x[rows*len(p.inputs):]
	}
	return nil
}

func (s *pass) run(tile *kernel.Columns[float64]) error {
	if s.chain != nil {
		s.chain.RunColumns(tile, s.out, s.in)
	}
	for i, m := range s.mappers {
		if err := m.run(tile.Column(s.out[i]), tile.Column(s.in[i])); err != nil {
			return err
		}
	}
	if s.joiner != nil {
		return s.joiner.run(tile, s.out, s.in)
	}
	return nil
}
