package distil

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/relu2onnx/relu2onnx/build/internal/compile"
	"github.com/relu2onnx/relu2onnx/build/internal/dense"
	"github.com/relu2onnx/relu2onnx/internal/analysis/certificate"
	"github.com/relu2onnx/relu2onnx/internal/analysis/program"
	"github.com/relu2onnx/relu2onnx/internal/analysis/surrogate"
)

// These are empirical.
const (
	// maxKnots limits those of one input, where there are two. Where there is one, it may have 16 times as many.
	maxKnots = 384
	// The shares of a goal for interpolation, and for the products that are left out. The rest is for the errors of
	// the products that stay. One input has none, and only leaves room for the proof and for rounding.
	interpolationShare, truncationShare, loneShare = 0.58, 0.2, 0.88
	// A proof aims so many times above what the samples show.
	proofMargin = 1.08
)

// mesh is a teacher of one or two inputs as a table with a linear rule. A missing input has the one knot 0.
type mesh struct {
	knots  [2][]float64
	values []dense.Matrix // by output

	fine []dense.Matrix // the teacher's at the knots, and halfway between them
}

// meshCandidate returns a mesh that is proved, or nil.
func (t *teacher) meshCandidate() *candidate {
	const attempts, further = 3, 1.12 // empirical
	if len(t.axes) > 2 {
		return nil
	}
	m := t.newMesh()
	if m == nil {
		return nil
	}
	stated, products := m.state(t)
	description := "a table of " + compile.CountOf(len(m.knots[0]), "knot")
	if len(t.axes) == 2 {
		description = fmt.Sprintf("a table of %d x %d knots with %s", len(m.knots[0]), len(m.knots[1]), compile.CountOf(products, "product"))
	}
	for range attempts { // a source with kinks may err most between the samples
		found, err := t.propose(stated, description)
		if !errors.As(err, new(*surrogate.FarError)) {
			return found
		}
		for _, v := range stated.Outputs {
			n := &stated.Nodes[v-len(t.x)]
			n.Distance = certificate.ShortAbove(further * n.Distance)
		}
	}
	return nil
}

// tabulate returns the outputs on a grid.
func (t *teacher) tabulate(grid [2][]float64) []dense.Matrix {
	tables, y := make([]dense.Matrix, len(t.goals)), make([]float64, len(t.goals))
	for _, first := range grid[0] {
		for _, second := range grid[1] {
			t.ask([]float64{first, second}, y)
			for k := range tables {
				tables[k] = dense.Matrix{Values: append(tables[k].Values, y[k]), Columns: len(grid[1])}
			}
		}
	}
	return tables
}

// densities returns, for equal steps along each coordinate, about the knots that each step needs for a tolerance of 1.
// The best line over a step misses a function by a sixteenth of its second difference.
func (t *teacher) densities() (densities [2][]float64) {
	steps, grid := 64, [2][]float64{1: {0}}
	if len(t.axes) == 1 {
		steps *= 16
	}
	for a := range t.axes {
		grid[a] = make([]float64, steps+1)
		for i := range grid[a] {
			grid[a][i] = float64(2*i-steps) / float64(steps)
		}
		densities[a] = make([]float64, steps)
	}
	for _, table := range t.tabulate(grid) {
		for a, lines := range []dense.Matrix{table.Transposed(), table}[:len(t.axes)] {
			for line := range slices.Chunk(lines.Values, lines.Columns) {
				bend := func(i int) float64 {
					i = min(max(i, 1), steps-1)
					return math.Abs((line[i-1] - line[i]) + (line[i+1] - line[i]))
				}
				for i := range steps {
					densities[a][i] = max(densities[a][i], math.Sqrt((bend(i)+bend(i+1))/32))
				}
			}
		}
	}
	return densities
}

// knotsFor returns the ends, and between them knots that divide a density evenly, or nil if they would be too many.
func knotsFor(density []float64, tolerance float64, most int) []float64 {
	if density == nil {
		return []float64{0}
	}
	total := 0.0
	for _, d := range density {
		total += d
	}
	pieces := math.Ceil(total / math.Sqrt(tolerance))
	if !(pieces <= float64(most)) {
		return nil
	}
	knots, sum := []float64{-1}, 0.0
	for i, d := range density {
		for n := float64(len(knots)); n < pieces && total*n/pieces < sum+d; n++ {
			knots = append(knots, math.FMA(float64(i)+(total*n/pieces-sum)/d, 2/float64(len(density)), -1))
		}
		sum += d
	}
	return append(knots, 1)
}

// withMiddles returns the points, and those halfway between them.
func withMiddles(points []float64) []float64 {
	all := points[:1:1]
	for i, x := range points[1:] {
		all = append(all, (points[i]+x)/2, x)
	}
	return all
}

