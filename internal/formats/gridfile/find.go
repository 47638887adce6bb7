package gridfile

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/relu2onnx/relu2onnx/claim"
	"github.com/relu2onnx/relu2onnx/internal/analysis/grid"
	"github.com/relu2onnx/relu2onnx/internal/base/unpack"
	"github.com/relu2onnx/relu2onnx/internal/formats/sheet"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
)

// Find reads the table that a claim with these variables names. A claim does not record the
// options that settled how to read it, so Find tries readings until the digest agrees, and
// says in Lookup.Reading which it took. If none does, it returns the plainest reading, or
// why that failed. The claim's box, which may be nil, helps to find a table far down a file.
func Find(ctx context.Context, path string, source claim.Source, variables []string, box formula.Box) (*grid.Lookup, error) {
	lookup, err := findColumns(ctx, path, source, variables, box)
	if len(source.Values) != 1 || err == nil && lookup.Digest() == source.SHA256 {
		return lookup, err
	}
	// A claim also names the last column when nobody chose it. The header may have changed since.
	unnamed, unread := Load(ctx, path, Options{Fill: Fill(source.Fill)}, grid.Interpolation(source.Interpolation))
	if err != nil || unread == nil && unnamed.Digest() == source.SHA256 {
		return unnamed, unread
	}
	return lookup, err
}

// findColumns is [Find] with the claim's values as they are.
func findColumns(ctx context.Context, path string, source claim.Source, variables []string, box formula.Box) (*grid.Lookup, error) {
	rule := grid.Interpolation(source.Interpolation)
	plainest, failure := Load(ctx, path, Options{Values: source.Values, Fill: Fill(source.Fill)}, rule)
	info, err := os.Stat(path)
	if failure == nil && plainest.Digest() == source.SHA256 || err != nil || !info.Mode().IsRegular() {
		return plainest, failure
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }() // it was only read
	f := finder{file: file, source: source, variables: variables}
	if f.size, err = unpack.Size(f.rewound()); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	found := f.searchOptions(ctx, failure != nil) || source.Fill == "" && f.searchRows(ctx, box)
	if f.loose, f.spent = true, 0; !found && !f.searchRows(ctx, box) {
		return plainest, cmp.Or(ctx.Err(), failure)
	}
	lookup, err := grid.NewLookup(f.found, rule)
	if err == nil {
		lookup.Reading = f.reading
	}
	return lookup, err
}

// finder reads one file in many ways. Its searches report whether they found the digest.
type finder struct {
	file      io.ReaderAt
	size      int64 // once unpacked
	source    claim.Source
	variables []string
	outputs   [][]int // the lists of columns that the claim's values could be
	spent     int64   // bytes
	loose     bool    // points may be repeated or missing, which leaves far more columns to try

	found   *grid.Grid
	reading string
}

func (f *finder) rewound() io.Reader { return io.NewSectionReader(f.file, 0, math.MaxInt64) }

// accept keeps a grid that has the digest, and says what is not plain in how it was read.
func (f *finder) accept(g *grid.Grid, o Options, parts ...string) bool {
	if g.Digest() != f.source.SHA256 {
		return false
	}
	if o.Frame.Header == sheet.NoHeader {
		parts = append(parts, fmt.Sprintf("from row %d", o.Frame.Skip+1))
	}
	if o.Decimal != 0 {
		parts = append(parts, fmt.Sprintf("with a decimal %v", o.Decimal))
	}
	if o.Frame.Comments == sheet.ReadComments {
		parts = append(parts, "with comments as data")
	}
	f.found, f.reading = g, cmp.Or(strings.Join(parts, ", "), "without its comments")
	return true
}

// doubts returns the readings that could differ for the rows ahead, or with all, for any rows.
func doubts(s *sheet.Sheet, frame sheet.Frame, all bool) (readings []Options) {
	marks, comments := []sheet.Decimal{0}, []string{sheet.SkipComments}
	if all || s.HasDoubtfulMark() {
		marks = append(marks, sheet.Point, sheet.Comma)
	}
	if all || slices.ContainsFunc(s.Ahead, func(r sheet.Record) bool { return r.IsComment() && sheet.Count(r.Cells, sheet.IsNumber) > 1 }) {
		comments = append(comments, sheet.ReadComments)
	}
	for _, how := range comments {
		frame.Comments = how
		for _, mark := range marks {
			readings = append(readings, Options{Decimal: mark, Frame: frame})
		}
	}
	return readings
}

