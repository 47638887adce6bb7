package relative

import (
	"math"

	"github.com/relu2onnx/relu2onnx/build/internal/curve"
	"github.com/relu2onnx/relu2onnx/internal/analysis/band"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/network"
)

// An exponential looks the same on every cell of an even grid, but for its scale, and ReLUs without biases
// commute with scaling. So one set of them can bend all cells alike.
//
// Give each knot a hat as high as the function there, and add the hats up in three neurons, by their index
// modulo 3. A share s of the way across a cell, where the function grows from v to v*g, two of those are
//
//	A = v (1 - s),   B = v g s
//
// and the third is 0. So relu(B - r A) bends where g s = r (1 - s), and m such neurons draw m pieces in the
// cell. With a set for each of the three pairs, n hinges and 3m + 3 neurons give n m pieces. Nothing large cancels.
const phases = 3

// exponential returns that head, for a share of the goal.
func (f *fitter) exponential(share float64) (draft, error) {
	atEnd := f.Series(interval.Variable(interval.Point(f.Domain.Hi), 1))
	top, rate := atEnd[0].Mag(), atEnd[1].Mid()/atEnd[0].Mid()
	sign, offsets := math.Copysign(1, atEnd[0].Mid()), f.offsets(share)
	if sign < 0 {
		offsets = offsets.Neg()
	}
	if !(rate > 0 && top < f.dtype.Max()) {
		return draft{}, f.unreachable(math.Inf(1))
	}
	// Corners lie on the band's inner edge, and a chord of length h passes exp by a factor below exp(h^2/8).
	low, high := math.FMA(f.band.Rel, offsets.Lo, 1), math.FMA(f.band.Rel, offsets.Hi, 1)
	piece := math.Sqrt(8*logarithm(high/low)) / rate
	// The head is level where the absolute part covers all of the function.
	start := f.Domain.Lo
	if level := f.band.Abs * offsets.Width() / high; level > 0 {
		start = max(start, f.Domain.Hi-max(logarithm(top)-logarithm(level), 1)/rate)
	}
	if !((f.Domain.Hi-start)/piece <= float64(f.maxKnots)) {
		return draft{}, curve.ErrTooManyKnots
	}
	knots, bends := f.grid(start, piece, rate)
	corners := make([]curve.Point, len(knots))
	for i, knot := range knots {
		corners[i] = curve.Point{X: knot, Y: float64(low * math.Abs(curve.Value(f.Series, knot)))}
	}
	head := band.Head{Type: f.dtype, Layers: [][]network.Row{f.hats(corners), nil, nil}}
	for _, knot := range knots[:len(knots)-1] {
		head.Hinges = append(head.Hinges, band.Hinge{Knot: knot})
	}
	rows, sum := f.bend(float64(rate*(knots[1]-knots[0])), bends, sign)
	sum.Bias = f.normal(sign * f.band.Abs * offsets.Lo)
	head.Layers[1], head.Layers[2] = rows, []network.Row{sum}
	// Rounding is largest inside a cell, where the hats are as high as its chord.
	for i := range corners[1:] {
		corners[i].X = interval.Interval{Lo: knots[i], Hi: knots[i+1]}.Mid()
	}
	corners[len(corners)-1].X = knots[0]
	sensitivity := rate * math.FMA(rate, piece, 1) / float64(f.goal.Rad()*f.band.Rel)
	return f.usable(draft{head, f.noise(head, corners, f.radii(corners)), sensitivity})
}

func logarithm(x float64) float64   { return interval.Log(interval.Point(x)).Mid() }
func exponential(x float64) float64 { return interval.Exp(interval.Point(x)).Mid() }

// grid returns the knots from about start on, and the pieces of each cell, for the smallest head whose pieces
// are no longer than given. The knots have so few digits that they are even in either type.
func (f *fitter) grid(start, piece, rate float64) (knots []float64, bends int) {
	const digits, widestCell = 10, 2.5 // in e-folds: wider ones round more; empirical
	var least network.Measures
	for m := 1; m == 1 || float64(m)*piece*rate <= widestCell && float64(m-1)*piece < f.Domain.Hi-start; m++ {
		_, e := math.Frexp(float64(m) * piece)
		unit := math.Ldexp(1, e-digits)
		first, step := math.Floor(start/unit)*unit, math.Floor(float64(m)*piece/unit)*unit
		cells := max(int(math.Ceil((f.Domain.Hi-float64(first))/step)), 1)
		if size := (network.Measures{Relus: cells + phases*m, Nonzeros: (2+phases)*cells + 3*phases*m}); m == 1 || f.minimize.Less(size, least) {
			least, bends, knots = size, m, knots[:0]
			for i := range cells + 1 {
				knots = append(knots, f.normal(math.FMA(float64(i), step, first)))
			}
		}
	}
	return knots, bends
}

// hats returns the three sums of them, as rows on a hinge at each corner but the last.
func (f *fitter) hats(corners []curve.Point) []network.Row {
	rows := make([]network.Row, phases)
	rows[0].Bias = f.normal(corners[0].Y)
	for phase := range rows {
		points := make([]curve.Point, len(corners))
		for i, p := range corners {
			if points[i].X = p.X; i%phases == phase {
				points[i].Y = p.Y
			}
		}
		slopes := lineThrough(points).Slopes
		for i := range points[1:] {
			if weight := f.normal(slopes[i+1].Sub(slopes[i]).Mid()); weight != 0 {
				rows[phase].Terms = append(rows[phase].Terms, network.Term{Input: i, Weight: weight})
			}
		}
	}
	return rows
}

// bend returns the neurons that draw sign*exp(width*s) through m pieces of a cell, and their sum.
//
// B is the A of the next cell, where all its neurons pass it on, and their weights add up to 1. So the
// line starts as A, with a slope of -1, and each neuron adds its own from where it bends.
func (f *fitter) bend(width float64, m int, sign float64) (rows []network.Row, sum network.Row) {
	growth := exponential(width)
	at := func(j int) float64 { return exponential(width * float64(j) / float64(m)) }
	for a := range phases {
		b, slope := (a+1)%phases, -1.0
		for j := range m {
			s, next := float64(j)/float64(m), float64((at(j+1)-at(j))*float64(m))
			terms := []network.Term{{Input: b, Weight: 1}}
			if term := (network.Term{Input: a, Weight: f.normal(-growth * s / (1 - s))}); j > 0 && a < b {
				terms = []network.Term{term, terms[0]}
			} else if j > 0 {
				terms = append(terms, term)
			}
			sum.Terms = append(sum.Terms, network.Term{Input: len(rows), Weight: f.normal(sign * (next - slope) * (1 - s) / growth)})
			rows, slope = append(rows, network.Row{Terms: terms}), next
		}
	}
	return rows, sum
}
