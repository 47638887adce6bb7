package graph

import (
	"cmp"
	"fmt"
	"runtime"
	"sync"
)

// Evaluate runs the graph on a batch of inputs, stored row by row, and returns the
// outputs the same way. It is short for an [Evaluator] on all cores, with a new slice
// for the result.
func (g *Graph) Evaluate(x []float64) ([]float64, error) {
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

// Evaluator runs a graph in float64, with its affine maps on the kernels of package
// network. The result is the same on every machine, for every batch size and number
// of threads. It is safe for concurrent use.
type Evaluator struct {
	Graph   *Graph
	Threads int // the most to use, or 0 for all cores
}

// Evaluate writes to y the outputs for a batch of inputs x. Both are stored row by row,
// and they must not overlap. It fails where a formula is undefined.
func (e Evaluator) Evaluate(y, x []float64) error {
	inputs, outputs := e.Graph.inputs, e.Graph.Outputs()
	rows := len(x) / inputs
	if len(x) != rows*inputs {
		return fmt.Errorf("graph: %d values are not a whole number of inputs of dimension %d", len(x), inputs)
	}
	if len(y) != rows*outputs {
		return fmt.Errorf("graph: there is room for %d outputs, but the batch has %d", len(y), rows*outputs)
	}
	p, err := e.Graph.plan()
	if err != nil {
		return err
	}
	tiles := (rows + p.tile - 1) / p.tile
	if tiles < 2 || e.Threads == 1 {
		return p.run(y, x)
	}
	threads := min(tiles, runtime.GOMAXPROCS(0))
	if e.Threads > 0 {
		threads = min(threads, e.Threads)
	}
	// Threads take whole tiles, so that the first error too is always the same.
	failures := make([]error, threads)
	var group sync.WaitGroup
	for k := range threads {
		from, to := tiles*k/threads*p.tile, min(tiles*(k+1)/threads*p.tile, rows)
		group.Go(func() { failures[k] = p.run(y[from*outputs:to*outputs], x[from*inputs:to*inputs]) })
	}
	group.Wait()
	return cmp.Or(failures...)
}

// run takes the rows of x through all passes, one tile after another.
func (p *plan) run(y, x []float64) error {
	scratch := p.scratch.Get().(*[]float64)
	defer p.scratch.Put(scratch)
	for len(x) > 0 {
		rows := min(p.tile, len(x)/p.inputs)
		if len(*scratch) < rows*p.width {
			*scratch = make([]float64, rows*p.width)
		}
		t := tile{*scratch, rows}
		x = x[copy(t.block(0, p.inputs), x):]
		for i := range p.passes {
			if err := p.passes[i].run(t); err != nil {
				return fmt.Errorf("graph: %w", err)
			}
		}
		t.gather(y, p.outputs)
		y = y[rows*len(p.outputs):]
	}
	return nil
}

func (s *pass) run(t tile) error {
	in, out := t.block(s.in, len(s.reads)), t.block(s.out, s.size)
	if s.gathers {
		t.gather(in, s.reads)
	}
	if s.chain != nil {
		return s.chain.Evaluate(out, in)
	}
	for i, f := range s.functions {
		if f == nil {
			continue
		}
		for at := i; at < len(in); at += s.size {
			if err := f.evaluate(in[at:at+1], out[at:at+1]); err != nil {
				return err
			}
		}
	}
	return nil
}

// A tile holds the values for some rows of a batch. They lie in blocks, each row by row.
type tile struct {
	memory []float64
	rows   int
}

// A place is a column of the block that has the given offset and width in a tile of one row.
type place struct{ offset, width, column int }

func (t tile) block(offset, width int) []float64 { return t.memory[offset*t.rows:][:width*t.rows] }

// gather writes the values in some places to a block, row by row.
func (t tile) gather(block []float64, places []place) {
	for i, p := range places {
		from := t.block(p.offset, p.width)
		for row := range t.rows {
			block[row*len(places)+i] = from[row*p.width+p.column]
		}
	}
}
