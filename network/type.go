package network

import (
	"fmt"
	"math"

	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// Type is the IEEE 754 format in which a network is stored and run. Its value
// is the format's size in bits. The zero Type names no format.
type Type int

// The formats.
const (
	Float32 Type = 32
	Float64 Type = 64
)

// Float is the set of Go types that match a [Type].
type Float interface{ float32 | float64 }

// Valid reports whether t is Float32 or Float64.
func (t Type) Valid() bool { return t == Float32 || t == Float64 }

// Bits returns the size of a value in bits.
func (t Type) Bits() int { return int(t) }

// Precision returns the length of the significand in bits.
func (t Type) Precision() int { return choose(t, 24, 53) }

// Roundoff returns the unit roundoff 2^-Precision.
func (t Type) Roundoff() float64 { return choose(t, 0x1p-24, 0x1p-53) }

// Tiny returns the least positive normal number.
func (t Type) Tiny() float64 { return choose(t, 0x1p-126, 0x1p-1022) }

// Max returns the largest finite number.
func (t Type) Max() float64 { return choose(t, math.MaxFloat32, math.MaxFloat64) }

// Round returns the value of the type that is nearest to x.
func (t Type) Round(x float64) float64 { return choose(t, float64(float32(x)), x) }

// RoundDown returns the largest value of the type that is at most x.
func (t Type) RoundDown(x float64) float64 { return interval.RoundDown(x, t.Bits()) }

// RoundUp returns the least value of the type that is at least x.
func (t Type) RoundUp(x float64) float64 { return interval.RoundUp(x, t.Bits()) }

// Next returns the neighbour of x, a value of the type, on the side of toward.
func (t Type) Next(x, toward float64) float64 {
	if t == Float64 || x == toward {
		return math.Nextafter(x, toward)
	}
	return float64(math.Nextafter32(float32(x), float32(math.Copysign(math.Inf(1), toward-x))))
}

// Holds reports whether x is a finite value of the type.
func (t Type) Holds(x float64) bool { return math.Abs(x) <= t.Max() && t.Round(x) == x }

// String returns "float32" or "float64".
func (t Type) String() string { return fmt.Sprintf("float%d", int(t)) }

// MarshalText writes the type's name.
func (t Type) MarshalText() ([]byte, error) { return []byte(t.String()), nil }

// UnmarshalText reads "float32" or "float64".
func (t *Type) UnmarshalText(text []byte) error {
	for _, known := range []Type{Float32, Float64} {
		if string(text) == known.String() {
			*t = known
			return nil
		}
	}
	return fmt.Errorf("unknown dtype %q: use float32 or float64", text)
}

func choose[T int | float64](t Type, single, double T) T {
	if t == Float32 {
		return single
	}
	return double
}
