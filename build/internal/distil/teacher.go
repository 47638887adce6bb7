package distil

import (
	"context"
	"errors"
	"math"

	"github.com/relu2onnx/relu2onnx/internal/analysis/certificate"
	"github.com/relu2onnx/relu2onnx/internal/analysis/program"
	"github.com/relu2onnx/relu2onnx/internal/analysis/surrogate"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

var errHopeless = errors.New("a proof would take too long")

// teacher is a source as the searches see it. Its coordinates run from -1 to 1 along each side that has
// a width, and each of its outputs is in units of that output's goal.
type teacher struct {
	ctx    context.Context
	source *surrogate.Source
	goals  []float64
	axes   []int // the input of each coordinate

	x         []float64
	asked     int
	proofWork float64 // the sum of the answers' estimates of it
	err       error   // once it is set, the answers mean nothing
}

func newTeacher(ctx context.Context, source *surrogate.Source, goals []float64) *teacher {
	t := &teacher{ctx: ctx, source: source, goals: goals}
	for a, side := range source.Box() {
		if t.x = append(t.x, side.Mid()); hasWidth(side) {
			t.axes = append(t.axes, a)
		}
	}
	return t
}

// hasWidth reports whether a side is more than the floats around one number, as those of 0.3:0.3 are.
func hasWidth(side interval.Interval) bool { return math.Nextafter(side.Lo, side.Hi) < side.Hi }

// ask sets y to the outputs at a point.
func (t *teacher) ask(point, y []float64) {
	const fewAnswers = 24 // empirical
	if t.err != nil {
		return
	}
	for i, a := range t.axes {
		t.x[a] = t.input(i, point[i])
	}
	t.proofWork += t.source.Estimate(t.x, t.goals, y)
	for k := range y {
		y[k] /= t.goals[k]
	}
	if t.asked++; t.proofWork/float64(max(t.asked, fewAnswers)) > t.patience() {
		t.err = errHopeless
	} else if t.asked < fewAnswers || t.asked%fewAnswers == 0 {
		t.err = t.ctx.Err()
	}
}

// patience returns the most work that a proof may be foreseen to spend on the source. With one or two coordinates a
// surrogate nearly always wins, and so is worth more of it.
func (t *teacher) patience() float64 {
	const fewShare, manyShare = 0.75, 0.25 // empirical
	if len(t.axes) <= 2 {
		return fewShare * float64(t.source.MaxWork())
	}
	return manyShare * float64(t.source.MaxWork())
}

// input returns the input at which a coordinate has a value.
func (t *teacher) input(i int, coordinate float64) float64 {
	side := t.source.Box()[t.axes[i]]
	return min(max(math.FMA(coordinate, side.Rad(), side.Mid()), side.Lo), side.Hi)
}

// pointOf returns the coordinates of the inputs x.
func (t *teacher) pointOf(x []float64) []float64 {
	point := make([]float64, len(t.axes))
	for i, a := range t.axes {
		side := t.source.Box()[a]
		point[i] = (x[a] - side.Mid()) / side.Rad()
	}
	return point
}

// statement is a surrogate that is being stated.
type statement struct {
	certificate.Program
	inputs int
}

// add appends a node, and returns its value.
func (s *statement) add(n certificate.Node) int {
	s.Nodes = append(s.Nodes, n)
	return s.inputs + len(s.Nodes) - 1
}

// addOutput appends a sum that is said to be within a distance of the next output.
func (s *statement) addOutput(sum certificate.Node, distance float64) {
	sum.Distance = certificate.ShortAbove(distance)
	s.Outputs = append(s.Outputs, s.add(sum))
}

func newSum() certificate.Node { return certificate.Node{Op: program.Sum} }

func addTerm(sum *certificate.Node, v int, weight float64) {
	if weight != 0 {
		sum.Terms = append(sum.Terms, certificate.ExactTerm{Value: v, Weight: certificate.Number{Float: weight}})
	}
}
