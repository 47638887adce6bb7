package compile

import (
	"math/bits"
	"sort"

	"github.com/relu2onnx/relu2onnx/build/internal/block"
	"github.com/relu2onnx/relu2onnx/internal/analysis/certificate"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// maximum returns b + relu(a - b), whose slope in each argument is at most 1.
func (w *wirer) maximum(v int) block.Signal {
	a, b := w.pair(v, termsForFewRows)
	hint := certificate.Block{Node: v, Weight: 1}
	if a.Terms() < b.Terms() {
		a, b, hint.Weight = b, a, -1
	}
	w.records[v].method = "one hinge"
	out := w.place(func() block.Signal {
		return block.Apply(block.Lemma{Range: a.Range().Max(b.Range()), Lipschitz: []float64{1, 1}}, func(in ...block.Signal) block.Signal {
			gap := in[0].Sub(in[1])
			excess := w.circuit.Relu(gap)
			w.circuit.NoteBlock(hint, excess, gap)
			return w.hold(in[1], excess.Level()).Add(excess)
		}, a, b)
	})
	w.circuit.NoteTotal(v, out)
	return out
}

// maxDirections limits a fan.
const maxDirections = 1 << 15

// hypot finds a value in r [cos h, 1], where r is the length and h a small angle. Scaled by
// 2/(1 + cos h), that is within r (1 - cos h)/(1 + cos h) = r tan^2(h/2) of r.
func (w *wirer) hypot(v int) (block.Signal, error) {
	x, y := w.pair(v, termsForManyRows)
	brought := w.propagationOf(v, interval.Interval{})(w.runError)
	r := min(interval.Hypot(x.Range(), y.Range()).Hi, interval.AddUp(w.Nodes[v].Range.Widen(w.Nodes[v].Distance).Hi, brought))
	// With n directions, h is pi/(2n). Angles are held in half turns.
	angle := func(n int) interval.Interval { return interval.Point(0.5).Div(interval.Point(float64(n))) }
	miss := func(n int) float64 {
		half := angle(2 * n)
		return interval.SinPi(half).Div(interval.CosPi(half)).Sqr().Scale(r).Hi
	}
	tolerance := w.budget.tolerance(v, brought)
	n := 2 + sort.Search(1<<28, func(i int) bool { return miss(2+i) <= tolerance })
	folds, layers := bits.Len(uint(n-1)), w.goal(v, max(x.Level(), y.Level())).MaxDepth
	var out block.Signal
	if layers == 0 || folds <= layers {
		n, w.records[v].method = 1<<folds, CountOf(folds, "rotation")
		out = w.placeBlock(func() block.Signal { return foldLength(w.circuit, x, y, r, folds) })
	} else {
		n = min(n, maxDirections)
		if !w.circuit.Reserve(n, x.Add(y)) {
			return block.Signal{}, w.circuit.Err()
		}
		w.records[v].method = "a fan of " + CountOf(n, "direction")
		out = w.placeBlock(func() block.Signal { return fanLength(w.circuit, x, y, n) })
	}
	out = out.Times(interval.Point(2).Div(interval.CosPi(angle(n)).Shift(1))).Retarget(miss(n))
	w.circuit.NoteBlock(certificate.Block{Node: v}, out, x, y)
	return out, nil
}

// foldLength returns a value in r [cos h, 1] for h = pi/2^(folds+1), where r <= limit is
// the length of (x, y).
//
// (|x|, |y|) lies in the sector of angles [0, 2h] with h = pi/4. Rotating it back by h and
// reflecting it in the first axis keeps its length and halves the sector. After the last
// rotation it lies within h of that axis.
func foldLength(c *block.Circuit, x, y block.Signal, limit float64, folds int) block.Signal {
	u, v := magnitude(c, x), magnitude(c, y)
	for h := interval.Point(0.25); ; h = h.Scale(0.5) {
		cos, sin := interval.CosPi(h), interval.SinPi(h)
		along := u.Times(cos).Add(v.Times(sin)).Narrow(interval.Interval{Hi: limit})
		if folds--; folds == 0 {
			return along
		}
		across := v.Times(cos).Sub(u.Times(sin)).Narrow(interval.Symmetric(sin.Scale(limit).Hi))
		u, v = c.Relu(along), c.Abs(across)
	}
}

// magnitude returns |z|, with no neuron if its sign is known.
func magnitude(c *block.Circuit, z block.Signal) block.Signal {
	switch {
	case z.Range().Lo >= 0:
		return z
	case z.Range().Hi <= 0:
		return z.Neg()
	}
	return c.Abs(z)
}

// fanLength returns a value in r [cos h, 1] for h = pi/(2n), in one layer.
//
// Take n directions, 2h apart, and add the sizes of the vector's projections on them. If
// it lies at an angle d in [0, 2h] past the normal of one, the sum is
//
//	r sum_(i=0..n-1) sin(d + 2hi) = r cos(d - h)/sin h
//
// As |z| = 2 relu(z) - z, a direction takes one neuron, and their linear parts share one.
func fanLength(c *block.Circuit, x, y block.Signal, n int) block.Signal {
	var projections, parts []block.Signal
	for i := range n {
		angle := interval.Point(float64(i)).Div(interval.Point(float64(n)))
		z := x.Times(interval.CosPi(angle)).Add(y.Times(interval.SinPi(angle)))
		projections, parts = append(projections, z), append(parts, c.Relu(z).Scale(2))
	}
	sum := block.Sum(parts...).Sub(c.Store(block.Sum(projections...)))
	return sum.Times(interval.SinPi(interval.Point(0.5).Div(interval.Point(float64(n)))))
}
