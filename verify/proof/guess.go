package proof

import (
	"math"
	"slices"
)

// This file holds heuristics. Whatever they guess, the difference from it is enclosed.

// Empirical: they decide which networks are recognised as squaring chains.
const (
	faint       = 0x1p-10 // a change of slope that is this part of another does not count
	atEnd       = 0x1p-12 // nor does a knot that is this part of the radius from an end of its span
	evenSpacing = 1.001   // the ends of a chain's span are within so many spacings of a knot
	laneShare   = 0.75    // of its span, a lane is on one side of its knot
)

// twinGap is the part of its radius by which a node may differ from a twin. It is empirical: the
// difference stays as slack, however small the cell.
const twinGap = 0x1p-20

// sliver returns by how much a node may cross a knot and still lose the kink, which is then charged
// as rounding: by a few roundoffs, and by next to nothing of its span.
func (z *state) sliver() float64 {
	const ofSize, ofRadius = 0x1p-49, 0x1p-30
	return max(min(ofSize*z.span.Mag(), ofRadius*z.rad), z.crossing)
}

// fit encloses a broken line of the node. The choice of the parabola is a heuristic, and
// its remainder is proved.
func (z *state) fit(pieces []piece) parabola {
	chord := (pieces[len(pieces)-1].end.Mid() - pieces[0].start.Mid()) / z.span.Width()
	if z.model != nil && len(pieces) == 2 {
		// A sum that seems to cross a knot a little is most likely a lane. Its own slope lets the folds before it cancel.
		for _, p := range pieces {
			if p.to-p.from > laneShare*z.span.Width() {
				return z.against(pieces, 0, p.slope.Mid())
			}
		}
	}
	first, last := z.mainKnots(pieces)
	if first == 0 {
		return z.against(pieces, 0, chord)
	}
	// The chords of a parabola over equal cells have its slope, on average, at each knot.
	tangent := func(i int) float64 { return float64((pieces[i-1].slope.Mid() + pieces[i].slope.Mid()) / 2) }
	a, b := pieces[first].from, pieces[last].from
	spacing := (b - a) / float64(last-first)
	bend := (tangent(last) - tangent(first)) / (b - a)
	if first == last {
		spacing = z.spacingAt(a)
		bend = (pieces[first].slope.Mid() - pieces[first-1].slope.Mid()) / spacing
	}
	if bend == 0 {
		return z.against(pieces, 0, chord)
	}
	curved := z.against(pieces, bend/2, math.FMA(bend, z.mid-a, tangent(first)))
	// In a chain the parabola is right even if a line is closer: it lets the kinks of the
	// folds before it cancel, and then the curvature of the target.
	if (first == last || z.peak || z.valley) && max(a-z.span.Lo, z.span.Hi-b) <= evenSpacing*spacing {
		z.form.spacing = spacing
		return curved
	}
	if straight := z.against(pieces, 0, chord); straight.rest.Width() <= curved.rest.Width() {
		return straight
	}
	z.form.spacing = spacing
	return curved
}

// spacingAt guesses the spacing of knots from a single one, or returns +Inf. In a chain, the
// node folds back where the next knot would be.
func (z *state) spacingAt(knot float64) float64 {
	spacing := math.Inf(1)
	if z.peak {
		spacing = z.span.Hi - knot
	}
	if z.valley {
		spacing = min(spacing, knot-z.span.Lo)
	}
	if math.IsInf(spacing, 1) && z.form.spacing > 0 {
		return z.form.spacing
	}
	return spacing
}

// mainKnots returns the first and the last piece that begins at a knot which is neither
// faint nor at the very end of the span, or 0 if there is none.
func (z *state) mainKnots(pieces []piece) (first, last int) {
	size := func(i int) float64 {
		if at := pieces[i].from; min(at-z.span.Lo, z.span.Hi-at) < atEnd*z.rad {
			return 0
		}
		return math.Abs(pieces[i].slope.Lo - pieces[i-1].slope.Lo)
	}
	largest := 0.0
	for i := 1; i < len(pieces); i++ {
		largest = max(largest, size(i))
	}
	for i := 1; i < len(pieces); i++ {
		if size(i) > faint*largest {
			last = i
			if first == 0 {
				first = i
			}
		}
	}
	return first, last
}

// foldsBack reports whether the pieces fold back at a peak, and whether in a valley: the slope
// changes its sign there but not its size.
func foldsBack(pieces []piece) (peak, valley bool) {
	for i, p := range pieces[1:] {
		before, after := pieces[i].slope.Lo, p.slope.Lo
		if math.Abs(before+after) < faint*math.Abs(before) {
			peak, valley = peak || before > 0, valley || before < 0
		}
	}
	return peak, valley
}

// lead is the coefficient by which two forms are compared. It is a kink if they have one,
// since slopes change with the sides on which the kinks are kept.
type lead struct {
	from   int // negative for a constant
	weight float64
	bent   bool
}

func leadOf(form node) lead {
	found := lead{from: -1}
	for _, e := range slices.Backward(form.edges) {
		if len(e.kinks) > 0 {
			return lead{e.from, e.kinks[0].weight, true}
		}
		found = lead{from: e.from, weight: e.slope}
	}
	return found
}
