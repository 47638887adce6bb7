package gains

import (
	"math"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/analysis/program"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// Allowance is what an analysis allows for at each node.
type Allowance struct {
	Caps []float64 // on the size of the local errors, the node's Distance included
	Cuts []bool    // every Max and Hypot is a cut anyway
}

// IsCut reports whether a node's local error includes what its arguments' errors bring.
func (a Allowance) IsCut(p *program.Program, v int) bool {
	return a.Cuts[v] || p.Nodes[v].Op == program.Max || p.Nodes[v].Op == program.Hypot
}

// cell is what holds on a part of the box, for all local errors within the caps.
type cell struct {
	box    formula.Box
	ranges []interval.Interval // by value
	gains  [][]float64         // |g_i| of the package comment, by output and value

	axis int // along which to halve the cell, or -1
}

// meet tightens a cell by what holds on one that contains it, for the same caps. Both bound the same
// gains, since the mean slopes at a point depend on no cell.
func (c cell) meet(around cell) {
	for v, r := range around.ranges {
		c.ranges[v] = c.ranges[v].Meet(r)
	}
	for k, row := range around.gains {
		for v, gain := range row {
			c.gains[k][v] = min(c.gains[k][v], gain)
		}
	}
}

// coordinates says which unknowns the zonotopes follow. They come into use in this order: some
// inputs, the slack in the value of each named function or affine node, and then that in their gains,
// from the last to the first. What is not followed is a plain interval.
type coordinates struct {
	axes  []int // the inputs
	named []int // by value: the named functions before it. The last entry counts them all.
}

func (c coordinates) isNamed(v int) bool { return c.named[v+1] > c.named[v] }

// inValue and inGain count the coordinates that a value, or the gain from it, can depend on.
func (c coordinates) inValue(v int) int { return len(c.axes) + c.named[v+1] }
func (c coordinates) inGain(v int) int {
	return len(c.axes) + 2*c.named[len(c.named)-1] - c.named[v]
}

// analyser analyses cells, one at a time.
type analyser struct {
	*Analysis
	coordinates // those of the analysis, or at a point those less the inputs
	cache       relaxationCache

	values  []zonotope
	apart   []float64  // by value: bounds |v' - v| on the cell
	slopes  []zonotope // by value, of its function
	gains   []zonotope // by value
	scratch zonotope
}

func (a *Analysis) newAnalyser() *analyser {
	count := len(a.program.Nodes)
	w := &analyser{Analysis: a, coordinates: a.coordinates, values: newZonotopes(count, a.inValue), apart: make([]float64, count)}
	w.scratch.axes = make([]float64, a.inGain(0))
	if a.Gains {
		w.slopes, w.gains = newZonotopes(count, a.inValue), newZonotopes(count, a.inGain)
	}
	return w
}

// follow makes the zonotopes as long as some inputs need.
func (w *analyser) follow(axes []int) {
	if len(axes) == len(w.axes) {
		return
	}
	w.axes = axes
	for v := range w.values {
		w.values[v].axes = w.values[v].axes[:w.inValue(v)]
		if w.Gains {
			w.slopes[v].axes, w.gains[v].axes = w.slopes[v].axes[:w.inValue(v)], w.gains[v].axes[:w.inGain(v)]
		}
	}
}

func (w *analyser) analyse(box formula.Box) cell {
	c := cell{box: box, ranges: w.forward(box), axis: w.widest(box)}
	if w.Gains {
		for _, output := range w.program.Outputs {
			c.gains = append(c.gains, w.backward(output))
		}
	}
	return c
}

// forward encloses the values: the targets at some coordinates t, and the network's at some t'.
// A mean slope lies in the relaxation of the derivative at the middle of the two arguments, and that
// is in the argument's zonotope at (t + t')/2. So the zonotopes of all slopes hold at one point.
func (w *analyser) forward(box formula.Box) []interval.Interval {
	ranges := make([]interval.Interval, len(w.values))
	for v := range w.values {
		n, value := &w.program.Nodes[v], &w.values[v]
		brought := 0.0
		switch {
		case n.Op == program.Input:
			value.start(factorOf(box[v]))
			value.measure()
			if k, followed := slices.BinarySearch(w.axes, v); followed {
				value.name(k)
			}
		case w.IsCut(w.program, v):
			w.cut(v, ranges)
		case n.Op == program.Sum:
			brought = w.sum(n, value, ranges)
		default:
			brought = w.apply(v, ranges[n.Args[0]])
		}
		value.widen(w.Caps[v])
		w.apart[v] = interval.AddUp(brought, w.Caps[v])
		if known := n.Range.Widen(w.apart[v]); known.IsFinite() && !known.Encloses(value.bounds()) {
			value.within(value.bounds().Meet(known))
		}
		if w.isNamed(v) {
			value.name(len(value.axes) - 1)
		}
		ranges[v] = value.bounds()
	}
	return ranges
}

// cut encloses the operation on the arguments' targets. The network's value is within the cap of that.
func (w *analyser) cut(v int, ranges []interval.Interval) {
	n, bounds := &w.program.Nodes[v], interval.Entire()
	switch n.Op {
	case program.Max:
		bounds = ranges[n.Args[0]].Max(ranges[n.Args[1]])
	case program.Hypot:
		bounds = interval.Hypot(ranges[n.Args[0]], ranges[n.Args[1]])
	case program.Apply:
		bounds = w.cache.enclose(n.Function, ranges[n.Args[0]], w.finest[v])[0].values
	default:
	}
	w.values[v].start(factorOf(bounds.Meet(n.Range.Widen(n.Distance))))
	w.values[v].measure()
}

// sum encloses a sum, and bounds what the errors of its arguments bring to it.
func (w *analyser) sum(n *program.Node, value *zonotope, ranges []interval.Interval) (brought float64) {
	const looseBelow = 2 // a sum of squares that may be so many times less than its centre is worth a search; empirical
	value.start(factorOf(n.Bias))
	for _, t := range n.Terms {
		value.add(factorOf(t.Weight), &w.values[t.Value])
	}
	product := w.temporary(len(value.axes))
	if len(n.Products) > 1 {
		value.addProducts(n.Products, w.values, product)
		value.settle(len(n.Terms) + 2*len(n.Products) + 1)
		bounds := n.Enclose(func(v int) interval.Interval { return ranges[v] })
		if bounds.IsFinite() && value.bounds().Lo < value.centre/looseBelow && isSumOfSquares(n) {
			bounds.Lo = max(bounds.Lo, leastOfSquares(n, w.values, product))
		}
		value.within(bounds)
	} else {
		for _, q := range n.Products {
			product.multiply(&w.values[q.A], &w.values[q.B])
			value.add(factorOf(q.Weight), product)
		}
		value.settle(len(n.Terms) + len(n.Products))
	}
	if !w.ranged {
		return math.Inf(1) // no range could use it
	}
	return n.Propagate(func(v int) float64 { return w.apart[v] }, func(v int) interval.Interval { return ranges[v] })
}

// apply encloses a function and its slope, and bounds what the error of its argument brings to it.
func (w *analyser) apply(v int, z interval.Interval) (brought float64) {
	n := &w.program.Nodes[v]
	arg, r := &w.values[n.Args[0]], w.cache.enclose(n.Function, z, w.finest[v])
	w.values[v].through(&r[0], arg)
	if w.Gains {
		w.slopes[v].through(&r[1], arg)
	}
	return interval.MulUp(r[1].values.Mag(), w.apart[n.Args[0]])
}

func (w *analyser) temporary(axes int) *zonotope {
	w.scratch.axes = w.scratch.axes[:axes]
	return &w.scratch
}

// backward bounds the gains to one output. Each node hands its gain, times its slopes, to its
// arguments. For a product, a'b' - ab is exactly (b+b')/2 (a'-a) + (a+a')/2 (b'-b).
func (w *analyser) backward(output int) []float64 {
	for v := range output + 1 {
		w.gains[v].start(factor{})
	}
	w.gains[output].start(factor{value: 1})
	reached := make([]bool, len(w.gains)) // but for cuts
	reached[output] = true
	bounds := make([]float64, len(w.gains))
	for v := output; v >= 0; v-- {
		n, gain := &w.program.Nodes[v], &w.gains[v]
		if !reached[v] {
			continue
		}
		gain.settle(w.reads[v])
		bounds[v] = gain.bounds().Mag()
		if w.IsCut(w.program, v) {
			continue
		}
		if w.isNamed(v) && n.IsAffine() { // it has no slope whose product could take its coordinate
			gain.name(len(gain.axes) - 1)
		}
		pass := func(to int, weight factor, slope *zonotope) {
			product := w.temporary(len(gain.axes))
			product.multiply(gain, slope)
			if w.isNamed(v) {
				product.name(len(product.axes) - 1)
			}
			w.gains[to].add(weight, product)
			reached[to] = true
		}
		for _, t := range n.Terms {
			w.gains[t.Value].add(factorOf(t.Weight), gain)
			reached[t.Value] = true
		}
		for _, q := range n.Products {
			pass(q.A, factorOf(q.Weight), &w.values[q.B])
			pass(q.B, factorOf(q.Weight), &w.values[q.A])
		}
		if n.Op == program.Apply {
			pass(n.Args[0], factor{value: 1}, &w.slopes[v])
		}
	}
	return bounds
}

// widest returns the input that moves the operands most, of those whose side can be halved.
func (w *analyser) widest(box formula.Box) int {
	moves := make([]float64, len(w.axes))
	for v := range w.program.Nodes {
		for operand := range w.program.Nodes[v].Operands() {
			scale := 1.0 // activations bend on that scale
			if known := w.program.Nodes[operand].Range; known.IsFinite() {
				scale = max(known.Rad(), 0x1p-500)
			}
			for k, a := range w.values[operand].axes[:len(w.axes)] {
				if side := box[w.axes[k]]; math.Abs(a) < math.MaxFloat64 && side.Width() > 0x1p-40*side.Mag() {
					moves[k] += math.Abs(a) / scale
				}
			}
		}
	}
	if len(moves) == 0 || slices.Max(moves) == 0 {
		return -1
	}
	return w.axes[slices.Index(moves, slices.Max(moves))]
}
