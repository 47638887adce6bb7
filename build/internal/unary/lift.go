package unary

import (
	"math"
	"slices"

	"github.com/relu2onnx/relu2onnx/build/internal/curve"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// lift returns the skeleton that equals a row of cells. Each of its parts is found by its
// values at the knots: the inner ones from the cells' leading coefficients, and the lines
// from what is left.
func lift(cells []cell, s shape, t hingeLayout) *skeleton {
	knots, values := []float64{cells[0].lo}, []float64{cells[0].p.At(-1)}
	for _, c := range cells {
		knots, values = append(knots, c.hi), append(values, c.p.At(1))
	}
	floor, gated := gate(cells)
	sign := cells[0].sign
	if gated {
		for i, x := range knots {
			values[i] = cells[max(i-1, 0)].sign * (values[i] - floor.At(x).Mid())
		}
		sign = 1
	}
	l, top := lifter{cells, knots, t.centre(knots)}, part{knots, values, &skeleton{}}
	switch {
	case s.teeth:
		top.add(sign, l.teeth())
	case s.isRational():
		p, w := l.quotient()
		if top.add(sign, p); len(top.squares) > 0 {
			top.squares[0].over = w.finish()
		}
	case s.degree == 2:
		top.add(sign, l.zigzag(func(i int) float64 { return cells[i].sign * cells[i].p[2] }))
	case s.degree == 3:
		top.add(sign, l.parabolas(s.lever))
	case s.degree == 4:
		start, side, rest := balance(cells)
		top.add(sign*side, l.zigzag(func(i int) float64 { return side * rest[i] }))
		top.add(sign, l.parabolas(start))
	}
	fit := top.finish()
	fit.line.Points = l.corners(fit.line.Points, floor)
	if gated {
		return &skeleton{line: floor, gated: fit}
	}
	return fit
}

// corners drops the points at which L runs straight, unless the floor bends there.
func (l lifter) corners(points []curve.Point, floor curve.Line) []curve.Point {
	kept := points[:0]
	for i, p := range points {
		samePlace := func(q curve.Point) bool { return q.X == p.X }
		if i == len(l.cells) || !l.cells[i].straight || slices.ContainsFunc(floor.Points, samePlace) {
			kept = append(kept, p)
		}
	}
	return kept
}

// teeth returns P, which rises from 0 and falls back.
func (l lifter) teeth() part {
	values := []float64{max(-2*l.cells[0].g, 0)}
	for _, c := range l.cells {
		values = append(values, max(2*c.g, 0))
	}
	return part{l.knots, values, &skeleton{}}
}

// lifter builds the inner parts of a skeleton.
type lifter struct {
	cells []cell
	knots []float64
	pivot int
}

// part is a skeleton under construction, with the values that it must take at the knots.
type part struct {
	knots, values []float64
	*skeleton
}

func (p part) add(sign float64, inner part) {
	if slices.Min(inner.values) != slices.Max(inner.values) || len(inner.squares) > 0 {
		p.squares = append(p.squares, signedSquare{sign: sign, inner: inner.finish()})
	}
}

// finish gives the line what the squares leave.
func (p part) finish() *skeleton {
	for i, x := range p.knots {
		y := p.values[i]
		for _, square := range p.squares {
			y -= square.valueAt(i)
		}
		p.line.Points = append(p.line.Points, curve.Point{X: x, Y: y})
	}
	return p.skeleton
}

// valueAt returns the value at knot i of a skeleton without a gate.
func (s *skeleton) valueAt(i int) float64 {
	y := s.line.Points[i].Y
	for _, square := range s.squares {
		y += square.valueAt(i)
	}
	return y
}

func (s signedSquare) valueAt(i int) float64 {
	inner := s.inner.valueAt(i)
	if s.over != nil {
		return s.sign * inner * inner / s.over.valueAt(i)
	}
	return float64(s.sign * inner * inner)
}

// values returns the range over the knots of a skeleton without a gate.
func (s *skeleton) values() interval.Interval {
	values := interval.Point(s.valueAt(0))
	for i := range s.line.Points {
		values = values.Hull(interval.Point(s.valueAt(i)))
	}
	return values
}

// parabolas returns G = A + R^2, from its first value.
func (l lifter) parabolas(start float64) part {
	g := part{l.knots, []float64{start}, &skeleton{}}
	for i, c := range l.cells {
		g.values = append(g.values, g.values[i]+(c.g+c.g))
	}
	g.add(1, l.zigzag(func(i int) float64 { return l.cells[i].q }))
	return g
}

// balance places G for cells of degree 4. It returns a first value for which the
// coefficients of t^2 that G^2 leaves over all have one sign, that sign, and those
// coefficients. Raising G by d lowers each by 2qd.
func balance(cells []cell) (start, side float64, rest []float64) {
	level, starts := 0.0, interval.Interval{Lo: math.Inf(1), Hi: math.Inf(-1)}
	for _, c := range cells {
		left := math.FMA(-2*c.q, level+c.g-c.q, math.FMA(-c.g, c.g, c.sign*c.p[2]))
		rest, level = append(rest, left), level+(c.g+c.g)
		if left != 0 || c.q != 0 {
			starts.Lo, starts.Hi = min(starts.Lo, left/(2*c.q)), max(starts.Hi, left/(2*c.q))
		}
	}
	// The nearer G stays to 0, the less the error of its own square is magnified.
	start, side = starts.Hi, -1
	if centre := -float64(level / 2); math.Abs(starts.Lo-centre) < math.Abs(starts.Hi-centre) {
		start, side = starts.Lo, 1
	}
	if math.IsInf(start, 0) {
		start = 0 // no value serves, and the proof will say so
	}
	for i, c := range cells {
		rest[i] = math.FMA(-2*c.q, start, rest[i])
	}
	return start, side, rest
}

// zigzag returns a line whose square has the given coefficient of t^2 on each cell. That
// fixes the size of each step. The directions are chosen to keep the line in a narrow strip
// above 0, and on its floor at the pivot if that costs little, since it then needs no bias.
func (l lifter) zigzag(coefficient func(i int) float64) part {
	steps := make([]float64, len(l.cells))
	for i := range steps {
		steps[i] = 2 * math.Sqrt(max(coefficient(i), 0))
	}
	// Empirical: the widths to try, as multiples of the largest step, and the widening that costs the
	// square as much as a bias does.
	rooms := []float64{1, 1.04, 1.1, 1.2, 1.35}
	const biasPenalty = 1.1
	largest := slices.Max(steps)
	var best []float64
	least := math.Inf(1)
	for _, from := range []int{l.pivot, max(slices.Index(steps, largest), 0)} {
		for _, room := range rooms {
			values := stepWithin(steps, from, float64(largest*room))
			floor, width := slices.Min(values), slices.Max(values)-slices.Min(values)
			if values[l.pivot] != floor {
				width *= biasPenalty
			}
			if best == nil || width < least {
				for i := range values {
					values[i] -= floor
				}
				best, least = values, width
			}
		}
	}
	return part{l.knots, best, &skeleton{}}
}

// stepWithin takes the steps both ways from a knot at 0, inside a strip above it as far as they allow.
func stepWithin(steps []float64, from int, width float64) []float64 {
	values, strip := make([]float64, len(steps)+1), interval.Interval{Hi: width}
	move := func(from, step float64) float64 {
		// Ending near an edge leaves the most room for the next step.
		up, down := strip.Hi-(from+step), from-step-strip.Lo
		to := from - step
		if up >= 0 && (down < 0 || up < down) || up < 0 && up > down {
			to = from + step
		}
		strip.Lo, strip.Hi = min(strip.Lo, to), max(strip.Hi, to)
		return to
	}
	for i := from; i < len(steps); i++ {
		values[i+1] = move(values[i], steps[i])
	}
	for i := from - 1; i >= 0; i-- {
		values[i] = move(values[i+1], steps[i])
	}
	return values
}
