package unary

import (
	"cmp"
	"context"
	"math"

	"github.com/relu2onnx/relu2onnx/build/internal/curve"
	"github.com/relu2onnx/relu2onnx/internal/interval"
	"github.com/relu2onnx/relu2onnx/network"
)

// march is greedy knot placement. It covers an interval from left to right with cells that are each
// as long as they can be inside a band around a sketch.
type march struct {
	sketch *curve.Sketch
	x      interval.Interval
	knots  grid
	shape  shape
	band   float64
}

// shortfall is the part of its length by which a cell may fall short. It is empirical.
const shortfall = 0x1p-8

// grid is the set of points whose distance from an origin a type holds.
type grid struct {
	origin float64
	t      network.Type
}

// near returns the point nearest x that lies above floor, leaving the grid if it must.
func (g grid) near(x, floor float64) float64 {
	const maxMove = 1.0 / 8 // of the cell; empirical: a knot off the grid rounds, and a moved one fits worse
	y := g.origin + g.t.Round(x-g.origin)
	if y > floor && math.Abs(y-x) < (x-floor)*maxMove {
		return y
	}
	return max(x, math.Nextafter(floor, math.Inf(1)))
}

// run returns the cells, and their number with the last one counted by the part of its
// neighbour's length that it has. It returns none if it needs more than most.
func (m march) run(ctx context.Context, most int) (cells []cell, count float64) {
	// Empirical, and for speed: the first cell's length is guessed from the interval's, and a later
	// one's from the ratio of the two before, kept within these limits.
	const firstGuess, minRatio, maxRatio = 8, 0.7, 1.5
	var before *cell
	for lo, guess := m.x.Lo, m.x.Width()/firstGuess; lo < m.x.Hi; {
		if len(cells) >= most || ctx.Err() != nil {
			return nil, math.Inf(1)
		}
		next := m.longest(before, lo, guess)
		count = float64(len(cells)) + min(1, (next.hi-lo)/guess)
		guess = next.hi - lo
		if before != nil {
			guess *= min(max(guess/(before.hi-before.lo), minRatio), maxRatio)
		}
		cells = append(cells, next)
		before, lo = &cells[len(cells)-1], next.hi
	}
	return cells, count
}

// marchMemo remembers the latest march that reached its end, since one row of cells is wired in several ways.
type marchMemo struct {
	march march
	cells []cell
	count float64
}

func (memo *marchMemo) run(ctx context.Context, m march, most int) ([]cell, float64) {
	if m == memo.march && len(memo.cells) <= most {
		return memo.cells, memo.count
	}
	cells, count := m.run(ctx, most)
	if cells != nil {
		*memo = marchMemo{m, cells, count}
	}
	return cells, count
}

// trial is a cell's end, and its strain: about its length over the longest that fits.
type trial struct{ hi, strain float64 }

// secant returns the end at which the line through two trials has a strain of 1.
func secant(a, b trial) float64 { return math.FMA((1-a.strain)/(b.strain-a.strain), b.hi-a.hi, a.hi) }

