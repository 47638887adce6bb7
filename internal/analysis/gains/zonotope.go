package gains

import (
	"math"

	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// zonotope encloses a quantity on a cell in two ways. Where the cell's coordinates are t in
// [-1, 1]^d, the quantity lies
//
//	within slack of centre + sum axes[k] t[k],   and within rad of mid.
//
// The first is tight on small cells, and the second on large ones. A zonotope with a part that is
// not finite says nothing by that part. Axes that are left out at the end are 0.
type zonotope struct {
	centre, slack float64
	axes          []float64
	mid, rad      float64

	// size bounds both |centre| + sum |axes| + slack and |mid| + rad. Between start and settle
	// it is the sum of the terms' sizes instead.
	size float64
	// spread bounds the distance from the centre, but not between start and settle. It equals a finite slack only if
	// the axes are 0.
	spread float64
}

func newZonotopes(count int, axes func(i int) int) []zonotope {
	all := make([]zonotope, count)
	for i := range all {
		all[i].axes = make([]float64, axes(i))
	}
	return all
}

// factor is a real number within doubt of value.
type factor struct{ value, doubt float64 }

func factorOf(x interval.Interval) factor {
	if x.IsPoint() { // as nearly all weights are
		return factor{value: x.Lo}
	}
	return factor{x.Mid(), x.Rad()}
}

// start begins a sum with a constant.
func (f *zonotope) start(c factor) {
	clear(f.axes)
	*f = zonotope{c.value, c.doubt, f.axes, c.value, c.doubt, math.Abs(c.value), c.doubt}
}

// add adds w times g, which has no more axes, to a sum, rounding to nearest.
func (f *zonotope) add(w factor, g *zonotope) {
	size, doubt := math.Abs(w.value), float64(w.doubt*g.size)
	f.centre += float64(w.value * g.centre)
	if g.spread != g.slack { // not so for a neuron that is off
		addMultiple(f.axes, w.value, g.axes)
	}
	f.mid += float64(w.value * g.mid)
	f.slack += float64(size*g.slack) + doubt
	f.rad += float64(size*g.rad) + doubt
	f.size += float64(size * g.size)
}

func addMultiple(sum []float64, w float64, v []float64) {
	k := 0
	for ; k+4 <= len(v); k += 4 {
		s, x := sum[k:k+4:k+4], v[k:k+4:k+4]
		s[0], s[1], s[2], s[3] = s[0]+float64(w*x[0]), s[1]+float64(w*x[1]), s[2]+float64(w*x[2]), s[3]+float64(w*x[3])
	}
	for ; k < len(v); k++ {
		sum[k] += float64(w * v[k])
	}
}

// settle ends a sum of n terms by allowing for its rounding.
//
// Every term of every field has been through at most n+2 roundings of relative size u = 2^-53.
// With g = 4(n+2)u, the true slack and rad are then at most 1+g times the computed ones, and the
// errors of centre and axes together, like that of mid, at most g times the computed size.
// Underflow loses under 2^-1074 a product, and there are far fewer than 2^500 of them.
func (f *zonotope) settle(n int) {
	g := float64(n+2) * 0x1p-51
	lost := interval.AddUp(interval.MulUp(g, f.size), 0x1p-500)
	f.slack = interval.AddUp(interval.MulUp(f.slack, 1+g), lost)
	f.rad = interval.AddUp(interval.MulUp(f.rad, 1+g), lost)
	f.measure()
}

func (f *zonotope) measure() {
	f.spread = spreadOf(f.axes, f.slack)
	f.resize()
}

func (f *zonotope) resize() {
	f.size = max(interval.AddUp(math.Abs(f.centre), f.spread), interval.AddUp(math.Abs(f.mid), f.rad))
}

// spreadOf bounds the slack plus the sizes of the axes.
//
// Long sums round to nearest, which is far quicker. No term of n passes through more than n roundings of relative
// size 2^-53 and none is negative, so the true sum is at most 1 + n 2^-51 times the computed one.
func spreadOf(axes []float64, slack float64) float64 {
	const lanes = 4
	sum, count := slack, len(axes)
	if len(axes) < lanes {
		for _, a := range axes {
			sum = interval.AddUp(sum, math.Abs(a))
		}
		return sum
	}
	var a, b, c, d float64
	for ; len(axes) >= lanes; axes = axes[lanes:] {
		a, b, c, d = a+math.Abs(axes[0]), b+math.Abs(axes[1]), c+math.Abs(axes[2]), d+math.Abs(axes[3])
	}
	for _, rest := range axes {
		a += math.Abs(rest)
	}
	rounded := (a + b) + (c + d)
	if !(rounded <= math.MaxFloat64) {
		return math.Inf(1)
	}
	return interval.AddProductUp(sum, rounded, 1+float64(float64(count)*0x1p-51))
}

// bounds encloses the quantity on the whole cell.
func (f *zonotope) bounds() interval.Interval {
	if math.IsInf(f.size, 0) {
		return interval.Entire()
	}
	return interval.Point(f.centre).Widen(f.spread).Meet(interval.Point(f.mid).Widen(f.rad))
}

// within records another enclosure of the quantity, and keeps only that if the axes add nothing.
func (f *zonotope) within(x interval.Interval) {
	if f.mid, f.rad = x.Mid(), x.Rad(); !(f.slack < f.rad) || math.IsInf(f.size, 0) {
		f.start(factor{f.mid, f.rad})
	}
	f.resize()
}

// widen allows for a further error.
func (f *zonotope) widen(miss float64) {
	if miss > 0 {
		f.slack, f.rad = interval.AddUp(f.slack, miss), interval.AddUp(f.rad, miss)
		f.measure()
	}
}

// name turns the slack into a new coordinate, k, which says where in the slack the quantity lies.
// Zonotopes that are made from this one can then cancel it.
func (f *zonotope) name(k int) { f.axes[k], f.slack = f.slack, 0 }

// through sets f to the relaxation at z.
func (f *zonotope) through(l *relaxation, z *zonotope) {
	f.start(l.intercept)
	f.add(factor{value: l.slope}, z)
	f.settle(1)
	f.within(l.values)
}

// multiply sets f to ab. With centres A and B, ab = Ba + Ab - AB + (a-A)(b-B).
func (f *zonotope) multiply(a, b *zonotope) {
	cross := interval.MulUp(a.spread, b.spread)
	f.start(factorOf(interval.Point(-a.centre).Mul(interval.Point(b.centre)).Widen(cross)))
	f.add(factor{value: b.centre}, a)
	f.add(factor{value: a.centre}, b)
	f.settle(2)
	f.within(a.bounds().Mul(b.bounds()))
}
