package table_test

import (
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/relu2onnx/relu2onnx/internal/formats/gridfile"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/internal/testkit/must"
	"github.com/relu2onnx/relu2onnx/table"
)

const longGrid = "a,b,v\n0,10,1\n0,20,2\n0,40,3\n1.5,10,4\n1.5,20,5\n1.5,40,6\n"

const titleBlock = "  SOLVER  release 2.1\n\n 1 1 speed fixed\n Mach =  0.200   Re =  3.000 e 6\n\n"

func gzipped(text string) string {
	var packed strings.Builder
	w := gzip.NewWriter(&packed)
	_, _ = io.WriteString(w, text) // a Builder cannot fail
	_ = w.Close()
	return packed.String()
}

// sameGrids are ways to write longGrid, with the names that they give its inputs.
var sameGrids = []struct {
	name, text, variables string
	options               table.GridOptions
}{
	{"plain", longGrid, "a b", table.GridOptions{}},
	{"shuffled, no header", "1.5,40,6\n-0,20,2\n1.5,10,4\n0,10,1e0\n15e-1,20,5\n0,40,3.0\n", "x y", table.GridOptions{}},
	{"title, units and commas", "Map\n\na;b;v\nm;s;kg\n0;10;1\n0;20;2\n0;40;3\n1,5;10;4\n1,5;20;5\n1,5;40;6\n", "a b", table.GridOptions{}},
	{"units of many kinds", strings.Replace(longGrid, "\n", "\n°C,(kg/m^3),[furlongs]\n", 1), "a b", table.GridOptions{}},
	{"units and an underline", strings.Replace(longGrid, "\n", "\nRPM,-,kW h\n---,---,---\n", 1), "a b", table.GridOptions{}},
	{"a sentence above the header", "A map of the engine\na b v\n0 10 1\n0 20 2\n0 40 3\n1.5 10 4\n1.5 20 5\n1.5 40 6\n", "a b", table.GridOptions{}},
	{"no units", strings.Replace(longGrid, "\n", "\n-,-,(-)\n", 1), "a b", table.GridOptions{}},
	{"numpy", "# a b v\n0 10 1\n0 20 2\n0 40 3\n1.5 10 4\n1.5 20 5\n1.5 40 6\n", "a b", table.GridOptions{}},
	{"pandas, with remarks", ",a,b,v,note\n0,0,10,1,ok\n1,0,20,2,\n2,0,40,3,\n3,1.5,10,4,\n4,1.5,20,5,new\n5,1.5,40,6,\n", "a b", table.GridOptions{}},
	{"output first", "v,a,b\n1,0,10\n2,0,20\n3,0,40\n4,1.5,10\n5,1.5,20\n6,1.5,40\n", "a b", table.GridOptions{Values: []string{"V"}}},
	{"another output", "a,b,w,v\n0,10,9,1\n0,20,8,2\n0,40,7,3\n1.5,10,6,4\n1.5,20,5,5\n1.5,40,4,6\n", "a b", table.GridOptions{Values: []string{"v"}}},
	{"inputs reordered", "b,a,v\n10,0,1\n20,0,2\n40,0,3\n10,1.5,4\n20,1.5,5\n40,1.5,6\n", "a b", table.GridOptions{Inputs: []string{"a", "b"}}},
	{"R", "\"\",\"a\",\"b\",\"v\"\n\"1\",0,10,1\n\"2\",0,20,2\n\"3\",0,40,3\n\"4\",1.5,10,4\n\"5\",1.5,20,5\n\"6\",1.5,40,6\n", "a b", table.GridOptions{}},
	{"pandas, no names", "0,1,2\n0.0,10.0,1.0\n0.0,20.0,2.0\n0.0,40.0,3.0\n1.5,10.0,4.0\n1.5,20.0,5.0\n1.5,40.0,6.0\n", "x y", table.GridOptions{}},
	{"pandas, index only", ",0,1,2\n0,0.0,10.0,1.0\n1,0.0,20.0,2.0\n2,0.0,40.0,3.0\n3,1.5,10.0,4.0\n4,1.5,20.0,5.0\n5,1.5,40.0,6.0\n", "x y", table.GridOptions{}},
	{"MATLAB", "% a b v w\n0 10 1 9\n0 20 2 8\n0 40 3 7\n1.5 10 4 6\n1.5 20 5 5\n1.5 40 6 4\n", "a b", table.GridOptions{Inputs: []string{"a", "b"}, Values: []string{"v"}}},
	{"labels", "id,a,b,v\nP1,0,10,1\nP2,0,20,2\nP3,0,40,3\nP4,1.5,10,4\nP5,1.5,20,5\nP6,1.5,40,6\n", "a b", table.GridOptions{}},
	{"by number", "1 10 7 0\n2 20 7 0\n3 40 7 0\n4 10 7 1.5\n5 20 7 1.5\n6 40 7 1.5\n", "x y", table.GridOptions{Inputs: []string{"4", "2"}, Values: []string{"1"}}},
	{"a title block", titleBlock + "   a     b     v\n ---- ----- -----\n" + strings.ReplaceAll(longGrid[6:], ",", "  "), "a b", table.GridOptions{}},
	{"a title block, and names", titleBlock + "v against a and b\n\n" + strings.ReplaceAll(longGrid, ",", " "), "a b", table.GridOptions{Inputs: []string{"a", "b"}, Values: []string{"v"}}},
	{"a title block, and numbers", titleBlock + "a b v\n=====\n" + strings.ReplaceAll(longGrid[6:], ",", " ") + "=====\n", "a b", table.GridOptions{Inputs: []string{"1", "2"}, Values: []string{"3"}}},
	{"quotes in titles", "a 5\" disc\n\"auto\" order {1=linear; \"auto\"}\n" + longGrid, "a b", table.GridOptions{}},
	{"blanks before commas", strings.ReplaceAll(longGrid, ",", "   ,"), "a b", table.GridOptions{}},
	{"tabs before commas", strings.ReplaceAll(longGrid[6:], ",", "\t,"), "x y", table.GridOptions{}},
	{"settings above", "Speed,50000\nLimit,9\n7\n\n" + longGrid, "a b", table.GridOptions{Inputs: []string{"a", "b"}, Values: []string{"v"}}},
	{"names of two words, and unnamed columns", "Top a  b   v   w\n----- --- --- ---\n  0    10  1   9  7\n0 20 2 8 7\n0 40 3 7 7\n1.5 10 4 6 7\n1.5 20 5 5 7\n1.5 40 6 4 7\n", "Top a b", table.GridOptions{Inputs: []string{"Top a", "b"}, Values: []string{"v"}}},
	{"marked names and units", "! a b v\n! (deg) 1/min (-)\n" + strings.ReplaceAll(longGrid[6:], ",", " "), "a b", table.GridOptions{Values: []string{"v"}}},
	{"Markdown", "| a | b | v |\n|:--|--:|---|\n|0|10|1|\n|0|20|2|\n|0|40|3|\n|1.5|10|4|\n|1.5|20|5|\n|1.5|40|6|\n", "a b", table.GridOptions{Inputs: []string{"a", "b"}, Values: []string{"v"}}},
	{"tabs and spaces", "a\tb v\n0\t10\t1\n0 20\t2\n0\t\t40 3\n1.5\t10\t4\n 1.5 20 5\n1.5\t40\t6\n", "a b", table.GridOptions{}},
	{"tabs that pad", strings.Replace(strings.ReplaceAll(longGrid, ",", "\t"), "\n0\t", "\n0\t\t", 3), "a b", table.GridOptions{}},
	{"repeated rows", longGrid + "0,20,2\n0,20,2.0\n", "a b", table.GridOptions{}},
	{"repeated rows, by number", "1 10 7 0\n1 10 8 0\n2 20 7 0\n3 40 7 0\n4 10 7 1.5\n5 20 7 1.5\n6 40 7 1.5\n", "x y", table.GridOptions{Inputs: []string{"4", "2"}, Values: []string{"1"}}},
	{"matrix, a repeated row", ",10,20,40\n0,1,2,3\n1.5,4,5,6\n0,1,2,3\n", "x y", table.GridOptions{}},
	{"gzip", gzipped(longGrid), "a b", table.GridOptions{}},
	{"gzip, by number", gzipped("1 10 0\n2 20 0\n3 40 0\n4 10 1.5\n5 20 1.5\n6 40 1.5\n"), "x y", table.GridOptions{Inputs: []string{"3", "2"}, Values: []string{"1"}}},
	{"below a faulty title", "a 5\" disc\n1 2 3\n" + longGrid, "a b", table.GridOptions{Frame: table.Frame{Skip: 2}}},
	{"below another table", strings.Repeat(longGrid, 30), "a b", table.GridOptions{Frame: table.Frame{Header: 204}}},
	{"first points skipped", strings.Replace(longGrid, "\n", "\n-1,10,0\n-1,20,0\n-1,40,0\n", 1), "a b", table.GridOptions{Frame: table.Frame{Header: 1, Skip: 4}}},
	{"matrix, below sizes", "2,3\n,10,20,40\n0,1,2,3\n1.5,4,5,6\n", "x y", table.GridOptions{Layout: gridfile.Matrix, Frame: table.Frame{Header: 2}}},
	{"matrix, below words", "a,b,b,b\n0,10,20,40\n0,1,2,3\n1.5,4,5,6\n", "x y", table.GridOptions{Layout: gridfile.Matrix, Frame: table.Frame{Header: 2}}},
	{"matrix", ",10,20,40\n0,1,2,3\n1.5,4,5,6\n", "x y", table.GridOptions{}},
	{"matrix, named, unsorted", "Map\na \\ b,40,10,20\n1.5,6,4,5\n0,3,1,2\n", "a b", table.GridOptions{}},
	{"matrix, indented", ",,10,20,40\n,0,1,2,3\n,1.5,4,5,6\n", "x y", table.GridOptions{}},
	{"matrix, corner 0", "0,10,20,40\n0,1,2,3\n1.5,4,5,6\n", "x y", table.GridOptions{Layout: gridfile.Matrix}},
	{"matrix, no corner", "10 20 40\n0 1 2 3\n1.5 4 5 6\n", "x y", table.GridOptions{Layout: gridfile.Matrix}},
}

