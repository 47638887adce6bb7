package proof

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/network"
)

// This file holds heuristics, which decide when a search is given up and not what it proves. Its
// constants are empirical.

// Each part of the work gets at most one in so many of the budget, or of what is left of it.
const (
	oneCellOneIn    = 4  // the enclosures on one cell
	firstCutsOneIn  = 16 // the first cuts for rounding, which lower its bound a good deal
	suspectsOneIn   = 8
	separationOneIn = 2
	roundingOneIn   = 3  // bringing the rounding down to what is expected
	reserveOneIn    = 3  // what tightening the error leaves for the rounding
	firstCutsAtMost = 64 // times the work of the uncut box
)

// negligibleRounding is the part of the bound below which rounding is not worth lowering.
const negligibleRounding = 1.0 / 256

// thresholds give the bound at which a cell is closed, from the largest error witnessed.
type thresholds struct {
	bound       float64 // the problem's
	goal        float64 // what the rounding leaves of it
	maxError    float64
	resolution  float64
	targetSlack float64
	rounding    *roundingSearch
}

// tight closes a cell whose bound is within 1% of the witness, or as near as the prover can come.
func (t thresholds) tight(witnessed float64) float64 {
	const tightness, roundingShare, slacks = 1.0099, 0x1p-20, 4
	return float64(tightness*witnessed) + float64(min(t.rounding.bound(), t.bound)*roundingShare) + float64(slacks*t.targetSlack)
}

// decisive closes a cell that meets what was asked. If there is no hope of that, or little is left
// to gain after it, it is [thresholds.tight], so that one search does for both.
func (t thresholds) decisive(witnessed float64) float64 {
	const nearly = 0.97
	limit, tight := t.goal, t.tight(witnessed)
	if witnessed <= t.maxError {
		limit = t.strictest()
	}
	if witnessed >= t.goal || nearly*limit < tight && tight < limit {
		return tight
	}
	return limit
}

func (t thresholds) strictest() float64 { return min(t.goal, t.maxError+t.resolution) }

// isStarved guesses [Result.Starved]. unfinished says that the search on the error left cells open.
func (p *Problem) isStarved(r Result, unfinished bool, rounding *roundingSearch) bool {
	maxError, maxRounding, floor := orInfinity(p.MostError), orInfinity(p.MostRounding), rounding.floor()
	hopeful := interval.AddUp(r.Error.Lo, floor) < p.Bound && r.Error.Lo <= maxError && floor <= maxRounding
	forBound := r.Total() > p.Bound && (unfinished || rounding.starved)
	forError := !r.Confirms(maxError) && unfinished
	forRounding := r.Rounding > maxRounding && rounding.starved
	return hopeful && (forBound || forError || forRounding)
}

// slackFloor guesses the slack that the prover's own rounding gives a cell, from that of a runtime.
func (p *Problem) slackFloor(t network.Type, rounding float64) float64 {
	const ownRoundoff, maxShare = 0x1p-49, 1.0 / 512 // 16 roundoffs of float64; a part of the bound
	return min(ownRoundoff*rounding/t.Roundoff(), p.Bound*maxShare)
}

// quota returns the cells for one task of the next round. Longer tasks wait less for each other, and
// follow the worst cells less closely.
func (o outcome) quota(rootCost, left int64) int64 {
	const oneIn, minRoots, most = 8, 32, 1 << 12
	return min(max(o.spent/oneIn, minRoots*rootCost), most, 1+left/oneIn)
}

// minTrial is the number of cells, about a fifth of a second, after which it pays to ask whether
// work is in vain.
const minTrial = 1 << 15

// lags reports whether a search has decided less than t^2 of the box, after a share t >= 1/8 of its
// budget. The worst cells come first, so one that will finish may well lag behind t.
//
// It may be plain much sooner that no proof is in reach. But the search also finds the violations that
// samples miss, and nothing tells how soon it will meet one.
func (o outcome) lags(whole formula.Box, above float64, budget int64) bool {
	const minShare = 1.0 / 8
	t := float64(o.spent) / float64(budget)
	return o.spent >= minTrial && t >= minShare && 1-o.share(whole, above) < t*t
}

