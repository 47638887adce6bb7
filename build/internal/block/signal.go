package block

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// Signal is an affine form in the neurons of one circuit, with the guarantee that
// the package comment describes. Signals are immutable. The zero Signal is the
// constant 0.
type Signal struct {
	terms  []term            // by ascending neuron
	bias   interval.Interval // encloses the ideal bias
	bounds interval.Interval
	err    float64
	drift  drift

	// Hints only.
	tags  []tag
	value int32
}

type term struct {
	neuron      *neuron
	coefficient interval.Interval // encloses the ideal coefficient
}

func byNeuron(a, b term) int { return cmp.Compare(a.neuron.id, b.neuron.id) }

// drift bounds how far the stored and the run value lie from the ideal one.
// The second includes the first. between bounds the distance of the two ideal values.
type drift struct{ stored, run, between float64 }

// plus returns d + factor*e, for a factor that is not negative.
func (d drift) plus(factor float64, e drift) drift {
	d.stored, d.run = addTimes(d.stored, factor, e.stored), addTimes(d.run, factor, e.run)
	d.between = addTimes(d.between, factor, e.between)
	return d
}

// addTimes is [interval.AddProductUp], but quicker in the commonest cases.
func addTimes(a, factor, b float64) float64 {
	switch {
	case b == 0:
		return a
	case factor == 1:
		return interval.AddUp(a, b)
	}
	return interval.AddProductUp(a, factor, b)
}

// Constant returns a real number that c encloses, as a signal without error.
func Constant(c interval.Interval) Signal { return Signal{bias: c, bounds: c} }

// unbounded returns a signal of which nothing is known. Finish refuses it.
func unbounded() Signal { return Signal{bounds: interval.Entire(), err: math.Inf(1)} }

// Range encloses the ideal value.
func (s Signal) Range() interval.Interval { return s.bounds }

// Error bounds the distance from the ideal value to the target.
func (s Signal) Error() float64 { return s.err }

// Noise bounds what rounding adds to the error, of the weights and at run time.
func (s Signal) Noise() float64 { return interval.AddUp(s.drift.stored, s.drift.rounding()) }

// Reach encloses the ideal, the stored and the run value.
func (s Signal) Reach() interval.Interval {
	reach := s.bounds.Widen(s.drift.run)
	if len(s.terms) == 1 && s.bias.Mag() == 0 { // drift cannot make a neuron negative, for instance
		reach = Signal{bounds: reach}.Narrow(s.terms[0].neuron.reach.Mul(s.terms[0].coefficient)).bounds
	}
	if s.drift.between > 0 { // past an anchor the ideal value need not be one of the form: see [Sum]
		return reach.Hull(s.bounds)
	}
	return reach
}

// isNeuron reports whether the form is one neuron or input, as it stands.
func (s Signal) isNeuron() bool {
	return len(s.terms) == 1 && s.terms[0].coefficient == interval.Point(1) && s.bias.Mag() == 0
}

// Terms returns how many neurons the form reads: each row that uses the signal
// has that many weights.
func (s Signal) Terms() int { return len(s.terms) }

// Level returns the layer after which the signal is available; 0 for an input.
func (s Signal) Level() int {
	var level int32
	for _, t := range s.terms {
		level = max(level, t.neuron.level)
	}
	return int(level)
}

// Times returns c*s, for a real number that c encloses.
func (s Signal) Times(c interval.Interval) Signal {
	if c == interval.Point(1) {
		return s
	}
	return s.timesIn(make([]term, len(s.terms)), c)
}

// timesIn is [Signal.Times] with the storage for the terms given. It may be that of s.
func (s Signal) timesIn(terms []term, c interval.Interval) Signal {
	size := c.Mag()
	if size == 0 {
		return Signal{}
	}
	for i, t := range s.terms {
		terms[i] = term{t.neuron, t.coefficient.Mul(c)}
	}
	tags := slices.Clone(s.tags)
	for i := range tags {
		tags[i].weight *= c.Mid()
	}
	return Signal{terms, s.bias.Mul(c), s.bounds.Mul(c), interval.MulUp(size, s.err), drift{}.plus(size, s.drift), tags, s.value}
}

// Plus returns s + c, for a real number that c encloses.
func (s Signal) Plus(c interval.Interval) Signal {
	s.bias, s.bounds = s.bias.Add(c), s.bounds.Add(c)
	return s
}

// Nudge returns s, whose rows will be stored with about d added to it. The ideal value stays: the enclosure of
// its bias only widens to one side, and a row takes the middle of that and counts the radius as drift.
func (s Signal) Nudge(d float64) Signal {
	if d != 0 {
		s.bias = s.bias.Hull(s.bias.Shift(2 * d))
	}
	return s
}

