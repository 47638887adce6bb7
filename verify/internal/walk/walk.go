package walk

import (
	"context"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/network"
)

// Segment is the inputs From + t*(To-From) for t in [0,1]. Both ends have one finite
// coordinate for each input of the network.
type Segment struct{ From, To []float64 }

// Walker visits the linear pieces of a network depth first. It keeps one affine function
// for each neuron and nothing for each piece. It is not safe for concurrent use.
type Walker struct {
	network *network.Network
	calculator
	inputs []affine
	levels []*level // made when a walk first comes so deep
}

// level is one affine map, and its outputs as functions of t on the current piece.
type level struct {
	columns  [][]entry // the weights on each input
	bias     []factor
	sums     []affine
	switches []int // the outputs that change sign inside the piece
}

type entry struct {
	row    int
	weight factor
}

// New returns a walker for the network.
func New(n *network.Network) *Walker {
	return &Walker{network: n, inputs: make([]affine, n.Inputs())}
}

// Steps returns the work of all walks so far. A step takes roughly a nanosecond.
func (w *Walker) Steps() int64 { return w.steps }

// Piece is a stretch of a segment on which no neuron switches. It is valid only
// during the visit.
type Piece struct {
	walker  *Walker
	end     *affine
	outputs []affine
}

// End returns the input at which the piece ends, rounded to float64.
func (p Piece) End() []float64 {
	x := make([]float64, len(p.walker.inputs))
	for i := range x {
		x[i] = p.walker.valueAt(&p.walker.inputs[i], p.end)
	}
	return x
}

// Walk visits, in order, the pieces along s of the network's first depth affine maps,
// where depth is from 1 to the network's own. It reports whether it came to the end:
// it stops early when visit returns false, when it has spent the budget of steps, or
// when ctx is done.
func (w *Walker) Walk(ctx context.Context, s Segment, depth int, budget int64, visit func(Piece) bool) bool {
	d := descent{w, ctx, depth, w.steps + budget, visit}
	var start, end affine // with their roots at t = 0 and t = 1
	start.slope.set(factorOf(1))
	end.slope.set(factorOf(1))
	end.offset.set(factorOf(-1))

	first := w.level(0)
	w.reset(first)
	for i := range w.inputs {
		if w.steps > d.limit {
			return false
		}
		x := &w.inputs[i]
		x.offset.set(factorOf(s.From[i]))
		x.slope.set(factorOf(s.To[i]))
		w.addProduct(&x.slope, factorOf(-1), &x.offset)
		w.feed(first, i, x, 1)
	}
	return d.descend(0, &start, &end)
}

// Exact encloses the outputs at one input as tightly as float64 can. It returns nil if the
// budget of steps or ctx ends first.
func (w *Walker) Exact(ctx context.Context, x []float64, budget int64) (outputs []interval.Interval) {
	limit, values := w.steps+budget, w.inputs // only their offsets count
	for i := range values {
		values[i].offset.set(factorOf(x[i]))
	}
	for k := range w.network.Depth() {
		l := w.level(k)
		for i, bias := range l.bias {
			l.sums[i].offset.set(bias)
		}
		w.steps += int64(len(l.bias)) * stepsPerOperation / 4
		for i, column := range l.columns {
			if value := &values[i].offset; k == 0 || value.sign() > 0 {
				for _, e := range column {
					w.addProduct(&l.sums[e.row].offset, e.weight, value)
				}
			}
			if w.steps > limit {
				return nil
			}
		}
		if values = l.sums; ctx.Err() != nil {
			return nil
		}
	}
	for i := range values {
		outputs = append(outputs, values[i].offset.enclose())
	}
	return outputs
}

// Count counts the maximal linear pieces along s. Neighbours on which every output has the same
// slope are one piece. If the budget of steps or ctx ends first, there are at least so many.
func (w *Walker) Count(ctx context.Context, s Segment, budget int64) (pieces int, complete bool) {
	slopes := make([]dyadic, w.network.Outputs())
	complete = w.Walk(ctx, s, w.network.Depth(), budget, func(p Piece) bool {
		if w.update(slopes, p.outputs) || pieces == 0 {
			pieces++
		}
		return true
	})
	return pieces, complete
}

// update copies the slopes of the sums, and reports whether any has changed.
func (w *Walker) update(slopes []dyadic, sums []affine) (changed bool) {
	for i := range slopes {
		old, slope := &slopes[i], &sums[i].slope
		w.addProduct(old, factorOf(-1), slope)
		changed = changed || old.sign() != 0
		old.mantissa.Set(&slope.mantissa)
		old.exponent = slope.exponent
	}
	return changed
}

// descent is one walk in progress.
type descent struct {
	*Walker
	ctx   context.Context
	depth int
	limit int64 // of steps
	visit func(Piece) bool
}

// descend visits the pieces between two roots, given that the sums of level k hold there.
func (w *descent) descend(k int, from, to *affine) bool {
	this := w.levels[k]
	if w.steps > w.limit || w.ctx.Err() != nil {
		return false
	}
	if k == w.depth-1 {
		return w.visit(Piece{w.Walker, to, this.sums})
	}
	next := w.level(k + 1)
	w.reset(next)
	this.switches = this.switches[:0]
	for i := range this.sums {
		if w.steps > w.limit {
			return false
		}
		if len(next.columns[i]) == 0 {
			continue
		}
		neuron := &this.sums[i]
		first, last := w.signAt(neuron, from), w.signAt(neuron, to)
		if first > 0 || first == 0 && last > 0 {
			w.feed(next, i, neuron, 1)
		}
		if first*last < 0 {
			this.switches = append(this.switches, i)
		}
	}
	slices.SortFunc(this.switches, func(i, j int) int { return w.compareRoots(&this.sums[i], &this.sums[j]) })
	for _, i := range this.switches {
		neuron := &this.sums[i]
		if w.compareRoots(from, neuron) < 0 {
			if !w.descend(k+1, from, neuron) {
				return false
			}
			from = neuron
		}
		// A rising neuron switches on and a falling one off. Only its own column changes.
		w.feed(next, i, neuron, neuron.slope.sign())
	}
	return w.descend(k+1, from, to)
}

// reset sets the level's sums to its biases.
func (w *Walker) reset(l *level) {
	for i, bias := range l.bias {
		l.sums[i].slope.set(factor{})
		l.sums[i].offset.set(bias)
	}
	w.steps += int64(len(l.bias)) * stepsPerOperation / 4
}

// feed adds to the level's sums what one input gives them, or takes it away if sign is -1.
func (w *Walker) feed(l *level, input int, x *affine, sign int) {
	for _, e := range l.columns[input] {
		sum, weight := &l.sums[e.row], e.weight.times(sign)
		if x.slope.sign() != 0 {
			w.addProduct(&sum.slope, weight, &x.slope)
		}
		w.addProduct(&sum.offset, weight, &x.offset)
	}
}

func (w *Walker) level(k int) *level {
	if k < len(w.levels) {
		return w.levels[k]
	}
	layer := w.network.Layer(k)
	l := &level{
		columns: make([][]entry, layer.Inputs()),
		bias:    make([]factor, layer.Outputs()),
		sums:    make([]affine, layer.Outputs()),
	}
	for row := range l.bias {
		l.bias[row] = factorOf(layer.Bias(row))
		for input, weight := range layer.Terms(row) {
			l.columns[input] = append(l.columns[input], entry{row, factorOf(weight)})
		}
	}
	w.steps += int64(layer.Nonzeros()+layer.Outputs()) * stepsPerOperation
	w.levels = append(w.levels, l)
	return l
}
