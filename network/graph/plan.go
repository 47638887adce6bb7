package graph

import (
	"slices"
	"sync"

	"github.com/relu2onnx/relu2onnx/internal/base/kernel"
	"github.com/relu2onnx/relu2onnx/network"
)

// A plan is a graph made ready to run on tiles of rows. Each value has a column of the tile
// from when it is computed until its last use, so that a tile stays in the cache.
type plan struct {
	inputs, outputs []int // their columns
	passes          []pass
	width           int // in columns
	tile            int // the most rows in a tile
	share           int // the rows that are worth a thread

	tiles sync.Pool // of *kernel.Columns[float64]
}

// A pass computes columns from others, through a chain, or one mapper each, or a joint function.
type pass struct {
	in, out []int
	chain   *kernel.Runner[float64, float64]
	mappers []*mapper
	joiner  *joiner
}

const maxTile = 96 // a whole number of any kernel's own tiles

func (g *Graph) newPlan() *plan {
	const (
		maxScratch = 1 << 22
		threadWork = 1 << 19 // in weights: some tens of microseconds
		mapperWork = 8
	)
	readers, mappers := g.readers(), newMappers()
	c := columns{of: make([]int, len(g.live)), readers: slices.Clone(readers)}
	p, work := &plan{inputs: c.write(Span(0, g.inputs)...)}, g.inputs
	for nodes := g.nodes; len(nodes) > 0; {
		var s pass
		if n := nodes[0]; n.functions != nil {
			for i, f := range n.functions {
				if g.live[n.first+i] { // its column is taken first, since a mapper cannot work in place
					s.out, s.in = append(s.out, c.write(n.first+i)...), append(s.in, c.read(n.reads[i])...)
					s.mappers = append(s.mappers, mappers.of(f))
				}
			}
			nodes, work = nodes[1:], work+mapperWork*len(s.mappers)
		} else if n.joint != 0 {
			n.liveGroups(g.live, func(first int, reads []int) {
				s.out, s.in = append(s.out, c.write(Span(first, n.joint.results(n.group))...)...), append(s.in, c.read(reads...)...)
			})
			s.joiner, nodes, work = mappers.joinerOf(n), nodes[1:], work+mapperWork*len(s.in)
		} else {
			var chain []kernel.Layer
			for _, l := range leadingChain(nodes, readers) {
				chain, work = append(chain, kernelLayer(l)), work+l.Nonzeros()
			}
			last := nodes[2*len(chain)-2]
			s.chain = kernel.NewRunner[float64](kernel.Compile[float64](chain))
			s.in = c.read(n.reads...)
			s.out, nodes = c.write(Span(last.first, last.size())...), nodes[2*len(chain)-1:]
		}
		p.passes = append(p.passes, s)
	}
	p.outputs, p.width = c.read(g.outputs...), c.width
	p.tile, p.share = max(1, min(maxTile, maxScratch/p.width)), max(1, threadWork/work)
	p.tiles.New = func() any { return new(kernel.Columns[float64]) }
	return p
}

// columns hands out those of a tile.
type columns struct {
	of      []int // for each value, one more than its column, or 0 if it is never computed
	readers []int // how many each value has left
	free    []int
	width   int
}

func (c *columns) write(values ...int) []int {
	taken := make([]int, len(values))
	for i, v := range values {
		if len(c.free) == 0 {
			c.free, c.width = append(c.free, c.width), c.width+1
		}
		taken[i], c.free = c.free[len(c.free)-1], c.free[:len(c.free)-1]
		c.of[v] = taken[i] + 1
	}
	return taken
}

// read frees the column of a value after its last use. A value that is never computed is read
// only by rows that no output needs, so any column will do.
func (c *columns) read(values ...int) []int {
	found := make([]int, len(values))
	for i, v := range values {
		found[i] = max(c.of[v]-1, 0)
		if c.readers[v]--; c.readers[v] == 0 && c.of[v] > 0 {
			c.free = append(c.free, found[i])
		}
	}
	return found
}

func kernelLayer(l network.Layer) kernel.Layer {
	k := kernel.Layer{Inputs: l.Inputs(), Start: []int{0}, Weights: make([]float64, 0, l.Nonzeros())}
	for i := range l.Outputs() {
		for _, w := range l.Terms(i) {
			k.Weights = append(k.Weights, w)
		}
		k.Start, k.Bias = append(k.Start, len(k.Weights)), append(k.Bias, l.Bias(i))
	}
	if len(k.Weights) < l.Inputs()*l.Outputs() {
		k.Columns = make([]int32, 0, len(k.Weights))
		for i := range l.Outputs() {
			for input := range l.Terms(i) {
				k.Columns = append(k.Columns, int32(input))
			}
		}
	}
	return k
}
