package table_test

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/relu2onnx/relu2onnx/internal/formats/sheet"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/internal/testkit/must"
	"github.com/relu2onnx/relu2onnx/table"
)

func named(names ...string) table.Columns { return table.Columns{Count: len(names), Names: names} }

var x, xy, anyTwo = named("x"), named("x", "y"), table.Columns{Count: 2}

// readAll reads in batches of three rows.
func readAll[T table.Float](t *testing.T, file io.Reader, want table.Columns) (values []T, err error) {
	r, err := table.NewReader[T](t.Context(), file, want)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, r.Close()) }()
	for batch := make([]T, 3*want.Count); ; {
		rows, err := r.Read(batch)
		if errors.Is(err, io.EOF) {
			return values, nil
		} else if err != nil {
			return nil, err
		}
		values = append(values, batch[:rows*want.Count]...)
	}
}

func wantValues(t *testing.T, text string, columns table.Columns, want ...float64) {
	t.Helper()
	if got, err := readAll[float64](t, strings.NewReader(text), columns); err != nil || !slices.Equal(got, want) {
		t.Errorf("%.200q gives %.200s, %v, want %.200s", text, fmt.Sprint(got), err, fmt.Sprint(want))
	}
}

// These all hold the same two rows.
var dialects = []string{
	"x,y\n0.5,-2\n1234.5,1e-3\n",
	"0.5,-2\n1234.5,0.001",
	"\ufeffx,y\r\n0.5,-2\r\n1234.5,0.001\r\n",
	"x,y\r0.5,-2\r1234.5,0.001\r",
	" Y , X \n-2 , +.5\n1E-03, 1234.5\n",
	"id,y,note,x\n1,-2,\"a; b,\nc\",0.5\n2,0.001,caf\xe9,1234.5\n",
	",x,y\n0,0.5,-2\n1,1234.5,0.001\n",
	"x;y\n0,5;-2\n1.234,5;1,0E-3\n",
	"0,5;\u22122\n1\u00a0234,5;0,001\n",
	"x;y\n0.5;-2\n1'234.5;0,001\n",
	"x\tempty\ty\n0,5\t\t-2\n1234,5\t\t0,001\n",
	"x,y\n0.5,-2\n1_234.5,0.001\n",
	"x|y\n0.5|-2\n1234.5|0.001\n",
	"# x y\n  0.5    -2\n# a comment\n1234.5 0.001 \n",
	"sep=:\nx:y\n0.5:-2\n1234.5:0.001\n",
	`"x","y"` + "\n" + `"0,5","-2"` + "\n" + `"1234,5","0,001"`,
	"x,y\n0.5,-2\n\"1,234.5\",0.001\n",
	"Trial 7,,\nSaved,2024,\n,,\nx,y,\n0.5,-2,\n\n1234.5,0.001,a note\n,,\n,,\n\n",
	"Some inputs\n0.5,-2\n1234.5,0.001\n",
	",,0.5,-2\n,,1234.5,0.001\n",
	"# y x\n-2,0.5\n0.001,1234.5\n",
	"% y x z\n-2 0.5 7\n0.001 1234.5 7\n",
	"#\ty\tx\tz\n-2\t0.5\t7\n0.001\t1234.5\t7\n",
	"//y;x\n-2;0,5\n0,001;1234,5\n",
	"Pairs of x and y\n#\n0.5,-2\n# 3,4\n1234.5,0.001\n",
	"0,1\n0.5,-2.0\n1234.5,0.001\n",
	",0,1\n0,0.5,-2.0\n1,1234.5,0.001\n",
	"x,y,note\n0.5,-2\n1234.5,0.001,late\n",
	"x,y\n0.5,-2\nx,y\n1234.5,0.001\n",
}

func TestDialects(t *testing.T) {
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("x\ty\r\n0.5\t-2\r\n1234.5\t0.001\r\n")
	if err != nil {
		t.Fatal(err)
	}
	for _, text := range append(dialects, wide) {
		wantValues(t, text, xy, 0.5, -2, 1234.5, 0.001)
	}
}

