package proof

import (
	"cmp"

	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// graph is a network seen as sums of broken lines. Each node is a number: an input, or a
// bias plus one broken line of each of some earlier nodes. All the neurons that read one
// sum are kinks on the edges that leave one node, so whatever is uncertain about that sum
// passes through the slope of their combination, not through each weight.
//
// The inputs have the first ids and are not listed. Graphs are immutable.
type graph struct {
	nodes []node // by ascending id; the outputs come last
	// slack bounds, by output, the distance to the network on the graph's cell.
	slack []float64
}

func (g *graph) outputs() []node { return g.nodes[len(g.nodes)-len(g.slack):] }

type node struct {
	id    int
	bias  float64
	edges []edge // one for each source, in a reduced graph
	// spacing is that of the knots of a squaring chain that reads the node, as a larger cell
	// has shown it, or 0. It guides heuristics only.
	spacing float64
	// fromTarget marks a node of the target's, which may have a twin in the network.
	fromTarget bool
	// noise bounds an unknown that is added to the node. A reduction turns it into slack.
	noise float64
}

// edge is the function slope*(z - anchor) + kinks of the node z that it comes from.
type edge struct {
	from          int
	anchor, slope float64
	kinks         []kink // by ascending knot
}

// kink is weight*relu(z - knot), or weight*relu(knot - z) if left is set. Either way the
// slope grows by weight at the knot. Keeping the side keeps steep pieces from cancelling.
type kink struct {
	knot, weight float64
	left         bool
}

func byKnot(a, b kink) int { return cmp.Compare(a.knot, b.knot) }

// rising returns the kink's slope on the side where it is not zero.
func (k kink) rising() float64 {
	if k.left {
		return -k.weight
	}
	return k.weight
}

// reach bounds the relu on a span.
func (k kink) reach(span interval.Interval) float64 {
	if k.left {
		return max(interval.SubUp(k.knot, span.Lo), 0)
	}
	return max(interval.SubUp(span.Hi, k.knot), 0)
}

// piece is a stretch of an edge between knots, with its values at both ends.
type piece struct {
	from, to          float64
	start, end, slope interval.Interval
}

// slopeAfter encloses the slope just above z. It also returns the kinks that lie above.
func (e edge) slopeAfter(z float64) (interval.Interval, []kink) {
	slope, above := interval.Point(e.slope), e.kinks
	for i, k := range e.kinks {
		if k.knot <= z {
			above = e.kinks[i+1:]
		}
		if (k.knot <= z) != k.left {
			slope = slope.Shift(k.rising())
		}
	}
	return slope, above
}

// trace appends the pieces of the edge on a finite span, of which there is at least one.
func (e edge) trace(pieces []piece, span interval.Interval) []piece {
	p := piece{to: span.Lo}
	if e.slope != 0 {
		p.end = offset(span.Lo, e.anchor).Scale(e.slope)
	}
	for _, k := range e.kinks {
		if (k.knot <= span.Lo) != k.left {
			p.end = p.end.Add(offset(span.Lo, k.knot).Scale(k.rising()))
		}
	}
	slope, above := e.slopeAfter(span.Lo)
	advance := func(to float64) {
		if p = (piece{p.to, to, p.end, p.end, slope}); slope != (interval.Interval{}) {
			p.end = p.start.Add(offset(to, p.from).Mul(slope))
		}
		pieces = append(pieces, p)
	}
	for _, k := range above {
		if k.knot >= span.Hi {
			break
		}
		if k.knot > p.to {
			advance(k.knot)
		}
		slope = slope.Shift(k.weight)
	}
	advance(span.Hi)
	return pieces
}

// values encloses the values on the pieces.
func values(pieces []piece) interval.Interval {
	hull := pieces[0].start
	for _, p := range pieces {
		hull = hull.Hull(p.end)
	}
	return hull
}

// slopes encloses the slope of every chord of the edge within a span.
func (e edge) slopes(span interval.Interval) interval.Interval {
	slope, above := e.slopeAfter(span.Lo)
	hull := slope
	for i, k := range above {
		if k.knot >= span.Hi {
			break
		}
		slope = slope.Shift(k.weight)
		if i+1 == len(above) || above[i+1].knot > k.knot {
			hull = hull.Hull(slope)
		}
	}
	return hull
}

// isMonotone reports whether the pieces all rise, or all fall.
func isMonotone(pieces []piece) bool {
	slopes := pieces[0].slope
	for _, p := range pieces {
		slopes = slopes.Hull(p.slope)
	}
	return !slopes.Contains(0)
}
