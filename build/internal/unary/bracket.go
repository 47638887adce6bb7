package unary

import "math"

// shortfall is the part of its length by which a cell may fall short. It is empirical.
const shortfall = 0x1p-8

// trial is a cell's end, and its strain: about its length over the longest that fits.
type trial struct{ hi, strain float64 }

// secant returns the end at which the line through two trials has a strain of 1.
func secant(a, b trial) float64 { return math.FMA((1-a.strain)/(b.strain-a.strain), b.hi-a.hi, a.hi) }

// bracket closes in on the end of the longest cell. It steps outward to an end that does not fit, and comes
// back from there by secants.
type bracket struct {
	start     trial   // the cell of no length
	good, bad trial   // the longest that fits, and the shortest that does not
	fromAbove float64 // the secant's end, by the trials that did not fit
	trials    int
	step      float64 // the least for the next step outward, as a part of the length
}

func newBracket(lo float64) bracket {
	start := trial{hi: lo}
	return bracket{start: start, good: start, bad: trial{hi: math.Inf(1)}, step: shortfall}
}

func (b *bracket) hasGood() bool { return b.good != b.start }

func (b *bracket) hasBad() bool { return !math.IsInf(b.bad.hi, 0) }

func (b *bracket) add(t trial) {
	b.trials++
	switch {
	case t.strain <= 1:
		b.good = t
	case b.hasBad() && t.strain < b.bad.strain:
		b.fromAbove, b.bad = secant(t, b.bad), t
	default:
		b.fromAbove, b.bad = secant(b.start, t), t
	}
}

// isNear reports whether an end is at most the shortfall past the good one.
func (b *bracket) isNear(hi float64) bool {
	return hi-b.good.hi <= (b.good.hi-b.start.hi)*shortfall
}

// isTight reports whether the good cell is long enough. A strain near 1 would not show that: it is flat where
// a cell inherits most of its miss from the one before.
func (b *bracket) isTight() bool { return b.isNear(b.bad.hi) }

// aim returns the next end to try.
func (b *bracket) aim() float64 {
	// Empirical: they trade fits against the length that a cell falls short by.
	const (
		growth, longestStep = 4, 3 // of the steps outward
		minPart, maxPart    = 0.2, 0.8
		boldTrials          = 5
	)
	if !b.hasBad() {
		factor := min(max((1+shortfall)/b.good.strain, 1+b.step), 1+longestStep)
		b.step = min(growth*b.step, longestStep)
		return math.FMA(b.good.hi-b.start.hi, factor, b.start.hi)
	}
	aim := b.fromAbove
	if b.isNear(aim) {
		aim = secant(b.good, b.bad)
	}
	aim = math.FMA(aim-b.start.hi, -shortfall/4, aim)

	// Keeping off the ends of the gap ensures progress.
	gap := b.bad.hi - b.good.hi
	switch part := (aim - b.good.hi) / gap; {
	case !(part > 0 && part < 1):
		return math.FMA(gap, 0.5, b.good.hi)
	case b.trials >= boldTrials || part < minPart && !b.hasGood():
		return math.FMA(gap, min(max(part, minPart), maxPart), b.good.hi)
	}
	return aim
}
