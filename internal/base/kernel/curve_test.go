package kernel

import (
	"math"
	"math/rand/v2"
	"testing"
)

// noisyCell has nothing in common with its neighbours, so that a value in the wrong cell shows.
func noisyCell(centre float64) *Polynomial {
	rng := rand.New(rand.NewPCG(math.Float64bits(centre), 0))
	if rng.IntN(50) == 0 {
		return nil
	}
	var p Polynomial
	for k := range p {
		p[k] = math.Ldexp(rng.NormFloat64(), 6*k)
	}
	return &p
}

func defineCurve(z float64) float64 {
	centre := z - math.Remainder(z, CellWidth) + 0
	p := noisyCell(centre)
	if p == nil || !(math.Abs(centre) < lastCell*CellWidth) {
		return math.NaN()
	}
	t := z - centre
	pair := func(k int) float64 { return math.FMA(p[k+1], t, p[k]) }
	return math.FMA(math.FMA(math.FMA(pair(6), t*t, pair(4)), t*t, pair(2)), t*t, pair(0))
}

func TestCurvesFollowTheDefinition(t *testing.T) {
	r, c := random[float64]{rand.New(rand.NewPCG(1, 1))}, NewCurve(noisyCell)
	for range cases(1000) {
		x := r.inputs(r.IntN(int(r.pick(20, 20, 20, 250))), r.pick(0, 0, 0.2))
		for i := range x {
			x[i] = r.pick(x[i], x[i], math.Round(64*x[i])/64, 256-x[i]/32, x[i]/32-256)
		}
		inner, outer := Line{r.weight(), r.pick(0, 0.25)}, Line{r.pick(1, -3, 1e308), r.NormFloat64()}
		y := make([]float64, len(x))
		finite, want := c.Map(y, x, inner, outer), true
		for i, v := range x {
			defined := outer.At(defineCurve(inner.At(v)))
			if want = want && defined-defined == 0; bits(y[i], true) != bits(defined, true) {
				t.Fatalf("at %v through %v and %v: got %v, want %v", v, inner, outer, y[i], defined)
			}
		}
		if finite != want {
			t.Fatalf("finite is %v for %v", finite, y)
		}
	}
}

func BenchmarkCurve(b *testing.B) {
	c := NewCurve(func(centre float64) *Polynomial { return &Polynomial{centre, 1} })
	x, y := random[float64]{rand.New(rand.NewPCG(1, 1))}.inputs(960, 0), make([]float64, 960)
	for b.Loop() {
		c.Map(y, x, Line{Slope: 1}, Line{Slope: 1})
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*len(x)), "ns/value")
}
