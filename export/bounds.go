package export

import (
	"encoding/json"
	"fmt"

	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
)

// BoundsSuffix follows a model's whole file name in the name under which OMLT looks for its [Bounds].
const BoundsSuffix = ".bounds.json"

type inputBound struct {
	Key   json.RawMessage `json:"key"`
	Lower float64         `json:"lower_bound"`
	Upper float64         `json:"upper_bound"`
}

// Bounds is [Format.Bounds] for the zero [Format].
func Bounds(box formula.Box) ([]byte, error) { return Format{}.Bounds(box) }

// Bounds returns a finite box of inputs as the JSON that OMLT reads beside a file in this format.
func (f Format) Bounds(box formula.Box) ([]byte, error) {
	// OMLT indexes an input by each of its dimensions that has a fixed size.
	key := "%d"
	if f.BatchOfOne {
		key = "[0,%d]"
	}
	bounds := make([]inputBound, len(box))
	for i, side := range box {
		bounds[i] = inputBound{fmt.Appendf(nil, key, i), side.Lo, side.Hi}
	}
	text, err := json.Marshal(bounds)
	if err != nil {
		return nil, fmt.Errorf("export: the box must be finite: %w", err)
	}
	return append(text, '\n'), nil
}
