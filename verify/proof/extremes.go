package proof

import (
	"math"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// values encloses a model on its cell.
func (b *basis) values(m *taylorModel) interval.Interval {
	total := m.rest.Shift(m.terms[0])
	for i := 1 + b.inputs + len(b.squares) + len(b.crosses); i < len(m.terms); i++ {
		if b.even[i] {
			total = total.Add(interval.Interval{Hi: 1}.Scale(m.terms[i]))
		} else {
			total = total.Widen(m.terms[i])
		}
	}
	var quadratic interval.Interval
	for v := range b.inputs {
		slope, curve := b.along(m, v)
		quadratic = quadratic.Add(arc(interval.Point(slope), curve, interval.Symmetric(1)))
	}
	separate := quadratic
	for _, t := range b.crosses {
		quadratic = quadratic.Widen(m.terms[t.c])
	}
	if quadratic != separate {
		quadratic = quadratic.Meet(interval.Interval{Lo: -b.summit(m, -1), Hi: b.summit(m, 1)})
	}
	if b.inputs == 1 {
		return total.Add(quadratic).Meet(m.rest.Add(bernsteinHull(m.terms)))
	}
	return total.Add(quadratic)
}

// bernsteinHull encloses a polynomial on [-1, 1] by its Bernstein coefficients. Unlike its terms, those show that
// a cubic which just reaches 0 at an end does not cross it.
//
// It is Horner's rule: the coefficients of v p + c, of degree n, are (i p[i-1] - (n - i) p[i])/n + c. None exceeds the
// sum S of the terms' sizes. A step enlarges no earlier error, and adds less than 5uS, with u = 2^-53, and what underflows.
func bernsteinHull(terms []float64) interval.Interval {
	var p [maxDegree + 1]float64
	size := 0.0
	for n := range terms {
		c, before := terms[len(terms)-1-n], 0.0
		for i, own := range p[:n+1] {
			p[i], before = (float64(float64(i)*before)-float64(float64(n-i)*own))/float64(max(n, 1))+c, own
		}
		size += math.Abs(c)
	}
	if !(size < 0x1p1000) {
		return interval.Entire()
	}
	hull := interval.Interval{Lo: slices.Min(p[:len(terms)]), Hi: slices.Max(p[:len(terms)])}
	return hull.Widen(math.FMA(size, 6*maxDegree*0x1p-53, 0x1p-1000))
}

// along returns the terms of a model in one variable alone, up to its square.
func (b *basis) along(m *taylorModel, variable int) (slope, curve float64) {
	if b.degree >= 2 {
		curve = m.terms[b.squares[variable]]
	}
	return m.terms[1+variable], curve
}

// arc encloses slope*t + curve*t^2 for t in a span.
func arc(slope interval.Interval, curve float64, span interval.Interval) interval.Interval {
	low, high := slope.Add(interval.Point(curve).Scale(span.Lo)), slope.Add(interval.Point(curve).Scale(span.Hi))
	hull := low.Scale(span.Lo).Hull(high.Scale(span.Hi))
	if curve != 0 && slope.Add(span.Scale(curve).Scale(2)).Contains(0) {
		hull = hull.Hull(slope.Sqr().Div(interval.Point(curve).Scale(-4)))
	}
	return hull
}

// summit bounds sign times the terms of degree 1 and 2 from above. It expands them about
// a guess at their peak, where for steps s and t in two variables
//
//	c s t <= |c| (s^2 + t^2)/2.
//
// That is exact for a concave function of x + y, which a term by term bound is not.
func (b *basis) summit(m *taylorModel, sign float64) float64 {
	at := b.peak(m, sign)
	var total interval.Interval
	slopes, curves := make([]interval.Interval, b.inputs), make([]float64, b.inputs)
	for v, x := range at {
		slope, curve := b.along(m, v)
		rise := interval.Point(sign * curve).Scale(x)
		total = total.Add(rise.Shift(sign * slope).Scale(x))
		slopes[v], curves[v] = rise.Scale(2).Shift(sign*slope), sign*curve
	}
	for _, t := range b.crosses {
		c, v, w := interval.Point(sign*m.terms[t.c]), t.a-1, t.b-1
		total = total.Add(c.Scale(at[v]).Scale(at[w]))
		slopes[v], slopes[w] = slopes[v].Add(c.Scale(at[w])), slopes[w].Add(c.Scale(at[v]))
		half := interval.MulUp(c.Mag(), 0.5)
		curves[v], curves[w] = interval.AddUp(curves[v], half), interval.AddUp(curves[w], half)
	}
	for v, x := range at {
		total = total.Add(arc(slopes[v], curves[v], interval.Symmetric(1).Shift(-x)))
	}
	return total.Hi
}
