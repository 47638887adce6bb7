package table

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
	npyMagic     = "\x93NUMPY"
	maxNPYHeader = 1 << 16
	maxNPYValues = math.MaxInt64 / 16 // keeps offsets in range
)

// npyHeader describes the array in a .npy file.
type npyHeader struct {
	order   byte   // '<', '>', or '|' and '=' for the machine's own
	kind    string // such as "f4"
	fortran bool
	shape   []int64
	length  int64 // of the header, in bytes
}

// The header is a Python dict with these three keys.
var (
	npyDescr   = regexp.MustCompile(`['"]descr['"]\s*:\s*(?:['"]([<>|=])(\w+)['"])?`)
	npyFortran = regexp.MustCompile(`['"]fortran_order['"]\s*:\s*(True|False)`)
	npyShape   = regexp.MustCompile(`['"]shape['"]\s*:\s*\(([\d\sL,]*)\)`)

	errNPYHeader = errors.New("table: the .npy header is damaged or cut short: save the array again with numpy.save")
)

func readNPYHeader(file io.Reader) (npyHeader, error) {
	start := make([]byte, len(npyMagic)+2)
	if _, err := io.ReadFull(file, start); err != nil {
		return npyHeader{}, errNPYHeader
	}
	major := start[len(npyMagic)]
	if major < 1 || major > 3 {
		return npyHeader{}, fmt.Errorf("table: .npy version %d is not supported: save the array in version 1, 2 or 3", major)
	}
	var size [4]byte
	sizeBytes := min(2*int(major), len(size))
	_, err := io.ReadFull(file, size[:sizeBytes])
	length := binary.LittleEndian.Uint32(size[:])
	if err != nil || length > maxNPYHeader {
		return npyHeader{}, errNPYHeader
	}
	text := make([]byte, length)
	if _, err := io.ReadFull(file, text); err != nil {
		return npyHeader{}, errNPYHeader
	}
	h, err := parseNPYHeader(string(text))
	h.length = int64(len(start) + sizeBytes + len(text))
	return h, err
}

func parseNPYHeader(text string) (npyHeader, error) {
	descr, fortran, shape := npyDescr.FindStringSubmatch(text), npyFortran.FindStringSubmatch(text), npyShape.FindStringSubmatch(text)
	if descr == nil || fortran == nil || shape == nil {
		return npyHeader{}, errNPYHeader
	}
	h := npyHeader{kind: descr[2], fortran: fortran[1] == "True"}
	if descr[1] != "" {
		h.order = descr[1][0]
	}
	values := int64(1)
	for _, field := range strings.FieldsFunc(shape[1], func(r rune) bool { return r < '0' || r > '9' }) {
		size, err := strconv.ParseInt(field, 10, 64)
		if err != nil || size > maxNPYValues/values {
			return npyHeader{}, errNPYHeader
		}
		h.shape, values = append(h.shape, size), values*max(size, 1)
	}
	return h, nil
}

// rows returns how many rows of the given length the array has. Its first axis counts
// them, unless it is a single row.
func (h npyHeader) rows(columns int) (int64, error) {
	rows, length := int64(1), int64(1)
	for axis, size := range h.shape {
		if axis == 0 && (len(h.shape) > 1 || columns == 1) {
			rows = size
		} else {
			length *= size
		}
	}
	if length != int64(columns) {
		return 0, fmt.Errorf("table: the array has the shape %v: reshape it to [N %d], with one row for each input", h.shape, columns)
	}
	if h.fortran && len(h.shape) > 2 {
		return 0, errors.New("table: the array is in Fortran order and has more than two axes: save numpy.ascontiguousarray of it")
	}
	return rows, nil
}

// nativeOrder is how .npy writes this machine's byte order.
var nativeOrder = "><"[binary.NativeEndian.Uint16([]byte{1, 0})&1]

func (h npyHeader) isSwapped() bool {
	return (h.order == '<' || h.order == '>') && h.order != nativeOrder
}

// npyHeaderBytes is the length of every header that we write.
const npyHeaderBytes = 128

func formatNPYHeader(valueBytes int, rows int64, columns int) []byte {
	header := binary.LittleEndian.AppendUint16([]byte(npyMagic+"\x01\x00"), npyHeaderBytes-10)
	dict := fmt.Sprintf("{'descr': '%cf%d', 'fortran_order': False, 'shape': (%d, %d), }", nativeOrder, valueBytes, rows, columns)
	return fmt.Appendf(header, "%-*s\n", npyHeaderBytes-len(header)-1, dict)
}
