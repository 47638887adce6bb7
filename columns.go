package relu2onnx

import (
	"bytes"
	"encoding/csv"
	"slices"
	"strconv"
	"strings"

	"github.com/relu2onnx/relu2onnx/claim"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/network"
)

// columnNames returns a name for each input of n and for each output, no two alike. They are those of the claim, which may be
// nil, or else x and y, x1, y1 and so on. A claim's names are its author's text, and may hold anything.
func columnNames(n *network.Network, c *claim.Claim) (inputs, outputs []string) {
	inputs = formula.DefaultNames(n.Inputs())
	if c != nil {
		inputs, outputs = c.Variables, c.OutputNames()
		if c.Source != nil {
			outputs = c.Source.Values
		}
	}
	names, taken := slices.Clone(inputs), map[string]bool{}
	for k := range n.Outputs() {
		name := "y"
		if n.Outputs() > 1 {
			name += strconv.Itoa(k + 1)
		}
		if len(outputs) == n.Outputs() && strings.Trim(outputs[k], "0123456789 ") != "" { // a column may be chosen by its number
			name = outputs[k]
		}
		names = append(names, name)
	}
	for i := range names {
		for taken[names[i]] {
			names[i] += "_"
		}
		taken[names[i]] = true
	}
	return slices.Clip(names[:len(inputs)]), names[len(inputs):]
}

// encodeCSV returns a header and rows, each number with the digits that give back its float64. A name that a
// spreadsheet would take for a formula gets an apostrophe in front.
func encodeCSV(names []string, rows [][]float64) ([]byte, error) {
	records := [][]string{nil}
	for _, name := range names {
		if strings.IndexAny(strings.TrimSpace(name), "=+-@") == 0 {
			name = "'" + name
		}
		records[0] = append(records[0], name)
	}
	for _, row := range rows {
		cells := make([]string, len(row))
		for j, value := range row {
			cells[j] = strconv.FormatFloat(value, 'g', -1, 64)
		}
		records = append(records, cells)
	}
	var text bytes.Buffer
	err := csv.NewWriter(&text).WriteAll(records)
	return text.Bytes(), err
}
