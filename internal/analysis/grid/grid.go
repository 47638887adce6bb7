package grid

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// The limits of a [Grid].
const (
	MaxInputs  = 3
	MaxOutputs = 256
	MaxValues  = 2_000_000 // over all outputs

	// MaxMagnitude limits every number, and its reciprocal the steps along an axis.
	MaxMagnitude = 1e60
)

// Grid is a lookup table with a value at every combination of its axes' points.
// Its numbers mean exactly the float64 values that it holds.
type Grid struct {
	Variables []string    // the name of each input
	Axes      [][]float64 // the points of each input, ascending
	Values    [][]float64 // of each output, the last input varying fastest
	Repeats   []Repeat    // the points that have several values

	// Filled counts the values that a file lacked, and Fill names the rule that gave them.
	Filled int
	Fill   string

	// Columns holds the name of each output, if a file's header gave them. Chosen holds the columns
	// by which a claim finds the outputs in that file again, unless they have no name and are found without.
	Columns, Chosen []string
}

// Validate reports the first way in which the grid is malformed or over a limit.
func (g *Grid) Validate() error {
	if g == nil || len(g.Axes) < 1 || len(g.Axes) > MaxInputs || len(g.Variables) != len(g.Axes) {
		return fmt.Errorf("a grid must have 1 to %d axes, and a name for each", MaxInputs)
	}
	if len(g.Values) < 1 || len(g.Values) > MaxOutputs {
		return fmt.Errorf("a grid must have 1 to %d outputs", MaxOutputs)
	}
	points := 1
	for a, axis := range g.Axes {
		if len(axis) < 2 {
			return fmt.Errorf("the input %.40q has %w: add some", g.Variables[a], ErrOnePoint)
		}
		if err := validateAxis(axis); err != nil {
			return fmt.Errorf("the input %.40q %w", g.Variables[a], err)
		}
		if points *= len(axis); points*len(g.Values) > MaxValues {
			return ErrTooLarge
		}
	}
	for _, values := range g.Values {
		if len(values) != points || slices.ContainsFunc(values, IsOutOfRange) {
			return fmt.Errorf("each output must have %d values, of size at most %g", points, MaxMagnitude)
		}
	}
	return g.validateRepeats()
}

// ErrOnePoint is in the error for an axis that spans nothing.
var ErrOnePoint = errors.New("fewer than two points")

// ErrTooLarge is the error for a grid over [MaxValues].
var ErrTooLarge = fmt.Errorf("the grid has more than %d values: thin it out, or split it", MaxValues)

// IsOutOfRange reports whether a number is NaN or over [MaxMagnitude].
func IsOutOfRange(v float64) bool { return !(math.Abs(v) <= MaxMagnitude) }

func validateAxis(axis []float64) error {
	if slices.ContainsFunc(axis, IsOutOfRange) {
		return fmt.Errorf("must have points of size at most %g", MaxMagnitude)
	}
	for i, x := range axis[1:] {
		if x-axis[i] < 1/MaxMagnitude {
			return fmt.Errorf("goes from %v to %v, and must rise by at least %g: rescale it", axis[i], x, 1/MaxMagnitude)
		}
	}
	return nil
}

// Stride returns how far apart among the values two neighbours along an axis are.
func Stride(axes [][]float64, a int) int64 {
	product := int64(1)
	for _, later := range axes[a+1:] {
		product *= int64(len(later))
	}
	return product
}

// Box returns the span of the axes.
func (g *Grid) Box() formula.Box {
	if g == nil {
		return nil
	}
	box := make(formula.Box, len(g.Axes))
	for a, axis := range g.Axes {
		if len(axis) > 0 {
			box[a] = interval.Interval{Lo: axis[0], Hi: axis[len(axis)-1]}
		}
	}
	return box
}

// Digest returns the SHA-256 of the grid's numbers, in hexadecimal. It does not depend on
// names, nor on how a file ordered or spelled the numbers. docs/theory/certificate-programs.md defines it.
func (g *Grid) Digest() string {
	if g == nil {
		return ""
	}
	var data []byte
	var repeats [][]float64
	for _, r := range g.Repeats {
		repeats = append(repeats, []float64{float64(r.Output), float64(r.Point), r.Range.Lo, r.Range.Hi})
	}
	parts := [][][]float64{g.Axes, g.Values}
	if repeats != nil {
		parts = append(parts, repeats)
	}
	for _, lists := range parts {
		data = binary.LittleEndian.AppendUint64(data, uint64(len(lists)))
		for _, list := range lists {
			data = binary.LittleEndian.AppendUint64(data, uint64(len(list)))
			for _, v := range list {
				data = binary.LittleEndian.AppendUint64(data, math.Float64bits(v+0)) // not -0
			}
		}
	}
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}
