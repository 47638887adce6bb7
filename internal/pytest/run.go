package pytest

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"os/exec"
	"strings"
	"testing"
)

//go:embed run.py
var script string

// Case is a model with one input of shape [N,d], and a batch to run it on.
type Case struct {
	Name   string    `json:"name"`   // identifies the case in a failure
	Model  []byte    `json:"model"`  // the ONNX file
	Inputs []float64 `json:"inputs"` // row by row; rounded to the model's type
}

// Run puts each model through onnx.checker with full_check and runs it in
// onnxruntime, all in one Python process. It returns each case's outputs, row by
// row. The test ends if a model is rejected or gives an output that is not finite.
func Run(t testing.TB, cases ...Case) [][]float64 {
	t.Helper()
	request, err := json.Marshal(cases)
	if err != nil {
		t.Fatalf("encoding the cases: %v", err)
	}
	var messages strings.Builder
	command := exec.CommandContext(t.Context(), Python(t), "-c", script)
	command.Stdin, command.Stderr = bytes.NewReader(request), &messages
	response, err := command.Output()
	if err != nil {
		t.Fatalf("Python: %v\n%s", err, &messages)
	}
	var outputs [][]float64
	if err := json.Unmarshal(response, &outputs); err != nil {
		t.Fatalf("decoding Python's outputs: %v", err)
	}
	return outputs
}