func TestColumns(t *testing.T) {
	wantValues(t, "x\n0,5\n2\n", x, 0.5, 2)
	wantValues(t, "x,z\n0,5\n", x, 0)
	wantValues(t, "A title\n\n1\n2\n  \n\n", x, 1, 2)
	wantValues(t, "#\tx\ty\tnote\n1\t2\t3\t\n", xy, 2, 3)
	wantValues(t, "0,1\n", xy, 0, 1)
	wantValues(t, "x,y\n", xy)
	wantValues(t, "X,x\n1,2\n", named("x", "X"), 2, 1)
	wantValues(t, "b,a\n1,2\n", anyTwo, 1, 2)
}

func TestDecimalMarks(t *testing.T) {
	wantValues(t, "x,y\n1.234,2\n", xy, 1.234, 2)
	wantValues(t, "x;y\n1,234;2\n0,5;3\n", xy, 1.234, 2, 0.5, 3)
	wantValues(t, "x;y\n1.234;0,5\n", xy, 1234, 0.5)
	wantValues(t, "x,y\n\"1,234\",0.5\n", xy, 1234, 0.5)
	wantValues(t, "x,note\n1.234,\"0,5\"\n", x, 1.234)
	wantValues(t, "1,234;2\n", table.Columns{Count: 2, Decimal: sheet.Comma}, 1.234, 2)
	wantValues(t, "1,234;2\n", table.Columns{Count: 2, Decimal: sheet.Point}, 1234, 2)
}

var faults = []struct {
	text    string
	columns table.Columns
	want    string
}{
	{"", xy, "the file is empty"},
	{"PK\x03\x04\x14\x00", xy, "neither text nor .npy"},
	{"a\nb\nc\n", anyTwo, "rows 1 to 3 hold no numbers"},
	{"x,z\n1,2\n", xy, `row 1: the header has no column named "y"`},
	{"a,b\n1,2\n", xy, `no column named "x"`},
	{"y\n1\n", x, `no column named "x"`},
	{"x,y,x\n1,2,3\n", xy, `columns 1 and 3 are both named "x"`},
	{"x,y\n1,2\n", named("x", "X"), "differ in letter case"},
	{"x,y\n1,2\n\n3,\n", xy, "row 4, column 2: the cell is empty"},
	{",2\n1,2\n", xy, "row 1, column 1: the cell is empty"},
	{"id,x,y,t\n1,2,3,4\n5,6,7\n", xy, "row 3 has 3 cells of 4"},
	{"#,x,y,note\n1,2,3\n", xy, "row 2 has 3 cells under a header of 4"},
	{"x\n1\n\"\"\n", x, "row 3, column 1"},
	{"1,2x\n3,4\n", anyTwo, `row 1, column 2: "2x" is not a number`},
	{"x,y\n1,2\n3,1_5\n", xy, `row 3, column 2: "1_5" is not a number`},
	{"#N/A\n3\n", table.Columns{Count: 1}, `row 1, column 1: "#N/A"`},
	{"x,y\n1,\x1b[2J\n", xy, `"\x1b[2J" is not`},
	{"x,y\n1,NaN\n", xy, "row 2, column 2: the value is NaN"},
	{"y,x\n1,1e999\n", xy, "row 2, column 2: the value is infinite"},
	{"x,y\n0,5,1,5\n", xy, `row 2, column 3: "1" is under no name`},
	{"x,note\n0,5,text\n", x, `row 2, column 3: "text" is under no name`},
	{"0,5\n1,5\n", x, "row 1, column 2: there are more columns than the 1 wanted"},
	{",1,2\n1,2,3\n", xy, "row 2, column 1: there are more columns"},
	{"x;y\n2;1,234\n", xy, `row 2, column 2: "1,234" is ambiguous`},
	{"x;y\n1.234;2\n", xy, "ambiguous"},
	{"x;y\n0,5;1\n0.5;1\n", xy, `row 3, column 1: "0.5" is not a number with a decimal comma`},
	{"x,note\n1,\"open\n2,b\n", x, "row 2: a quote"},
	{"id,x\na,1\nTotal,1\n", x, "row 3, column 1: the row is labelled as a total"},
}

