package graph

import (
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/analysis/program"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// The forms of a graph are those of its program.
type (
	form = program.Form
	term = program.Term
)

// An accumulator sums multiples of forms, in time that grows with their terms alone.
type accumulator struct {
	sum   form
	place []int // for each value, one more than its index in sum.Terms, or 0
}

func (a *accumulator) add(factor interval.Interval, f form) {
	if f.Bias != (interval.Interval{}) {
		a.sum.Bias = a.sum.Bias.Add(factor.Mul(f.Bias))
	}
	for _, t := range f.Terms {
		if missing := t.Value + 1 - len(a.place); missing > 0 {
			a.place = append(a.place, make([]int, missing)...)
		}
		product := factor
		if t.Weight != identity.slope {
			product = factor.Mul(t.Weight)
		}
		if k := a.place[t.Value]; k > 0 {
			a.sum.Terms[k-1].Weight = a.sum.Terms[k-1].Weight.Add(product)
		} else {
			a.sum.Terms = append(a.sum.Terms, term{Value: t.Value, Weight: product})
			a.place[t.Value] = len(a.sum.Terms)
		}
	}
}

// take returns the sum plus a constant, and starts a new sum.
func (a *accumulator) take(constant interval.Interval) form {
	for _, t := range a.sum.Terms {
		a.place[t.Value] = 0
	}
	terms := slices.DeleteFunc(a.sum.Terms, func(t term) bool { return t.Weight == interval.Interval{} })
	f := form{Terms: slices.Clone(terms), Bias: a.sum.Bias.Add(constant)}
	a.sum = form{Terms: terms[:0]}
	return f
}
