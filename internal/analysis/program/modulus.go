package program

import (
	"math"

	"github.com/relu2onnx/relu2onnx/internal/base/queue"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// Modulus bounds |f(a) - f(b)| over all a and b in x that are at most delta apart. The
// function must be defined on x, but need have no finite slope.
func (f *Function) Modulus(x interval.Interval, delta float64) float64 {
	const usual = 1.03 // empirical
	return f.SharpModulus(x, delta, usual)
}

// SharpModulus is [Function.Modulus], and works until it is within the given factor of the truth.
func (f *Function) SharpModulus(x interval.Interval, delta, sharp float64) float64 {
	switch {
	case delta == 0:
		return 0
	case f.Line != nil:
		return interval.MulUp(f.Line.Slope(x).Mag(), delta)
	case !x.IsFinite():
		return math.Inf(1)
	}
	whole := math.Inf(1)
	if f.compiled != nil {
		whole = f.compiled.Modulus(formula.Box{x}, []float64{delta})[0]
	}
	return f.refineModulus(x, min(delta, x.Width()), whole, sharp)
}

// refineModulus lowers a known bound by branch and bound.
//
// Cover x with cells. If a <= b and a lies in a cell, both lie in that cell lengthened by
// delta. There the difference is at most the width of f's enclosure, and at most delta
// times its steepest slope.
func (f *Function) refineModulus(x interval.Interval, delta, known, sharp float64) float64 {
	// Empirical: they decide only when to stop.
	const cellsPerDelta = 32
	splits := int(48 / math.Sqrt(sharp-1))
	type cell struct {
		interval.Interval
		bound float64
	}
	seen := 0.0
	open := queue.New(func(a, b cell) bool { return a.bound > b.bound })
	examine := func(c interval.Interval) {
		over := f.Series(interval.Variable(interval.Interval{Lo: c.Lo, Hi: min(interval.AddUp(c.Hi, delta), x.Hi)}, 1))
		open.Push(cell{c, min(over[0].Width(), interval.MulUp(over[1].Mag(), delta))})
	}
	examine(x)
	for range splits {
		worst := open.First()
		if at := f.Series(interval.Variable(interval.Point(worst.Mid()), 1)); at[1].IsFinite() {
			seen = max(seen, at[1].Mig()*min(delta, worst.Width()))
		}
		if min(worst.bound, known) <= sharp*seen || worst.Width() < delta/cellsPerDelta || math.Nextafter(worst.Lo, worst.Hi) == worst.Hi {
			break
		}
		lo, hi := open.Pop().Bisect()
		examine(lo)
		examine(hi)
	}
	return min(open.First().bound, known)
}
