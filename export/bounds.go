package export

import (
	"encoding/json"
	"fmt"

	"github.com/relu2onnx/relu2onnx/formula"
)

// BoundsSuffix follows a model's whole file name in the name under which OMLT looks for its [Bounds].
const BoundsSuffix = ".bounds.json"

// Bounds returns a finite box of inputs as the JSON that OMLT reads.
func Bounds(box formula.Box) ([]byte, error) {
	type bound struct {
		Key   int     `json:"key"`
		Lower float64 `json:"lower_bound"`
		Upper float64 `json:"upper_bound"`
	}
	bounds := make([]bound, len(box))
	for i, side := range box {
		bounds[i] = bound{i, side.Lo, side.Hi}
	}
	text, err := json.Marshal(bounds)
	if err != nil {
		return nil, fmt.Errorf("export: the box must be finite: %w", err)
	}
	return append(text, '\n'), nil
}
