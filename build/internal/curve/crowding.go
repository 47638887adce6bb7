package curve

import (
	"context"

	"github.com/relu2onnx/relu2onnx/interval"
)

// needsMoreKnots reports whether every broken line within tolerance of f on x has more knots
// than the options allow. It takes a few values of f for each knot, where drawing the line
// takes dozens and a proof, and it finds about half of the knots.
//
// A line within tolerance of f at a and c is within tolerance of the chord between them. So
// if f is further than twice that from the chord at some b, a knot lies between a and c.
// Splitting such a span at b gives two with no knot in common.
func needsMoreKnots(ctx context.Context, f interval.Func, x interval.Interval, tolerance float64, options LineOptions) (bool, error) {
	type sample struct {
		x float64
		y interval.Interval
	}
	type span struct{ a, b, c sample }
	at := func(x float64) sample { return sample{x, f(interval.Variable(interval.Point(x), 0))[0]} }
	var bent []span
	examine := func(a, c sample) (knots int) {
		// Off the middle, or an odd function would look straight.
		b := at(min(max(options.Knots.Round(float64(0.55*a.x)+float64(0.45*c.x)), a.x), c.x))
		fraction := interval.Point(b.x).Shift(-a.x).Div(interval.Point(c.x).Shift(-a.x))
		if b.y.Sub(a.y).Sub(c.y.Sub(a.y).Mul(fraction)).Mig() <= 2*tolerance {
			return 0
		}
		bent = append(bent, span{a, b, c})
		return 1
	}
	knots := examine(at(x.Lo), at(x.Hi))
	for len(bent) > 0 && knots <= options.MaxKnots && ctx.Err() == nil {
		s := bent[0]
		bent = bent[1:]
		knots += max(examine(s.a, s.b)+examine(s.b, s.c)-1, 0)
	}
	return knots > options.MaxKnots, ctx.Err()
}