func TestSpellingsOfOneGrid(t *testing.T) {
	// This is the SHA-256 of the bytes that docs/theory/certificate-programs.md describes, by Python's struct and hashlib.
	const digest = "92ccf28e5ffb67231de15086273b3d1a9d39bf9e79e96c1727730ee775264ab1"
	for _, c := range sameGrids {
		path := filepath.Join(t.TempDir(), "table.csv")
		if err := os.WriteFile(path, []byte(c.text), 0o600); err != nil {
			t.Fatal(err)
		}
		l, err := table.Load(t.Context(), path, c.options, table.Cubic)
		if err != nil {
			t.Errorf("%s: %v", c.name, err)
			continue
		}
		if !reflect.DeepEqual(l.Axes, [][]float64{{0, 1.5}, {10, 20, 40}}) || !reflect.DeepEqual(l.Values, [][]float64{{1, 2, 3, 4, 5, 6}}) ||
			strings.Join(l.Variables, " ") != c.variables || l.Digest() != digest {
			t.Errorf("%s: got %+v with digest %s", c.name, l.Grid, l.Digest())
		}
		if found, err := gridfile.Find(t.Context(), path, *l.Source(), l.Variables, nil); err != nil || found.Digest() != digest || found.Rule != table.Cubic {
			t.Errorf("%s: the claim's source leads to %+v, %v", c.name, found, err)
		}
	}
}