// Scale returns c*s.
func (s Signal) Scale(c float64) Signal { return s.Times(interval.Point(c)) }

// Shift returns s + c.
func (s Signal) Shift(c float64) Signal { return s.Plus(interval.Point(c)) }

// Neg returns -s.
func (s Signal) Neg() Signal { return s.Scale(-1) }

// Add returns s + t.
func (s Signal) Add(t Signal) Signal { return Sum(s, t) }

// Sub returns s - t.
func (s Signal) Sub(t Signal) Signal { return Sum(s, t.Neg()) }

// Sum returns the sum of the signals. Ranges, errors and drifts add.
func Sum(signals ...Signal) Signal {
	size := 0
	for i := range signals {
		size += len(signals[i].terms)
	}
	c := NewCombination(size)
	for i := range signals {
		c.Add(&signals[i], interval.Point(1))
	}
	return c.Sum()
}

// Combination gathers a sum of multiples of signals, without a signal for each.
type Combination struct{ sum Signal }

// NewCombination returns an empty one, with room for so many terms.
func NewCombination(terms int) *Combination {
	return &Combination{Signal{terms: make([]term, 0, terms)}}
}

// Add adds weight*s, for a real number that weight encloses.
func (c *Combination) Add(s *Signal, weight interval.Interval) {
	sum, size := &c.sum, weight.Mag()
	if size == 0 {
		return
	}
	times := func(x interval.Interval) interval.Interval {
		switch {
		case weight == interval.Point(1) || x == interval.Interval{}:
			return x
		case x == interval.Point(1):
			return weight
		}
		return x.Mul(weight)
	}
	for _, t := range s.terms {
		sum.terms = append(sum.terms, term{t.neuron, times(t.coefficient)})
	}
	for _, t := range s.tags {
		sum.tags = append(sum.tags, tag{t.index, t.isLane, t.weight * weight.Mid()})
	}
	sum.bias, sum.bounds = sum.bias.Add(times(s.bias)), sum.bounds.Add(times(s.bounds))
	sum.err, sum.drift = addTimes(sum.err, size, s.err), sum.drift.plus(size, s.drift)
}

// Sum returns the signal, and ends the combination.
func (c *Combination) Sum() Signal {
	sum := c.sum
	sum.terms = collect(sum.terms)
	// Terms that cancel make the form's own range the tighter one.
	own := sum.bias
	for _, t := range sum.terms {
		own = own.Add(t.coefficient.Mul(t.neuron.reach))
	}
	if sum.drift.between > 0 {
		// Past an anchor, the parts' ideal values need not agree on a neuron that cancels. Each sum of
		// them is still within its drift of the stored or the run value, which are those of the form.
		own = own.Widen(sum.drift.run)
	}
	return sum.Narrow(own)
}

// collect sorts terms in place, adds up those of one neuron and drops exact zeros.
func collect(terms []term) []term {
	if !slices.IsSortedFunc(terms, byNeuron) {
		slices.SortStableFunc(terms, byNeuron)
	}
	merged := terms[:0]
	for _, t := range terms {
		if last := len(merged) - 1; last >= 0 && merged[last].neuron == t.neuron {
			merged[last].coefficient = merged[last].coefficient.Add(t.coefficient)
		} else {
			merged = append(merged, t)
		}
	}
	return slices.DeleteFunc(merged, func(t term) bool { return t.coefficient.Mag() == 0 })
}

// Narrow returns s with a tighter range. The caller vouches that the ideal value
// lies in r. Narrow panics if that contradicts the range already proved, since
// one of the two proofs is then wrong.
func (s Signal) Narrow(r interval.Interval) Signal {
	common, ok := s.bounds.Intersect(r)
	if !ok {
		panic(fmt.Sprintf("block: contradictory ranges %v and %v", s.bounds, r))
	}
	s.bounds = common
	return s
}

// Loosen returns s with a range that is wider by a margin, but not across 0.
func (s Signal) Loosen(margin float64) Signal {
	wide := s.bounds.Widen(margin)
	switch {
	case s.bounds.Lo >= 0:
		wide = wide.Relu()
	case s.bounds.Hi <= 0:
		wide = wide.Neg().Relu().Neg()
	}
	s.bounds = wide
	return s
}

// Retarget returns s standing for another target. The caller vouches that the
// ideal value lies within err of it. With err = 0 the target becomes the ideal
// value itself, which is always true.
func (s Signal) Retarget(err float64) Signal {
	s.err = err
	return s
}
