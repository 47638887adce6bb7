package checker

import (
	"math"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/network"
	"github.com/relu2onnx/relu2onnx/verify/proof"
)

// This file bounds the classical multiplier by its lemma. A search overrates its slopes, and that
// compounds along a chain of products.
//
// For arguments z and y, let p = |z + y|/2 and q = |z - y|/2, so that zy = p^2 - q^2. With k steps,
//
//	G = Sq(p) - Sq(q),   Sq(p) = p - t_1 - ... - t_k,   t_0 = p,   t_j = relu(t_(j-1))/2 - relu(t_(j-1) - 2/4^j).
//
// On [0, 1], t_j lies in [0, 4^-j] and Sq interpolates p^2 at the multiples of 2^-k. So it lies above p^2 by
// at most 4^-(k+1), and its slope is within 2^-k of 2p. Then G is within 4^-(k+1) of zy, and its slope in z
// is within 2^-k of y.
//
// The arguments may pass 1 by a little, e <= 1/16. At p = 1 + d, t_1 = -d/2 and the later teeth are 0, so
// Sq lies below p^2 by d/2 + d^2 and has the slope 3/2; if k = 0, by d + d^2 with the slope 1. As p + q is
// the larger of |z| and |y|, q is then below e, and Sq(q) - q^2 at most 2^-k e. And |y| is above 15/16, so
// G's slope in z is still at most |y| + 2^-k in size. The same holds with p and q exchanged.
//
// Rows are only matched with the parts of G. Whatever a row differs by is bounded, as a disturbance.

// multiplier reads a block as one.
type multiplier struct {
	*proof.Block
	values []interval.Interval // by input and row, once it is matched: holds the actual value
	unread []int               // the hidden rows that are not
	failed bool
}

// signal is an affine function of a block's inputs and rows, whose actual value is near an ideal one.
type signal struct {
	terms []signalTerm // no index twice
	bias  interval.Interval
	ideal interval.Interval
	off   distance
}

type signalTerm struct {
	index  int
	weight interval.Interval
}

func constantSignal(c float64) signal {
	return signal{bias: interval.Point(c), ideal: interval.Point(c)}
}

// plus returns s + c*t.
func (s signal) plus(c interval.Interval, t signal) signal {
	s.terms = append(make([]signalTerm, 0, len(s.terms)+len(t.terms)), s.terms...)
	for _, term := range t.terms {
		i := slices.IndexFunc(s.terms, func(own signalTerm) bool { return own.index == term.index })
		if i < 0 {
			i, s.terms = len(s.terms), append(s.terms, signalTerm{index: term.index})
		}
		s.terms[i].weight = s.terms[i].weight.Add(term.weight.Mul(c))
	}
	s.bias, s.ideal, s.off = s.bias.Add(t.bias.Mul(c)), s.ideal.Add(t.ideal.Mul(c)), s.off.plus(t.off.times(c.Mag()))
	return s
}

func (s signal) add(c float64, t signal) signal { return s.plus(interval.Point(c), t) }
func (s signal) times(c float64) signal         { return signal{}.add(c, s) }

func (s signal) within(ideal interval.Interval) signal {
	s.ideal = s.ideal.Meet(ideal)
	return s
}

// rest encloses a row's exact sum less a multiple of a signal's actual value. It is the whole line
// unless both read the same values.
func (m *multiplier) rest(row proof.Row, multiple float64, s signal) interval.Interval {
	rest := s.bias.Scale(-multiple).Shift(row.Bias).Widen(row.Residue)
	for _, t := range s.terms {
		weight := weightOf(form{Terms: row.Terms}, t.index)
		if weight == 0 || len(row.Terms) != len(s.terms) {
			return interval.Entire()
		}
		rest = rest.Add(t.weight.Scale(-multiple).Shift(weight).Mul(m.values[t.index]))
	}
	return rest
}

