package grid_test

import (
	"encoding/json"
	"math"
	"math/big"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/relu2onnx/relu2onnx/internal/analysis/grid"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/internal/testkit/gridtest"
	"github.com/relu2onnx/relu2onnx/internal/testkit/pytest"
	"github.com/relu2onnx/relu2onnx/internal/testkit/short"
)

func randomLookup(t *testing.T, rng *rand.Rand, trial, uneven int) *grid.Lookup {
	t.Helper()
	axes := make([][]float64, 1+trial%3)
	for a := range axes {
		axes[a] = gridtest.Axis(rng, 2+rng.IntN(10-2*len(axes)), uneven)
	}
	noise := func([]float64) float64 { return rng.NormFloat64() }
	l, err := grid.NewLookup(gridtest.Tabulate(axes, noise), []grid.Interpolation{grid.Linear, grid.Cubic}[trial%2])
	if err != nil {
		t.Fatal(err)
	}
	return l
}

// randomPoint favours the grid's own points, and goes a little past its span.
func randomPoint(rng *rand.Rand, axes [][]float64) (x []float64) {
	for _, axis := range axes {
		i := rng.IntN(len(axis) - 1)
		share := []float64{0, 1, rng.Float64(), 1.2*rng.Float64() - 0.1}[rng.IntN(4)]
		x = append(x, axis[i]*(1-share)+axis[i+1]*share)
	}
	return x
}

func holds(enclosure interval.Interval, value *big.Rat) bool {
	return enclosure.Encloses(interval.FromRat(value))
}

func TestEnclosuresHoldTheExactInterpolant(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for trial := range short.Trials(90) {
		l := randomLookup(t, rng, trial, 8)
		for range 3 {
			x, y := randomPoint(rng, l.Axes), randomPoint(rng, l.Axes)
			point, box := make(formula.Box, len(x)), make(formula.Box, len(x))
			for a := range x {
				point[a] = interval.Point(x[a])
				box[a] = point[a].Hull(interval.Point(y[a]).Widen(rng.Float64() / 8))
			}
			want, at, over := gridtest.Exact(l.Grid, l.Rule, x)[0], make([]interval.Interval, 1), make([]interval.Interval, 1)
			if l.Enclose(point, at) != nil || !holds(at[0], want) || at[0].Width() > 1e-8*max(1, at[0].Mag()) {
				t.Fatalf("trial %d at %v: got %v, want %s", trial, x, at, want.FloatString(18))
			}
			if l.Enclose(box, over) != nil || !holds(over[0], want) || !holds(over[0], gridtest.Exact(l.Grid, l.Rule, y)[0]) {
				t.Fatalf("trial %d: %v misses a value on %v", trial, over, box)
			}
		}
	}
}

// A whole cell has a formula of its own, and one that is a float shorter has not.
func TestAWholeCellIsEnclosedAsItsPartsAre(t *testing.T) {
	rng := rand.New(rand.NewPCG(13, 14))
	for trial := range 12 {
		l := randomLookup(t, rng, trial, 2)
		var cell, shorter formula.Box
		var x []float64
		for _, axis := range l.Axes {
			ends := axis[rng.IntN(len(axis)-1):]
			lo, hi := ends[0], ends[1]
			cell, shorter = append(cell, interval.Interval{Lo: lo, Hi: hi}), append(shorter, interval.Interval{Lo: lo, Hi: math.Nextafter(hi, lo)})
			x = append(x, lo+(hi-lo)*rng.Float64())
		}
		got, want := make([]interval.Interval, 1), make([]interval.Interval, 1)
		if l.Enclose(cell, got) != nil || l.Enclose(shorter, want) != nil || !holds(got[0], gridtest.Exact(l.Grid, l.Rule, x)[0]) ||
			math.Abs(got[0].Lo-want[0].Lo)+math.Abs(got[0].Hi-want[0].Hi) > 1e-9*want[0].Mag() {
			t.Fatalf("trial %d, on %v: got %v, want %v", trial, cell, got, want)
		}
	}
}

