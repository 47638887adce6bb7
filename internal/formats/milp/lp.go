package milp

import (
	"bytes"
	"fmt"
	"math"

	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// writeLP lists the inputs and the outputs in an objective of 0, so that readers number them first.
func (m *Model) writeLP(text *bytes.Buffer, names []string) {
	objective := make([]Entry, m.Inputs+m.Outputs)
	for i := range objective {
		objective[i].Column = i
	}
	text.WriteString("Minimize\n obj:")
	writeSum(text, objective, names)
	text.WriteString("\nSubject To\n")
	for i, r := range m.Rows {
		fmt.Fprintf(text, " %s:", rowName(i))
		writeSum(text, r.Entries, names)
		relation := "="
		if r.AtMost {
			relation = "<="
		}
		fmt.Fprintf(text, " %s %s\n", relation, number(r.Side))
	}
	text.WriteString("Bounds\n")
	for i, c := range m.Columns {
		if c.Range == interval.Entire() {
			fmt.Fprintf(text, " %s free\n", names[i])
		} else if !c.Binary {
			fmt.Fprintf(text, " %s <= %s <= %s\n", number(c.Range.Lo), names[i], number(c.Range.Hi))
		}
	}
	if m.Binaries() > 0 {
		text.WriteString("Binaries\n")
	}
	for i, c := range m.Columns {
		if c.Binary {
			fmt.Fprintf(text, " %s\n", names[i])
		}
	}
	text.WriteString("End\n")
}

// writeSum keeps its lines well under the 560 characters that CPLEX reads.
func writeSum(text *bytes.Buffer, entries []Entry, names []string) {
	const width = 100
	start := text.Len()
	for _, e := range entries {
		if text.Len()-start > width {
			text.WriteString("\n  ")
			start = text.Len()
		}
		sign := "+"
		if e.Weight < 0 {
			sign = "-"
		}
		fmt.Fprintf(text, " %s %s %s", sign, number(math.Abs(e.Weight)), names[e.Column])
	}
}
