package milp

import (
	"math/bits"

	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// Encoding is a way to write a table. Each is ideal: its relaxation has no corner at which a binary is fractional.
type Encoding uint8

// The encodings.
const (
	Automatic   Encoding = iota // by the number of knots
	Incremental                 // a binary for each knot, which says that the sum is past it
	Logarithmic                 // binaries that number the pieces in a Gray code
)

// maxIncremental is the most binaries of an incremental block that is not asked for. It is empirical: up to there HiGHS
// is about as fast on either encoding, and under many equalities it often finds no feasible point of a logarithmic one.
const maxIncremental = 255

// encoded is a table with its columns.
type encoded struct {
	table
	name     string
	argument int
	values   []int  // by curve
	decisive []bool // by knot: whether a binary must tell its sides apart
}

var unit = interval.Interval{Hi: 1}

func (e Encoding) encode(m *Model, t encoded) {
	runs := 1
	for _, decisive := range t.decisive {
		if decisive {
			runs++
		}
	}
	if e == Logarithmic || e == Automatic && runs-1 > maxIncremental {
		t.logarithmic(m, runs)
	} else {
		t.incremental(m)
	}
}

// tie adds a row for the argument and for each value: its number at the first knot, plus each of some columns
// times the difference between two knots, which are given by the column's place.
func (t encoded) tie(m *Model, columns []int, between func(i int) (from, to int)) {
	row := func(column int, at func(knot int) float64) {
		entries := []Entry{{column, 1}}
		for i, c := range columns {
			from, to := between(i)
			entries = append(entries, Entry{c, at(from) - at(to)})
		}
		m.equal(at(0), entries...)
	}
	row(t.argument, func(knot int) float64 { return t.curves[0][knot].X })
	for j, curve := range t.curves {
		row(t.values[j], func(knot int) float64 { return curve[knot].Y })
	}
}

// incremental fills the pieces from the left: a piece may start only once the one before is full.
func (t encoded) incremental(m *Model) {
	var fills []int
	for i := range t.knots() - 1 {
		fills = append(fills, m.addColumn(unit, "%s_fill%d", t.name, i+1))
	}
	t.tie(m, fills, func(i int) (from, to int) { return i, i + 1 })
	for i := 1; i < len(fills); i++ {
		gate := fills[i-1]
		if t.decisive[i] {
			gate = m.addBinary("%s_past%d", t.name, i)
			m.atMost(0, Entry{gate, 1}, Entry{fills[i-1], -1})
		}
		m.atMost(0, Entry{fills[i], 1}, Entry{gate, -1})
	}
}

// logarithmic mixes the knots, as Vielma and Nemhauser do. Each run of pieces between decisive knots has a
// code, and the codes of neighbours differ in one bit. A knot has no weight if some bit differs from that of both
// its pieces, so a code leaves only the knots of its own run.
func (t encoded) logarithmic(m *Model, runs int) {
	var weights []int
	var total []Entry
	for i := range t.knots() {
		weights = append(weights, m.addColumn(unit, "%s_weight%d", t.name, i))
		total = append(total, Entry{weights[i], 1})
	}
	m.equal(1, total...)
	t.tie(m, weights, func(i int) (from, to int) { return 0, i })
	for bit := range bits.Len(uint(runs - 1)) {
		binary := m.addBinary("%s_bit%d", t.name, bit)
		bitOf := func(run int) int { return (run ^ run>>1) >> bit & 1 }
		sides, run := [2][]Entry{{{binary, 1}}, {{binary, -1}}}, 0
		for i, weight := range weights {
			before := bitOf(run)
			if t.decisive[i] {
				run++
			}
			if before == bitOf(run) {
				sides[before] = append(sides[before], Entry{weight, 1})
			}
		}
		m.atMost(1, sides[0]...)
		m.atMost(0, sides[1]...)
	}
}