// share returns about what part of the whole box the open cells above a bound make up.
func (o outcome) share(whole formula.Box, above float64) float64 {
	total := 0.0
	for _, c := range o.open {
		if c.bound > above {
			total += volume(c.box, whole)
		}
	}
	return min(total, 1)
}

// volume returns about what share of the whole box a part of it is.
func volume(part, whole formula.Box) float64 {
	share := 1.0
	for i, side := range part {
		if !whole[i].IsPoint() {
			share *= side.Rad() / whole[i].Rad()
		}
	}
	return float64(share)
}

// batch returns how many cells to split side by side. More keep the workers busy, and split some in vain.
func (r *roundingSearch) batch() int {
	const least, oneIn = 4, 8
	return min(r.cells.Len(), least+r.cells.Len()/oneIn)
}

// checkpoint is a bound on rounding, and the number of cells that it took.
type checkpoint struct {
	bound float64
	cells int
}

// hasStalled reports whether many times the cells of the last checkpoint have gained next to nothing.
// It moves the checkpoint if they have gained more.
func (r *roundingSearch) hasStalled(last *checkpoint) bool {
	// The patience doubles with each further input, up to a point.
	const gain, patience, maxDoublings, fewCells = 0.99, 16, 4, 4
	if r.bound() < interval.MulDown(gain, last.bound) {
		*last = checkpoint{r.bound(), r.cells.Len()}
	}
	return r.cells.Len() > (patience<<min(len(r.whole)-1, maxDoublings))*(last.cells+fewCells)
}

func (r *roundingSearch) isHopeless(needed float64) bool {
	return r.spent >= minTrial && r.floor() > needed
}

// floor guesses a bound that no cuts can beat: that at the middle of the worst cell.
func (r *roundingSearch) floor() float64 { return r.at(r.worstInput()) }

func (r *roundingSearch) worstInput() formula.Box { return interval.Centre(r.cells.First().box) }

// at returns the bound at one input, or 0 if even that is too much work.
func (r *roundingSearch) at(point formula.Box) float64 {
	bound := r.workers.first().rounding(point)
	if r.workers.first().overBudget() {
		return 0
	}
	return min(bound, r.bound())
}

// cheapestGrid guesses into how many cells to divide a box for the least work. A cell's work is
// quadratic in the nodes that bend on it. A deep network with one input often has a stretch of
// layers for each part of the box, and then several cells are less work than one.
func (r *ranger) cheapestGrid() int {
	const layersPerCell, maxSize = 96, 1 << 22 // each cell also pays for the size of the whole network
	if r.inputs > 1 {
		return 1
	}
	return 1 << bits.Len64(uint64(min(int64(r.network.Depth()/layersPerCell), maxSize/(1+r.size))))
}

// resolution guesses [Result.Resolution] from a few inputs: the prover rounds about as a runtime in
// float64 does, and cannot know the target more closely than its enclosure.
func (p *Problem) resolution(s *search, rounding *roundingSearch) float64 {
	const safety = 8 // more confirms limits that are further off
	lowest, highest := slices.Clone(p.Box), slices.Clone(p.Box)
	for i, side := range p.Box {
		lowest[i].Hi, highest[i].Lo = side.Lo, side.Hi
	}
	noise, values := 0.0, make([]interval.Interval, p.Target.Outputs())
	for _, point := range []formula.Box{rounding.worstInput(), lowest, highest} {
		noise = max(noise, float64(rounding.at(point)*(network.Float64.Roundoff()/p.Network.Type().Roundoff())))
		if p.Target.Enclose(point, values) == nil {
			for _, value := range values {
				noise = max(noise, value.Width())
			}
		}
	}
	return min(float64(safety*(noise+s.targetSlack)), p.Bound)
}

// rank puts the worst open cells last, and returns for how many of them the budget allows a task.
func (o outcome) rank(threshold float64, quota, budget int64) (count int) {
	const maxTasks = 32 // it does not depend on the number of cores, so that no result does
	slices.SortStableFunc(o.open, func(a, b cell) int { return cmp.Compare(a.bound, b.bound) })
	for ; count < min(len(o.open), maxTasks); count++ {
		if c := o.open[len(o.open)-1-count]; c.bound > threshold {
			budget -= 2*c.cost + quota
			if budget < 0 {
				break
			}
		}
	}
	return count
}