// order lists the rows to be read. A gate's first row looks like one of the chain's, so it goes last: it is
// the second value read by the first one that a lone result reads.
func (m *multiplier) order() {
	gate := len(m.Rows) - 1
	for _, place := range []int{0, 0, 1} {
		if gate < 0 || len(m.Rows[len(m.Rows)-1].Terms) != 1 || place >= len(m.Rows[gate].Terms) {
			gate = -1
			break
		}
		gate = m.Rows[gate].Terms[place].Input - len(m.Box)
	}
	for i := range len(m.Rows) - 1 {
		if i != gate {
			m.unread = append(m.unread, i)
		}
	}
	if gate >= 0 {
		m.unread = append(m.unread, gate)
	}
}

// match is a row whose exact sum is multiple*s + rest.
type match struct {
	row      int
	multiple float64
	rest     interval.Interval
}

// find looks for the first unread row that is nearly a positive multiple of a signal, or for a lane any
// multiple plus a constant.
func (m *multiplier) find(s signal, isLane bool) (_ match, ok bool) {
	lead, most := s.terms[len(s.terms)-1], float64(nearMatch*s.ideal.Width())
	for _, i := range m.unread[:min(len(m.unread), matchWindow)] {
		multiple := weightOf(form{Terms: m.Rows[i].Terms}, lead.index) / lead.weight.Mid()
		if !interval.IsFinite(multiple) || multiple == 0 || multiple < 0 && !isLane {
			continue
		}
		rest := m.rest(m.Rows[i], multiple, s)
		size := rest.Mag()
		if isLane {
			size = rest.Rad()
		}
		if size/math.Abs(multiple) <= most && rest.IsFinite() {
			return match{i, multiple, rest}, true
		}
	}
	return match{}, false
}

// take returns the neuron of a match, over the size of its multiple. Its actual value is within its
// off of relu(multiple*s + rest.Mid())/|multiple|, or without the middle unless isLane, for the actual s.
func (m *multiplier) take(found match, s signal, isLane bool) signal {
	row, index, unit := m.Rows[found.row], len(m.Box)+found.row, interval.Point(1).Div(interval.Point(math.Abs(found.multiple)))
	tally := network.NewTally(m.Type, row.Bias)
	if row.Outside != nil {
		tally = *row.Outside
	}
	for _, t := range row.Terms {
		if row.Outside == nil || t.Input >= len(m.Box) {
			tally.Add(t.Weight, m.values[t.Input])
		}
	}
	sum := s.ideal.Widen(s.off.run).Scale(found.multiple).Add(found.rest)
	rounding, stored := tally.Rounding(max(sum.Hi, 0)), found.rest.Mag()
	if isLane {
		stored = found.rest.Rad()
	}
	m.values[index], m.failed = sum.Widen(rounding).Relu(), m.failed || tally.Overflows()
	m.unread = slices.DeleteFunc(m.unread, func(i int) bool { return i == found.row })
	own := distance{stored, interval.AddUp(stored, rounding)}
	return signal{terms: []signalTerm{{index, unit}}, ideal: s.ideal.Relu(), off: own.times(unit.Hi)}
}

// relu returns a neuron near relu of the actual s. Its off leaves out that of s, which reaches all
// the hinges of s alike. Without such a neuron it returns 0, which is off by what s may reach.
func (m *multiplier) relu(s signal) signal {
	if len(s.terms) > 0 {
		if found, ok := m.find(s, false); ok {
			return m.take(found, s, false)
		}
	}
	reach := s.off.through(func(d float64) float64 { return s.ideal.Widen(d).Relu().Hi })
	return signal{ideal: s.ideal.Relu(), off: reach}
}

// through returns a function of s, given by the hinges of s that make it up, its range and its steepest slope.
func (s signal) through(hinges signal, ideal interval.Interval, slope float64) signal {
	hinges.ideal, hinges.off = ideal, hinges.off.plus(s.off.times(slope))
	return hinges
}

// abs takes a form in the inputs, whose terms may have cancelled if both arguments follow the same one.
func (m *multiplier) abs(s signal) signal {
	own := s.bias
	for _, t := range s.terms {
		own = own.Add(t.weight.Mul(m.Box[t.index]))
	}
	s = s.within(own)
	return s.through(m.relu(s).add(1, m.relu(s.times(-1))), s.ideal.Abs(), 1)
}

