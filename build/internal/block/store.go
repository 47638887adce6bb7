package block

import (
	"math"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// Store returns s as a form in at most one neuron, which makes it cheap to carry
// through layers and to read many times.
func (c *Circuit) Store(s Signal) Signal { return c.store(s, interval.Interval{}) }

// IsStored reports whether s is as [Circuit.Store] would return it.
func (s Signal) IsStored() bool {
	return len(s.terms) == 0 || len(s.terms) == 1 && s.terms[0].neuron.reach.Lo >= 0
}

// store is Store with an offset so large that adding anything in more, which holds
// 0, will not call for another.
func (c *Circuit) store(s Signal, more interval.Interval) Signal {
	if s.IsStored() {
		return s
	}
	// The bias stays outside the neuron, where it costs neither a weight nor a digit.
	bias := s.bias
	s.bias, s.bounds = interval.Interval{}, s.bounds.Sub(bias)
	value := s.value
	s = Sum(s)
	s.value = value
	sign := 1.0
	if span := s.bounds.Add(more); span.Hi <= 0 || span.Lo < 0 && more.Lo < 0 && more.Hi == 0 {
		sign, s, more = -1, s.Neg(), more.Neg()
	}
	// The ideal s + offset is never negative, so relu passes it unchanged.
	offset := interval.Point(-ShortBelow(min(s.bounds.Add(more).Lo, 0)))
	if c.options.Flat || c.options.RoomyLanes {
		offset = interval.Point(-min(FarBelow(s.bounds.Add(more)), 0))
	}
	if offset.Hi <= s.bounds.Hi*0x1p-50 {
		// Only the rounding of the range asks for it. Enclosed like this it is stored as 0,
		// and counted as drift.
		offset = interval.Symmetric(offset.Hi)
	}
	return c.Lane(s.Plus(offset)).Plus(offset.Neg()).Scale(sign).Plus(bias)
}

// Accumulate returns the sum of the signals, kept in one neuron from the layer of the
// earliest to that of the latest.
func (c *Circuit) Accumulate(signals ...Signal) Signal {
	if len(signals) == 0 {
		return Signal{}
	}
	signals = slices.Clone(signals)
	slices.SortStableFunc(signals, func(a, b Signal) int { return a.Level() - b.Level() })
	// more[i] holds all that can join from signal i on, before the last layer.
	more, last := make([]interval.Interval, len(signals)+1), signals[len(signals)-1].Level()
	for i, s := range slices.Backward(signals) {
		if s.Level() < last {
			more[i] = more[i+1].Add(s.bounds.Sub(s.bias)).Hull(interval.Interval{})
		}
	}
	var sum Signal
	for i := 0; i < len(signals); {
		if signals[i].Level() > sum.Level() {
			sum = c.store(sum, more[i])
		}
		sum = sum.Add(signals[i])
		apart := sum.apartFrom(signals[i+1:])
		if i += 1 + len(apart); len(apart) > 0 {
			sum = Sum(slices.Insert(apart, 0, sum)...)
		}
	}
	return sum
}

// Gather returns s with the neurons of all layers but its last added up in one lane. Whatever values they
// have in their reach, the lane passes their sum on, so the drift grows by its rows' alone.
func (c *Circuit) Gather(s Signal) Signal {
	const margin = 1.0 / 8 // of a range, since a checker's may be wider; empirical
	identity := Lemma{Range: s.bounds, Error: s.err, Lipschitz: []float64{1}}
	return Apply(identity, func(in ...Signal) Signal {
		byLevel := make([]Signal, s.Level()+1)
		for _, t := range in[0].terms {
			part := &byLevel[t.neuron.level]
			part.terms, part.bounds = append(part.terms, t), part.bounds.Add(t.coefficient.Mul(t.neuron.reach))
		}
		byLevel = slices.DeleteFunc(byLevel, func(part Signal) bool { return part.terms == nil })
		if len(byLevel) < 2 {
			return in[0]
		}
		early, last := byLevel[:len(byLevel)-1], byLevel[len(byLevel)-1]
		var partial interval.Interval // holds every partial sum
		for _, part := range early {
			partial = partial.Add(part.bounds.Hull(interval.Interval{}))
		}
		least := ShortBelow(partial.Widen(float64(margin * partial.Width())).Lo)
		sum := Constant(interval.Point(-least))
		for i, part := range early {
			if sum = sum.Add(part); i > 0 || !part.IsStored() { // copies of a lone neuron may serve others too
				sum = c.Lane(sum)
			}
		}
		return sum.Add(last).Shift(least).Plus(in[0].bias)
	}, s)
}

// apartFrom returns the leading signals that a long sum s can take in one step, which spares
// it time in the square of its terms. They are no later than s and no two share a neuron, so
// nothing cancels, and narrowing each is as tight as narrowing every partial sum.
func (s Signal) apartFrom(signals []Signal) (apart []Signal) {
	const long = 256
	if len(s.terms) < long {
		return nil
	}
	reads := func(t term) bool {
		_, found := slices.BinarySearchFunc(s.terms, t, byNeuron)
		return found
	}
	level, newest := s.Level(), int32(-1)
	for _, next := range signals {
		if len(next.terms) == 0 || next.terms[0].neuron.id <= newest || next.Level() > level || slices.ContainsFunc(next.terms, reads) {
			break
		}
		apart, newest = append(apart, Sum(next)), next.terms[len(next.terms)-1].neuron.id
	}
	return apart
}

// FarBelow returns a short number so far below a range that a verifier's looser bounds seldom reach it.
func FarBelow(r interval.Interval) float64 {
	const widths = 2 // empirical: more cost digits, and gain little
	return ShortBelow(math.FMA(-widths, r.Width(), r.Lo))
}

// ShortBelow returns a number just below or at x with so few digits that small
// sums and products of such numbers are exact in either type.
func ShortBelow(x float64) float64 {
	const digits = 12
	return interval.FloorBits(x, digits)
}
