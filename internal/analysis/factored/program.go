package factored

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/analysis/certificate"
	"github.com/relu2onnx/relu2onnx/internal/analysis/grid"
	"github.com/relu2onnx/relu2onnx/internal/analysis/program"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/internal/maths/polyline"
)

// axes has a bit for each input that a function may read.
type axes uint8

// prover makes a program one node after another.
type prover struct {
	ctx    context.Context
	lookup *grid.Lookup
	*program.Program
	values  []value
	asLines bool

	room int   // the values that further factors may have
	work int64 // the points that may still be computed
}

// value is what is known of one besides its node.
type value struct {
	axes    axes
	depth   int
	points  []float64 // of an input or a factor: its values along its axis
	read    bool
	spanned bool // its range is that of its interpolant
}

// maxDepth limits how deeply sums are nested.
const maxDepth = 32

// Program returns the stated program, with the table's outputs for its outputs' targets. It proves
// each range and distance on the box, and reads no hint of them. Time and memory are limited by the
// sizes of the table and the program.
//
// With asLines the factors of a linear rule are broken lines. A compiler would copy all their kinks.
func Program(ctx context.Context, lookup *grid.Lookup, box formula.Box, stated certificate.Program, asLines bool) (*program.Program, error) {
	if lookup.Inputs() == 0 || len(box) != lookup.Inputs() || len(stated.Outputs) != lookup.Outputs() {
		return nil, errors.New("the program has other inputs or outputs than the table")
	}
	if !interval.IsBox(box) {
		return nil, errors.New("a side of the box is empty or unbounded")
	}
	// A table of n numbers has a rank of at most sqrt(n), however it is cut in two.
	size := len(lookup.Values) * len(lookup.Values[0])
	p := prover{
		ctx: ctx, lookup: lookup, Program: program.New(box), asLines: asLines && lookup.Rule == grid.Linear,
		room: 1<<16 + 8*size, work: min(1<<24+64*int64(size)*int64(math.Sqrt(float64(size))), 1<<32),
	}
	for a, axis := range lookup.Axes {
		p.values = append(p.values, value{axes: 1 << a, points: axis, spanned: true})
	}
	for _, n := range stated.Nodes {
		if v, err := len(p.Nodes), p.add(n); err != nil {
			return nil, fmt.Errorf("value %d of the program: %w", v, err)
		}
	}
	for j, v := range stated.Outputs {
		if err := p.output(j, v); err != nil {
			return nil, fmt.Errorf("output %d of the program: %w", j+1, err)
		}
	}
	p.narrow()
	return p.Program, nil
}

func (p *prover) add(n certificate.Node) error {
	switch {
	case p.ctx.Err() != nil:
		return p.ctx.Err()
	case n.Op == program.Sum:
		return p.addSum(n)
	case n.Op == program.Apply && n.Function == "" && len(n.Args) == 1 && 0 <= n.Args[0] && n.Args[0] < len(p.Box):
		return p.addFactor(n.Args[0], n)
	}
	return errors.New("it is neither a sum nor a factor")
}

func (p *prover) addFactor(a int, n certificate.Node) (err error) {
	axis, points := p.lookup.Axes[a], n.Values
	if p.room -= len(axis); p.room < 0 {
		return errTooLarge
	}
	if len(points) == 0 && len(p.Box) == 1 && 0 <= n.Column && n.Column < p.lookup.Outputs() {
		points = p.lookup.Values[n.Column]
	}
	if len(points) < 2 || len(points) > len(axis) || slices.ContainsFunc(points, isNotFinite) {
		return fmt.Errorf("a factor must have 2 to %d finite values", len(axis))
	}
	if points, err = Expand(axis, points); err != nil {
		return err
	}
	f, err := grid.Interpolate(p.lookup.Rule, [][]float64{axis}, interval.Points(points))
	if err != nil {
		return err
	}
	var span [1]interval.Interval
	err = f.Enclose(p.Box[a:a+1], span[:])
	function := program.FromSpline(grid.Curve(f), string(p.lookup.Rule)+" interpolant")
	function.Knots = axis
	if p.asLines {
		corners := make([]polyline.Point, len(axis))
		for i, x := range axis {
			corners[i] = polyline.Point{X: x, Y: points[i]}
		}
		function = program.FromLine(polyline.Through(corners), nil)
	}
	p.Add(program.Node{Op: program.Apply, Function: function, Args: []int{a}, Range: span[0], Domain: p.Box[a]})
	p.values = append(p.values, value{axes: 1 << a, points: points, spanned: true})
	return err
}

func isNotFinite(x float64) bool { return !(math.Abs(x) <= math.MaxFloat64) }

func (p *prover) addSum(stated certificate.Node) error {
	plain := true
	n := stated.Enclose(func(x certificate.Number) interval.Interval {
		plain = plain && x.Formula == "" && !isNotFinite(x.Float)
		return interval.Point(x.Float)
	})
	n.Range = interval.Entire()
	var sum value
	for v := range n.Reads() {
		if v < 0 || v >= len(p.values) {
			return errors.New("it reads a value that does not come before it")
		}
		sum.axes, sum.depth, p.values[v].read = sum.axes|p.values[v].axes, max(sum.depth, p.values[v].depth+1), true
	}
	switch {
	case !plain:
		return errors.New("its weights must be finite floats")
	case stated.RepeatsTerm():
		return errors.New("two of its terms have the same value")
	case slices.ContainsFunc(n.Products, func(q program.Product) bool { return p.values[q.A].axes&p.values[q.B].axes != 0 }):
		return errors.New("it multiplies two functions of the same input")
	case sum.depth > maxDepth:
		return errTooLarge
	}
	p.Add(n)
	p.values = append(p.values, sum)
	return nil
}

// output gives a sum the table's output j for its target. Nothing else may read that sum, since the
// proofs of other nodes take its operation for its target.
func (p *prover) output(j, v int) error {
	if v < 0 || v >= len(p.Nodes) || p.Nodes[v].Op != program.Sum || p.values[v].read {
		return errors.New("it must be a sum that nothing else reads")
	}
	all := axes(1<<len(p.Box) - 1)
	differences, err := p.tabulate(v, all)
	if err != nil {
		return err
	}
	for i, y := range p.lookup.Values[j] {
		differences.points[i] = differences.points[i].Shift(-y)
	}
	span, err := p.span(differences)
	span = span.Widen(grid.Reach(p.lookup, j, p.Box))
	p.Nodes[v].Distance, p.Outputs, p.values[v].read = span.Mag(), append(p.Outputs, v), true
	if err == nil && isNotFinite(span.Mag()) {
		return errors.New("it overflows")
	}
	return err
}

// narrow gives each sum the range that interval arithmetic does, within any that it has.
func (p *prover) narrow() {
	nodes := p.Nodes
	p.Nodes = nil
	for _, n := range nodes {
		if n.Op != program.Sum {
			p.Add(n)
			continue
		}
		v := p.AddSum(n.Form, n.Products...)
		sum := &p.Nodes[v]
		sum.Distance, sum.Range = n.Distance, sum.Range.Widen(n.Distance).Meet(n.Range)
	}
}