// tooth encloses t_j, and [multiplier.tooth] returns it, given t_(j-1).
func tooth(t interval.Interval, j int) interval.Interval {
	knot := math.Ldexp(2, -2*j)
	return t.Relu().Min(t.Neg().Shift(2 * knot)).Ldexp(-1)
}

func (m *multiplier) tooth(t signal, j int) signal {
	hinges := m.relu(t).times(0.5).add(-1, m.relu(t.add(-1, constantSignal(math.Ldexp(2, -2*j)))))
	return t.through(hinges, tooth(t.ideal, j).Min(interval.Point(math.Ldexp(1, -2*j))), 0.5)
}

// lane returns s as a neuron that holds a multiple of it plus a constant. With r for the ideal sum,
// |relu(actual sum) - r| <= max(|actual sum - r|, -r), as in [checker.lane].
func (m *multiplier) lane(s signal) (_ signal, ok bool) {
	found, ok := m.find(s, true)
	if !ok {
		return s, false
	}
	sign := math.Copysign(1, found.multiple)
	offset := interval.Point(found.rest.Mid()).Div(interval.Point(found.multiple))
	below := max(-s.ideal.Add(offset).Scale(sign).Lo, 0)
	held := m.take(found, s, true).times(sign)
	held.bias, held.ideal = offset.Neg(), s.ideal
	held.off = held.off.plus(distance{max(s.off.stored, below), max(s.off.run, below)})
	return held, true
}

// gate returns relu(limit - relu(limit - s)). That is relu(min(limit, s)), which moves by no more than
// the larger move of the two.
func (m *multiplier) gate(s, limit signal) signal {
	excess := m.relu(limit.add(-1, s))
	least := limit.add(-1, excess)
	least.ideal = limit.ideal.Min(s.ideal)
	least.off = excess.off.plus(distance{max(s.off.stored, limit.off.stored), max(s.off.run, limit.off.run)})
	return least.through(m.relu(least), least.ideal.Relu(), 1)
}

// chain returns G and its steps. Sq never falls, and its slope is at most 2. So each partial sum lies
// between the values at the ends of p and q, has the sign of zy, and is at most 2|p - q| = 2 min(|z|, |y|).
func (m *multiplier) chain(z, y signal) (sum signal, steps int) {
	p, q := m.abs(z.times(0.5).add(0.5, y)), m.abs(z.times(0.5).add(-0.5, y))
	alike := func(z, y interval.Interval) float64 { return 2 * max(min(z.Hi, y.Hi), min(-z.Lo, -y.Lo), 0) }
	signed := interval.Interval{Lo: -alike(z.ideal, y.ideal.Neg()), Hi: alike(z.ideal, y.ideal)}
	teeth := [4]interval.Interval{interval.Point(p.ideal.Lo), interval.Point(p.ideal.Hi), interval.Point(q.ideal.Lo), interval.Point(q.ideal.Hi)}
	ends := teeth
	for sum = p.add(-1, q).within(signed); len(sum.terms) > 0 && steps < maxSteps; steps++ {
		held, ok := m.lane(sum)
		if !ok {
			break
		}
		p, q = m.tooth(p, steps+1), m.tooth(q, steps+1)
		for i := range teeth {
			teeth[i] = tooth(teeth[i], steps+1)
			ends[i] = ends[i].Sub(teeth[i])
		}
		sum = held.add(-1, p).add(1, q).within(signed).within(ends[0].Hull(ends[1]).Sub(ends[2].Hull(ends[3])))
	}
	return sum, steps
}