// Along a segment, Taylor's theorem must hold with every remainder that the series claims.
func TestSeriesBoundTheirRemainders(t *testing.T) {
	const order = 5
	rng, longest := rand.New(rand.NewPCG(3, 4)), 0
	for trial := range short.Trials(180) {
		l := randomLookup(t, rng, trial, 1)
		from, to := randomPoint(rng, l.Axes), make([]float64, len(l.Axes))
		var start, whole []interval.Series
		for a, x := range from {
			to[a] = x + math.Ldexp(rng.NormFloat64(), -rng.IntN(8))
			step := interval.Point(to[a]).Shift(-x)
			start = append(start, interval.Variable(interval.Point(0), order).Scale(step).Shift(interval.Point(x)))
			whole = append(whole, interval.Variable(interval.Interval{Hi: 1}, order).Scale(step).Shift(interval.Point(x)))
		}
		f := l.Interpolant
		if rng.IntN(2) == 0 {
			var box formula.Box
			for _, s := range whole {
				box = append(box, s[0])
			}
			f = f.Within(box)
		}
		want, terms := gridtest.Exact(l.Grid, l.Rule, to)[0], f.Series(start)[0]
		var sum interval.Interval
		for k, remainder := range f.Series(whole)[0] {
			if !holds(sum.Add(remainder), want) || k < 2 && !remainder.IsFinite() {
				t.Fatalf("trial %d, order %d: %v + %v misses %s", trial, k, sum, remainder, want.FloatString(18))
			}
			if sum = sum.Add(terms[k]); remainder.IsFinite() {
				longest = max(longest, k)
			}
		}
	}
	if longest != order {
		t.Errorf("no series went past order %d", longest)
	}
}

func TestCurveAgreesWithSeries(t *testing.T) {
	rng := rand.New(rand.NewPCG(9, 10))
	for trial := range short.Trials(300) {
		axes, rule := [][]float64{gridtest.Axis(rng, 2+rng.IntN(9), 2)}, []grid.Interpolation{grid.Linear, grid.Cubic}[trial%2]
		l, err := grid.NewLookup(gridtest.Tabulate(axes, func([]float64) float64 { return rng.NormFloat64() }), rule)
		if err != nil {
			t.Fatal(err)
		}
		at := randomPoint(rng, axes)
		over := interval.Point(at[0]).Widen(float64(rng.IntN(2)) * math.Ldexp(1, -rng.IntN(8)))
		x := interval.Variable(over, rng.IntN(6))
		got, want := grid.Curve(l.Interpolant)(x), l.Series([]interval.Series{x})[0]
		if !slices.Equal(got, want) || !holds(got[0], gridtest.Exact(l.Grid, rule, at)[0]) {
			t.Fatalf("trial %d, on %v: got %v, want %v", trial, over, got, want)
		}
	}
}

func TestLongSplineStaysTight(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	axes := [][]float64{gridtest.Axis(rng, 50_000, 6)}
	l, err := grid.NewLookup(gridtest.Tabulate(axes, func([]float64) float64 { return rng.NormFloat64() }), grid.Cubic)
	if err != nil {
		t.Fatal(err)
	}
	for range 1000 {
		x, y := interval.Point(randomPoint(rng, axes)[0]), make([]interval.Interval, 1)
		if err := l.Enclose(formula.Box{x}, y); err != nil || y[0].Width() > 1e-11 {
			t.Fatalf("at %v: got %v, %v", x, y, err)
		}
	}
}

func TestAgreesWithSciPy(t *testing.T) {
	const program = `
import json, numpy as np
from scipy.interpolate import CubicSpline, RegularGridInterpolator
def value(c):
    v = np.reshape(c["Values"], [len(axis) for axis in c["Axes"]])
    if c["Rule"] == "linear":
        return RegularGridInterpolator(c["Axes"], v, bounds_error=False, fill_value=None)([c["X"]]).item()
    for axis, x in zip(c["Axes"], c["X"]):
        v = CubicSpline(axis, v, bc_type="not-a-knot")(x)
    return v.item()
print(json.dumps([value(c) for c in json.load(open("cases.json"))]))
`
	type question struct {
		Axes      [][]float64
		Values, X []float64
		Rule      grid.Interpolation
	}
	rng, folder := rand.New(rand.NewPCG(7, 8)), t.TempDir()
	var questions []question
	ours := make([]float64, 300)
	for trial := range ours {
		l := randomLookup(t, rng, trial, 2)
		questions = append(questions, question{l.Axes, l.Values[0], randomPoint(rng, l.Axes), l.Rule})
		if err := l.Eval(questions[trial].X, ours[trial:trial+1]); err != nil {
			t.Fatal(err)
		}
	}
	text, err := json.Marshal(questions)
	if err == nil {
		err = os.WriteFile(filepath.Join(folder, "cases.json"), text, 0o600)
	}
	var theirs []float64
	if err != nil || json.Unmarshal([]byte(pytest.Script(t, folder, program)), &theirs) != nil || len(theirs) != len(ours) {
		t.Fatalf("got %d answers and %v", len(theirs), err)
	}
	for i, want := range theirs {
		if math.Abs(ours[i]-want) > 1e-10*max(1, math.Abs(want)) {
			t.Errorf("%+v: got %v, want %v", questions[i], ours[i], want)
		}
	}
}