func TestFaultsAreNamed(t *testing.T) {
	for _, fault := range faults {
		_, err := readAll[float64](t, strings.NewReader(fault.text), fault.columns)
		must.Fail(t, err, fault.want)
	}
	_, err := readAll[float64](t, strings.NewReader("x\n1\n"+strings.Repeat("1", 9<<20)), x)
	must.Fail(t, err, "longer than 8 MiB")
	_, err = readAll[float64](t, strings.NewReader("x,y\n1,2\n"+strings.Repeat(",", 2<<20)), x)
	must.Fail(t, err, "over 1048576 separators")
}

func TestRowsPastTheSample(t *testing.T) {
	text := "x;y\n" + strings.Repeat("1;2\n", 100_000)
	wantValues(t, text+"0,5;3\n", xy, append(slices.Repeat([]float64{1, 2}, 100_000), 0.5, 3)...)
	_, err := readAll[float64](t, strings.NewReader(text+"1;two\n"), xy)
	must.Fail(t, err, "row 100002, column 2")
}

func TestBoxHoldsTheRoundedValue(t *testing.T) {
	columns := xy
	columns.Box = []interval.Interval{{Lo: 0, Hi: 0.1}, interval.Symmetric(float64(float32(math.Pi)))}
	read := func(text string) error {
		_, err := readAll[float32](t, strings.NewReader(text), columns)
		return err
	}
	if err := read("0,3.14159275\n0.09999999,-3.141592653589793\n"); err != nil {
		t.Error(err)
	}
	// The nearest float32 to 0.1 is above it.
	if err := read("0.1,0\n"); !errors.Is(err, table.ErrOutside) {
		t.Errorf("got %v, want ErrOutside", err)
	}
	must.Fail(t, read("y,x\n0,0\n4,0\n0,1\n"), `row 3, column 1: "y" is 4, which is outside the box (-3.1415927 to 3.1415927)`)
	must.Fail(t, read("0,1e39\n"), "too large for float32")
}

// survives requires finite values, or an error of one line.
func survives(t *testing.T, text string, columns table.Columns) {
	values, err := readAll[float32](t, strings.NewReader(text), columns)
	if err != nil && strings.ContainsAny(err.Error(), "\r\n\x1b") {
		t.Errorf("the error is %q", err)
	}
	if slices.ContainsFunc(values, func(v float32) bool { return !(math.Abs(float64(v)) <= math.MaxFloat32) }) {
		t.Errorf("the values are %v", values)
	}
	if len(values) == 0 {
		return
	}
	var written strings.Builder
	if err := table.NewCSVWriter[float32](&written, columns.Count).Write(values); err != nil {
		t.Fatal(err)
	}
	again, err := readAll[float32](t, strings.NewReader(written.String()), table.Columns{Count: columns.Count})
	if err != nil || !slices.Equal(again, values) {
		t.Errorf("%v was written as %q, and read back as %v, %v", values, &written, again, err)
	}
}

func FuzzCSV(f *testing.F) {
	for _, text := range dialects {
		f.Add(text)
	}
	for _, fault := range faults {
		f.Add(fault.text)
	}
	f.Add(gzipped("x,y\nm,s\n5,7\n"))
	f.Add(titleBlock + "a 5\" disc\n x\ty\n--- ---\n 5 \t7\n")
	f.Fuzz(func(t *testing.T, text string) {
		for _, columns := range []table.Columns{x, xy, anyTwo} {
			survives(t, text, columns)
		}
	})
}
