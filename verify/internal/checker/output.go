package checker

import (
	"fmt"
	"math"

	"github.com/relu2onnx/relu2onnx/internal/analysis/certificate"
	"github.com/relu2onnx/relu2onnx/internal/analysis/program"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/internal/maths/polyline"
)

// ending leads from the network's value of an output's node to the output. The output's bounds are those
// of the value, with its rounding times slope, plus these.
type ending struct {
	Bounds
	slope float64
	// error encloses what the ending adds to the output that the tolerance is about, with its sign.
	error interval.Interval
}

// outcome holds the bounds on the value of an output's node, and goals for them.
type outcome struct {
	Bounds
	goal Bounds
	// total bounds what the tolerance covers of the two at any one input, and room is the goal for it.
	total, room float64
}

// conclude bounds the outputs.
func (c *checker) conclude() error {
	endings := make([]ending, len(c.Program.Outputs))
	nodes := make([]outcome, len(endings))
	for k, v := range c.Program.Outputs {
		x, err := c.value(v)
		if err == nil {
			endings[k], err = c.ending(k, v)
		}
		if c.workLeft < 0 {
			err = errWork
		}
		if err != nil {
			return fmt.Errorf("output %d: %w", k+1, err)
		}
		e := endings[k]
		nodes[k] = outcome{
			Bounds: Bounds{x.error.stored, x.between}, total: c.covered(x.error.stored, x.between), room: c.room(k, e),
			goal: Bounds{c.Goal.Approximation - e.Approximation, (c.Goal.Rounding - e.Rounding) / max(e.slope, 1)},
		}
	}
	if err := c.boundUnread(); err != nil {
		return err
	}
	if err := c.survey(nodes); err != nil {
		return err
	}
	for k, e := range endings {
		c.result.Approximation = max(c.result.Approximation, interval.AddUp(nodes[k].Approximation, e.Approximation))
		c.result.Rounding = max(c.result.Rounding, interval.AddProductUp(e.Rounding, e.slope, nodes[k].Rounding))
		if !c.Tolerance.IsZero() {
			signed := e.error.Widen(interval.MulUp(max(e.slope, 1), nodes[k].total))
			c.result.Used = append(c.result.Used, c.Tolerance.Band(k).Used(signed, c.values[c.Program.Outputs[k]].target))
		}
	}
	if !interval.IsFinite(c.result.Approximation + c.result.Rounding) {
		return errOverflow
	}
	return nil
}

// covered returns what the tolerance must cover, of an error in exact arithmetic and of a run's distance from that.
func (c *checker) covered(stored, rounding float64) float64 {
	if c.Exact {
		return stored
	}
	return interval.AddUp(stored, rounding)
}

// room returns how far the value of an output's node may err within an absolute band.
func (c *checker) room(k int, e ending) float64 {
	band := c.Tolerance.Band(k)
	if band.Abs == 0 || band.Rel > 0 {
		return math.Inf(1)
	}
	edges := band.Allowed().Scale(band.Abs)
	return min(edges.Hi-e.error.Hi, e.error.Lo-edges.Lo) / max(e.slope, 1)
}

// boundUnread shows that the neurons which no step describes cannot overflow. No output depends on them,
// but a runtime multiplies them by 0.
func (c *checker) boundUnread() error {
	for n := c.netlist.Inputs(); n < c.netlist.Output(0); n++ {
		if c.neurons[n].role == undescribed && !c.netlist.IsWire(n) {
			if err := c.lane(&certificate.Lane{Neuron: n}); err != nil {
				return fmt.Errorf("neuron %d: %w", n, err)
			}
		}
	}
	return nil
}

var identity = program.FromLine(polyline.Through([]polyline.Point{{}, {X: 1, Y: 1}}), nil)

// ending compares an output's row with its value, or with what its tail makes of that.
func (c *checker) ending(k, v int) (ending, error) {
	e, row := ending{slope: 1}, c.ends[k]
	var tail *form
	if k < len(c.Hints.Tails) && len(c.Hints.Tails[k].Args) > 0 {
		b, err := c.newBlock(&c.Hints.Tails[k], operandOf(v))
		if err != nil {
			return e, err
		}
		// The tail is measured from the network's value of the node, as if both executions had the same.
		b.args[0].between = 0
		y, err := b.apply(identity, &value{}, c.values[v].span)
		if err != nil {
			return e, err
		}
		e, tail = ending{Bounds: Bounds{y.error.stored, y.between}}, y.form
		// With no scale, y.between already lets the block's input move across all of its box.
		if scale := b.args[0].scale; scale != 0 {
			e.slope = interval.DivUp(b.Slopes[0], math.Abs(scale))
		}
	}
	r, err := c.read(row)
	if err != nil {
		return e, err
	}
	c.sum.start(row)
	if tail != nil {
		c.sum.addForm(*tail, interval.Point(-1))
	} else {
		c.sum.addValue(v, interval.Point(-1))
	}
	rest, tally := c.sum.enclose(), c.tally(row)
	if tally.Overflows() {
		return e, errOverflow
	}
	if tail == nil {
		r.plain = r.plain.Meet(c.values[v].span.Add(rest))
	}
	own := tally.Rounding(r.plain.Widen(r.drift.run).Meet(r.actual).Mag())
	e.Rounding = interval.AddUp(interval.AddUp(e.Rounding, own), interval.AddUp(rest.Width(), r.drift.apart()))
	// The row is the value plus rest, which holds any shift to one side. All else may have either sign.
	e.error = rest.Widen(c.covered(interval.AddUp(e.Approximation, r.drift.stored), e.Rounding))
	e.Approximation = interval.AddUp(e.Approximation, interval.AddUp(rest.Mag(), r.drift.stored))
	return e, nil
}
