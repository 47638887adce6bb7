package graph_test

import (
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/internal/testkit/must"
	"github.com/relu2onnx/relu2onnx/network"
	"github.com/relu2onnx/relu2onnx/network/graph"
)

func TestSumsSurviveOverflowAndInfinities(t *testing.T) {
	const most = math.MaxFloat64
	for _, c := range []struct {
		weights []float64
		side    interval.Interval
		want    interval.Interval // what the enclosure must hold
	}{
		{[]float64{1, 1, -1, -1}, interval.Point(most), interval.Point(0)},
		{[]float64{-0x3p-54, 1, -1}, interval.Point(most), interval.Point(most).Scale(-0x3p-54)},
		{[]float64{2, -2, 0x1p-400}, interval.Point(most), interval.Point(most * 0x1p-400)},
		{[]float64{1, 2}, interval.Interval{Lo: 1, Hi: math.Inf(1)}, interval.Interval{Lo: 3, Hi: math.Inf(1)}},
		{[]float64{1, -1}, interval.Interval{Lo: 1, Hi: math.Inf(1)}, interval.Entire()},
	} {
		inputs := len(c.weights)
		b, got := graph.NewBuilder(inputs), make([]interval.Interval, 1)
		g := must.Get(b.Graph([]int{b.Affine(graph.Span(0, inputs), network.Dense(inputs, c.weights, []float64{0}))}))
		if err := g.Enclose(slices.Repeat(formula.Box{c.side}, inputs), got); err != nil || !got[0].Encloses(c.want) {
			t.Errorf("%v on %v gives %v (%v), which should hold %v", c.weights, c.side, got, err, c.want)
		}
	}
}

// Terms cancel in pairs, so that only their rounding errors are left, at every scale.
func TestSumsHoldTheirExactRange(t *testing.T) {
	rng := rand.New(rand.NewPCG(13, 14))
	exact := func(x float64) *big.Float { return big.NewFloat(x).SetPrec(4400) }
	for trial := range cases(3000) {
		scales := [][]int{{0}, {0}, {0, 60, -60, 120}, {-478, -470}, {-540, -500, 0}, {510, 0}, {-1070, 1000}}[trial%7]
		number := func() float64 { return math.Ldexp(rng.NormFloat64(), scales[rng.IntN(len(scales))]) }
		var weights []float64
		var box formula.Box
		for range 1 + rng.IntN(12) {
			w, x := number(), number()
			weights, box = append(weights, w, -w), append(box, interval.Point(x), interval.Point(x))
			if rng.IntN(8) == 0 {
				weights, box = append(weights, number()), append(box, interval.Point(number()).Hull(interval.Point(0)))
			}
		}
		if trial%3 == 0 { // narrow sides, as the later layers have at a point
			x := number()
			weights, box = append(weights, number()), append(box, interval.Point(x).Widen(math.Ldexp(math.Abs(x), -28-rng.IntN(28))))
		}
		rng.Shuffle(len(box), func(i, j int) { weights[i], weights[j], box[i], box[j] = weights[j], weights[i], box[j], box[i] })
		bias := number() * float64(rng.IntN(2))
		least, most := exact(bias), exact(bias)
		for i, w := range weights {
			a, b := exact(w), exact(w)
			if a.Mul(a, exact(box[i].Lo)).Cmp(b.Mul(b, exact(box[i].Hi))) > 0 {
				a, b = b, a
			}
			least.Add(least, a)
			most.Add(most, b)
		}
		b, got := graph.NewBuilder(len(box)), make([]interval.Interval, 1)
		g := must.Get(b.Graph([]int{b.Affine(graph.Span(0, len(box)), network.Dense(len(box), weights, []float64{bias}))}))
		if err := g.Enclose(box, got); err != nil || exact(got[0].Lo).Cmp(least) > 0 || exact(got[0].Hi).Cmp(most) < 0 {
			t.Fatalf("%v (%v) should hold %.17g and %.17g", got, err, least, most)
		}
		if lo, _ := least.Float64(); len(scales) == 1 && lo-got[0].Lo > 0x1p-51*math.Abs(lo)+0x1p-90 {
			t.Fatalf("%v is loose about %v", got, lo)
		}
	}
}
