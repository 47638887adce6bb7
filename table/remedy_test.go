package table_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/relu2onnx/relu2onnx/claim"
	"github.com/relu2onnx/relu2onnx/internal/analysis/grid"
	"github.com/relu2onnx/relu2onnx/internal/formats/gridfile"
	"github.com/relu2onnx/relu2onnx/internal/formats/sheet"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/internal/testkit/must"
	"github.com/relu2onnx/relu2onnx/table"
)

// options are those of both readers.
type options struct {
	table.GridOptions
	skipEmpty bool
}

// follow returns the options that a text such as "Header=1 Skip=2" gives. The error must advise
// them, apart from the columns, which the user chooses.
func follow(t *testing.T, err error, advice string) (o options) {
	t.Helper()
	var advised []string
	for setting := range strings.FieldsSeq(advice) {
		field, value, _ := strings.Cut(setting, "=")
		number, _ := strconv.Atoi(value)
		switch field {
		case "Inputs":
			o.Inputs = strings.Split(value, ",")
		case "Values":
			o.Values = strings.Split(value, ",")
		case "Header":
			if o.Frame.Header = number; value == "none" {
				o.Frame.Header = table.NoHeader
			}
		case "Skip":
			o.Frame.Skip = number
		case "Comments":
			o.Frame.Comments = value
		case "Layout":
			o.Layout = gridfile.Layout(value)
		case "SkipEmpty":
			o.skipEmpty = true
		}
		if field != "Inputs" && field != "Values" {
			advised = append(advised, setting)
		}
	}
	if advised == nil {
		advised = []string{"Inputs"}
	}
	if _, ok := errors.AsType[*sheet.OptionError](err); !ok || !strings.Contains(err.Error(), strings.Join(advised, " ")) {
		t.Errorf("got the error %v, want one that advises %s", err, advice)
	}
	return o
}

