package table

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"unsafe"
)

type element interface {
	Float | int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64
}

// bytesOf returns the memory of a slice.
func bytesOf[E element](values []E) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*sizeOf[E]())
}

func sizeOf[E element]() int { return int(unsafe.Sizeof(E(0))) }

// npySource yields the rows of an array of E.
type npySource[T Float, E element] struct {
	header      npyHeader
	file        io.Reader
	byColumn    io.ReaderAt // the values, if they are stored column after column
	spool       *os.File    // holds them, if the file is a pipe
	columns     int
	rows        int64
	first, next int64 // the rows of the last batch
	elements    []E
}

// openNPY reads from file, which is original with a buffer before it.
func openNPY[T Float](file, original io.Reader, columns int) (source[T], error) {
	h, err := readNPYHeader(file)
	if err != nil {
		return nil, err
	}
	openKind, ok := map[string]func(npyHeader, io.Reader, io.Reader, int) (source[T], error){
		"f4": openArray[T, float32], "f8": openArray[T, float64],
		"i1": openArray[T, int8], "i2": openArray[T, int16], "i4": openArray[T, int32], "i8": openArray[T, int64],
		"u1": openArray[T, uint8], "u2": openArray[T, uint16], "u4": openArray[T, uint32], "u8": openArray[T, uint64],
	}[h.kind]
	if !ok {
		return nil, errors.New("table: the array holds neither float32, float64 nor integers: convert it with astype(float)")
	}
	return openKind(h, file, original, columns)
}

func openArray[T Float, E element](h npyHeader, file, original io.Reader, columns int) (source[T], error) {
	rows, err := h.rows(columns)
	if err != nil {
		return nil, err
	}
	s := &npySource[T, E]{header: h, file: file, columns: columns, rows: rows}
	if !h.fortran || rows <= 1 || columns == 1 {
		return s, nil
	}
	size := rows * int64(columns*sizeOf[E]())
	if at, ok := original.(io.ReaderAt); ok && startsAsNPY(at) {
		s.byColumn, s.file = io.NewSectionReader(at, h.length, size), io.NewSectionReader(at, h.length+size, 1)
		return s, nil
	}
	if s.spool, err = os.CreateTemp("", "relu2onnx-*.npy"); err == nil {
		_ = os.Remove(s.spool.Name()) // where an open file can be removed, no signal leaves it behind
		s.byColumn = s.spool
		_, err = io.Copy(s.spool, io.LimitReader(file, size))
	}
	if err != nil {
		return nil, fmt.Errorf("table: an array in Fortran order needs a temporary copy, or to be given as a file: %w", cmp.Or(err, s.close()))
	}
	return s, nil
}

// startsAsNPY is false for a pipe, which cannot be read at an offset.
func startsAsNPY(file io.ReaderAt) bool {
	start := make([]byte, len(npyMagic))
	_, err := file.ReadAt(start, 0)
	return err == nil && string(start) == npyMagic
}

func (s *npySource[T, E]) read(values []T) (int, error) {
	rows := int(min(int64(len(values)/s.columns), s.rows-s.next))
	s.first, s.next = s.next, s.next+int64(rows)
	if rows == 0 {
		if n, _ := io.ReadFull(s.file, make([]byte, 1)); n > 0 {
			return 0, errors.New("table: the file goes on after its array: save one array to each file")
		}
		return 0, nil
	}
	if s.byColumn == nil {
		return rows, s.convert(values, 1, rows*s.columns, s.file)
	}
	size := int64(sizeOf[E]())
	for column := range s.columns {
		part := io.NewSectionReader(s.byColumn, (int64(column)*s.rows+s.first)*size, int64(rows)*size)
		if err := s.convert(values[column:], s.columns, rows, part); err != nil {
			return 0, err
		}
	}
	return rows, nil
}

// convert reads count elements into every stride-th value.
func (s *npySource[T, E]) convert(values []T, stride, count int, from io.Reader) error {
	if same, ok := any(values).([]E); ok && stride == 1 {
		return s.readElements(same[:count], from)
	}
	s.elements = slices.Grow(s.elements[:0], count)[:count]
	err := s.readElements(s.elements, from)
	for i, e := range s.elements {
		values[i*stride] = T(e)
	}
	return err
}

func (s *npySource[T, E]) readElements(elements []E, from io.Reader) error {
	memory := bytesOf(elements)
	if _, err := io.ReadFull(from, memory); errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return fmt.Errorf("table: the file ends before the %d rows that its header declares: save or copy it again", s.rows)
	} else if err != nil {
		return fmt.Errorf("table: %w", err)
	}
	if s.header.isSwapped() {
		for e := range slices.Chunk(memory, sizeOf[E]()) {
			slices.Reverse(e)
		}
	}
	return nil
}

func (s *npySource[T, E]) place(row, column int) string {
	index := s.first + int64(row)
	return fmt.Sprintf("%s (index [%d, %d])", place(index+1, column), index, column)
}

func (s *npySource[T, E]) close() error {
	if s.spool == nil {
		return nil
	}
	defer os.Remove(s.spool.Name()) //nolint:errcheck // On most systems it is gone already.
	return s.spool.Close()
}
