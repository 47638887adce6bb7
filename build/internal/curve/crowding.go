package curve

import (
	"context"
	"math"

	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/network"
)

// knotCounter finds spans in which every broken line within tolerance of f has a knot. That takes a
// few values of f for each knot, where drawing the line takes dozens and a proof.
//
// A line within tolerance of f at a and c is within tolerance of the chord between them. So
// if f is further than twice that from the chord at some b, a knot lies between a and c.
type knotCounter struct {
	f         interval.Func
	tolerance float64
	knots     network.Type
}

type sample struct {
	x float64
	y interval.Interval
}

func (b knotCounter) at(x float64) sample {
	return sample{x, Enclosure(b.f, x)}
}

// between returns the sample about the fraction t of the way from lo to hi.
func (b knotCounter) between(lo, hi, t float64) sample {
	return b.at(min(max(b.knots.Round(float64((1-t)*lo)+float64(t*hi)), lo), hi))
}

// forceKnot reports whether the inner sample proves a knot between the other two.
func (b knotCounter) forceKnot(first, inner, last sample) bool {
	fraction := interval.Point(inner.x).Shift(-first.x).Div(interval.Point(last.x).Shift(-first.x))
	return inner.y.Sub(first.y).Sub(last.y.Sub(first.y).Mul(fraction)).Mig() > 2*b.tolerance
}

// provesMore reports whether x is proved to need more than so many knots. It finds about half of
// them, wherever they crowd: splitting a bent span gives two with no knot in common.
func (b knotCounter) provesMore(ctx context.Context, x interval.Interval, most int) (bool, error) {
	type span struct{ first, inner, last sample }
	var bent []span
	examine := func(first, last sample) (knots int) {
		const offCentre = 0.45 // in the middle, an odd function would look straight
		inner := b.between(first.x, last.x, offCentre)
		if !b.forceKnot(first, inner, last) {
			return 0
		}
		bent = append(bent, span{first, inner, last})
		return 1
	}
	knots := examine(b.at(x.Lo), b.at(x.Hi))
	for len(bent) > 0 && knots <= most && ctx.Err() == nil {
		s := bent[0]
		bent = bent[1:]
		knots += max(examine(s.first, s.inner)+examine(s.inner, s.last)-1, 0)
	}
	return knots > most, ctx.Err()
}

// suggestsMore reports whether x needs more than so many knots, to judge by a poll. It cuts x into
// twice as many spans, and finds a knot in three quarters of those that it tries, where half
// would do. A function that is rough all over is thus refused after a few hundred values.
func (b knotCounter) suggestsMore(x interval.Interval, most int) bool {
	const polled = 64 // empirical: more take longer, and misjudge less often
	length, straight := 1/(2*float64(max(most, 1))), 0
	for i := range polled {
		start := float64(scattered(i) * (1 - length))
		if !b.isBent(b.between(x.Lo, x.Hi, start), b.between(x.Lo, x.Hi, start+length)) {
			straight++
			if straight > polled/4 {
				return false
			}
		}
	}
	return true
}

// isBent reports whether any of a few samples proves a knot between these two.
func (b knotCounter) isBent(first, last sample) bool {
	const tries = 8 // empirical: fewer miss more knots, and leave the refusal to a slower test
	for i := range tries {
		if b.forceKnot(first, b.between(first.x, last.x, scattered(i)), last) {
			return true
		}
	}
	return false
}

// scattered returns the i-th of the golden-ratio low-discrepancy sequence in (0, 1).
func scattered(i int) float64 {
	_, fraction := math.Modf(float64(float64(i+1) * math.Phi))
	return fraction
}