// alongBoth changes each row of a table, and then each column.
func alongBoth(table dense.Matrix, change func([]float64) []float64) dense.Matrix {
	for range 2 {
		var changed dense.Matrix
		for row := range slices.Chunk(table.Values, table.Columns) {
			row = change(row)
			changed = dense.Matrix{Values: append(changed.Values, row...), Columns: len(row)}
		}
		table = changed.Transposed()
	}
	return table
}

// centredLine returns the values at the knots of a broken line that errs about equally on both sides, given those of
// a function at the knots and between them. Each moves by half of the mean sag beside it.
func centredLine(fine []float64) []float64 {
	line := make([]float64, len(fine)/2+1)
	sag := func(piece int) float64 {
		i := 2 * min(max(piece, 0), len(line)-2)
		return fine[i+1] - float64((fine[i]+fine[i+2])/2)
	}
	for i := range line {
		if line[i] = fine[2*i]; len(line) > 1 {
			line[i] += float64((sag(i-1) + sag(i)) / 4)
		}
	}
	return line
}

// miss estimates the distance from the interpolant of some values to an output.
func (m *mesh) miss(values dense.Matrix, output int) float64 {
	between := alongBoth(values, withMiddles).Values
	dense.AddMultiple(between, -1, m.fine[output].Values)
	return dense.Largest(between)
}

// newMesh returns one with few knots, or nil.
func (t *teacher) newMesh() *mesh {
	const attempts, closeEnough, aim = 5, 0.92, 0.98 // empirical
	densities, limit, tolerance := t.densities(), maxKnots, interpolationShare
	if len(t.axes) == 1 {
		limit, tolerance = 16*maxKnots, loneShare
	}
	var best *mesh
	for attempt, each := 0, tolerance/float64(len(t.axes)); attempt < attempts && t.err == nil; attempt++ {
		m := &mesh{knots: [2][]float64{knotsFor(densities[0], each, limit), knotsFor(densities[1], each, limit)}}
		if m.knots[0] == nil || m.knots[1] == nil {
			break
		}
		worst := 0x1p-20
		m.fine = t.tabulate([2][]float64{withMiddles(m.knots[0]), withMiddles(m.knots[1])})
		for k, fine := range m.fine {
			m.values = append(m.values, alongBoth(fine, centredLine))
			worst = max(worst, m.miss(m.values[k], k)/tolerance)
		}
		if worst <= 1 && (best == nil || m.size() < best.size()) {
			best = m
		}
		if closeEnough <= worst && worst <= 1 {
			break
		}
		each *= aim / worst
	}
	if t.err != nil {
		return nil
	}
	return best
}

func (m *mesh) size() int { return len(m.knots[0]) + len(m.knots[1]) }

// state writes each output as a(x) + b(y) + sum u(x) v(y), with few products of broken lines.
func (m *mesh) state(t *teacher) (stated certificate.Program, products int) {
	s := statement{inputs: len(t.x)}
	var inputs [2][]float64
	for a := range t.axes {
		for i, knot := range m.knots[a] {
			x := t.input(a, knot)
			if 0 < i && i < len(m.knots[a])-1 {
				x = certificate.ShortNear(x, (t.input(a, m.knots[a][i+1])-t.input(a, m.knots[a][i-1]))*0x1p-14)
			}
			inputs[a] = append(inputs[a], x)
		}
	}
	for k, values := range m.values {
		rest := values.Clone()
		rows, columns := rest.CentreRows(), rest.CentreColumns()
		terms, _ := rest.Deflate(t.ctx, truncationShare, len(rest.Values)) // only the context can stop it, and then the proof too
		products += len(terms)
		kept := values.Clone()
		dense.AddMultiple(kept.Values, -1, rest.Values)
		slack := shortSlack / math.Sqrt(float64(len(terms)+1))
		line := func(a int, values []float64, multiple, slack float64) int {
			n := certificate.Node{Op: program.Apply, Args: []int{t.axes[a]}}
			for i, v := range values {
				n.Values = append(n.Values, inputs[a][i], certificate.ShortNear(v*multiple, slack*multiple))
			}
			return s.add(n)
		}
		sum := newSum()
		for a, values := range [][]float64{rows, columns}[:len(t.axes)] {
			addTerm(&sum, line(a, values, t.goals[k], slack), 1)
		}
		for _, term := range terms {
			u, v := line(0, term.Left, 1, slack/dense.Largest(term.Right)), line(1, term.Right, t.goals[k], slack)
			product := certificate.Node{Op: program.Sum, Products: []certificate.Product{{A: u, B: v, Weight: certificate.Number{Float: 1}}}}
			addTerm(&sum, s.add(product), 1)
		}
		s.addOutput(sum, math.FMA(proofMargin, m.miss(kept, k), 4*shortSlack)*t.goals[k])
	}
	return s.Program, products
}
