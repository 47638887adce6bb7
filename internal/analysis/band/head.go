package band

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sort"

	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/internal/maths/polyline"
	"github.com/relu2onnx/relu2onnx/network"
)

// Head is the end of a network for one output: hinges that all read one float t, and the rows after them.
// Its numbers are those that the network stores.
type Head struct {
	Type   network.Type
	Hinges []Hinge
	// The rows of the first layer read the hinges, and the others the relus of the layer before. The last
	// layer is one row: the output.
	Layers [][]network.Row
}

// Hinge is the neuron relu(t - Knot), or relu(Knot - t) if Left is set.
type Hinge struct {
	Knot float64
	Left bool
}

// Size counts the neurons, and about the nonzeros.
func (h Head) Size() network.Measures {
	m := network.Measures{Relus: len(h.Hinges) - 1, Nonzeros: 2 * len(h.Hinges)}
	for _, layer := range h.Layers {
		for _, row := range layer {
			m.Relus, m.Nonzeros = m.Relus+1, m.Nonzeros+len(row.Terms)
		}
	}
	return m
}

// line returns a row on the hinges as a broken line. Those of each direction are summed from the end at
// which they are all 0, so that small values keep their digits.
func (h Head) line(row network.Row) polyline.Line {
	var knots []float64
	for _, t := range row.Terms {
		knots = append(knots, h.Hinges[t.Input].Knot)
	}
	if slices.Sort(knots); len(knots) == 0 {
		knots = []float64{0}
	}
	knots = slices.Compact(knots)
	n := len(knots)
	right, left := make([]interval.Interval, n), make([]interval.Interval, n)
	for _, t := range row.Terms {
		hinge := h.Hinges[t.Input]
		i, _ := slices.BinarySearch(knots, hinge.Knot)
		if hinge.Left {
			left[i] = left[i].Shift(t.Weight)
		} else {
			right[i] = right[i].Shift(t.Weight)
		}
	}
	l := polyline.Line{Knots: make([]interval.Interval, n), Values: make([]interval.Interval, n), Slopes: make([]interval.Interval, n+1)}
	value := interval.Point(row.Bias)
	for i, knot := range knots {
		if i > 0 {
			value = value.Add(interval.Point(knot).Shift(-knots[i-1]).Mul(l.Slopes[i]))
		}
		l.Knots[i], l.Values[i], l.Slopes[i+1] = interval.Point(knot), value, l.Slopes[i].Add(right[i])
	}
	var fall interval.Interval
	value = interval.Interval{}
	for i, knot := range slices.Backward(knots) {
		if i < n-1 {
			value = value.Add(interval.Point(knots[i+1]).Shift(-knot).Mul(fall))
		}
		fall = fall.Add(left[i])
		l.Values[i], l.Slopes[i] = l.Values[i].Add(value), l.Slopes[i].Sub(fall)
	}
	return l
}

// outline is a broken line that is near a head in exact arithmetic.
type outline struct {
	polyline.Line
	blurs []float64 // their distance on the piece after each knot; nil if they are the same
}

func (o outline) blurOn(t interval.Interval) (blur float64) {
	first := sort.Search(len(o.blurs), func(i int) bool { return o.Knots[i+1].Lo >= t.Lo })
	for i := first; i < len(o.blurs) && o.Knots[i].Lo <= t.Hi; i++ {
		blur = max(blur, o.blurs[i])
	}
	return blur
}

// maxOutlineWork limits the products of one outline: a few seconds' worth.
const maxOutlineWork = 1 << 27

var errTooIntricate = errors.New("it has too many pieces for its size")

