package proof

import (
	"math"
	"slices"

	"github.com/relu2onnx/relu2onnx/claim"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// maxTargetNodes limits the nodes that a target adds to a graph.
const maxTargetNodes = 1 << 12

// absorb moves the piecewise linear terms of a formula from the target into the graph, and
// returns a pair with the same difference. The circuit then serves only to bound that.
//
// Across a kink of the target, a Taylor model is about as wide as its cell. In the graph the
// kink can cancel the network's own, on a cell of any size (see [reducer.identify]).
func (c *circuit) absorb(target claim.Target, box formula.Box) (*circuit, claim.Target) {
	program, ok := target.(*formula.Program)
	if !ok {
		return c, target
	}
	variables, formulas := program.Formulas()
	outputs := c.graph.outputs()
	t := translator{first: outputs[0].id, variables: variables, box: box, done: map[*formula.Expr]term{}}
	terms := make([]term, len(formulas))
	for j, e := range formulas {
		terms[j] = t.translate(e)
		formulas[j] = terms[j].rest
	}
	if len(t.nodes) > maxTargetNodes || !slices.ContainsFunc(terms, func(a term) bool { return a.bent }) {
		return c, target
	}
	rest, err := formula.Compile(variables, formulas...)
	if err != nil {
		return c, target
	}
	joint := &circuit{dtype: c.dtype, inputs: c.inputs, form: c.form, reads: make([][]read, len(c.reads)+len(t.nodes))}
	joint.graph.nodes = slices.Concat(c.graph.nodes[:len(c.graph.nodes)-len(outputs)], t.nodes)
	for j, n := range outputs {
		n.id, n.edges = n.id+len(t.nodes), append(slices.Clone(n.edges), edge{from: terms[j].node, slope: -1})
		joint.graph.nodes = append(joint.graph.nodes, n)
		joint.graph.slack = append(joint.graph.slack, terms[j].miss)
	}
	return joint, rest
}

// term splits a formula into a piecewise linear part and the rest.
type term struct {
	node  int     // within miss of the part, as constants are rounded
	miss  float64 // on the box
	size  float64 // bounds the part on the box
	bent  bool    // the part has a kink
	rest  *formula.Expr
	mixed bool // the rest is not just 0
}

// translator writes formulas as nodes.
type translator struct {
	first     int // the id of the first node
	nodes     []node
	variables []string
	box       formula.Box
	done      map[*formula.Expr]term
}

func (t *translator) translate(e *formula.Expr) term {
	a, ok := t.done[e]
	if !ok {
		if a, ok = t.split(e); !ok {
			a = t.constant(interval.Interval{})
			a.rest, a.mixed = e, true
		} else if !a.mixed {
			a.rest = formula.Float(0)
		}
		t.done[e] = a
	}
	return a
}

// split reports false if all of a formula is rest.
func (t *translator) split(e *formula.Expr) (a term, ok bool) {
	op, args := e.Op(), e.Args()
	switch {
	case len(t.nodes) > maxTargetNodes:
		return a, false
	case e.IsConstant():
		value, err := formula.Constant(e)
		return t.constant(value), err == nil
	case op == formula.OpVar:
		i := slices.Index(t.variables, e.Name())
		return term{node: i, size: t.box[i].Mag()}, true
	case op == formula.OpNeg:
		a = t.scale(t.translate(args[0]), interval.Point(-1))
		a.rest = formula.Apply(op, a.rest)
		return a, true
	case op == formula.OpAdd || op == formula.OpSub:
		left, right := t.translate(args[0]), t.translate(args[1])
		sign := 1.0
		if op == formula.OpSub {
			sign = -1
		}
		a = t.add(left, right, sign)
		a.rest, a.mixed = formula.Apply(op, left.rest, right.rest), left.mixed || right.mixed
		return a, true
	case op == formula.OpMul && args[0].IsConstant():
		return t.split(formula.Apply(op, args[1], args[0]))
	case (op == formula.OpMul || op == formula.OpDiv) && args[1].IsConstant():
		factor, err := formula.Constant(args[1])
		if op == formula.OpDiv {
			factor = interval.Point(1).Div(factor)
		}
		a = t.scale(t.translate(args[0]), factor)
		a.rest = formula.Apply(op, a.rest, args[1])
		return a, err == nil
	}
	return t.bend(op, args)
}

// bend is split for the functions that have kinks.
func (t *translator) bend(op formula.Op, args []*formula.Expr) (a term, ok bool) {
	kinked := []formula.Op{formula.OpAbs, formula.OpRelu, formula.OpMax, formula.OpMin, formula.OpClip, formula.OpSawtooth}
	if !slices.Contains(kinked, op) {
		return a, false
	}
	terms := make([]term, len(args))
	for i, arg := range args {
		terms[i] = t.translate(arg)
		if terms[i].mixed {
			return a, false
		}
	}
	switch op {
	case formula.OpAbs:
		return t.through(terms[0], 1, kink{weight: 1}, kink{weight: 1, left: true}), true
	case formula.OpRelu:
		return t.through(terms[0], 1, kink{weight: 1}), true
	case formula.OpClip:
		return t.extreme(true, t.extreme(false, terms[0], terms[1]), terms[2]), true
	case formula.OpSawtooth:
		folds, err := formula.Constant(args[0])
		a = terms[1]
		for range int(min(folds.Lo, maxTargetNodes+1)) {
			a = t.through(a, 2, kink{weight: 2}, kink{knot: 0.5, weight: -4}, kink{knot: 1, weight: 2})
			a.size = 1
		}
		return a, err == nil && folds.IsPoint() && folds.Lo >= 1
	default:
		return t.extreme(op == formula.OpMin, terms...), true
	}
}

func (t *translator) addNode(bias float64, edges ...edge) int {
	id := t.first + len(t.nodes)
	t.nodes = append(t.nodes, node{id: id, bias: bias, edges: edges, fromTarget: true})
	return id
}

func (t *translator) constant(value interval.Interval) term {
	return term{node: t.addNode(value.Mid()), miss: value.Rad(), size: value.Mag()}
}

// scale multiplies by a constant c, which it rounds to m. For a part p and its node z,
//
//	|c p - m z| <= |c - m| |p| + |m| |p - z|.
func (t *translator) scale(a term, c interval.Interval) term {
	a.node = t.addNode(0, edge{from: a.node, slope: c.Mid()})
	a.miss = interval.AddProductUp(interval.MulUp(c.Rad(), a.size), math.Abs(c.Mid()), a.miss)
	a.size = interval.MulUp(c.Mag(), a.size)
	return a
}

// add returns a + sign*b.
func (t *translator) add(a, b term, sign float64) term {
	return term{
		node: t.addNode(0, edge{from: a.node, slope: 1}, edge{from: b.node, slope: sign}),
		miss: interval.AddUp(a.miss, b.miss), size: interval.AddUp(a.size, b.size), bent: a.bent || b.bent,
	}
}

// through applies a broken line that is 0 at 0, and no steeper than gain.
func (t *translator) through(a term, gain float64, kinks ...kink) term {
	return term{
		node: t.addNode(0, edge{from: a.node, kinks: kinks}),
		miss: interval.MulUp(gain, a.miss), size: interval.MulUp(gain, a.size), bent: true,
	}
}

// extreme returns the greatest of the terms, or the least, by halves:
//
//	max(a, b) = b + relu(a - b),   min(a, b) = b - relu(b - a).
//
// Neither moves further than its arguments do.
func (t *translator) extreme(least bool, terms ...term) term {
	if len(terms) == 1 {
		return terms[0]
	}
	half := (len(terms) + 1) / 2
	a, b := t.extreme(least, terms[:half]...), t.extreme(least, terms[half:]...)
	excess := kink{weight: 1}
	if least {
		excess = kink{weight: -1, left: true}
	}
	gap := t.add(a, b, -1)
	return term{
		node: t.addNode(0, edge{from: b.node, slope: 1}, edge{from: gap.node, kinks: []kink{excess}}),
		miss: max(a.miss, b.miss), size: max(a.size, b.size), bent: true,
	}
}