func save(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "table.csv")
	must.Succeed(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func TestDoubtfulGridsAreRefusedAndTheAdviceWorks(t *testing.T) {
	const two, three = "[[5 6]] [[7 8]]", "[[0 5 6]] [[1 7 8]]"
	for _, c := range []struct{ text, given, advice, want string }{
		{"0,1\n5,7\n6,8\n", "", "Header=1", two},
		{"0,1\n5,7\n6,8\n", "", "Header=none", three},
		{"A title\n\n0,1\n5,7.0\n6,8.0\n", "", "Header=none Skip=2", three},
		{"# made by a script\n0 1\n5 7\n6 8\n", "", "Header=2", two},
		{",0,1\n0,5,7\n1,6,8\n", "", "Header=1", two},
		{",0,1\n0,5,7\n1,6,8\n", "", "Layout=matrix", "[[0 1] [0 1]] [[5 7 6 8]]"},
		{",0,1\n3,5.0,7.0\n9,6.0,8.0\n", "", "Layout=matrix", "[[3 9] [0 1]] [[5 7 6 8]]"},
		{"2 2\n5 7\n6 8\n", "", "Header=none Skip=1", two},
		{"2 1\n5 7\n6 8\n", "", "Header=none", "[[2 5 6]] [[1 7 8]]"},
		{"# rows columns\n2 2\n5 7\n6 8\n", "", "Header=1 Skip=2", two},
		{"2\n5 7\n6 8\n", "", "Skip=1", two},
		{"t,r\n<1,open\n5,7\n6,8\n", "", "Header=1 Skip=2", two},
		{"t,r\nunder 1,open\n5,7\n6,8\n", "", "Header=1 Skip=2", two},
		{"t,r\nNone,?\n5,7\n6,8\n", "", "Header=1 Skip=2", two},
		{"t,r\n1/2,Nm\n5,7\n6,8\n", "", "Header=1 Skip=2", two},
		{"t,r\nlow,open\n5,7\n6,8\n", "", "Header=1 Skip=2", two},
		{"t,r\nlow,open\n5,7\n6,8\n", "Values=r", "Header=1 Skip=2", two},
		{"t,r\nmin,closed\n5,7\n6,8\n", "", "Header=1 Skip=2", two},
		{"t r\nL H\n5 7\n6 8\n", "", "Header=1 Skip=2", two},
		{"t,r\noff\n5,7\n6,8\n", "", "Header=1 Skip=2", two},
		{"t,r\n-,open\n5,7\n6,8\n", "", "Header=1 Skip=2", two},
		{"t,r\ns,Nm\nlow,open\n5,7\n6,8\n", "", "Header=1 Skip=3", two},
		{"t,r\n# cold\nlow,open\n5,7\n6,8\n", "", "Header=1 Skip=3", two},
		{"t,r\n\nlow,open\n\n5,7\n\n6,8\n", "", "Header=1 Skip=3", two},
		{"t,r\n∞,-\n5,7\n6,8\n", "", "Header=1 Skip=2", two},
		{"Made by,Ann\nt,r\n5,7\n6,8\n", "", "Header=2", two},
		{"t,r\n2,2\n5,7\n6,8\n", "", "Header=1 Skip=2", two},
		{"t,r\n2,1\n5,7\n6,8\n", "Values=r", "Header=1 Skip=1", "[[2 5 6]] [[1 7 8]]"},
		{"t,r\ns,Nm\n3,3\n5,7\n6,8\n7,9\n", "", "Header=1 Skip=3", "[[5 6 7]] [[7 8 9]]"},
		{"# run 4 5\n2 2\n5 7\n6 8\n", "", "Header=none Skip=2", two},
		{"<1,open\n5,7\n6,8\n", "", "Skip=1", two},
		{"Run,5,of,7\nYear,2020,to,2021\nt,r\n5,7\n6,8\n", "", "Skip=2", two},
		{"t,400\n5,7\n6,8\n", "", "Header=1", two},
		{"t,r,spare\n5,7,\n6,8,\n", "", "Inputs=t Values=r", two},
		{"t,r\n1,open\nlow,open\n5,7\n6,8\n", "", "Header=1 Skip=3", two},
		{"2 3\n5 7\n6 8\n7 8.5\n", "", "Header=none Skip=1", "[[5 6 7]] [[7 8 8.5]]"},
		{"% t r\n1 5 7\n2 6 8\n", "Inputs=t Values=r", "Header=1 Inputs=t Values=r", two},
		{"t,1,2\n0,0,1\n0,1,2\n1,0,3\n1,1,4\n", "", "Layout=long Header=1", "[[0 1] [0 1]] [[1 2 3 4]]"},
		{"2020,7\nt,r\n5,7\n6,8\n", "", "Header=2", two},
		{"n,w,price\n5,7,$3\n6,8,$4\n", "", "Inputs=n Values=w", two},
		{"n,w,price\n5,7,EUR 3\n6,8,EUR 4\n", "", "Inputs=1 Values=2", two},
		{"n,w,open\n5,7,TRUE\n6,8,FALSE\n", "", "Inputs=1 Values=w", two},
		{"share,n,w\n3%,5,7\n4%,6,8\n", "", "Inputs=n Values=w", two},
		{",a,b\n5,1,7\n6,2,8\n", "", "Inputs=1 Values=b", two},
		{",a,b\n1,5,7\n2,6,8\n", "", "Inputs=a Values=b", two},
		{",a,b\n5,7,1\n6,8,2\n", "Values=a", "Inputs=1 Values=a", two},
		{"a,,b\n5,7,1\n6,8,2\n", "", "Inputs=1 Values=2", two},
		{"a b\n1 5 7\n2 6 8\n", "", "Header=none Skip=1 Inputs=2 Values=3", two},
		{"C t r p\n5 7 1\n6 8 2\n", "Inputs=t Values=r", "Header=none Skip=1 Inputs=1 Values=2", two},
		{"t,1,2\n5,7,1\n6,8,2\n", "Inputs=1 Values=2", "Header=none Skip=1 Inputs=1 Values=2", two},
		{"t,25,45\n1,5,7\n2,6,8\n", "Inputs=2 Values=3", "Header=1 Inputs=2 Values=3", two},
		{"id,t,r\n# 1,0,1\nb,5,7\nc,6,8\n", "", "Comments=read", three},
		{"id,t,r\nb,5,7\n# 1,0,1\nc,6,8\n", "", "Comments=skip", two},
	} {
		t.Run(c.text, func(t *testing.T) {
			var given table.GridOptions
			for setting := range strings.FieldsSeq(c.given) {
				if column, ok := strings.CutPrefix(setting, "Inputs="); ok {
					given.Inputs = []string{column}
				} else {
					given.Values = []string{strings.TrimPrefix(setting, "Values=")}
				}
			}
			path := save(t, c.text)
			_, err := table.Load(t.Context(), path, given, "")
			l, err := table.Load(t.Context(), path, follow(t, err, c.advice).GridOptions, "")
			if err != nil {
				t.Fatal(err)
			}
			if got := fmt.Sprint(l.Axes, l.Values); got != c.want {
				t.Errorf("with %s, got %s, want %s", c.advice, got, c.want)
			}
			if found, err := gridfile.Find(t.Context(), path, *l.Source(), l.Variables, nil); err != nil || found.Digest() != l.Digest() {
				t.Errorf("the claim's source leads to %+v, %v", found, err)
			}
		})
	}
}

func TestDoubtfulRowsAreRefusedAndTheAdviceWorks(t *testing.T) {
	one := table.Columns{Count: 1}
	for _, c := range []struct {
		text    string
		columns table.Columns
		advice  string
		want    []float64
	}{
		{"x,y\n5,7\n,\n6,8\n", xy, "SkipEmpty", []float64{5, 7, 6, 8}},
		{"x;y\n;\n5;7\n", xy, "SkipEmpty", []float64{5, 7}},
		{"x\ty\n5\t7\n\t\n", xy, "SkipEmpty", []float64{5, 7}},
		{"\"\",\"\"\n5,7\n", anyTwo, "SkipEmpty", []float64{5, 7}},
		{"x\n5\n\n6\n", x, "SkipEmpty", []float64{5, 6}},
		{"x\n\n5\n", x, "SkipEmpty", []float64{5}},
		{"t\n\n5\n", one, "SkipEmpty", []float64{5}},
		{" \n5\n", one, "SkipEmpty", []float64{5}},
		{strings.Repeat("5\n", 200_000) + "\n5\n", one, "SkipEmpty", slices.Repeat([]float64{5}, 200_001)},
		{"id,x,y\n# 1,5,7\n#2,6,8\n", xy, "Comments=read", []float64{5, 7, 6, 8}},
		{"id,x,y\n# 1,5,7\n#2,6,8\n", xy, "Comments=skip", []float64{6, 8}},
		{"0,1\n5,7\n", xy, "Header=none", []float64{0, 1, 5, 7}},
		{"0,1\n0,1\n", anyTwo, "Header=1", []float64{0, 1}},
		{"a,b\n5,7\n", xy, "Inputs=b,a", []float64{7, 5}},
		{"y,z\n5,7\n", xy, "Inputs=2,1", []float64{7, 5}},
		{"# t\n5\n", x, "Inputs=1", []float64{5}},
		{"# a b\n5,7\n", xy, "Skip=1", []float64{5, 7}},
		{"% y, then x\n5 7\n", xy, "Inputs=2,1", []float64{7, 5}},
		{"# columns: y x\n5,7\n", xy, "Inputs=2,1", []float64{7, 5}},
		{"y [m] x [s]\n5,7\n", xy, "Inputs=2,1", []float64{7, 5}},
		{"5,6,7\n", anyTwo, "Inputs=3,1", []float64{7, 5}},
		{"id,a,b\np,5,7\n", anyTwo, "Inputs=a,b", []float64{5, 7}},
		{"id,x,y,t\n5,7,9\n", xy, "Header=none Skip=1 Inputs=1,2", []float64{5, 7}},
		{"x,y\n-,-\n5,7\n", xy, "Header=1 Skip=2", []float64{5, 7}},
		{"a,b\nopen,shut\n5,7\n", anyTwo, "Header=2", []float64{5, 7}},
		{"-,-\n5,7\n", anyTwo, "Skip=1", []float64{5, 7}},
		{"None,None\n5,7\n", anyTwo, "Skip=1", []float64{5, 7}},
		{"<NA>\n5\n", one, "Skip=1", []float64{5}},
		{"x\n5\n\n# so far\n6\n", x, "SkipEmpty", []float64{5, 6}},
		{"id,x,y\n# 1,5,\nb,6,8\n", xy, "Comments=skip", []float64{6, 8}},
		{"# x y\n5 7\n# y x\n6 8\n", xy, "Comments=skip", []float64{5, 7, 6, 8}},
		{",0\n0,5\n1,6\n", one, "Header=1", []float64{5, 6}},
		{",a,b\n0,5,7\n", table.Columns{Count: 3}, "Inputs=1,2,3", []float64{0, 5, 7}},
		{"p,6,8\nid,x,y\nq,5,7\n", xy, "Header=2", []float64{5, 7}},
	} {
		t.Run(fmt.Sprintf("%.40s", c.text), func(t *testing.T) {
			_, err := readAll[float64](t, strings.NewReader(c.text), c.columns)
			o := follow(t, err, c.advice)
			c.columns.Inputs, c.columns.Frame, c.columns.SkipEmpty = o.Inputs, o.Frame, o.skipEmpty
			wantValues(t, c.text, c.columns, c.want...)
		})
	}
}

func TestPointsThatMayGroupThousands(t *testing.T) {
	for _, text := range []string{"500\t6\n1.000\t8\n", "1.125|6\n2.125|8\n", "500,6\n1.000,8\n", "1.000 6\n500 8\n"} {
		if _, err := gridfile.Read(t.Context(), strings.NewReader(text), table.GridOptions{}); !errors.Is(err, sheet.ErrAmbiguous) {
			t.Errorf("%q: got %v", text, err)
		}
	}
	wantValues(t, "1.000,6\n2.000,8\n", xy, 1, 6, 2, 8)
	wantValues(t, "1 6\n1.125 8\n", xy, 1, 6, 1.125, 8)
	wantValues(t, "0.500\t6\n1.000\t8\n", xy, 0.5, 6, 1, 8)
}

// Earlier releases read these tables without options, and not always as they were meant.
func TestFindSaysWhenAReadingIsNotThePlainOne(t *testing.T) {
	for _, c := range []struct {
		text, variable string
		axis, values   []float64
		reading        string
	}{
		{"1,2\n2,4\n3,6\n", "x", []float64{1, 2, 3}, []float64{2, 4, 6}, ""},
		{"t,r\n5,7\n6,8\n", "t", []float64{5, 6}, []float64{7, 8}, ""},
		{"0,1\n5.0,7.0\n6.0,8.0\n", "x", []float64{0, 5, 6}, []float64{1, 7, 8}, "with column 2 against column 1, from row 1"},
		{"2 2\n5 7\n6 8\n", "x", []float64{2, 5, 6}, []float64{2, 7, 8}, "with column 2 against column 1, from row 1"},
		{"t,r\n<1,open\n5,7\n6,8\n", "t", []float64{5, 6}, []float64{7, 8}, "with column 2 against column 1, from row 3"},
		{"t,r,price\n5,7,$3\n6,8,$4\n", "t", []float64{5, 6}, []float64{7, 8}, "with column 2 against column 1, from row 2"},
		{",t,r\n30,5,7\n40,6,8\n", "t", []float64{5, 6}, []float64{7, 8}, "with the inputs t"},
		{"t\tr\n500\t7\n1.000\t8\n", "t", []float64{1, 500}, []float64{8, 7}, "with a decimal point"},
	} {
		digest := (&table.Grid{Axes: [][]float64{c.axis}, Values: [][]float64{c.values}}).Digest()
		l, err := gridfile.Find(t.Context(), save(t, c.text), claim.Source{SHA256: digest}, []string{c.variable}, nil)
		if err != nil || l.Digest() != digest || l.Reading != c.reading {
			t.Errorf("%q: got %+v, %v, want the reading %q", c.text, l, err, c.reading)
		}
	}
}

func TestFindReachesATableFarDown(t *testing.T) {
	var text strings.Builder
	for i := range 5000 {
		fmt.Fprintf(&text, "%d.1,%d\n", i, i%7)
	}
	path := save(t, text.String())
	l, err := table.Load(t.Context(), path, table.GridOptions{Frame: table.Frame{Skip: 3000}}, "")
	must.Succeed(t, err)
	box := []interval.Interval{{Lo: interval.RoundDown(3000.1, 32), Hi: interval.RoundUp(4999.1, 32)}}
	if found, err := gridfile.Find(t.Context(), path, *l.Source(), l.Variables, box); err != nil || !strings.HasSuffix(found.Reading, "from row 3001") {
		t.Errorf("got %v", err)
	}
}

func TestFindTakesNoOtherTable(t *testing.T) {
	digest := (&table.Grid{Axes: [][]float64{{5, 6}}, Values: [][]float64{{7, 8}}}).Digest()
	for text, values := range map[string][]string{
		"t,r\n4,1\n5,7\n6,8\n":    nil,
		"r,t\n7,5\n8,6\n9,9\n":    nil,
		"% t r p\n1 5 7\n2 6 8\n": {"r"},
	} {
		if l, err := gridfile.Find(t.Context(), save(t, text), claim.Source{SHA256: digest, Values: values}, []string{"t"}, nil); err == nil && l.Digest() == digest {
			t.Errorf("%q was read %s", text, l.Reading)
		}
	}
}

func TestNilAndZeroValues(t *testing.T) {
	ctx, box, series := t.Context(), []interval.Interval{{}}, []interval.Series{nil}
	var errs []error
	note := func(_ any, err error) { errs = append(errs, err) }
	for _, l := range []*table.Lookup{nil, {}, {Grid: &table.Grid{Axes: [][]float64{nil}}, Interpolant: &grid.Interpolant{}}} {
		errs = append(errs, l.Validate(), l.Eval(nil, nil), l.Enclose(box, nil))
		if l.Inputs()+l.Outputs() != 0 || l.Series(nil) != nil || l.Series(series) != nil || len(l.Box()) > 1 || (l.Source() == nil) != (l.Digest() == "") {
			t.Errorf("%+v is not empty", l)
		}
	}
	for _, r := range []*table.Reader[float64]{nil, {}} {
		note(r.Read(nil))
		errs = append(errs, table.Map(ctx, table.NewCSVWriter[float64](&strings.Builder{}, 1), function(identity), r))
		must.Succeed(t, r.Close())
	}
	in, err := table.NewReader[float64](ctx, strings.NewReader("1\n"), x)
	must.Succeed(t, err)
	for _, w := range []table.Writer[float64]{table.NewCSVWriter[float64](nil, 1), table.NewCSVWriter[float64](os.Stdout, 0), table.NewNPYWriter[float64](nil, 0)} {
		errs = append(errs, w.Write([]float64{1}), w.Finish(), table.Map(ctx, w, function(identity), in))
	}
	errs = append(errs, table.Map[float64](ctx, nil, nil, in))
	note(table.NewLookup(nil, ""))
	note(table.Load(nil, save(t, longGrid), table.GridOptions{}, "")) //nolint:staticcheck // That is the test.
	note(table.NewReader[float32](ctx, nil, x))
	note(table.NewReader[float32](ctx, strings.NewReader("1\n"), table.Columns{}))
	note(gridfile.Find(ctx, "", claim.Source{}, nil, nil))
	if i := slices.Index(errs, nil); i >= 0 {
		t.Errorf("call %d succeeded", i)
	}
}
