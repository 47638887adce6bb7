package table_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/relu2onnx/relu2onnx/internal/analysis/grid"
	"github.com/relu2onnx/relu2onnx/internal/formats/gridfile"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/internal/testkit/must"
	"github.com/relu2onnx/relu2onnx/table"
)

func TestFilledValues(t *testing.T) {
	const ragged = "a,b,v\n1,0,1\n1,2,5\n1,3,6\n2,0,2\n2,4,10\n2,8,14\n"
	extend, hold := table.GridOptions{Fill: gridfile.Extend}, table.GridOptions{Fill: gridfile.Hold}
	for _, c := range []struct {
		name, text string
		options    table.GridOptions
		want       string // worked out by hand
		filled     int
	}{
		{"extended", ragged, extend, "[[1 2] [0 2 3 4 8]] [[1 5 6 7 14.333333333333334 2 6 8 10 14]]", 4},
		{"held", ragged, hold, "[[1 2] [0 2 3 4 8]] [[1 5 6 6 6 2 6 8 10 14]]", 4},
		{"along the first input", ragged, table.GridOptions{Fill: gridfile.Hold, Inputs: []string{"2", "1"}}, "[[0 2 3 4 8] [1 2]] [[1 2 5 6 6 8 6 10 6 14]]", 4},
		{"beside another output", "a,b,v,w\n1,0,1,7\n1,2,5,8\n2,0,2,9\n2,4,10,3\n", table.GridOptions{Fill: gridfile.Extend, Values: []string{"v"}}, "[[1 2] [0 2 4]] [[1 5 9 2 6 10]]", 2},
		{"reflected", "x,v\n0,0\n1,1\n2,4\n3,9\n5,\n", extend, "[[0 1 2 3 5]] [[0 1 4 9 17]]", 1},
		{"holes in curves", "x,v,w\n0,1,NaN\n1,-,4\n2,3,6\n", table.GridOptions{Fill: gridfile.Extend, Inputs: []string{"1"}, Values: []string{"2", "3"}}, "[[0 1 2]] [[1 2 3] [2 4 6]]", 2},
		{"a matrix with a tip", ",0,1,2\n5,1,,3\n6,2,4,#N/A\n7,,,\n8,8,,\n", table.GridOptions{Fill: gridfile.Hold, Layout: gridfile.Matrix}, "[[5 6 7 8] [0 1 2]] [[1 2 3 2 4 4 5 6 6 8 8 8]]", 7},
		{"three inputs", "a,b,c,v\n0,0,0,0\n0,0,1,1\n0,2,0,2\n0,2,2,4\n1,0,0,1\n1,0,2,3\n1,1,0,2\n1,1,1,3\n", extend, "[[0 1] [0 1 2] [0 1 2]] [[0 1 2 1 2 3 2 3 4 1 2 3 2 3 4 3 4 5]]", 10},
		{"nothing to fill", "x,v,flag\n0,1,0\n1,2,0\n2,3,1\n3,5,1\n", table.GridOptions{Fill: gridfile.Extend, Values: []string{"v"}}, "[[0 1 2 3]] [[1 2 3 5]]", 0},
	} {
		path := save(t, c.text)
		l, err := table.Load(t.Context(), path, c.options, "")
		if err != nil {
			t.Errorf("%s: %v", c.name, err)
			continue
		}
		if got := fmt.Sprint(l.Axes, l.Values); got != c.want || l.Filled != c.filled || (l.Source().Fill == "") != (c.filled == 0) {
			t.Errorf("%s: got %s with %d filled by %q, want %s", c.name, got, l.Filled, l.Source().Fill, c.want)
		}
		if found, err := gridfile.Find(t.Context(), path, *l.Source(), l.Variables, nil); err != nil || found.Digest() != l.Digest() {
			t.Errorf("%s: the claim's source leads to %+v, %v", c.name, found, err)
		}
	}
}