// longest searches outward from the guess for an end that does not fit, and comes back from there by secants.
// The strain is flat where a cell inherits most of its miss from the one before, so a cell with a strain near 1
// need not be the longest: the secant from beyond must agree. A kink makes a better end than any point near it.
func (m march) longest(before *cell, lo, guess float64) (best cell) {
	// Empirical: they trade fits against the length that a cell falls short by.
	const (
		growth, longestStep = 4, 3 // of the relative steps outward
		minPart, maxPart    = 0.2, 0.8
		boldTries           = 5
	)
	origin := trial{lo, 0}
	good, bad := origin, trial{hi: math.Inf(1)}
	var beyond float64 // the secant's end, from the trials that did not fit
	for aim, step, tries := math.FMA(guess, 1+shortfall, lo), shortfall, 1; ; step, tries = min(growth*step, longestStep), tries+1 {
		found, bracketed := good != origin, !math.IsInf(bad.hi, 0)
		hi := min(m.knots.near(aim, good.hi), m.x.Hi)
		if kinks := m.sketch.Kinks(good.hi, bad.hi); found && bracketed && len(kinks) > 0 {
			hi = kinks[len(kinks)/2]
		}
		if hi >= bad.hi {
			if !found {
				return m.chord(before, lo, bad.hi)
			}
			return best
		}
		c, strain := m.try(before, lo, hi)
		switch latest := (trial{hi, strain}); {
		case strain <= 1:
			best, good, found = c, latest, true
		case bracketed && strain < bad.strain:
			beyond, bad = secant(latest, bad), latest
		default:
			beyond, bad, bracketed = secant(origin, latest), latest, true
		}
		length, gap := good.hi-lo, bad.hi-good.hi
		slack := float64(length * shortfall)
		isLongest := gap <= slack || bracketed && beyond <= good.hi+slack && good.strain >= 1-shortfall
		switch {
		case good.hi == m.x.Hi || isLongest && len(m.sketch.Kinks(good.hi, bad.hi)) == 0:
			return best
		case !bracketed:
			aim = math.FMA(length, min(max((1+shortfall)/good.strain, 1+step), 1+longestStep), lo)
			continue
		case beyond <= good.hi+slack:
			aim = secant(good, bad)
		default:
			aim = beyond
		}
		aim = math.FMA(aim-lo, -shortfall/4, aim)
		// Keeping off the ends of the gap ensures progress.
		if part := (aim - good.hi) / gap; !(part > 0 && part < 1) {
			aim = math.FMA(gap, 0.5, good.hi)
		} else if tries >= boldTries || part < minPart && !found {
			aim = math.FMA(gap, min(max(part, minPart), maxPart), good.hi)
		}
	}
}

// chord returns a straight cell that ends on the sketch. It bridges a step between two
// knots that no cell can follow, and the proof will show what that costs.
func (m march) chord(before *cell, lo, hi float64) cell {
	c := cell{lo: lo, hi: hi, sign: cmp.Or(m.shape.sign, 1), end: m.shape.lever, miss: m.band}
	if m.shape.isRational() {
		c.end = 1
	}
	from, to := m.sketch.At(lo), m.sketch.At(hi)
	if before != nil {
		c.sign, c.end, from = before.sign, before.end, before.p.At(1)
	}
	c.p[0], c.p[1] = (to+from)/2, (to-from)/2
	return c
}

// try returns the cell from lo to hi and its strain, which is at most 1 if it fits.
func (m march) try(before *cell, lo, hi float64) (cell, float64) {
	y := m.sketch.Sample(lo, hi)
	c := m.shape.fit(&y, before, hi == m.x.Hi, m.band)
	c.lo, c.hi = lo, hi
	c.miss = c.peak(&y)
	step := 0.0 // over the lever
	if m.shape.degree == 2 || m.shape.isRational() {
		step = math.Sqrt(max(math.Abs(c.p[2]), c.q)) / m.shape.lever
	}
	if c.miss <= m.band && step <= 1 {
		c.miss = max(c.miss, c.jointMiss(m.sketch))
	}
	return c, max(step, m.shape.lengthFor(c.miss/m.band))
}

// lengthFor returns about the length at which a cell has the given miss, as that goes with its power degree+1.
func (s shape) lengthFor(miss float64) float64 {
	root := math.Sqrt(miss)
	switch s.degree {
	case 1:
		return root
	case 2:
		return root / math.Sqrt(math.Sqrt(max(root, math.SmallestNonzeroFloat64)))
	}
	return math.Sqrt(root)
}

// peak estimates the cell's distance from a function with the given samples.
func (c *cell) peak(y *curve.Samples) float64 {
	rest := c.rest(y)
	return rest.Peak()
}

// jointMiss returns the cell's distance from the sketch at its joints, which crowd around
// whatever samples might miss.
func (c *cell) jointMiss(sketch *curve.Sketch) float64 {
	miss := 0.0
	for _, x := range sketch.Joints(c.lo, c.hi) {
		miss = max(miss, math.Abs(sketch.At(x)-c.at(math.FMA((x-c.lo)/(c.hi-c.lo), 2, -1))))
	}
	return miss
}
