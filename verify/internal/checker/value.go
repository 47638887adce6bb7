package checker

import (
	"errors"
	"fmt"
	"math"

	"github.com/relu2onnx/relu2onnx/internal/analysis/certificate"
	"github.com/relu2onnx/relu2onnx/internal/analysis/program"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// value is what is known of the network's value of a node.
type value struct {
	form         *form             // nil for an affine node that has no step
	unwired      bool              // it has no form either: see quotient.go
	span, target interval.Interval // hold that value in both executions, and the node's target

	error   distance // from the target
	between float64  // from the stored value to a run's

	// The local error of package gains, and how far it differs between the two executions.
	local  distance
	differ float64

	envelope *envelope // may be nil
}

// value returns what is known of a node, which must be affine unless it has had its step.
func (c *checker) value(v int) (*value, error) {
	if !c.isValue(v) {
		return nil, fmt.Errorf("there is no value %d", v)
	}
	// A stack spares a long chain of affine nodes as deep a recursion.
	for open := []int{v}; len(open) > 0; {
		top, waiting := open[len(open)-1], len(open)
		n := &c.Program.Nodes[top]
		if c.values[top] == nil && !n.IsAffine() {
			return nil, fmt.Errorf("it needs value %d, which no earlier step computes", top)
		}
		if c.values[top] == nil {
			for _, t := range n.Terms {
				if c.values[t.Value] == nil {
					open = append(open, t.Value)
				}
			}
			if len(open) > waiting {
				continue
			}
			c.enter(top, c.operation(top))
		}
		open = open[:waiting-1]
	}
	return c.values[v], nil
}

// readAll makes sure that every value that a node reads is known.
func (c *checker) readAll(n *program.Node) error {
	for arg := range n.Reads() {
		if _, err := c.value(arg); err != nil {
			return err
		}
	}
	return nil
}

// brought bounds how far a node's operation moves when each value moves by the given amount, between
// its target and its span. It is not for an Apply.
func (c *checker) brought(n *program.Node, moved func(*value) float64) float64 {
	return n.Propagate(func(v int) float64 { return moved(c.values[v]) },
		func(v int) interval.Interval { return c.values[v].span.Hull(c.values[v].target) })
}

// operation returns the value that a node other than an Apply would have, were it computed exactly from
// the network's values of what it reads.
func (c *checker) operation(v int) *value {
	n := &c.Program.Nodes[v]
	return &value{
		span:    n.Enclose(func(v int) interval.Interval { return c.values[v].span }),
		target:  n.Enclose(func(v int) interval.Interval { return c.values[v].target }),
		between: c.brought(n, func(v *value) float64 { return v.between }),
		error: distance{
			c.brought(n, func(v *value) float64 { return v.error.stored }),
			c.brought(n, func(v *value) float64 { return v.error.run }),
		},
	}
}

// enter records a node's value, whose target and errors are so far about the operation on its arguments'
// targets. It takes a hinted range on trust, for [checker.survey] to confirm. Nothing that bounds the
// node's own local error depends on that.
func (c *checker) enter(v int, x *value) {
	n := &c.Program.Nodes[v]
	if c.confineSum(n, x); n.Distance > 0 {
		x.envelope = nil
	}
	x.error, x.local = x.error.plus(both(n.Distance)), x.local.plus(both(n.Distance))
	x.target = x.target.Widen(n.Distance).Meet(n.Range)
	x.between = min(x.between, x.error.apart())
	x.differ = min(x.differ, x.local.apart())
	if x.target = x.target.Meet(c.trust(v)); c.Hints.Survey != nil && c.Hints.Survey.Gains {
		x.span = x.span.Meet(c.trust(v))
	}
	x.span = x.span.Meet(x.target.Widen(x.error.run))
	if f := x.form; f != nil && len(f.Terms) == 1 {
		c.neurons[f.Terms[0].Input].narrow(x.span.Shift(-f.Bias).Div(interval.Point(f.Terms[0].Weight)))
	}
	c.values[v] = x
}

// constant takes a number for a node, whose arguments the network need not compute. It has a local error
// only if it applies a function f, to an argument that a survey encloses in X. The argument's target lies in X,
// and with gains so does any value that the survey gives it. So f(X) holds the node's target, and f(X) less the
// number holds its local error in either execution.
func (c *checker) constant(hint *certificate.Block) error {
	if f := hint.Value; len(f.Terms) > 0 || f.Row != nil || !interval.IsFinite(f.Bias) {
		return errors.New("a block without arguments must be a constant")
	}
	n, number := &c.Program.Nodes[hint.Node], hint.Value.Bias
	x := &value{form: &form{Bias: number}, span: interval.Point(number), target: n.Range, local: both(math.Inf(1)), differ: math.Inf(1)}
	if n.Op == program.Apply && c.Hints.Survey != nil {
		arg := c.Program.Nodes[n.Args[0]].Range // that of an input
		if n.Args[0] >= len(c.Program.Box) {
			arg = c.trust(n.Args[0])
			c.seal(n.Args[0])
		}
		values := c.valuesOf(n.Function, arg, hint.Error)
		x.target, x.local = n.Range.Meet(values.Widen(n.Distance)), both(values.Shift(-number).Widen(n.Distance).Mag())
		x.differ = values.Width()
	}
	x.error = both(x.target.Shift(-number).Mag())
	c.values[hint.Node] = x
	return nil
}

// valuesOf is [checker.extent] on any interval. It gives the whole line unless f is continuous there.
func (c *checker) valuesOf(f *program.Function, x interval.Interval, miss float64) interval.Interval {
	if f.Line != nil || x.IsFinite() && f.CheckContinuous(c.ctx, x) == nil {
		if values, err := c.extent(f, x, miss); err == nil {
			return values
		}
	}
	return interval.Entire()
}
