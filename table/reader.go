package table

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/relu2onnx/relu2onnx/internal/base/parallel"
	"github.com/relu2onnx/relu2onnx/internal/base/unpack"
	"github.com/relu2onnx/relu2onnx/internal/formats/npy"
	"github.com/relu2onnx/relu2onnx/internal/formats/sheet"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// Float is the set of types that a table is read into.
type Float interface{ float32 | float64 }

// Columns says what to read from a table.
type Columns struct {
	Count int
	// Names, if there are any, are looked up in a CSV header. Without names or without a
	// header, the table must have just Count columns.
	Names []string
	// Inputs, if there are any, are the columns of a CSV file to read in place of those, each
	// by its name in the header or by its number from 1.
	Inputs []string
	// Box, if there is one, limits each column's values as they are after rounding.
	Box []interval.Interval
	// Decimal is the mark in a CSV file's numbers, or 0 to have it found.
	Decimal sheet.Decimal
	Frame   Frame
	// SkipEmpty passes over the rows of a CSV file that have no values. Otherwise they are errors.
	SkipEmpty bool
}

// ErrOutside is in the error for a value that is outside [Columns.Box].
var ErrOutside = errors.New("outside the box")

// Reader yields the rows of a table. Its values are finite.
type Reader[T Float] struct {
	source npy.Source[T]
	packed io.Reader // what is left of a gzip file, or nil
	want   Columns
	lo, hi []T // the least and the largest value of each column
}

// NewReader reads the start of a file, whose content says whether it is .npy or CSV, and whether gzip packed it.
func NewReader[T Float](ctx context.Context, file io.Reader, want Columns) (*Reader[T], error) {
	if ctx == nil || file == nil {
		return nil, errMissing
	}
	if want.Count < 1 || want.Names != nil && len(want.Names) != want.Count || want.Box != nil && len(want.Box) != want.Count {
		return nil, errors.New("there must be at least one column, and as many names and ranges as columns, or none")
	}
	if want.Inputs != nil && len(want.Inputs) != want.Count {
		return nil, sheet.Advise("%d columns are chosen, and %d are needed: give Inputs one for each input", len(want.Inputs), want.Count)
	}
	r, bits := &Reader[T]{want: want}, 8*npy.SizeOf[T]()
	for j := range want.Count {
		side := interval.Symmetric(math.MaxFloat64)
		if want.Box != nil {
			side = interval.Interval{Lo: max(side.Lo, want.Box[j].Lo), Hi: min(side.Hi, want.Box[j].Hi)}
		}
		r.lo = append(r.lo, T(interval.RoundUp(side.Lo, bits)))
		r.hi = append(r.hi, T(interval.RoundDown(side.Hi, bits)))
	}
	if err := await(ctx, start(func() error { return r.open(file) })); err != nil {
		return nil, parallel.Raise(err)
	}
	return r, nil
}

func (r *Reader[T]) open(file io.Reader) error {
	contents, packed, err := unpack.Reader(file)
	if err != nil {
		return err
	}
	buffer := bufio.NewReader(contents)
	if packed {
		file, r.packed = contents, buffer // which cannot seek
	}
	switch magic, err := buffer.Peek(len(npy.Magic)); {
	case err != nil && !errors.Is(err, io.EOF):
		return err
	case string(magic) != npy.Magic:
		r.source, err = openCSV[T](buffer, r.want)
		return err
	case r.want.Inputs != nil || r.want.Frame.Header > 0 || r.want.Frame.Skip > 0:
		return sheet.Advise("an array is read whole, and has no header: leave out Inputs, Header and Skip")
	default:
		r.source, err = npy.Open[T](buffer, file, r.want.Count)
		return err
	}
}

// Read fills values, which must have room for a row, with as many rows as fit, and
// returns their number. After the last it returns 0 and io.EOF.
func (r *Reader[T]) Read(values []T) (int, error) {
	if r == nil || r.source == nil {
		return 0, errors.New("the reader must come from NewReader")
	}
	count := r.want.Count
	if len(values) < count {
		return 0, io.ErrShortBuffer
	}
	rows, err := r.source.Read(values[:len(values)/count*count])
	if err == nil && rows == 0 && r.packed != nil { // an array ends before the checksum
		_, err = io.Copy(io.Discard, r.packed)
	}
	if err != nil || rows == 0 {
		return 0, cmp.Or(err, io.EOF)
	}
	// Each column is searched only as far as the earliest fault so far.
	end := rows * count
	for j := range count {
		end = firstOutside(values[:end], j, count, r.lo[j], r.hi[j])
	}
	if end < rows*count {
		return 0, r.refuse(values[end], end/count, end%count)
	}
	return rows, nil
}

// firstOutside looks at every stride-th value, and returns len(values) if all are inside.
func firstOutside[T Float](values []T, first, stride int, lo, hi T) int {
	for i := uint(first); i < uint(len(values)); i += uint(stride) {
		if inside := lo <= values[i] && values[i] <= hi; !inside {
			return int(i)
		}
	}
	return len(values)
}

func (r *Reader[T]) refuse(v T, row, column int) error {
	at, name := r.source.Place(row, column), "the value"
	switch {
	case math.IsNaN(float64(v)):
		return fmt.Errorf("%s: the value is NaN: correct it, or remove the row", at)
	case math.IsInf(float64(v), 0):
		return fmt.Errorf("%s: the value is infinite, or too large for %T: correct it, or remove the row", at, v)
	case r.want.Names != nil:
		name = fmt.Sprintf("%.40q", r.want.Names[column])
	}
	return fmt.Errorf("%s: %s is %v, which is %w (%v to %v)", at, name, v, ErrOutside, r.lo[column], r.hi[column])
}

// Close frees what the reader holds. It leaves the file open.
func (r *Reader[T]) Close() error {
	if r == nil || r.source == nil {
		return nil
	}
	return r.source.Close()
}
