package export

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"

	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// RangesSuffix follows a model's whole file name in the name of its [Ranges].
const RangesSuffix = ".ranges.json"

type rangesFile struct {
	Version int    `json:"version"`
	SHA256  string `json:"sha256"`
	Inputs  ends   `json:"inputs"`
	Layers  []ends `json:"layers"`
}

type ends struct {
	Lower []float64 `json:"lower"`
	Upper []float64 `json:"upper"`
}

// Ranges returns the JSON that gives a solver a finite range for each input of a model, and
// for each row of each layer before its relu. It names the model's file by its SHA-256.
// docs/solvers.md has the layout.
func Ranges(model []byte, box formula.Box, layers [][]interval.Interval) ([]byte, error) {
	split := func(ranges []interval.Interval) (e ends) {
		for _, r := range ranges {
			e.Lower, e.Upper = append(e.Lower, r.Lo+0), append(e.Upper, r.Hi+0) // not -0
		}
		return e
	}
	digest := sha256.Sum256(model)
	file := rangesFile{Version: 1, SHA256: hex.EncodeToString(digest[:]), Inputs: split(box)}
	for _, layer := range layers {
		file.Layers = append(file.Layers, split(layer))
	}
	text, err := json.Marshal(file)
	if err != nil {
		return nil, fmt.Errorf("export: a neuron has no finite range (%w): shrink the box, or write no ranges", err)
	}
	return append(text, '\n'), nil
}

// BoxOfRanges returns the box in a text that [Ranges] wrote, and nil for any other text.
func BoxOfRanges(text []byte) formula.Box {
	var file rangesFile
	if json.Unmarshal(text, &file) != nil || len(file.Inputs.Lower) != len(file.Inputs.Upper) {
		return nil
	}
	if again, err := json.Marshal(file); err != nil || !bytes.Equal(append(again, '\n'), text) {
		return nil
	}
	var box formula.Box
	for i, lo := range file.Inputs.Lower {
		box = append(box, interval.Interval{Lo: lo, Hi: file.Inputs.Upper[i]})
	}
	return box
}
