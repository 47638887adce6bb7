package block

import (
	"math"

	"github.com/relu2onnx/relu2onnx/claim"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// This file turns absolute bands into the one symmetric tolerance that wirings aim at. An output may err by
// its reach either way: its whole band, or half of a one-sided one, towards whose middle it is then moved.

// hasBands reports whether the tolerance is absolute, but more than one number can say.
func (p *Problem) hasBands() bool { return !p.Asked.IsPlain() && !p.Asked.IsRelative() }

// halfWidth returns the distance from the middle of an output's absolute band to its edges.
func (p *Problem) halfWidth(output int) float64 {
	b := p.Asked.Band(output)
	if b.Side != "" {
		return interval.DivDown(b.Abs, 2)
	}
	return b.Abs
}

// reach returns how far an output may err either way.
func (p *Problem) reach(output int) float64 {
	reach := p.halfWidth(output)
	if p.Spare > 0 {
		reach = interval.MulDown(reach, interval.SubDown(1, p.Spare))
	}
	return max(reach, math.SmallestNonzeroFloat64)
}

// tightest returns the least reach.
func (p *Problem) tightest() float64 {
	least := p.reach(0)
	for k := range p.Asked.Abs {
		least = min(least, p.reach(k))
	}
	return least
}

// Looseness returns how many times Eps an output may err by. It is at least 1.
func (p *Problem) Looseness(output int) float64 {
	if !p.hasBands() {
		return 1
	}
	return min(max(interval.DivDown(p.reach(output), p.tightest()), 1), 0x1p500)
}

// shift returns what to add to an output, so that its errors fall on the band's side. One that errs by
// far less than it may is moved only a little further than it must be.
func (p *Problem) shift(c *Circuit, output int, s Signal) float64 {
	const ample, minGap = 2, 1.0 / 64 // empirical: they leave room for the checker's bound
	half, side := p.halfWidth(output), p.Asked.Band(output).Allowed().Mid()
	if side == 0 {
		return 0
	}
	gap := max(p.Spare*half, minGap*min(half, s.Reach().Mag()))
	far := min(half, math.FMA(ample, s.err+s.Noise(), gap))
	moved := s.Shift(math.Copysign(far, side))
	_, lastRow, _ := c.storeRow(moved, moved.Reach().Mag(), rounds)
	return math.Copysign(min(half, math.FMA(ample, lastRow.run, far)), side)
}

// finish is [Circuit.Finish] for a problem that has bands.
//
// An output that is within total of its target plus a shift has its error in shift ± total. Its band holds that
// if total is within its reach and, where the shift stops short of the middle, within the shift too.
func (p *Problem) finish(c *Circuit, outputs []Signal) (Proved, error) {
	shifts := make([]float64, len(outputs))
	for k, s := range outputs {
		shifts[k] = p.shift(c, k, s)
	}
	proved, each, err := c.finish(outputs, shifts)
	if err != nil {
		return proved, err
	}
	load, loosest, approximation := math.SmallestNonzeroFloat64, 1.0, 0.0
	proved.Ideal = 0
	for k, own := range each {
		band, looseness := p.Asked.Band(k), p.Looseness(k)
		used := interval.Point(shifts[k]).Widen(own.Total()).Div(interval.Point(band.Abs))
		load, loosest = max(load, interval.DivUp(own.Total(), looseness)), max(loosest, looseness)
		if !band.Allowed().Encloses(used) {
			load = max(load, p.Eps)
		}
		proved.Ideal, proved.Used = max(proved.Ideal, own.Ideal/looseness), append(proved.Used, used)
		approximation = max(approximation, interval.AddUp(own.Approximation, math.Abs(shifts[k])))
	}
	// The claim's bound adds the largest approximation and the largest rounding, and the widest band must hold it.
	proved.load = max(load, interval.DivUp(proved.Total(), loosest))
	proved.Approximation = approximation
	return proved, nil
}

// state adds a tolerance that is not plain to a claim. With a shift, the margin of the bound may pass the band.
func (p *Problem) state(c *claim.Claim) {
	c.Tolerance, c.Eps = p.Asked, p.Asked.LargestAbs()
	if p.Asked.IsRelative() {
		c.Eps = max(c.Eps, c.Covered(), math.SmallestNonzeroFloat64)
	} else if !p.For.IsExact() {
		c.Bound = max(min(c.Bound, math.Nextafter(c.Eps, 0)), interval.AddUp(c.ApproximationBound, c.RoundingBound))
	}
}
