package compile

import (
	"errors"
	"math"

	"github.com/relu2onnx/relu2onnx/build/internal/block"
	"github.com/relu2onnx/relu2onnx/internal/analysis/program"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// errOverCap reports a node whose local error is more than the survey allowed for.
var errOverCap = errors.New("rounding takes a block past its cap")

// ledger bounds the distance from each value to its target.
//
// A block is wired on signals that have no error, so its result's Error is its own miss, of its
// operation on whatever its arguments are. A value has two ideal values, that of the stored circuit
// and that of a run, which are the same until an anchor takes rounding into them. Both are bounded
// in two ways, of which an output gets the better:
//
//   - forward, through a modulus of continuity of each operation, which is always there;
//   - as the sum of gains times local errors, if there is a survey. See package gains.
type ledger struct {
	*job
	signals []block.Signal // by value, with no Error

	// By value: the forward bounds on the distance to the target, and the local errors. differ is the
	// difference of the two local errors.
	stored, run                   []float64
	localStored, localRun, differ []float64
}

func (j *job) newLedger() ledger {
	zeros := func() []float64 { return make([]float64, len(j.Nodes)) }
	return ledger{j, make([]block.Signal, len(j.Nodes)), zeros(), zeros(), zeros(), zeros(), zeros()}
}

// propagation bounds how far a node's operation moves, given how far each of its arguments does within
// the range of its ideal values and its target.
type propagation func(moved func(v int) float64) float64

// within encloses a value's target and its ideal values.
func (l *ledger) within(v int) interval.Interval {
	if l.Unranged {
		return l.survey.Ranges[v]
	}
	return l.Nodes[v].Range.Widen(l.run[v])
}

func (l *ledger) runError(v int) float64    { return l.run[v] }
func (l *ledger) storedError(v int) float64 { return l.stored[v] }

func (l *ledger) between(v int) float64 {
	_, _, between := l.signals[v].Drift()
	return between
}

// enter records a node's block, whose Error is its own miss, and returns about what the node
// takes of the budget: that miss, and its rounding if that is anchored here.
func (l *ledger) enter(v int, out block.Signal, pass propagation) (spent float64, err error) {
	n, miss := &l.Nodes[v], out.Error()
	own := interval.AddUp(miss, n.Distance)
	l.run[v] = interval.AddUp(pass(l.runError), own)
	if l.stored[v] = l.run[v]; l.run[v] > own {
		l.stored[v] = min(l.run[v], interval.AddUp(pass(l.storedError), own))
	}
	// The target lies in the node's range, and both ideal values within the larger error of it.
	// A checker may know no more of a block's range than its function and its miss show.
	out = out.Retarget(0).Loosen(2 * miss).Narrow(n.Range.Widen(l.run[v]))
	l.localStored[v], l.localRun[v] = own, own
	driftStored, driftRun, passed := out.Drift()
	if miss > 0 && l.hasGains() {
		// The block's miss at one ideal argument differs from that at the other by at most twice its
		// size, and by at most the move of the block plus that of the operation.
		l.differ[v] = min(2*miss, interval.AddUp(passed, pass(l.between)))
	}
	spent = miss
	if l.anchors[v] {
		if spent += driftStored; !l.problem.For.IsExact() {
			spent = miss + (driftRun + float64(2*driftStored))
		}
		out = out.Anchor()
		l.stored[v], l.run[v] = interval.AddUp(l.stored[v], driftStored), interval.AddUp(l.run[v], driftRun)
		l.localStored[v], l.localRun[v] = interval.AddUp(own, driftStored), interval.AddUp(own, driftRun)
		l.differ[v] = interval.AddUp(l.differ[v], interval.AddUp(driftStored, driftRun))
	}
	l.signals[v] = out.LimitBetween(interval.AddUp(l.stored[v], l.run[v]))
	if l.isCut(v) { // its local error is all of its distance from the operation on the targets
		l.localStored[v], l.localRun[v], l.differ[v] = l.stored[v], l.run[v], l.between(v)
		if spent = l.run[v]; l.problem.For.IsExact() {
			spent = l.stored[v]
		}
	}
	if l.survey != nil {
		// The survey's range holds if this local error and all earlier ones are within their caps.
		if !(l.localRun[v] <= l.survey.caps[v]) {
			return 0, errOverCap
		}
		if l.isHinted(n) {
			l.signals[v] = l.signals[v].Narrow(l.survey.Ranges[v])
		}
	}
	if !l.signals[v].Reach().IsFinite() || l.survey == nil && math.IsInf(l.run[v], 0) {
		return 0, block.ErrOverflow
	}
	return spent, nil
}

// enterConstant records the middle of a node's range in place of its block. There must be no survey.
func (l *ledger) enterConstant(v int) {
	r := l.Nodes[v].Range
	l.signals[v] = block.Constant(interval.Point(r.Mid()))
	l.stored[v], l.run[v], l.localStored[v], l.localRun[v] = r.Rad(), r.Rad(), r.Rad(), r.Rad()
}

// output returns the signal of an output, or a copy of it, with its distance from the target.
func (l *ledger) output(k int, s block.Signal) block.Signal {
	distance := l.stored[l.Outputs[k]]
	if l.hasGains() {
		distance = min(distance, l.survey.Bound(k, l.localStored))
		s = s.LimitBetween(l.survey.Bound(k, l.differ))
	}
	return s.Retarget(distance)
}

// propagationOf returns that of a node. An Apply's function must be continuous on x, which holds the
// ideal values and the target of what it is applied to.
func (l *ledger) propagationOf(v int, x interval.Interval) propagation {
	n := &l.Nodes[v]
	return func(moved func(v int) float64) float64 {
		if n.Op == program.Apply {
			return n.Function.Modulus(x, moved(n.Args[0]))
		}
		return n.Propagate(moved, l.within)
	}
}
