package surrogate

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/analysis/certificate"
	"github.com/relu2onnx/relu2onnx/internal/analysis/program"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/internal/maths/polyline"
)

// Relu is how a surrogate states that function.
const Relu = "relu(" + certificate.Variable + ")"

var relu = program.FromLine(polyline.Through([]polyline.Point{{X: -1}, {}, {X: 1, Y: 1}}), nil)

// IsStated reports whether the program for a model or a table is a surrogate: one that says how far it is.
func IsStated(stated certificate.Program) bool {
	return slices.ContainsFunc(stated.Nodes, func(n certificate.Node) bool { return n.Distance > 0 })
}

// Program returns the stated program, with the source's outputs for its outputs' targets. It proves each
// range, and that each output is within its stated distance. Where one is not, the error is a [*FarError].
func (s *Source) Program(ctx context.Context, stated certificate.Program) (*program.Program, error) {
	if len(stated.Outputs) != s.outputs {
		return nil, errors.New("the program has other outputs than the source")
	}
	p, isRead := program.New(s.box), make([]bool, s.inputs+len(stated.Nodes))
	for _, n := range stated.Nodes {
		node, err := nodeOf(p, n)
		if err != nil {
			return nil, fmt.Errorf("value %d of the program: %w", len(p.Nodes), err)
		}
		for v := range node.Reads() {
			isRead[v] = true
		}
		p.Add(node)
	}
	left := s.MaxWork()
	for k, v := range stated.Outputs {
		// The proofs of other nodes would take its operation for its target.
		if v < 0 || v >= len(p.Nodes) || p.Nodes[v].Op != program.Sum || isRead[v] {
			return nil, fmt.Errorf("output %d of the program must be a sum that nothing else reads", k+1)
		}
		if left -= workPerNumber * int64(p.Weights()+len(p.Nodes)*len(s.monomials)+len(s.monomials)*maxCuts); left < 0 {
			return nil, fmt.Errorf("the program: %w", errTooLarge)
		}
		distance, err := s.distance(ctx, p.Nodes, v, k, min(stated.Nodes[v-s.inputs].Distance, 0x1p500), &left)
		if err != nil {
			return nil, fmt.Errorf("output %d of the program: %w", k+1, err)
		}
		n := &p.Nodes[v]
		n.Distance, n.Range, isRead[v] = distance, n.Range.Widen(distance), true
	}
	p.Outputs = slices.Clone(stated.Outputs)
	return p, nil
}

// nodeOf returns the next node of a program, with its range.
func nodeOf(p *program.Program, stated certificate.Node) (n program.Node, err error) {
	switch {
	case stated.Op == program.Sum:
		n, err = sumOf(stated)
	case stated.Op != program.Apply || len(stated.Args) != 1:
		err = errors.New("it is neither a sum nor a function")
	case stated.Function == Relu:
		n = program.Node{Op: program.Apply, Function: relu, Args: stated.Args}
	case stated.Function == "" && stated.Args[0] < len(p.Box):
		n = program.Node{Op: program.Apply, Args: stated.Args}
		n.Function, err = lineOf(stated.Values)
	default:
		err = errors.New("it is neither a relu nor a broken line of an input")
	}
	if err != nil {
		return n, err
	}
	for v := range n.Reads() {
		if v < 0 || v >= len(p.Nodes) {
			return n, errors.New("it reads a value that does not come before it")
		}
	}
	if n.Op == program.Apply {
		n.Domain = p.Nodes[n.Args[0]].Range
	}
	if n.Range = p.Enclose(&n); isHuge(n.Range.Mag()) {
		return n, errors.New("it is too large")
	}
	return n, nil
}

// isHuge reports whether a number is so large that a product of two could overflow.
func isHuge(x float64) bool { return !(math.Abs(x) < 0x1p500) }

func sumOf(stated certificate.Node) (program.Node, error) {
	plain := true
	n := stated.Enclose(func(x certificate.Number) interval.Interval {
		plain = plain && x.Formula == "" && !isHuge(x.Float)
		return interval.Point(x.Float)
	})
	switch {
	case !plain:
		return n, errors.New("its weights must be floats of moderate size")
	case stated.RepeatsTerm():
		return n, errors.New("two of its terms have the same value")
	}
	return n, nil
}

// lineOf returns the broken line through some points, which are given as x, y, x, y and so on.
func lineOf(values []float64) (*program.Function, error) {
	if len(values) < 4 || len(values)%2 != 0 || slices.ContainsFunc(values, isHuge) {
		return nil, errors.New("a broken line must have two points or more, of moderate size")
	}
	var points []polyline.Point
	for xy := range slices.Chunk(values, 2) {
		if len(points) > 0 && xy[0] <= points[len(points)-1].X {
			return nil, errors.New("the points of a broken line must ascend")
		}
		points = append(points, polyline.Point{X: xy[0], Y: xy[1]})
	}
	line := polyline.Through(points)
	if slices.ContainsFunc(line.Slopes, func(s interval.Interval) bool { return isHuge(s.Mag()) }) {
		return nil, errors.New("a broken line is too steep")
	}
	return program.FromLine(line, nil), nil
}
