package importer

import (
	"bytes"
	"encoding/json"
	"regexp"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/formats/chainfile"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
)

var isOMLTBounds = regexp.MustCompile(`^` + chainfile.ByteOrderMark + `?\s*\[`).Match

// omltBound is an item of OMLT's bounds file.
type omltBound struct {
	Key   omltKey  `json:"key"`
	Lower *float64 `json:"lower_bound"`
	Upper *float64 `json:"upper_bound"`
}

// omltKey is an index for each axis of the input. A single one may stand outside a list.
type omltKey []uint32

func (k *omltKey) UnmarshalJSON(text []byte) error {
	if text[0] != '[' {
		text = slices.Concat([]byte("["), text, []byte("]"))
	}
	return json.Unmarshal(text, (*[]uint32)(k))
}

func omltSides(data []byte) []formula.Side {
	if bytes.Count(data, []byte(",")) > maxInputs*8 {
		refuse("the file has over %d inputs", maxInputs)
	}
	var bounds []omltBound
	// Python writes Infinity for a bound that is none, and that is no JSON.
	data = regexp.MustCompile(`-?Infinity`).ReplaceAll(bytes.TrimPrefix(data, []byte(chainfile.ByteOrderMark)), []byte("null"))
	if err := json.Unmarshal(data, &bounds); err != nil || len(bounds) == 0 {
		refuse(`the file is not OMLT's bounds, which are a JSON list of objects with "key", "lower_bound" and "upper_bound"`)
	}
	slices.SortFunc(bounds, func(a, b omltBound) int { return slices.Compare(a.Key, b.Key) })
	last := bounds[len(bounds)-1].Key
	next, sides := make(omltKey, len(last)), make([]formula.Side, len(bounds))
	for i, b := range bounds {
		switch {
		case len(last) == 0 || !slices.Equal(b.Key, next) || i > 0 && slices.Max(next) == 0:
			refuse("the key %v is missing or given twice: give each input one, counted from 0", next)
		case b.Lower == nil || b.Upper == nil:
			refuse("the key %v needs both a lower and an upper bound: %w", b.Key, ErrNoBox)
		case *b.Lower > *b.Upper:
			refuse("the lower bound of the key %v is above its upper bound", b.Key)
		}
		sides[i] = formula.Side{Lo: formula.Float(*b.Lower), Hi: formula.Float(*b.Upper)}
		for axis := range slices.Backward(next) { // in row-major order
			if next[axis]++; next[axis] <= last[axis] {
				break
			}
			next[axis] = 0
		}
	}
	return sides
}
