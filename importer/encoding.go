package importer

import (
	"encoding/binary"
	"math"

	"github.com/relu2onnx/relu2onnx/internal/formats/chainfile"
	"github.com/relu2onnx/relu2onnx/internal/formats/onnxpb"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// An encoding describes an element type of ONNX.
type encoding struct {
	width     int // in bytes
	read      func([]byte) float64
	low, high float64 // the range of values, as far as float64 holds every integer
	precision int     // in bits, or 0 for integers
	tiniest   int     // the exponent of the least positive float
}

var le = binary.LittleEndian

var encodings = map[onnxpb.DataType]*encoding{
	onnxpb.DataType_DOUBLE:   floats(8, 53, -1074, math.MaxFloat64, readFloat64),
	onnxpb.DataType_FLOAT:    floats(4, 24, -149, math.MaxFloat32, readFloat32),
	onnxpb.DataType_FLOAT16:  floats(2, 11, -24, 65504, readFloat16),
	onnxpb.DataType_BFLOAT16: floats(2, 8, -133, 0x1.fep127, func(b []byte) float64 { return readFloat32([]byte{0, 0, b[0], b[1]}) }),
	onnxpb.DataType_BOOL:     {width: 1, high: 1, read: func(b []byte) float64 { return float64(min(b[0], 1)) }},
	onnxpb.DataType_INT8:     integers(1, true), onnxpb.DataType_UINT8: integers(1, false),
	onnxpb.DataType_INT16: integers(2, true), onnxpb.DataType_UINT16: integers(2, false),
	onnxpb.DataType_INT32: integers(4, true), onnxpb.DataType_UINT32: integers(4, false),
	onnxpb.DataType_INT64: integers(8, true), onnxpb.DataType_UINT64: integers(8, false),
}

func floats(width, precision, tiniest int, largest float64, read func([]byte) float64) *encoding {
	return &encoding{width, read, -largest, largest, precision, tiniest}
}

func integers(width int, signed bool) *encoding {
	count, unused := math.Ldexp(1, 8*width), 64-8*width
	e := &encoding{width: width, high: min(count-1, maxInteger)}
	if signed {
		e.low, e.high = max(-count/2, -maxInteger), min(count/2-1, maxInteger)
	}
	e.read = func(b []byte) float64 {
		var word [8]byte
		copy(word[:width], b)
		if signed {
			return fromInteger(int64(le.Uint64(word[:])<<unused) >> unused)
		}
		return fromInteger(le.Uint64(word[:]))
	}
	return e
}

const maxInteger = 1<<53 - 1

// fromInteger makes infinite what it would have to round, so that such an integer can end a slice and enter no arithmetic.
func fromInteger[T int64 | uint64](n T) float64 {
	if x := float64(n); math.Abs(x) > maxInteger {
		return math.Copysign(math.Inf(1), x)
	}
	return float64(n)
}

func readFloat64(b []byte) float64 { return math.Float64frombits(le.Uint64(b)) }
func readFloat32(b []byte) float64 { return float64(math.Float32frombits(le.Uint32(b))) }

func readFloat16(b []byte) float64 {
	bits := int(le.Uint16(b))
	sign, exponent, fraction := float64(1-bits>>15*2), bits>>10&31, float64(bits&1023)
	switch {
	case exponent == 0:
		return sign * math.Ldexp(fraction, -24)
	case exponent < 31:
		return sign * math.Ldexp(1024+fraction, exponent-25)
	case fraction == 0:
		return math.Inf(int(sign))
	}
	return math.NaN()
}

func isFloat(kind onnxpb.DataType) bool {
	return encodings[kind] != nil && encodings[kind].precision > 0
}

// includes reports whether every value of other, a floating-point type, is a value of e.
func (e *encoding) includes(other *encoding) bool {
	return e.precision >= other.precision && e.high >= other.high
}

func (e *encoding) isTruth() bool { return e.high == 1 }

// round keeps the digits of x that a floating-point type has, and ignores the top of its range.
func (e *encoding) round(x float64, toInteger func(float64) float64) float64 {
	_, exponent := math.Frexp(x)
	last := max(exponent-e.precision, e.tiniest)
	return math.Ldexp(toInteger(math.Ldexp(x, -last)), last)
}

// outward rounds the ends of x away from each other, to values of a floating-point type or infinities.
func (e *encoding) outward(x interval.Interval) interval.Interval {
	down := func(end float64) float64 {
		if end < e.low {
			return math.Inf(-1)
		}
		return e.round(min(end, e.high), math.Floor)
	}
	return interval.Interval{Lo: down(x.Lo), Hi: -down(-x.Hi)}
}

// convert returns x as Cast gives it: rounded to the nearest float, or toward zero to an integer.
func (e *encoding) convert(x float64) float64 {
	switch {
	case e.isTruth() && x != 0:
		return 1
	case e.precision == 0:
		x = math.Trunc(x)
	case math.IsInf(x, 0):
		return x
	default:
		x = e.round(x, math.RoundToEven)
	}
	if !(e.low <= x && x <= e.high) {
		refuse("the constant %v is out of its type's range", x)
	}
	return x
}

// decode fills out with the values at the start of raw. The two common types get
// loops of their own, since reading weights is most of the work on a large file.
func (e *encoding) decode(out []float64, raw []byte) {
	if e.precision >= 24 {
		chainfile.DecodeFloats(out, raw, e.width)
		return
	}
	for i := range out {
		out[i] = e.read(raw[i*e.width:])
	}
}
