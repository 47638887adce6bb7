package unary

import (
	"cmp"
	"context"
	"math"

	"github.com/relu2onnx/relu2onnx/build/internal/curve"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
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

// longest returns the longest cell that fits. A kink makes a better end than any point near it.
func (m march) longest(before *cell, lo, guess float64) (best cell) {
	b := newBracket(lo)
	for aim := math.FMA(guess, 1+shortfall, lo); ; aim = b.aim() {
		hi := min(m.knots.near(aim, b.good.hi), m.x.Hi)
		if kinks := m.sketch.Kinks(b.good.hi, b.bad.hi); b.hasGood() && b.hasBad() && len(kinks) > 0 {
			hi = kinks[len(kinks)/2]
		}
		if hi >= b.bad.hi {
			if !b.hasGood() {
				return m.chord(before, lo, b.bad.hi)
			}
			return best
		}
		c, strain := m.try(before, lo, hi)
		b.add(trial{hi, strain})
		if strain <= 1 {
			best = c
		}
		if b.good.hi == m.x.Hi || b.isTight() && len(m.sketch.Kinks(b.good.hi, b.bad.hi)) == 0 {
			return best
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