// Where each line has two values, extending gives the plane that they lie on.
func TestExtendKeepsAPlane(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 50 {
		var text strings.Builder
		p, q := random.NormFloat64(), random.NormFloat64()
		for a := range 2 + random.IntN(5) {
			for _, b := range random.Perm(12)[:2+random.IntN(6)] {
				fmt.Fprintf(&text, "%d,%d,%.17e\n", 100+a*a, b, p*float64(100+a*a)+q*float64(b))
			}
		}
		g, err := gridfile.Read(t.Context(), strings.NewReader(text.String()), table.GridOptions{Fill: gridfile.Extend})
		must.Succeed(t, err)
		for i, v := range g.Values[0] {
			if want := p*g.Axes[0][i/len(g.Axes[1])] + q*g.Axes[1][i%len(g.Axes[1])]; math.Abs(v-want) > 1e-10 {
				t.Fatalf("%s: got %v at %s, want %v", &text, v, grid.Describe(g, int64(i)), want)
			}
		}
	}
}

func TestHoleBesideARepeatIsRecorded(t *testing.T) {
	path := save(t, "x,v\n0,1\n1,\n1,2\n2,4\n")
	l, err := table.Load(t.Context(), path, table.GridOptions{Fill: gridfile.Hold}, "")
	must.Succeed(t, err)
	if found, err := gridfile.Find(t.Context(), path, *l.Source(), l.Variables, nil); err != nil || !slices.Equal(found.Values[0], []float64{1, 2, 4}) {
		t.Errorf("the claim's source leads to %+v, %v", found, err)
	}
}

func TestRepeatsAreEnclosed(t *testing.T) {
	load := func(text string) *table.Lookup {
		l, err := table.Load(t.Context(), save(t, text), table.GridOptions{}, table.Cubic)
		must.Succeed(t, err)
		return l
	}
	l, out := load("p,v\n0,1\n4,3\n4,1\n4,2\n9,3\n9,3.5\n"), make([]interval.Interval, 1)
	must.Succeed(t, l.Enclose([]interval.Interval{interval.Point(4)}, out))
	if !out[0].Encloses(interval.Interval{Lo: 1, Hi: 3}) || !slices.Equal(l.Values[0], []float64{1, 2, 3.25}) {
		t.Errorf("got %v at 4, and the values %v", out[0], l.Values)
	}
	if l.Digest() == load("p,v\n0,1\n4,2\n9,3.25\n").Digest() || l.Digest() != load("9,3.5\n4,1\n0,1\n9,3\n4,3\n").Digest() {
		t.Error("the digest must depend on the range of the repeats, and on no more")
	}
	for allowed, want := range map[float64]string{0.25: "rows 3 and 4: the table jumps from 3 to 1 at p=4 (the largest of 2 jumps)", 1: "at p=4, and", 2: "<nil>"} {
		if got := fmt.Sprint(grid.RefuseJumps(l.Grid, func(grid.Repeat) float64 { return allowed })); !strings.Contains(got, want) {
			t.Errorf("within %v: got %s, want %s", allowed, got, want)
		}
	}
}

func TestRowsBelowUnitsAndPacked(t *testing.T) {
	for _, text := range []string{
		"x,y\nm,s\n5,7\n", "x y\n--- ---\n[a] 1/min\n5 7\n", "x\ty\n5 7\n", "5 7\n# x y\n", gzipped("y,x\n7,5\n"),
		titleBlock + "  y    x\n---- ----\n  7    5\n",
	} {
		wantValues(t, text, xy, 5, 7)
	}
	wantValues(t, "5  ,7\n", xy, 5, 7)
	wantValues(t, "x\ty\n5\t,75\n", xy, 5, 0.75)
	wantValues(t, "a,b\nrpm,Nm\n5,7\n", anyTwo, 5, 7)
	packed := gzipped(strings.Repeat("5,7\n", 100_000))
	for text, want := range map[string]string{
		"x,y,grade\n,,A\n5,7,B\n": "row 2, column 1: the cell is empty",
		packed[:len(packed)-4]:    "truncated or damaged",
		"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n": "git lfs pull",
	} {
		if _, err := readAll[float64](t, strings.NewReader(text), xy); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
