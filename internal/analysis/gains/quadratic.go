package gains

import (
	"math"

	"github.com/relu2onnx/relu2onnx/internal/analysis/program"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// maxQuadratic limits the coordinates whose products are summed over a node before they are bounded. It is empirical.
const maxQuadratic = 8

// addProducts adds those of a variance or an inner product to a sum, as 2n+1 terms. With centres A and B,
//
//	ab = Ba + Ab - AB + (a-A)(b-B).
func (f *zonotope) addProducts(products []program.Product, values []zonotope, scratch *zonotope) {
	constant := remainder(products, values)
	for _, q := range products {
		a, b := &values[q.A], &values[q.B]
		ofA, ofB := q.Weight.Mul(interval.Point(b.centre)), q.Weight.Mul(interval.Point(a.centre))
		f.add(factorOf(ofA), a)
		f.add(factorOf(ofB), b)
		constant = constant.Sub(ofA.Mul(interval.Point(a.centre)))
	}
	scratch.start(factorOf(constant))
	scratch.measure()
	f.add(factor{value: 1}, scratch)
}

// remainder encloses the sum of w(a-A)(b-B) over the products. On the first coordinates t, let
// a - A = p.t + r and b - B = q.t + s. Then each term is
//
//	w (p.t)(q.t) + w ((p.t)s + (q.t)r + rs).
//
// The first parts add up to one quadratic form in t, whose mixed entries largely cancel.
func remainder(products []program.Product, values []zonotope) interval.Interval {
	var form quadraticForm
	var plain, rest interval.Interval
	for _, q := range products {
		a, b := &values[q.A], &values[q.B]
		// within encloses the product of two parts of the given sizes, which in a square are the same.
		within := func(x, y float64) interval.Interval {
			if q.A == q.B {
				return interval.Interval{Hi: interval.MulUp(x, y)}
			}
			return interval.Symmetric(interval.MulUp(x, y))
		}
		headA, p, r := a.split(maxQuadratic)
		headB, g, s := b.split(maxQuadratic)
		plain = plain.Add(q.Weight.Mul(within(interval.AddUp(p, r), interval.AddUp(g, s))))
		mixed := interval.AddProductUp(interval.MulUp(p, s), g, r)
		rest = rest.Add(q.Weight.Mul(within(r, s).Widen(mixed)))
		form.add(factorOf(q.Weight), headA, headB, p, g)
	}
	return plain.Meet(rest.Add(form.bounds()))
}

// split returns the first axes, and bounds the part of f - centre that they explain, and the rest.
func (f *zonotope) split(first int) (head []float64, explained, rest float64) {
	first = min(first, len(f.axes))
	return f.axes[:first], spreadOf(f.axes[:first], 0), spreadOf(f.axes[first:], f.slack)
}

// quadraticForm is sum entries[j][k] t_j t_k, for t in [-1, 1]^d.
type quadraticForm struct {
	entries [maxQuadratic][maxQuadratic]float64
	terms   int
	size    float64 // bounds the sum of the sizes of all terms of all entries
	lost    float64 // bounds what the weights' doubt and underflow take from them
}

// add adds w(a.t)(b.t), rounding to nearest. The spreads of a and b are given.
func (f *quadraticForm) add(w factor, a, b []float64, spreadA, spreadB float64) {
	for j, p := range a {
		scaled := float64(w.value * p)
		for k, q := range b {
			f.entries[j][k] += float64(scaled * q)
		}
	}
	size := interval.MulUp(spreadA, spreadB)
	f.terms, f.size = f.terms+1, interval.AddProductUp(f.size, math.Abs(w.value), size)
	f.lost = interval.AddProductUp(f.lost, w.doubt, size)
	f.lost = interval.AddProductUp(f.lost, 0x1p-500, interval.AddUp(1, spreadB)) // b magnifies an underflow of scaled
}

// bounds encloses the form: t_j^2 lies in [0, 1], and t_j t_k in [-1, 1]. With the sum of two mirrored entries, each of
// n terms has been through at most n+3 roundings of relative size 2^-53, so together they err by under (n+3) 2^-51 size.
func (f *quadraticForm) bounds() interval.Interval {
	var below, above float64
	mixed := interval.AddProductUp(f.lost, float64(f.terms+3)*0x1p-51, f.size)
	for j := range f.entries {
		below, above = interval.AddUp(below, max(-f.entries[j][j], 0)), interval.AddUp(above, max(f.entries[j][j], 0))
		for k := range j {
			mixed = interval.AddUp(mixed, math.Abs(f.entries[j][k]+f.entries[k][j]))
		}
	}
	if !(below+above+mixed <= math.MaxFloat64) {
		return interval.Entire()
	}
	return interval.Interval{Lo: -below, Hi: above}.Widen(mixed)
}