// searchOptions tries what leaves the header and the first row to be found. If the plain reading
// was refused, the cause may lie past the sample.
func (f *finder) searchOptions(ctx context.Context, refused bool) bool {
	s, err := open(f.rewound(), sheet.Frame{}, 0)
	if err != nil {
		return false
	}
	for _, o := range doubts(s, sheet.Frame{}, refused) {
		o.Values, o.Fill = f.source.Values, Fill(f.source.Fill)
		if g, err := Read(ctx, f.rewound(), o); err == nil && f.accept(g, o) {
			return true
		}
		o.Inputs = f.variables
		if g, err := Read(ctx, f.rewound(), o); err == nil && f.accept(g, o, "with the inputs "+strings.Join(f.variables, ",")) {
			return true
		}
	}
	// The claim's values may be names or numbers. The digest settles any doubt.
	_ = s.TakeNamedHeader(f.source.Values)
	var named, numbered []int
	for _, value := range f.source.Values {
		number, _ := strconv.Atoi(value)
		named, numbered = append(named, append(s.Header.Find(value), -1)[0]), append(numbered, number-1)
	}
	f.outputs = slices.CompactFunc([][]int{named, numbered}, slices.Equal)
	return false
}

// The search starts at each row until it has read searchBytes, and the whole file searchPasses
// times. For as long again, it starts only at corners of the box. Each try counts as at least minTryBytes.
const (
	searchBytes  = 8 << 20
	searchPasses = 8
	minTryBytes  = 4 << 10
)

func (f *finder) budget() int64 { return searchBytes + searchPasses*f.size }

// twoNumbers matches every line that can start a table.
var twoNumbers = regexp.MustCompile(`\d.*[,;\t| :].*\d`)

// searchRows tries each row as the first of the table.
func (f *finder) searchRows(ctx context.Context, box formula.Box) bool {
	contents, _, err := unpack.Reader(f.rewound())
	if err != nil {
		return false
	}
	text, _, err := sheet.OpenText(contents)
	if err != nil {
		return false
	}
	lines := bufio.NewScanner(text)
	lines.Buffer(nil, sheet.MaxRowBytes)
	long, matrix := len(f.variables) <= grid.MaxInputs, len(f.variables) == 2 && f.source.Values == nil && f.loose == (f.source.Fill != "")
	budget := f.budget()
	for skip := 0; (long || matrix) && ctx.Err() == nil && f.spent < 2*budget && lines.Scan(); skip++ {
		if !twoNumbers.Match(lines.Bytes()) || f.spent >= budget && !isCorner(lines.Text(), box) {
			continue
		}
		frame := sheet.Frame{Header: sheet.NoHeader, Skip: skip}
		s, err := open(f.rewound(), frame, 0)
		if err != nil {
			return false
		}
		f.charge(s)
		if len(s.Ahead) == 0 || sheet.Count(s.Ahead[0].Cells, sheet.IsNumber) < 2 {
			continue
		}
		for _, o := range doubts(s, frame, false) {
			if long && f.try(ctx, o, f.searchColumns) || matrix && f.try(ctx, o, f.searchMatrix) {
				return true
			}
		}
		// A claim has its values recorded whenever an option left out a row of numbers.
		long = long && (f.source.Values != nil || !s.Ahead[0].HasPoint())
	}
	return false
}

// isCorner reports whether a line has an end of each side of the box, as the first row of a
// sorted table does.
func isCorner(line string, box formula.Box) bool {
	const separators, rounding = ";|:\"\t ", 0x1p-23 // the box's ends may be float32
	cut := func(at string) []string {
		return strings.FieldsFunc(line, func(c rune) bool { return strings.ContainsRune(at, c) })
	}
	var numbers []float64
	for _, cell := range slices.Concat(cut(separators), cut(separators+",")) {
		for _, mark := range []sheet.Decimal{sheet.Point, sheet.Comma} {
			if v, ok := mark.Parse(cell); ok {
				numbers = append(numbers, v)
			}
		}
	}
	for _, side := range box {
		if !slices.ContainsFunc(numbers, func(v float64) bool { return min(math.Abs(v-side.Lo), math.Abs(v-side.Hi)) <= rounding*math.Abs(v) }) {
			return false
		}
	}
	return true
}

