package npy

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"strconv"
	"strings"
)

const (
	// Magic starts every file.
	Magic          = "\x93NUMPY"
	maxHeaderBytes = 1 << 16
	maxValues      = math.MaxInt64 / 16 // keeps offsets in range
)

// header describes the array in a .npy file.
type header struct {
	swapped bool   // its bytes are not in this machine's order
	kind    string // such as "f4"
	fortran bool
	shape   []int64
	length  int64 // of the header, in bytes
}

// The header is a Python dict with these three keys.
var (
	descrKey   = regexp.MustCompile(`['"]descr['"]\s*:\s*(?:['"]([<>|=])(\w+)['"])?`)
	fortranKey = regexp.MustCompile(`['"]fortran_order['"]\s*:\s*(True|False)`)
	shapeKey   = regexp.MustCompile(`['"]shape['"]\s*:\s*\(([\d\sL,]*)\)`)

	errHeader = errors.New("the .npy header is damaged or cut short: save the array again with numpy.save")
)

func readHeader(file io.Reader) (header, error) {
	start := make([]byte, len(Magic)+2)
	if _, err := io.ReadFull(file, start); err != nil {
		return header{}, errHeader
	}
	major := start[len(Magic)]
	if major < 1 || major > 3 {
		return header{}, fmt.Errorf(".npy version %d is not supported: save the array in version 1, 2 or 3", major)
	}
	var size [4]byte
	sizeBytes := min(2*int(major), len(size))
	_, err := io.ReadFull(file, size[:sizeBytes])
	length := binary.LittleEndian.Uint32(size[:])
	if err != nil || length > maxHeaderBytes {
		return header{}, errHeader
	}
	text := make([]byte, length)
	if _, err := io.ReadFull(file, text); err != nil {
		return header{}, errHeader
	}
	h, err := parseHeader(string(text))
	h.length = int64(len(start) + sizeBytes + len(text))
	return h, err
}

func parseHeader(text string) (header, error) {
	descr, fortran, shape := descrKey.FindStringSubmatch(text), fortranKey.FindStringSubmatch(text), shapeKey.FindStringSubmatch(text)
	if descr == nil || fortran == nil || shape == nil {
		return header{}, errHeader
	}
	h := header{kind: descr[2], fortran: fortran[1] == "True"}
	h.swapped = (descr[1] == "<" || descr[1] == ">") && descr[1][0] != nativeOrder
	values := int64(1)
	for _, field := range strings.FieldsFunc(shape[1], func(r rune) bool { return r < '0' || r > '9' }) {
		size, err := strconv.ParseInt(field, 10, 64)
		if err != nil || size > maxValues/values {
			return header{}, errHeader
		}
		h.shape, values = append(h.shape, size), values*max(size, 1)
	}
	return h, nil
}

// rows returns how many rows of the given length the array has. Its first axis counts
// them, unless it is a single row.
func (h header) rows(columns int) (int64, error) {
	rows, length := int64(1), int64(1)
	for axis, size := range h.shape {
		if axis == 0 && (len(h.shape) > 1 || columns == 1) {
			rows = size
		} else {
			length *= size
		}
	}
	if length != int64(columns) {
		return 0, fmt.Errorf("the array has the shape %v: reshape it to [N %d], with one row for each input", h.shape, columns)
	}
	if h.fortran && len(h.shape) > 2 {
		return 0, errors.New("the array is in Fortran order and has more than two axes: save numpy.ascontiguousarray of it")
	}
	return rows, nil
}

// nativeOrder is how .npy writes this machine's byte order.
var nativeOrder = "><"[binary.NativeEndian.Uint16([]byte{1, 0})&1]