// outline returns the head's within reach. With several layers its corners are at the knots, and about where
// the rows of the second layer change their sign.
func (h Head) outline(ctx context.Context, reach interval.Interval) (outline, error) {
	if len(h.Layers) == 1 {
		return outline{Line: h.line(h.Layers[0][0])}, nil
	}
	var first []polyline.Line
	for _, row := range h.Layers[0] {
		first = append(first, h.line(row))
	}
	ends := []float64{reach.Hi}
	for _, hinge := range h.Hinges {
		if reach.Lo < hinge.Knot && hinge.Knot < reach.Hi {
			ends = append(ends, hinge.Knot)
		}
	}
	slices.Sort(ends)
	cost := len(first)
	for _, row := range slices.Concat(h.Layers[1:]...) {
		cost += 1 + len(row.Terms)
	}
	var blurs []float64
	from := h.at(first, reach.Lo)
	corners := []polyline.Point{from.corner()}
	for _, end := range slices.Compact(ends) {
		for _, t := range append(crossings(from, h.at(first, end)), end) {
			if len(corners) > maxOutlineWork/cost || ctx.Err() != nil {
				return outline{}, cmp.Or(ctx.Err(), errTooIntricate)
			}
			to := h.at(first, t)
			corners, blurs, from = append(corners, to.corner()), append(blurs, h.blur(from, to)), to
		}
	}
	o := outline{polyline.Line{Slopes: make([]interval.Interval, len(corners)+1)}, blurs}
	for i, p := range corners {
		if o.Knots, o.Values = append(o.Knots, interval.Point(p.X)), append(o.Values, interval.Point(p.Y)); i > 0 {
			o.Slopes[i] = o.Values[i].Sub(o.Values[i-1]).Div(o.Knots[i].Sub(o.Knots[i-1]))
		}
	}
	return o, nil
}

// sample encloses every row of a head at one argument, before its relu.
type sample struct {
	t    float64
	sums [][]interval.Interval // by layer
}

func (s sample) output() interval.Interval { return s.sums[len(s.sums)-1][0] }

func (s sample) corner() polyline.Point { return polyline.Point{X: s.t, Y: s.output().Mid()} }

// at returns a sample, given the rows of the first layer as lines.
func (h Head) at(first []polyline.Line, t float64) sample {
	s := sample{t, make([][]interval.Interval, len(h.Layers))}
	for l, layer := range h.Layers {
		s.sums[l] = make([]interval.Interval, len(layer))
		for i, row := range layer {
			if l == 0 {
				s.sums[l][i] = first[i].At(t)
				continue
			}
			sum := interval.Point(row.Bias)
			for _, term := range row.Terms {
				if before := s.sums[l-1][term.Input]; !(before.Hi <= 0) {
					sum = sum.Add(before.Relu().Scale(term.Weight))
				}
			}
			s.sums[l][i] = sum
		}
	}
	return s
}

// crossings guesses where rows of the second layer are 0 between two samples. They ascend, and keep a distance.
func crossings(a, b sample) (points []float64) {
	const apart = 0x1p-20 // of the whole distance; empirical
	var shares []float64
	for i, sum := range a.sums[1] {
		if p, q := sum.Mid(), b.sums[1][i].Mid(); p < 0 != (q < 0) {
			shares = append(shares, p/(p-q))
		}
	}
	slices.Sort(shares)
	last, lastShare := a.t, 0.0
	for _, share := range shares {
		if t := a.t + float64(share*(b.t-a.t)); lastShare+apart < share && share < 1-apart && last < t && t < b.t {
			points, last, lastShare = append(points, t), t, share
		}
	}
	return points
}

// blur bounds the distance from the head to the line through two corners, with no knot between them.
//
// The rows of the first layer are straight there. If a row is within e of its chord, its relu is within e of
// the chord's relu. That is straight too, unless its ends differ in sign, when it lies within the smaller of their
// sizes of its own chord.
func (h Head) blur(a, b sample) float64 {
	var before []float64
	for l, layer := range h.Layers {
		gaps := make([]float64, len(layer))
		for i, row := range layer {
			for k := 0; l > 0 && k < len(row.Terms); k++ {
				if t := row.Terms[k]; before[t.Input] != 0 {
					gaps[i] = interval.AddProductUp(gaps[i], max(t.Weight, -t.Weight), before[t.Input])
				}
			}
			if p, q := a.sums[l][i], b.sums[l][i]; l < len(h.Layers)-1 && (p.Lo < 0 && q.Hi > 0 || p.Hi > 0 && q.Lo < 0) {
				gaps[i] = interval.AddUp(gaps[i], min(p.Mag(), q.Mag()))
			}
		}
		before = gaps
	}
	return interval.AddUp(before[0], max(a.output().Rad(), b.output().Rad()))
}
