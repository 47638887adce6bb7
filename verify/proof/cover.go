package proof

import (
	"math"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
)

// This file holds heuristics, which decide into which patches a block's box is cut, and not what is
// proved on them. Its constants are empirical.

const (
	maxPatchWork    = 1 << 24 // on one patch, after which spans come from interval arithmetic
	blockTargetCost = 16      // see [Problem.TargetCost]
	slopeExcess     = 1.08    // over the steepest slope that a sample has
	gentleExcess    = 2       // likewise, in slopes that are not worth lowering

	// After so many cuts in a row for each input that leave this share of its rounding, a patch has closed in on a point.
	maxIdleCuts, idleShare = 4, 0.98
)

// refinement is the effort to lower one figure of the patches.
type refinement struct {
	aim        float64
	allowance  float64 // by which a slope may pass its samples besides
	checkpoint float64 // the figure at its latest gain
	cuts       int
	patience   int
	lastGain   int // the cuts until then
}

// hasStalled reports whether twice the cuts of the latest gain, and the patience, have gained no more.
func (p *refinement) hasStalled(figure float64) bool {
	const gain = 0.93
	if figure < gain*p.checkpoint {
		p.checkpoint, p.lastGain = figure, p.cuts
	}
	return p.cuts >= 2*p.lastGain+p.patience
}

// cover returns patches that cover a box, and the cells that they cost. For each figure in turn it
// halves the worst patch, until that is as low as it need be, or has stopped falling.
func (s *rowBounder) cover(box formula.Box, negligible, gentle float64) (patches []*patch, spent int64) {
	root := s.patch(box, gentle)
	patches, spent = []*patch{root}, cells(root.work)
	if s.isShallow() {
		return patches, spent
	}
	s.hasty = true // a small patch has tight spans anyway
	const maxRoots, maxWork = 128, 1 << 21
	left := min(maxRoots/int64(len(box)*len(box))*root.work, maxWork) - root.work
	refinements := slices.Repeat([]refinement{{checkpoint: math.Inf(1), patience: 4}}, len(root.figures))
	if len(box) == 1 {
		refinements[0].patience = 24 // a slope falls only once the cuts have parted the kinks at the worst place
	}
	refinements[0].aim, refinements[len(box)].aim = gentle, negligible
	refinements[0].allowance = gentleExcess * gentle
	sampler := newSlopeSampler(s.circuit)
	sampler.raise(refinements, box)
	for active := true; active && s.stopped() == nil; {
		active = false
		for i := range refinements {
			worst := 0
			for k, p := range patches {
				if p.figures[i] > patches[worst].figures[i] {
					worst = k
				}
			}
			parent := patches[worst]
			plane := halve(parent.box, box)
			if len(box) == 1 && parent.box[0].Lo < parent.median && parent.median < parent.box[0].Hi {
				plane.at = parent.median
			}
			isIdle := i == len(box) && parent.idle > maxIdleCuts*len(box)
			if parent.figures[i] <= refinements[i].aim || refinements[i].hasStalled(parent.figures[i]) || isIdle || plane.axis < 0 || left < 2*parent.work {
				continue
			}
			patches, active = slices.Delete(patches, worst, worst+1), true
			refinements[i].cuts++
			for _, half := range plane.split(parent.box) {
				p := s.patch(half, gentle)
				if p.figures[len(box)] > idleShare*parent.figures[len(box)] {
					p.idle = parent.idle + 1
				}
				patches, left, spent = append(patches, p), left-p.work, spent+cells(p.work)
				sampler.raise(refinements, half)
			}
		}
	}
	return patches, spent
}

// medianKnot returns a point that has half the knots of a table on each side, as knots may crowd
// towards one end. It is NaN if no node of the latest cell has many knots of the first input.
func (r *reducer) medianKnot() float64 {
	const few = 2
	var most []kink
	for _, id := range r.done {
		if edges := r.states[id].form.edges; len(edges) > 0 && edges[0].from == 0 && len(edges[0].kinks) > len(most) {
			most = edges[0].kinks
		}
	}
	if len(most) < few {
		return math.NaN()
	}
	return most[len(most)/2-1].knot/2 + most[len(most)/2].knot/2
}

// isShallow reports whether all neurons read one sum. The whole box then gives exact slopes and values.
func (c *circuit) isShallow() bool { return len(c.graph.nodes) <= 2 }

// slopeSampler differentiates the rows at single inputs, in floats.
type slopeSampler struct {
	*circuit
	values, derivatives []float64
}

func newSlopeSampler(c *circuit) slopeSampler {
	return slopeSampler{c, make([]float64, len(c.rowValues)), make([]float64, len(c.rowValues))}
}

// raise lifts the aim for each input's slope to about what is found near two corners of a box.
func (s slopeSampler) raise(refinements []refinement, box formula.Box) {
	const inset = 0.0013 // of a side, and no short fraction, at which there may be a knot
	for _, share := range []float64{inset, 1 - inset} {
		for i, side := range box {
			s.values[i] = math.FMA(math.FMA(2, share, -1), side.Rad(), side.Mid())
			share *= 1 - inset/3 // off the diagonal
		}
		for i, row := range s.rows {
			sum := row.Bias
			for _, t := range row.Terms {
				sum += float64(t.Weight * s.values[t.Input])
			}
			s.values[s.inputs+i] = max(sum, 0)
		}
		clear(s.derivatives)
		s.derivatives[len(s.derivatives)-1] = 1
		for i, row := range slices.Backward(s.rows) {
			if v := s.inputs + i; s.values[v] > 0 || !s.isHidden(i) {
				for _, t := range row.Terms {
					s.derivatives[t.Input] += float64(t.Weight * s.derivatives[v])
				}
			}
		}
		for i := range box {
			refinements[i].aim = max(refinements[i].aim, math.FMA(slopeExcess, math.Abs(s.derivatives[i]), refinements[i].allowance))
		}
	}
}

// blockThreshold gives the bound at which [Analysis.Distance] closes a cell, from the largest error witnessed.
func (s *search) blockThreshold(goal float64) func(witnessed float64) float64 {
	const tightness, slacks = 1.0049, 4
	return func(witnessed float64) float64 {
		if witnessed < goal {
			return max(goal, slacks*s.targetSlack)
		}
		return float64(tightness*witnessed) + float64(slacks*s.targetSlack)
	}
}