// multiplies bounds a block for weight*z*y, if it is a multiplier. It may end in gates, which clip it to
// [0, min(Z, Y)] for multiples Z and Y of its arguments. A gate's result lies between min(Z, Y, G) and
// relu(G), so it misses the product by no more than G does, or than the product lies outside that interval.
//
// nearZero bounds the miss where an argument is at most so large. G is 0 where z is, and for |z| <= 1/2 both
// p and q are below 1, so |G - zy| <= 2^-k |z|.
func (b *block) multiplies(cut *proof.Block) (a *proof.Analysis, miss float64, nearZero func(float64) float64) {
	m := &multiplier{Block: cut, values: append(slices.Clone(cut.Box), make([]interval.Interval, len(cut.Rows))...)}
	m.order()
	var args [2]signal
	for k, arg := range b.args {
		args[k] = constantSignal(arg.shift)
		if arg.scale != 0 {
			args[k] = args[k].add(arg.scale, signal{terms: []signalTerm{{arg.input, interval.Point(1)}}, ideal: cut.Box[arg.input]})
		}
	}
	z, y, weight := args[0].ideal, args[1].ideal, b.hint.Weight
	if !(max(z.Mag(), y.Mag()) <= 1+1.0/16) {
		return nil, 0, nil
	}
	sum, steps := m.chain(args[0], args[1])
	spacing, d := math.Ldexp(1, -steps), z.Abs().Add(y.Abs()).Ldexp(-1).Shift(-1).Relu()
	beyond := d.Scale(max(spacing, 0.5)).Add(d.Sqr()).Add(z.Abs().Max(y.Abs()).Shift(-1).Relu().Scale(spacing))
	miss = interval.MulUp(max(beyond.Hi, math.Ldexp(1, -2*steps-2)), math.Abs(weight))
	product := z.Mul(y).Scale(weight)
	result := sum.times(weight).within(product.Widen(miss))
	slopes := []float64{y.Widen(spacing).Scale(weight).Mag(), z.Widen(spacing).Scale(weight).Mag()} // in the arguments
	nearZero = func(size float64) float64 {
		if size > 0.5 {
			return math.Inf(1)
		}
		return interval.Point(size).Scale(spacing).Scale(weight).Mag()
	}
	if len(m.unread) > 0 {
		for k, other := range []interval.Interval{y, z} {
			scale := 1.0 // which undoes that of the hint's factor
			if terms := b.args[k].Terms; len(terms) == 1 && interval.IsFinite(1/terms[0].Weight) {
				scale = 1 / terms[0].Weight
			}
			miss = max(miss, -product.Lo, args[k].ideal.Mul(other.Scale(weight).Shift(-scale)).Hi)
			args[k], slopes[k] = args[k].times(scale), max(slopes[k], math.Abs(scale))
		}
		result, nearZero = m.gate(result, m.gate(args[1], args[0])), nil
	}
	rest := m.rest(cut.Rows[len(cut.Rows)-1], 1, result)
	off := result.off.plus(both(rest.Mag()))
	if m.failed || len(m.unread) > 0 || len(result.terms) == 0 || !interval.IsFinite(off.run) {
		return nil, 0, nil
	}
	m.values[len(m.values)-1] = result.ideal.Widen(off.run)
	a = &proof.Analysis{
		Residue: off.stored, Rounding: interval.SubUp(off.run, off.stored), Slopes: make([]float64, len(cut.Box)), Values: m.values[len(cut.Box):],
	}
	for k, arg := range b.args {
		a.Slopes[arg.input] = interval.AddProductUp(a.Slopes[arg.input], slopes[k], math.Abs(arg.scale))
	}
	return a, miss, nearZero
}

// multiplier is [block.analyse] and [block.miss] for a product, if the lemma applies.
func (b *block) multiplier() (miss float64, nearZero func(float64) float64, ok bool) {
	if len(b.args) != 2 {
		return 0, nil, false
	}
	cut, drift, err := b.cut(b.result)
	if err == nil && len(cut.Rows) <= maxMultiplierRows {
		b.Analysis, miss, nearZero = b.multiplies(cut)
	}
	if b.Analysis == nil || b.Residue > max(misreadRoundings*b.Rounding, float64(misreadShare*miss)) {
		b.Analysis, b.own = nil, nil
		return 0, nil, false
	}
	b.drift = drift
	b.spend(matchWindow * len(cut.Rows))
	b.record(nil)
	return b.noted(miss), nearZero, true
}
