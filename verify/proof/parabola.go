package proof

import (
	"math"

	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// bulge bounds (z - from) (to - z) on the piece.
func (p piece) bulge() float64 {
	width := interval.SubUp(p.to, p.from)
	return interval.MulUp(interval.MulUp(width, width), 0.25)
}

// parabola encloses a function of a node z as curve*(z - mid)^2 + slope*(z - mid) + rest.
type parabola struct {
	curve, slope float64
	rest         interval.Interval
}

// against encloses the pieces minus a parabola. On a piece that difference is
//
//	g(from + h) = g(from) + g'(from) h - curve h^2.
//
// Its extremes lie at the ends, or where g' vanishes. There it is g(from) +
// g'(from)^2/(4 curve), and it is never further than curve*bulge from its chord.
func (z *state) against(pieces []piece, curve, slope float64) parabola {
	if !(math.Abs(curve)+math.Abs(slope) <= math.MaxFloat64) {
		curve, slope = 0, 0
	}
	miss := func(at, value interval.Interval) interval.Interval {
		if curve == 0 {
			return value.Sub(at.Scale(slope))
		}
		return value.Sub(at.Mul(at.Scale(curve).Shift(slope)))
	}
	from := offset(pieces[0].from, z.mid)
	start := miss(from, pieces[0].start)
	rest := start
	for _, p := range pieces {
		to := offset(p.to, z.mid)
		end := miss(to, p.end)
		here := start.Hull(end)
		if curve != 0 {
			entering := p.slope.Shift(-slope).Sub(from.Scale(curve).Scale(2))
			leaving := p.slope.Shift(-slope).Sub(to.Scale(curve).Scale(2))
			if entering.Hull(leaving).Contains(0) {
				vertex := start.Add(entering.Sqr().Div(interval.Point(curve).Scale(4)))
				here = here.Hull(vertex).Meet(here.Add(interval.Interval{Hi: p.bulge()}.Scale(curve)))
			}
		}
		rest, from, start = rest.Hull(here), to, end
	}
	return parabola{curve, slope, rest}
}
