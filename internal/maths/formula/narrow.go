package formula

import (
	"context"
	"math"

	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// An aim says when a search for a range may stop. It has no bearing on whether the result is right.
type aim struct {
	goal      *interval.Interval // if not nil, a search stops when it is inside this, or cannot get there
	tolerance float64            // of the range's width, if there is no goal
	work      int                // for one end, in units of [Program.cost]
	left      *int               // for all searches together
}

// usualAim is empirical: it trades time against tightness.
func usualAim() aim { return aim{tolerance: 0x1p-17, work: 1 << 14, left: new(math.MaxInt)} }

const finestTolerance = 0x1p-50

// ofPart returns the aim for a part of a formula, of which the goal says nothing.
func (a aim) ofPart() aim {
	a.goal = nil
	return a
}

// Tight is [Program.Narrow] with no goal. It goes on until rounding stops it, or the usual work is done.
func (p *Program) Tight(ctx context.Context, box Box, left *int) interval.Interval {
	return p.spanWithin(ctx, box, aim{tolerance: finestTolerance, work: usualAim().work, left: left})
}

// Rough is [Program.Tight] for a range that is only wanted to a few digits. Each end gets the given work.
func (p *Program) Rough(ctx context.Context, box Box, work int) interval.Interval {
	const tolerance = 0x1p-7 // empirical
	return p.spanWithin(ctx, box, aim{tolerance: tolerance, work: work, left: new(4 * work)})
}

func (p *Program) spanWithin(ctx context.Context, box Box, a aim) interval.Interval {
	if p.validate(box, 1) != nil {
		return interval.Entire()
	}
	span, err := p.span(ctx, box, maxSeparations, a)
	if err != nil {
		return interval.Entire()
	}
	return span.Meet(p.Value(box))
}

// Narrow encloses the only output on a box where it is known to be defined, and tries to get inside
// the goal. It gives up on an end that lies outside it. Each end may take so many times the work that it
// gets in [Program.Range]. The work is counted off left, and it returns early if that runs out.
func (p *Program) Narrow(ctx context.Context, box Box, goal interval.Interval, effort int, left *int) interval.Interval {
	if p.validate(box, 1) != nil {
		return interval.Entire()
	}
	usual := usualAim()
	first := aim{goal: &goal, tolerance: usual.tolerance, work: effort * usual.work, left: left}
	closer := aim{goal: &goal, tolerance: finestTolerance, work: effort * usual.work, left: left}
	bounds := p.Value(box)
	for _, a := range []aim{first, closer} {
		if goal.Encloses(bounds) || *left < 0 || p.missesBothEnds(box, goal, bounds) {
			break
		}
		span, err := p.span(ctx, box, maxSeparations, a)
		if err != nil {
			break
		}
		bounds = bounds.Meet(span)
		// Only separate parts gain from a second search, and only if the first came close.
		if len(p.used) == 1 || !goal.Widen(0x1p-6*bounds.Width()).Encloses(bounds) {
			break
		}
	}
	return bounds
}

// missesBothEnds reports whether a few points show that neither end of the bounds can be brought inside
// the goal, unless it is there already.
func (p *Program) missesBothEnds(box Box, goal, bounds interval.Interval) bool {
	below, above := bounds.Lo >= goal.Lo, bounds.Hi <= goal.Hi
	point := make(Box, len(box))
	for _, corners := range []uint64{0, math.MaxUint64, 0x5555555555555555, 0xaaaaaaaaaaaaaaaa} {
		for i, side := range box {
			if point[i] = interval.Point(side.Lo); corners>>(i%64)&1 == 1 {
				point[i] = interval.Point(side.Hi)
			}
		}
		value := p.Value(point)
		below, above = below || value.Hi < goal.Lo, above || value.Lo > goal.Hi
	}
	return below && above
}
