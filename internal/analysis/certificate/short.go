package certificate

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// This file helps a builder to keep its hints short.

// shortDigits is how many decimal digits of a size matter to a checker. It is empirical.
const shortDigits = 4

// ShortAbove returns a number of few decimal digits that is at least x.
func ShortAbove(x float64) float64 { return above(x, shortDigits) }

// ShortAround returns an interval that holds x, and has ends of few decimal digits. They move by little
// of their own size, and of the given one.
func ShortAround(x interval.Interval, size float64) interval.Interval {
	if !x.IsFinite() || size == 0 {
		return x
	}
	_, large := math.Frexp(x.Mag())
	_, small := math.Frexp(size)
	digits := shortDigits + max(large-small+2, 0)*3/10
	return interval.Interval{Lo: 0 - above(-x.Lo, digits), Hi: above(x.Hi, digits)}
}

// ShortNear returns a number with few digits within about the slack of x.
func ShortNear(x, slack float64) float64 {
	_, bits := math.Frexp(slack)
	exponent := int(math.Floor(float64(bits) * (math.Ln2 / math.Ln10)))
	steps := math.Round(x / math.Pow10(exponent))
	if !(slack > 0 && math.Abs(steps) < 1e15) {
		return x
	}
	short, _ := strconv.ParseFloat(strconv.FormatInt(int64(steps), 10)+"e"+strconv.Itoa(exponent), 64)
	return short
}

func above(x float64, digits int) float64 {
	const allDigits = 15
	if digits >= allDigits || !(0x1p-1000 < math.Abs(x) && math.Abs(x) < 0x1p1000) {
		return x
	}
	for raised := x; ; raised += math.Abs(x) / 4 / math.Pow10(digits) {
		if short, _ := strconv.ParseFloat(strconv.FormatFloat(raised, 'e', digits-1, 64), 64); short >= x { // FormatFloat's own output
			return short
		}
	}
}

// Collect sorts terms in place, joins those of one index, and drops zeros.
func Collect(terms []Term) []Term {
	slices.SortStableFunc(terms, func(a, b Term) int { return cmp.Compare(a.Index, b.Index) })
	joined := terms[:0]
	for _, t := range terms {
		if last := len(joined) - 1; last >= 0 && joined[last].Index == t.Index {
			joined[last].Weight += t.Weight
		} else {
			joined = append(joined, t)
		}
	}
	return slices.DeleteFunc(joined, func(t Term) bool { return t.Weight == 0 })
}
