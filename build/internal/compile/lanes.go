package compile

import (
	"iter"
	"slices"

	"github.com/relu2onnx/relu2onnx/build/internal/block"
	"github.com/relu2onnx/relu2onnx/internal/analysis/program"
)

// A value that must wait for its reader travels in a lane: one neuron in each layer. Either it has
// a lane that all its readers share, or each reader adds it to a running sum of its own.

// These are empirical.
const (
	// From so many readers, a block's result is held in one neuron at once. From the second number,
	// they never keep running sums of it.
	severalReaders, manyReaders = 3, 16
	// A signal of so many terms is summed once before a few rows read it, or before many do.
	termsForFewRows, termsForManyRows = 8, 4
)

// sharesLane reports whether a sum should read a term from the term's own lane.
func (p *Plan) sharesLane(sum *program.Node, term int) bool {
	readers := p.places[term].readers
	return readers > manyReaders || readers > 1 && 2*readers > len(sum.Terms)
}

// isWidelyRead reports whether a block's result goes to several sums that share its lane.
func (w *wirer) isWidelyRead(v int) bool {
	return w.places[v].approximates && w.layers == 0 && w.sharers[v] >= severalReaders
}

// isAtHand reports whether a value is a sum of others that travel in lanes anyway. Where its reader may be
// kept waiting, it is better summed then than given a lane of its own.
func (w *wirer) isAtHand(v int) bool {
	n := &w.Nodes[v]
	isOwn := func(t program.Term) bool { return w.places[t.Value].readers < severalReaders }
	return w.schedule != nil && n.Op == program.Sum && n.IsAffine() && !slices.ContainsFunc(n.Terms, isOwn)
}

// countSharers returns, for each value, how many sums read it from its own lane.
func (p *Plan) countSharers() []int {
	sharers := make([]int, len(p.Nodes))
	for v := range p.needed {
		for _, t := range p.Nodes[v].Terms {
			if p.sharesLane(&p.Nodes[v], t.Value) {
				sharers[t.Value]++
			}
		}
	}
	return sharers
}

// latest returns the level after which all the values are available.
func (w *wirer) latest(values iter.Seq[int]) int {
	level := 0
	for v := range values {
		level = max(level, w.signals[v].Level())
	}
	return level
}

// hold returns z in a form that is cheap to read after the given level: one lane, if it has to wait.
func (w *wirer) hold(z block.Signal, level int) block.Signal {
	if z.Level() < level {
		return w.circuit.Store(z)
	}
	return z
}

// carry is hold for a value. All readers of the value, and of its multiples, share the lane.
func (w *wirer) carry(v, level int) block.Signal {
	z := w.signals[v]
	if z.Level() >= level {
		return z
	}
	if n := &w.Nodes[v]; n.IsAffine() && len(n.Terms) == 1 && !w.constant[v] {
		return w.withOwnRange(v, w.carry(n.Terms[0].Value, level).Times(n.Terms[0].Weight).Plus(n.Bias).Narrow(z.Range()))
	}
	if _, ok := w.lanes[v]; !ok {
		w.lanes[v] = w.circuit.Store(z)
	}
	return w.lanes[v]
}

// compactLevel returns the level after which a value is best read by several rows. It spends a layer
// on summing a signal of many terms.
func (w *wirer) compactLevel(v, many int) int {
	z := w.signals[v]
	if z.Terms() < many || w.layers > 0 || w.problem.Minimize.CountsRelus() {
		return z.Level()
	}
	return z.Level() + 1
}

func (w *wirer) compact(v, many int) block.Signal { return w.carry(v, w.compactLevel(v, many)) }

// pair readies the two arguments of a node to be read together.
func (w *wirer) pair(v, many int) (a, b block.Signal) {
	args := w.Nodes[v].Args
	level := max(w.compactLevel(args[0], many), w.compactLevel(args[1], many))
	return w.carry(args[0], level), w.carry(args[1], level)
}
