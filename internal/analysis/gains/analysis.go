package gains

import (
	"context"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/analysis/program"
	"github.com/relu2onnx/relu2onnx/internal/base/parallel"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// Options say how far an analysis goes.
type Options struct {
	// Gains asks for them beside the ranges.
	Gains bool
	// Work is about the most multiplications that one cover may take. 2^30 is a second or two.
	Work int
	// Cost, unless nil, estimates what depends on a survey's ranges. A cover is cut short once more cells lower that little.
	Cost func(Survey) float64
	// Weights say how much an error in each output matters, if not equally. They steer, and enter no bound.
	Weights []float64
}

// These are empirical.
const (
	maxCells   = 1 << 14
	maxNumbers = 1 << 23 // that a cover stores
	maxWorkers = 8

	workPerWeight, workPerNode = 6, 100 // of a pass, besides a multiplication for each coordinate

	// From so many functions in a row, slack is given coordinates, if that leaves so many cells.
	deepNesting, fewestCells        = 5, 64
	manyProducts, fewestJoinedCells = 8, 4
	// For ranges alone two in a row are enough, if cells must divide so many inputs, and sums have so many terms.
	manyAxes, manyTerms = 3, 4
)

// Analysis surveys one program. Its Allowance starts at zero, and may be changed between surveys.
type Analysis struct {
	Allowance
	coordinates
	Options
	// Rough holds the ranges of the targets, from the box as one cell.
	Rough []interval.Interval

	program *program.Program
	ranged  bool  // some node besides the inputs has a known range
	reads   []int // by value: how many times nodes read it
	finest  []int // by value: the scale of its function's finest tiles
	budget  int   // in cells
	workers []*analyser
}

// New readies an analysis.
func New(p *program.Program, options Options) *Analysis {
	count := len(p.Nodes)
	a := &Analysis{
		Allowance: Allowance{make([]float64, count), make([]bool, count)},
		program:   p, Options: options, reads: make([]int, count), finest: slices.Repeat([]int{math.MinInt}, count),
	}
	nesting := make([]int, count)
	for v := range p.Nodes {
		n := &p.Nodes[v]
		for arg := range n.Reads() {
			a.reads[arg]++
			nesting[v] = max(nesting[v], nesting[arg])
		}
		if n.Op == program.Apply {
			nesting[v]++
		}
		a.ranged = a.ranged || n.Op != program.Input && n.Range.IsFinite()
	}
	depth := slices.Max(nesting)
	a.chooseCoordinates(options.Work, depth)
	for range min(runtime.GOMAXPROCS(0), maxWorkers, a.budget) {
		a.workers = append(a.workers, a.newAnalyser())
	}
	// Activations bend on a scale of about 1, and tiles far finer than that gain nothing, though each
	// function in a row magnifies what they lose.
	a.Rough = a.workers[0].forward(p.Box)
	for v, n := range p.Nodes {
		if n.Op == program.Apply {
			a.finest[v] = interval.ExponentAbove(min(a.Rough[n.Args[0]].Width(), 1)) - min(8+depth, 30)
		}
	}
	return a
}

// chooseCoordinates follows as much as the work allows, and sets the budget.
func (a *Analysis) chooseCoordinates(work, depth int) {
	p, passes := a.program, 1
	if a.Gains {
		passes += len(p.Outputs)
	}
	for v, side := range p.Box {
		if !side.IsPoint() {
			a.axes = append(a.axes, v)
		}
	}
	weights, nodes := p.Weights(), len(p.Nodes)
	cost := func() int { return passes * (weights*(len(a.axes)+workPerWeight) + workPerNode*nodes) }
	if cost() > work/4 || len(a.axes)*nodes > maxNumbers/4 {
		a.axes = nil
	}
	// Slack grows with the sizes of the weights at each layer. In a deep model it therefore pays to
	// have far fewer cells, on which each function's slack is a coordinate that can cancel. In any model it
	// pays for a factor of many products, such as the scale of a normalisation. Where models are called in
	// turn, the junctions between them serve for all their functions, at far less work.
	perCell, perCoordinate := cost(), passes*(weights+8*nodes)/2
	factors := countFactors(p)
	a.named = make([]int, nodes+1)
	isFunction := func(v int) bool { return p.Nodes[v].Op == program.Apply }
	isFactor := func(v int) bool { return isFunction(v) && factors[v] >= manyProducts }
	isJunction := func(v int) bool { return p.Nodes[v].Junction && (isFunction(v) || p.Nodes[v].IsAffine()) }
	deep := depth >= deepNesting
	if !a.Gains {
		deep = depth > 1 && len(a.axes) >= manyAxes && weights > manyTerms*nodes
	}
	joined := depth >= deepNesting && slices.ContainsFunc(p.Nodes, func(n program.Node) bool { return n.Junction })
	for _, choice := range []struct {
		isNamed func(v int) bool
		cells   int
	}{
		{func(v int) bool { return joined && (isJunction(v) || isFactor(v)) }, fewestJoinedCells},
		{func(v int) bool { return deep && isFunction(v) }, fewestCells},
		{isFactor, fewestCells},
	} {
		for v := range p.Nodes {
			if a.named[v+1] = a.named[v]; choice.isNamed(v) {
				a.named[v+1]++
			}
		}
		if count := a.named[nodes]; count > 0 && perCoordinate <= (work/choice.cells-perCell)/count {
			perCell += perCoordinate * count
			break
		}
		clear(a.named)
	}
	a.budget = max(1, min(maxCells, work/perCell, 2*maxNumbers/((passes+1)*nodes)))
}

// countFactors counts, by value, the products that read it.
func countFactors(p *program.Program) []int {
	counts := make([]int, len(p.Nodes))
	for v := range p.Nodes {
		for _, q := range p.Nodes[v].Products {
			counts[q.A]++
			counts[q.B]++
		}
	}
	return counts
}

// analyse follows the given inputs, which are the analysis's own or none.
func (a *Analysis) analyse(ctx context.Context, boxes []formula.Box, axes []int) ([]cell, error) {
	for _, w := range a.workers {
		w.follow(axes)
	}
	cells := make([]cell, len(boxes))
	return cells, parallel.Each(ctx, len(a.workers), len(boxes), func(worker, i int) error {
		cells[i] = a.workers[worker].analyse(boxes[i])
		return nil
	})
}

func (a *Analysis) summarise(cells []cell) Survey {
	s := Survey{Ranges: slices.Clone(cells[0].ranges), outputs: len(a.program.Outputs), weights: a.Weights}
	for _, c := range cells {
		s.Gains = append(s.Gains, c.gains...)
		for v, r := range c.ranges {
			s.Ranges[v] = s.Ranges[v].Hull(r)
		}
	}
	return s
}

// Sample analyses points of the box, the same each time, of which every fourth is a corner.
// It proves nothing about other points.
func (a *Analysis) Sample(ctx context.Context, count int) (Survey, error) {
	random := rand.New(rand.NewPCG(0, 0))
	points := make([]formula.Box, min(count, 2+a.budget/4))
	for i := range points {
		for _, side := range a.program.Box {
			t := math.FMA(2, random.Float64(), -1)
			if i%4 == 1 {
				t = math.Copysign(1, t)
			}
			x := math.FMA(t, side.Rad(), side.Mid())
			points[i] = append(points[i], interval.Point(min(max(x, side.Lo), side.Hi)))
		}
	}
	cells, err := a.analyse(ctx, points, nil)
	if err != nil {
		return Survey{}, err
	}
	return a.summarise(cells), nil
}

// Unbounded returns the first function that has no bounded value, or else none that has no bounded
// slope, on the survey's range for its argument. It returns -1 if there is neither.
func (a *Analysis) Unbounded(s Survey) (node int, isSlope bool) {
	for order := range 2 {
		for v, n := range a.program.Nodes {
			if n.Op != program.Apply || s.Ranges[n.Args[0]].Mag() > farthestArgument {
				continue
			}
			if !a.workers[0].cache.enclose(n.Function, s.Ranges[n.Args[0]], a.finest[v])[order].values.IsFinite() {
				return v, order == 1
			}
		}
	}
	return -1, false
}
