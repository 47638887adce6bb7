package milp

import (
	"bytes"
	"fmt"
	"math"

	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// writeMPS names its sets with a dot, which no column has: HiGHS tells the two apart by name.
func (m *Model) writeMPS(text *bytes.Buffer, names []string) {
	type cell struct {
		row    int
		weight float64
	}
	columns := make([][]cell, len(m.Columns))
	text.WriteString("NAME relu2onnx\nROWS\n N obj\n")
	for i, r := range m.Rows {
		relation := "E"
		if r.AtMost {
			relation = "L"
		}
		fmt.Fprintf(text, " %s %s\n", relation, rowName(i))
		for _, e := range r.Entries {
			columns[e.Column] = append(columns[e.Column], cell{i, e.Weight})
		}
	}
	text.WriteString("COLUMNS\n")
	for _, binary := range []bool{false, true} {
		if binary && m.Binaries() > 0 {
			text.WriteString(" marker.1 'MARKER' 'INTORG'\n")
		}
		for j, cells := range columns {
			if m.Columns[j].Binary != binary {
				continue
			}
			if cells == nil { // a column exists only if it is listed
				fmt.Fprintf(text, " %s obj 0\n", names[j])
			}
			for _, c := range cells {
				fmt.Fprintf(text, " %s %s %s\n", names[j], rowName(c.row), number(c.weight))
			}
		}
		if binary && m.Binaries() > 0 {
			text.WriteString(" marker.2 'MARKER' 'INTEND'\n")
		}
	}
	text.WriteString("RHS\n")
	for i, r := range m.Rows {
		if r.Side != 0 {
			fmt.Fprintf(text, " rhs.1 %s %s\n", rowName(i), number(r.Side))
		}
	}
	text.WriteString("BOUNDS\n")
	for j, c := range m.Columns {
		bound := func(finite, infinite string, end float64) {
			if math.IsInf(end, 0) {
				fmt.Fprintf(text, " %s bounds.1 %s\n", infinite, names[j])
			} else {
				fmt.Fprintf(text, " %s bounds.1 %s %s\n", finite, names[j], number(end))
			}
		}
		if c.Range == interval.Entire() {
			bound("", "FR", c.Range.Lo)
			continue
		}
		bound("LO", "MI", c.Range.Lo)
		bound("UP", "PL", c.Range.Hi)
	}
	text.WriteString("ENDATA\n")
}