var faultyGrids = []struct {
	text, want string
	options    table.GridOptions
}{
	{text: "", want: "no row near the start has two numbers"},
	{text: strings.Replace(longGrid, "1.5,20,5\n", "", 1), want: "missing 1 of its 6 points, the first at a=1.5, b=20"},
	{text: strings.Replace(longGrid, "1.5,20", "1.6,20", 1), want: "correct row 6, column 1, where alone a is 1.6"},
	{text: strings.Replace(longGrid, "20,5", "20,", 1), want: "row 6, column 3: the cell is empty"},
	{text: strings.Replace(longGrid, "0,10,1", ",10,1", 1), want: "row 2, column 1: the cell is empty"},
	{text: strings.Replace(longGrid, "20,5", "20,1e61", 1), want: "row 6, column 3: the value is 1e+61"},
	{text: "x,v\n0,\n1,2\n2,3\n", want: "row 2, column 2: the cell is empty"},
	{text: "0,oops\n1,2\n2,3\n", want: "row 1, column 2"},
	{text: "0,0,\n0,1,2\n1,0,3\n1,1,4\n", want: "row 1, column 3: the cell is empty"},
	{text: ",0,2\n0,1,2\n1,0,3\n1,1,4\n", want: "rows 3 and 4 of the matrix are duplicates"},
	{text: ",1,1\n0,1,2\n1,0,3\n", want: "columns 2 and 3 of the matrix are duplicates"},
	{text: ",1,2\n0,1,2\n1,,3\n", want: "row 3, column 2: the cell is empty"},
	{text: ",1,2\n0,1,2\n1,2,3,4\n", want: "row 3, column 4"},
	{text: "0,10,20\n1,1,2\n2,4,5\n", want: "give Layout=matrix"},
	{text: "a,b,v\n0,1,2\n1,2,3\n2,4,5\n3,3,1\n", want: "the points are scattered", options: table.GridOptions{Fill: gridfile.Extend}},
	{text: strings.Replace(longGrid, "20,5", "20,NaN", 1), want: "or give Fill"},
	{text: longGrid + "1,15,4\n", want: "the value at a=1, b=15 is the only one along b", options: table.GridOptions{Fill: gridfile.Hold}},
	{text: "a\\b 1 2 3\n0 1 2 3\n1 4 6\n", want: "row 3 has only 3 cells", options: table.GridOptions{Fill: gridfile.Hold}},
	{text: longGrid, want: "no rule", options: table.GridOptions{Fill: "guess"}},
	{text: "# b\n1 2 3\n# a\n4 8\n# wind\n11\n\n# v\n1 2 3\n4 5 6\n\n# w\n1 2 3\n4 5 6\n", want: "rows 2 and 4 seem to be the axes of the matrix at row 9"},
	{text: "# b\n1 2\n# a\n4 8\n# v\n2 2\n3 5\n", want: "seem to be the axes"},
	{text: "kind,3,4,5\nsmall,0,5,6\nlarge,0,,9\n", want: "each row seems to be a curve", options: table.GridOptions{Values: []string{"large"}}},
	{text: "kind,3,4,5\nsmall,0,5,6\nlarge,0,7,9\n", want: "if each row is a curve"},
	{text: "\"a disc\n" + longGrid, want: "if it is a title, give Skip=1"},
	{text: "a,b,v\n0,0,1\n0,1,1\n0,4,1\n1,2,1\n2,3,1\n3,0,1\n3,1,1\n3,4,1\n", want: "scattered"},
	{text: longGrid + "3,10\",7\n", want: "row 8: a quote"},
	{text: "\"0\"x,10,1\n" + longGrid[13:], want: "row 1: a quote"},
	{text: longGrid + "Second run\nat 5\n" + longGrid, want: "row 10 heads a second table"},
	{text: "n,price\n1,$3\n2,$5\n", want: `row 2, column 2: "$3" is not a number`},
	{text: "a,b,v,w\n0,1,2,3\n1,2,3\n", want: "row 3 has 3 cells of 4", options: table.GridOptions{Inputs: []string{"a"}, Values: []string{"b"}}},
	{text: longGrid, want: "from 1 to 3", options: table.GridOptions{Values: []string{"4"}}},
	{text: longGrid, want: "row 9 is empty or past the end", options: table.GridOptions{Frame: table.Frame{Header: 9}}},
	{text: longGrid, want: "must not be negative", options: table.GridOptions{Frame: table.Frame{Skip: -1}}},
	{text: "a,b,v\n0,1,2\n1,1,3\n", want: `"b" has fewer than two points`},
	{text: "x,v\n0,1\n1e-70,2\n", want: "must rise by at least"},
	{text: "a,b,c,d,v\n1,2,3,4,5\n", want: "4 columns would be inputs"},
	{"a,b,v\n0,1,2\n1,2,3\n2,3,5\n", "missing 6 of its 9 points", table.GridOptions{Values: []string{"v"}}},
	{longGrid, `no column is named "w"`, table.GridOptions{Values: []string{"w"}}},
	{longGrid, "named twice", table.GridOptions{Values: []string{"v", "v"}}},
	{longGrid, "0 inputs", table.GridOptions{Values: []string{"a", "b", "v"}}},
	{"0,2\n1,2\n", "no header", table.GridOptions{Values: []string{"v"}}},
	{"rpm,low,high\n4,7,8\n5,1,2\n6,3,4\n", "give Header=2 if that row has the labels", table.GridOptions{Layout: gridfile.Matrix}},
	{"v,a,b\n1,0,0\n2,0,1\n3,1,0\n4,1,1\n", "name the outputs with Values", table.GridOptions{}},
	{longGrid, "no columns to name", table.GridOptions{Values: []string{"v"}, Layout: gridfile.Matrix}},
}