// try opens the file anew for a search, and counts what that reads.
func (f *finder) try(ctx context.Context, o Options, search func(context.Context, *sheet.Sheet, Options) bool) bool {
	s, err := open(f.rewound(), o.Frame, o.Decimal)
	if err != nil {
		return false
	}
	defer f.charge(s)
	return search(ctx, s, o)
}

func (f *finder) charge(s *sheet.Sheet) { f.spent += max(s.Offset(), minTryBytes) }

func (f *finder) searchMatrix(ctx context.Context, s *sheet.Sheet, o Options) bool {
	g, err := readEitherLayout(ctx, s, Options{Layout: Matrix, Fill: Fill(f.source.Fill)})
	return err == nil && f.accept(g, o, "as a matrix")
}

// searchColumns tries as inputs all columns of numbers whose distinct values have as many
// combinations as there are rows. A loose search tries those that have fewer, or with a rule to fill by, all.
func (f *finder) searchColumns(ctx context.Context, s *sheet.Sheet, o Options) bool {
	fill := Fill(f.source.Fill)
	columns := numberColumns(ctx, s, o.Frame.Comments, fill != "")
	if columns == nil {
		return false
	}
	rows, sizes := len(columns[0].numbers), map[int]int{}
	for _, c := range columns {
		if !slices.ContainsFunc(c.numbers, math.IsNaN) { // else it is no input
			sizes[c.index] = len(distinct(c.numbers))
		}
	}
	var addInputs func(p points, size int) bool
	addInputs = func(p points, size int) bool {
		if len(p.inputs) < len(f.variables) {
			return slices.ContainsFunc(columns, func(c column) bool {
				more, larger := p, size*sizes[c.index]
				more.inputs = append(slices.Clip(p.inputs), c)
				free := find(p.inputs, c.index) < 0 && find(p.outputs, c.index) < 0
				if !free || larger <= size {
					return false
				}
				possible := rows%larger == 0 || f.loose && (larger < rows || fill != "") && f.spent < 2*f.budget()
				return possible && ctx.Err() == nil && addInputs(more, larger)
			})
		}
		if fill == "" && (size > rows || f.loose == (size == rows)) {
			return false
		}
		f.spent += int64(max(rows, min(size, grid.MaxValues)))
		p.fill, p.ragged = fill, fill != ""
		g, err := p.grid()
		return err == nil && f.accept(g, o, "with "+list(p.outputs)+" against "+list(p.inputs))
	}
	if f.source.Values == nil {
		return addInputs(points{lines: make([]int, rows), outputs: columns[len(columns)-1:]}, 1)
	}
	return slices.ContainsFunc(f.outputs, func(indices []int) bool {
		p := points{lines: make([]int, rows)}
		for _, index := range indices {
			if find(columns, index) < 0 {
				return false
			}
			p.outputs = append(p.outputs, columns[find(columns, index)])
		}
		return addInputs(p, 1)
	})
}

// numberColumns returns the columns that hold only numbers, or holes if those may be, if there are at least two.
func numberColumns(ctx context.Context, s *sheet.Sheet, comments string, holes bool) (columns []column) {
	for _, index := range sheet.Span(0, s.Width()) {
		columns = append(columns, column{index: index})
	}
	for cells := 0; ctx.Err() == nil && cells <= maxCells && len(columns) >= 2; cells += len(columns) {
		r, err := s.Next()
		switch {
		case errors.Is(err, io.EOF):
			return columns
		case err != nil:
			return nil
		case r.IsComment() && (comments == sheet.SkipComments || sheet.Count(r.Cells, sheet.IsNumber) < 2) || r.IsWords(): // or a repeated header
			continue
		}
		kept := columns[:0]
		for _, c := range columns {
			if holes && r.IsHole(c.index) {
				kept = append(kept, column{c.index, append(c.numbers, math.NaN())})
			} else if v, err := s.Number(r, c.index); err == nil && !grid.IsOutOfRange(v) {
				kept = append(kept, column{c.index, append(c.numbers, v+0)}) // not -0
			}
		}
		columns = kept
	}
	return nil
}

func find(columns []column, index int) int {
	return slices.IndexFunc(columns, func(c column) bool { return c.index == index })
}

func list(columns []column) string {
	var numbers []string
	for _, c := range columns {
		numbers = append(numbers, strconv.Itoa(c.index+1))
	}
	return "column " + strings.Join(numbers, ",")
}
