package unary

import (
	"context"
	"fmt"
	"slices"

	"github.com/relu2onnx/relu2onnx/build/internal/curve"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// skeleton is a function made of broken lines and exact squares:
//
//	line + |gated| + sum sign * inner^2
//
// A network computes it but for the errors of its squares. How it was found does not
// matter to its distance from a function, which is proved afterwards.
type skeleton struct {
	line    curve.Line
	gated   *skeleton
	squares []signedSquare // from the shallowest to the deepest
}

type signedSquare struct {
	sign  float64
	inner *skeleton
	// over is nil, or a positive line by which the square is divided. inner is then a line with the same knots.
	over *skeleton
}

// ratio encloses inner/over, which is monotone between knots.
func (s signedSquare) ratio() interval.Interval {
	var ratio interval.Interval
	for i, p := range s.inner.line.Points {
		at := interval.Point(p.Y).Div(interval.Point(s.over.line.Points[i].Y))
		if ratio = ratio.Hull(at); i == 0 {
			ratio = at
		}
	}
	return ratio
}

// parts returns the skeleton and all those inside it.
func (s *skeleton) parts() []*skeleton {
	parts := []*skeleton{s}
	if s.gated != nil {
		parts = append(parts, s.gated.parts()...)
	}
	for _, square := range s.squares {
		parts = append(parts, square.inner.parts()...)
		if square.over != nil {
			parts = append(parts, square.over)
		}
	}
	return parts
}

// knots returns those of all the lines, with the two ends.
func (s *skeleton) knots() []float64 {
	var knots []float64
	for _, part := range s.parts() {
		for _, p := range part.line.Points {
			knots = append(knots, p.X)
		}
	}
	slices.Sort(knots)
	return slices.Compact(knots)
}

// String names the skeleton. Each square raises the degree of its cells by one.
func (s *skeleton) String() string {
	kind := [...]string{"linear", "quadratic", "cubic", "quartic"}[s.countSquares()]
	if s.quotient() != nil {
		kind = "rational"
	}
	return fmt.Sprintf("%d-piece %s table", len(s.knots())-1, kind)
}

// quotient returns the skeleton's square that has a divisor, or nil.
func (s *skeleton) quotient() *signedSquare {
	if s.gated != nil {
		return s.gated.quotient()
	}
	if len(s.squares) == 0 || s.squares[0].over == nil {
		return nil
	}
	return &s.squares[0]
}

// from returns the skeleton as a function between the knot lo and the next.
func (s *skeleton) from(lo float64) interval.Func {
	i := s.line.Piece(lo)
	anchor, slope := s.line.Points[i], s.line.Slope(i)
	var terms []interval.Func
	if s.gated != nil {
		inner := s.gated.from(lo)
		terms = append(terms, func(x interval.Series) interval.Series {
			w := inner(x)
			if w[0].Contains(0) { // its terms cancel, so a closer look often settles its sign
				w = confined(w, interval.RangeOn(inner, x[0], 4))
			}
			return w.Abs()
		})
	}
	for _, square := range s.squares {
		inner := square.inner.from(lo)
		sign := interval.Point(square.sign)
		term := func(x interval.Series) interval.Series { return inner(x).Sqr().Scale(sign) }
		if square.over != nil {
			numerator, over := term, square.over.from(lo)
			term = func(x interval.Series) interval.Series { return numerator(x).Div(over(x)) }
		}
		terms = append(terms, term)
	}
	return func(x interval.Series) interval.Series {
		sum := x.Shift(interval.Point(-anchor.X)).Scale(slope).Shift(interval.Point(anchor.Y))
		for _, term := range terms {
			sum = sum.Add(term(x))
		}
		return sum
	}
}

// confined returns the series of a function whose values are known to lie in the given range.
func confined(s interval.Series, values interval.Interval) interval.Series {
	if common, ok := s[0].Intersect(values); ok {
		return append(interval.Series{common}, s[1:]...)
	}
	return s
}

// distance bounds |f - s| between the skeleton's ends, with about the given slack.
func (s *skeleton) distance(ctx context.Context, f interval.Func, degree int, slack float64) (float64, error) {
	knots, worst := s.knots(), 0.0
	for i, lo := range knots[:len(knots)-1] {
		fit := s.from(lo)
		miss, err := extent(ctx, func(x interval.Series) interval.Series { return f(x).Sub(fit(x)) },
			interval.Interval{Lo: lo, Hi: knots[i+1]}, degree+3, slack)
		if err != nil {
			return 0, err
		}
		worst = max(worst, miss.Mag())
	}
	return worst, nil
}

// extent encloses the range of f on x, with about the given slack.
func extent(ctx context.Context, f interval.Func, x interval.Interval, order int, slack float64) (interval.Interval, error) {
	const maxCells = 1 << 12 // empirical: after so many the enclosure is taken as it is
	result, err := interval.Extent(ctx, f, x, interval.ExtentOptions{Abs: slack, Order: order, MaxCells: maxCells})
	return result.Proved, err
}
