package spline

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/integrate/quad"

	"github.com/relu2onnx/relu2onnx/internal/maths/dyadic"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/internal/testkit/short"
	"github.com/relu2onnx/relu2onnx/network"
)

func TestCubicQuasiInterpolant(t *testing.T) {
	twice := [][]float64{{25, -48, 33, -8}, {-4, 15, -12, 3}, {3, -12, 15, -4}, {-8, 33, -48, 25}}
	for l, row := range dyadic.Equispaced(3).Fit(3, dyadic.BSplines) {
		for i, entry := range row {
			if entry != interval.Point(twice[l][i]/2) {
				t.Errorf("entry %d,%d is %v, want %v", l, i, entry, twice[l][i]/2)
			}
		}
	}
}

// Machines may disagree in the last bits of a rule, but not in how it rounds.
func TestGaussRulesAreFarFromTies(t *testing.T) {
	for points := 3; points <= MaxDegree+13; points++ {
		nodes, weights := make([]float64, points), make([]float64, points)
		quad.Legendre{}.FixedLocations(nodes, weights, 0, 1)
		for _, x := range slices.Concat(nodes, weights) {
			if _, fraction := math.Modf(x * gaussGrid); math.Abs(fraction-0.5) < 1e-5 {
				t.Errorf("%v in the rule of %d points is next to a tie", x, points)
			}
		}
	}
}

func TestPlan(t *testing.T) {
	inf := math.Inf(1)
	for _, c := range []struct {
		space       Space
		dims, terms int
		want        []int
	}{
		{Space{3, 2.4, 1 / 1.8, inf, 1}, 1, 32, []int{4, 5, 7, 4, 2, 1, 1}},                 // nu = 1, lambda N = 8
		{Space{3, 2.6, 0.8, inf, 1}, 2, 1000, []int{16, 25, 49, 121, 192, 45, 11, 3, 1, 1}}, // nu = 2.1
		{Space{2, 1, 2, inf, 2}, 2, 100, []int{9, 16, 36}},                                  // delta = 0
		{Space{2, 1, 2 - 1e-9, inf, 2}, 2, 100, []int{9, 16, 25, 1}},                        // nu is huge
		{Space{1, 0.5, inf, inf, inf}, 3, 8 + 27 + 125, []int{8, 27, 125}},                  // just enough
	} {
		if p, ok := c.space.plan(c.dims, c.terms, dyadic.MaxLevel); !ok || !slices.Equal(p.counts, c.want) {
			t.Errorf("%+v with %d terms: got %v, %v, want %v", c.space, c.terms, p.counts, ok, c.want)
		}
	}
	if p, _ := (Space{3, 1.1, 0.5, inf, 1}).plan(1, MaxTerms, dyadic.MaxLevel); !p.cut || len(p.counts) != dyadic.MaxLevel+1 {
		t.Errorf("a small nu gives %d levels, cut: %v", len(p.counts), p.cut)
	}
}

func TestQuasiNorm(t *testing.T) {
	levels := [][]Term{{{Coefficient: 3}, {Coefficient: -4}}, {{Coefficient: 6}}}
	for space, want := range map[Space]float64{
		{S: 1.5, P: 2, Q: 2}:         13, // 5 and 2*6
		{S: 1.5, P: 2}:               12,
		{S: 1, P: math.Inf(1), Q: 1}: 16, // 4 and 2*6
	} {
		if got := space.quasiNorm(1, []float64{newRanking(levels[0], space.P).norm, newRanking(levels[1], space.P).norm}); math.Abs(got-want) > 1e-13 {
			t.Errorf("%+v: got %v, want %v", space, got, want)
		}
	}
}

func TestDistanceHoldsWhereverItStops(t *testing.T) {
	domain, err := formula.ParseDomain("x=0:1,y=-1:0.7")
	if err != nil {
		t.Fatal(err)
	}
	texts := []string{"step(x-y^2-0.2)", "hypot(x-1/3,y)^0.7", "sin(9*x*y)", "exp(-1e5*hypot(x-0.41,y-0.13)^2)"}
	for _, text := range texts[:short.Trials(len(texts))] {
		s, err := Function{Formula: formula.MustParse(text), Domain: domain}.Adaptive(t.Context(), network.Float64, Space{2, 1.5, 0.7, 0, 1}, 30+short.Trials(120))
		if err != nil {
			t.Fatal(err)
		}
		truth, err := s.distance(t.Context(), short.Trials(5000), nil)
		if err != nil {
			t.Fatal(err)
		}
		for limit := 1; limit < 1000; limit *= 3 {
			early, err := s.distance(t.Context(), limit, nil)
			if err != nil || early.Hi < truth.Lo || early.Lo > truth.Hi {
				t.Errorf("%s after %d cells: %v, %v, but the distance lies in %v", text, limit, early, err, truth)
			}
		}
	}
}

func TestAPatchThatWasDroppedComesBackTheSame(t *testing.T) {
	domain, err := formula.ParseDomain("x=0:1,y=-1:0.7")
	if err != nil {
		t.Fatal(err)
	}
	s, err := Function{Formula: formula.MustParse("abs(x-y)"), Domain: domain}.Adaptive(t.Context(), network.Float64, Space{2, 1.1, 0.9, 0, 1}, 100)
	if err != nil {
		t.Fatal(err)
	}
	w := s.sum.Patchwork()
	p := w.Root()
	for _, part := range []int{1, 3, 0, 2, 2, 1, 3} {
		dropped := dyadic.Patch{Cell: p.Cell, Tail: p.Tail}
		p, dropped = w.Split(p)[part], w.Split(dropped)[part]
		if p.Cell != dropped.Cell || p.Tail != dropped.Tail || !slices.Equal(p.Local, dropped.Local) {
			t.Fatalf("got %+v, want %+v", dropped, p)
		}
	}
}
