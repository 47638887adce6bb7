package milp

import (
	"fmt"
	"math"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// Model is a set of linear constraints, with no objective.
type Model struct {
	// Columns begin with the network's Inputs, and then its Outputs.
	Columns         []Column
	Inputs, Outputs int
	Rows            []Row

	// OutputRanges hold the outputs on the graph and in its band. Their columns state them only where the rows do not.
	OutputRanges []interval.Interval
	// Drift bounds the distance from the network to the function that the rows describe.
	Drift float64
}

// Column is a variable. A file may have to alter its name.
type Column struct {
	Name   string
	Range  interval.Interval
	Binary bool
}

// Row says that the sum of its entries is Side, or with AtMost no more than that.
type Row struct {
	Entries []Entry
	AtMost  bool
	Side    float64
}

// Entry is a column times a weight.
type Entry struct {
	Column int
	Weight float64
}

// Binaries counts the binary columns.
func (m *Model) Binaries() (count int) {
	for _, c := range m.Columns {
		if c.Binary {
			count++
		}
	}
	return count
}

func (m *Model) addColumn(span interval.Interval, format string, args ...any) int {
	m.Columns = append(m.Columns, Column{Name: fmt.Sprintf(format, args...), Range: span})
	return len(m.Columns) - 1
}

func (m *Model) addBinary(format string, args ...any) int {
	column := m.addColumn(interval.Interval{Hi: 1}, format, args...)
	m.Columns[column].Binary = true
	return column
}

func (m *Model) equal(side float64, entries ...Entry) { m.addRow(Row{entries, false, side}) }

func (m *Model) atMost(side float64, entries ...Entry) { m.addRow(Row{entries, true, side}) }

// HiGHS and SCIP take a weight of up to 1e-9 for 0, and HiGHS refuses one from 1e15 on.
const minWeight, largestNumber = 0x1p-29, 1e15

// addRow scales a row up by a power of two if a solver would drop one of its weights.
func (m *Model) addRow(r Row) {
	r.Entries = slices.DeleteFunc(slices.Clone(r.Entries), func(e Entry) bool { return e.Weight == 0 })
	least := minWeight
	for _, e := range r.Entries {
		least = min(least, math.Abs(e.Weight))
	}
	shift := math.Ilogb(minWeight) - math.Ilogb(least)
	r.Side = math.Ldexp(r.Side, shift)
	for i, e := range r.Entries {
		r.Entries[i].Weight = math.Ldexp(e.Weight, shift)
	}
	m.Rows = append(m.Rows, r)
}

var errScale = fmt.Errorf("the formulation needs numbers beyond %g, or too far apart for a solver: rescale the function, or shrink the box", largestNumber)

// checkScale refuses numbers that a solver would refuse, or take for infinite.
func (m *Model) checkScale() error {
	isTooLarge := func(x float64) bool { return !(math.Abs(x) < largestNumber) }
	for _, r := range m.Rows {
		if isTooLarge(r.Side) || slices.ContainsFunc(r.Entries, func(e Entry) bool { return isTooLarge(e.Weight) }) {
			return errScale
		}
	}
	for _, c := range m.Columns {
		for _, end := range []float64{c.Range.Lo, c.Range.Hi} {
			if isTooLarge(end) && !math.IsInf(end, 0) {
				return errScale
			}
		}
	}
	return nil
}
