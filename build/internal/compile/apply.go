package compile

import (
	"fmt"
	"math"

	"github.com/relu2onnx/relu2onnx/build/internal/block"
	"github.com/relu2onnx/relu2onnx/internal/analysis/certificate"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/internal/maths/polyline"
)

// application is a function's argument, and then its design.
type application struct {
	given, z block.Signal       // before it is clipped, and after
	clip     *interval.Interval // nil unless it is
	// x holds the ideal values of z and the argument's target. The function is continuous on it.
	x interval.Interval

	order  Order
	design *Design
	out    *block.Signal // once a broken line has been wired, with those that share its hinges
}

// apply wires an Apply node, and returns the interval of its application.
func (w *wirer) apply(v int) (out block.Signal, x interval.Interval, err error) {
	n, a := &w.Nodes[v], w.pending[v]
	if n.Function.Line != nil {
		a = &application{x: w.within(n.Args[0])}
		out, a.given = w.exactLine(v, *n.Function.Line)
		err = w.circuit.Err()
	} else {
		out, err = w.designed(v, a)
	}
	out = w.circuit.Opaque(func() block.Signal { return w.settle(v, out) })
	if out.Terms() == 0 && w.survey != nil { // the network may lack its argument
		w.circuit.NoteBlock(certificate.Block{Node: v}, out)
	} else {
		w.circuit.NoteBlock(certificate.Block{Node: v, Clip: a.clip}, out, a.given)
	}
	return out, a.x, err
}

// designed wires the design of a function.
func (w *wirer) designed(v int, a *application) (out block.Signal, err error) {
	if a.design.Line != nil && a.out == nil {
		w.wireSiblings(v)
	}
	delete(w.pending, v)
	w.records[v].method, w.records[v].design = a.design.Description, a.design
	if a.out != nil {
		return *a.out, nil
	}
	out = w.placeBlock(func() (out block.Signal) {
		out, err = a.design.Wire(w.circuit, a.z)
		return out
	})
	return out, err
}

// exactLine wires a function that is a broken line, with only the knots that its argument can reach.
func (w *wirer) exactLine(v int, line polyline.Line) (out, z block.Signal) {
	arg := w.Nodes[v].Args[0]
	z = w.signals[arg]
	line = line.Within(z.Range(), max(block.ShortBelow(min(z.Range().Lo, 0)), -math.MaxFloat64))
	pivot := line.CheapestPivot(0, math.Inf(1))
	hinges := len(line.Hinges(pivot))
	pivoted := block.PivotedLine{Line: line, Pivot: pivot}
	if w.problem.Flat && hinges > len(line.Knots) { // two of them would switch at the pivot
		pivoted = fromBelow(line, z.Range())
	}
	if hinges > 2 {
		z = w.compact(arg, termsForFewRows)
	}
	if !w.circuit.Reserve(hinges, z) {
		return block.Signal{}, z
	}
	w.records[v].method = CountOf(hinges, "hinge")
	var grouping block.Grouping
	if w.room > 0 {
		grouping = w.narrowGrouping(hinges, 1, w.room)
	}
	return w.placeBlock(func() block.Signal {
		return w.circuit.BrokenLines(z, grouping, pivoted)[0]
	}), z
}

// narrowGrouping puts hinges that are too many for a layer in several, beside a lane for their
// argument and one for each line's running sum.
func (w *wirer) narrowGrouping(hinges, lines, width int) block.Grouping {
	if hinges <= width {
		return block.Grouping{}
	}
	return block.Grouping{Size: max(width-lines-1, 1), Abreast: 1}
}

// argument readies that of a function that is to be designed.
func (w *wirer) argument(v int) (*application, error) {
	n := &w.Nodes[v]
	arg := n.Args[0]
	if w.methods[v].Design != nil { // its function is continuous everywhere
		z := w.compact(arg, termsForManyRows)
		return &application{given: z, z: z, x: z.Range().Hull(n.Domain)}, nil
	}
	z := w.signals[arg]
	if w.schedule != nil && z.Terms() >= termsForFewRows { // a block that waits should hold up one neuron
		z = w.carry(arg, z.Level()+1).Narrow(z.Range())
	}
	if w.Unranged {
		x, err := w.roundedRange(v)
		return &application{given: z, z: z, x: x}, err
	}
	// The argument's target lies in the domain, and its ideal values within their error of that.
	z = z.Narrow(n.Domain.Widen(w.run[arg]))
	x := w.cover(v, z.Range(), w.run[arg])
	if !x.Encloses(z.Range()) && w.survey != nil && !w.isCut(v) {
		return nil, errOverCap // the survey knows nothing of clipping
	}
	a := &application{given: z, x: x}
	if !x.Encloses(z.Range()) {
		a.clip = &x
	}
	// Clipping to x brings an ideal value no further from the target, which lies in x, nor from
	// the other ideal value.
	if z.Range().Lo < x.Lo {
		z = w.placeBlock(func() block.Signal { return w.circuit.Relu(z.Shift(-x.Lo)) }).Shift(x.Lo)
	}
	if z.Range().Hi > x.Hi {
		z = w.placeBlock(func() block.Signal { return w.circuit.Relu(z.Neg().Shift(x.Hi)) }).Neg().Shift(x.Hi)
	}
	a.z = z.Narrow(x)
	return a, nil
}

// cover extends a function's domain over the range of its argument, at each end where it stays
// continuous and tame. The margin is a power of two, so that nearby tolerances share their designs.
func (w *wirer) cover(v int, z interval.Interval, distance float64) interval.Interval {
	const widestMargin, steeper = 1.0 / 16, 1.25 // empirical
	f, x := w.Nodes[v].Function, w.Nodes[v].Domain
	if x.Encloses(z) || !(distance <= widestMargin*x.Width()) {
		return x
	}
	_, e := math.Frexp(distance)
	wide, usual := x.Widen(math.Ldexp(1, e)), f.Modulus(x, distance)
	tame := func(x interval.Interval) bool {
		return x.IsFinite() && f.CheckContinuous(w.ctx, x) == nil && f.Modulus(x, distance) <= steeper*usual
	}
	if lower := (interval.Interval{Lo: wide.Lo, Hi: x.Hi}); z.Lo < x.Lo && tame(lower) {
		x = lower
	}
	if higher := (interval.Interval{Lo: x.Lo, Hi: wide.Hi}); z.Hi > x.Hi && tame(higher) {
		x = higher
	}
	return x
}

// roundedRange returns the survey's range of a function's argument. It is rounded outward if the
// function allows that, so that similar neurons share a design.
func (w *wirer) roundedRange(v int) (interval.Interval, error) {
	const digits = 6
	f, z := w.Nodes[v].Function, w.survey.Ranges[w.Nodes[v].Args[0]]
	_, e := math.Frexp(max(z.Width(), 0x1p-400))
	steps := z.Ldexp(digits - e)
	rounded := interval.Interval{Lo: math.Floor(steps.Lo), Hi: math.Ceil(steps.Hi)}.Ldexp(e - digits)
	if f.CheckContinuous(w.ctx, rounded) == nil {
		return rounded, nil
	}
	if err := f.CheckContinuous(w.ctx, z); err != nil {
		if w.Nodes[v].Argument != "" {
			return z, unbounded(&w.Nodes[v], "value", z)
		}
		return z, fmt.Errorf("the activation %v has its argument in [%.3g, %.3g], where %w", f, z.Lo, z.Hi, err)
	}
	return z, nil
}