func TestFaultsOfGridsAreNamed(t *testing.T) {
	for _, c := range faultyGrids {
		if _, err := gridfile.Read(t.Context(), strings.NewReader(c.text), c.options); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q: got %v, want %q", c.text, err, c.want)
		}
	}
}

func TestGridLimitAndCancellation(t *testing.T) {
	var text strings.Builder
	for column := range 2000 {
		fmt.Fprintf(&text, ",%d", column+1)
	}
	text.WriteString(strings.Repeat("\n0"+strings.Repeat(",0", 2000), 1001))
	if _, err := gridfile.Read(t.Context(), strings.NewReader(text.String()), table.GridOptions{}); err == nil || !strings.Contains(err.Error(), "more than 2000000 values") {
		t.Errorf("got %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := gridfile.Read(ctx, strings.NewReader(longGrid), table.GridOptions{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

// checkFirstPoint requires each rule to pass through the first point of a grid.
func checkFirstPoint(t *testing.T, g *table.Grid) {
	var point formula.Box
	for _, axis := range g.Axes {
		point = append(point, interval.Point(axis[0]))
	}
	for _, rule := range []table.Interpolation{table.Linear, table.Cubic} {
		out := make([]interval.Interval, len(g.Values))
		lookup, err := table.NewLookup(g, rule)
		if err == nil {
			err = lookup.Enclose(point, out)
		}
		if err != nil || !out[0].Encloses(interval.Point(g.Values[0][0])) {
			t.Fatalf("%v interpolation of %+v starts at %v: %v", rule, g, out[0], err)
		}
	}
}

// Whatever is read must be found again from a claim, and come out the same when it is written as a plain long table.
func FuzzReadGrid(f *testing.F) {
	for _, c := range sameGrids {
		f.Add(c.text, strings.Join(c.options.Values, ","), c.options.Layout == gridfile.Matrix, false)
	}
	for _, c := range faultyGrids {
		f.Add(c.text, strings.Join(c.options.Values, ","), false, true)
	}
	f.Fuzz(func(t *testing.T, text, value string, matrix, fill bool) {
		options := table.GridOptions{Values: slices.DeleteFunc([]string{value}, func(name string) bool { return name == "" })}
		if matrix {
			options.Layout = gridfile.Matrix
		}
		if fill {
			options.Fill = gridfile.Extend
		}
		g, err := gridfile.Read(t.Context(), strings.NewReader(text), options)
		if err != nil {
			if strings.Contains(err.Error(), "\n") {
				t.Fatalf("the error has several lines: %v", err)
			}
			return
		}
		checkFirstPoint(t, g)
		lookup, err := table.NewLookup(g, table.Linear)
		must.Succeed(t, err)
		if found, err := gridfile.Find(t.Context(), save(t, text), *lookup.Source(), g.Variables, nil); err != nil || found.Digest() != g.Digest() {
			t.Fatalf("read %+v, and found %+v, %v", g, found, err)
		}
		g.Repeats = nil
		var plain strings.Builder
		for i, v := range g.Values[0] {
			row := fmt.Sprintf("%.17e\n", v)
			for _, axis := range slices.Backward(g.Axes) {
				row, i = fmt.Sprintf("%.17e,%s", axis[i%len(axis)], row), i/len(axis)
			}
			plain.WriteString(row)
		}
		if again, err := gridfile.Read(t.Context(), strings.NewReader(plain.String()), table.GridOptions{}); err != nil || again.Digest() != g.Digest() {
			t.Fatalf("read %+v, and then %+v, %v", g, again, err)
		}
	})
}
