package npy

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"unsafe"
)

// Float is the set of types that rows are held in.
type Float interface{ float32 | float64 }

type element interface {
	Float | int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64
}

// bytesOf returns the memory of a slice.
func bytesOf[E element](values []E) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*SizeOf[E]())
}

// SizeOf returns the bytes of a number.
func SizeOf[E element]() int { return int(unsafe.Sizeof(E(0))) }

// Source yields the rows of a file.
type Source[T Float] interface {
	// Read fills values with whole rows, and returns their number: 0 only at the end.
	Read(values []T) (int, error)
	// Place names a value of the last batch.
	Place(row, column int) string
	io.Closer
}

// array is the source for an array of E.
type array[T Float, E element] struct {
	header
	file        io.Reader
	byColumn    io.ReaderAt // the values, if they are stored column after column
	spool       *os.File    // holds them, if the file is a pipe
	columns     int
	rows        int64
	first, next int64 // the rows of the last batch
	elements    []E
}

// Open reads rows of so many columns from file, which is original with a buffer before it.
func Open[T Float](file, original io.Reader, columns int) (Source[T], error) {
	h, err := readHeader(file)
	if err != nil {
		return nil, err
	}
	openKind, ok := map[string]func(header, io.Reader, io.Reader, int) (Source[T], error){
		"f4": open[T, float32], "f8": open[T, float64],
		"i1": open[T, int8], "i2": open[T, int16], "i4": open[T, int32], "i8": open[T, int64],
		"u1": open[T, uint8], "u2": open[T, uint16], "u4": open[T, uint32], "u8": open[T, uint64],
	}[h.kind]
	if !ok {
		return nil, errors.New("the array holds neither float32, float64 nor integers: convert it with astype(float)")
	}
	return openKind(h, file, original, columns)
}

func open[T Float, E element](h header, file, original io.Reader, columns int) (Source[T], error) {
	rows, err := h.rows(columns)
	if err != nil {
		return nil, err
	}
	a := &array[T, E]{header: h, file: file, columns: columns, rows: rows}
	if !h.fortran || rows <= 1 || columns == 1 {
		return a, nil
	}
	size := rows * int64(columns*SizeOf[E]())
	if at, ok := original.(io.ReaderAt); ok && startsWithMagic(at) {
		a.byColumn, a.file = io.NewSectionReader(at, h.length, size), io.NewSectionReader(at, h.length+size, 1)
		return a, nil
	}
	if a.spool, err = os.CreateTemp("", "relu2onnx-*.npy"); err == nil {
		_ = os.Remove(a.spool.Name()) // where an open file can be removed, no signal leaves it behind
		a.byColumn = a.spool
		_, err = io.Copy(a.spool, io.LimitReader(file, size))
	}
	if err != nil {
		return nil, fmt.Errorf("an array in Fortran order needs a temporary copy, or to be given as a file: %w", cmp.Or(err, a.Close()))
	}
	return a, nil
}

// startsWithMagic is false for a pipe, which cannot be read at an offset.
func startsWithMagic(file io.ReaderAt) bool {
	start := make([]byte, len(Magic))
	_, err := file.ReadAt(start, 0)
	return err == nil && string(start) == Magic
}

func (a *array[T, E]) Read(values []T) (int, error) {
	rows := int(min(int64(len(values)/a.columns), a.rows-a.next))
	a.first, a.next = a.next, a.next+int64(rows)
	if rows == 0 {
		if n, _ := io.ReadFull(a.file, make([]byte, 1)); n > 0 {
			return 0, errors.New("the file goes on after its array: save one array to each file")
		}
		return 0, nil
	}
	if a.byColumn == nil {
		return rows, a.convert(values, 1, rows*a.columns, a.file)
	}
	size := int64(SizeOf[E]())
	for column := range a.columns {
		part := io.NewSectionReader(a.byColumn, (int64(column)*a.rows+a.first)*size, int64(rows)*size)
		if err := a.convert(values[column:], a.columns, rows, part); err != nil {
			return 0, err
		}
	}
	return rows, nil
}

// convert reads count elements into every stride-th value.
func (a *array[T, E]) convert(values []T, stride, count int, from io.Reader) error {
	if same, ok := any(values).([]E); ok && stride == 1 {
		return a.readElements(same[:count], from)
	}
	a.elements = slices.Grow(a.elements[:0], count)[:count]
	err := a.readElements(a.elements, from)
	for i, e := range a.elements {
		values[i*stride] = T(e)
	}
	return err
}

func (a *array[T, E]) readElements(elements []E, from io.Reader) error {
	memory := bytesOf(elements)
	_, err := io.ReadFull(from, memory)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return fmt.Errorf("the file ends before the %d rows that its header declares: save or copy it again", a.rows)
	}
	if a.swapped {
		for e := range slices.Chunk(memory, SizeOf[E]()) {
			slices.Reverse(e)
		}
	}
	return err
}

func (a *array[T, E]) Place(row, column int) string {
	index := a.first + int64(row)
	return fmt.Sprintf("row %d, column %d (index [%d, %d])", index+1, column+1, index, column)
}

func (a *array[T, E]) Close() error {
	if a.spool == nil {
		return nil
	}
	defer os.Remove(a.spool.Name()) //nolint:errcheck // On most systems it is gone already.
	return a.spool.Close()
}
