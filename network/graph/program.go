package graph

import (
	"cmp"
	"context"
	"fmt"

	"github.com/relu2onnx/relu2onnx/internal/analysis/program"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// Program is how the compiler reads a graph. It multiplies out the affine maps that follow one another,
// and leaves out the values that no output needs. The result takes 24 bytes a weight, so check
// its [Graph.Outline] first.
//
// An activation that jumps by a negligible share of the tolerance eps gets a continuous stand-in, at that
// distance. Only the inputs have ranges.
func (g *Graph) Program(ctx context.Context, box formula.Box, eps float64) (*program.Program, error) {
	const negligibleJump = 1.0 / 1024
	ctx = cmp.Or(ctx, context.Background())
	switch {
	case g.isEmpty():
		return nil, errNoGraph
	case len(box) != g.inputs:
		return nil, fmt.Errorf("graph: it has %d inputs, and the box has %d sides", g.inputs, len(box))
	}
	g = g.chosen()
	r := &rewriter{
		Graph: g, splitter: newSplitter(), program: program.New(box), negligible: negligibleJump * eps,
		forms: make([]form, len(g.live)), made: map[neuronKey]int{}, standIns: map[*activation]standIn{},
	}
	r.findProducts()
	for v := range g.inputs {
		r.forms[v] = identity.of(v)
	}
	var e expansion
	for _, n := range g.nodes {
		read := n.distinctValues(r.forms)
		err := e.add(n, g.live, func(v int) int { return len(r.forms[v].Terms) }, func(_ int, sum int64) int64 { return min(sum, read) })
		if err == nil {
			err = r.rewrite(ctx, n)
		}
		if err != nil {
			return nil, err
		}
	}
	if r.err != nil {
		return nil, fmt.Errorf("graph: %w", r.err)
	}
	for _, v := range g.outputs {
		r.program.Outputs = append(r.program.Outputs, r.value(r.forms[v]))
	}
	return r.program, nil
}

// rewrite sets the forms of a node's live values.
func (r *rewriter) rewrite(ctx context.Context, n *node) error {
	if n.joint != 0 {
		n.liveGroups(r.live, func(first int, reads []int) {
			if r.isPooled[first] {
				return
			}
			x := make([]form, len(reads))
			for i, v := range reads {
				x[i] = r.forms[v]
			}
			r.join(n.joint, r.forms[first:], r.live[first:], x)
		})
	}
	for i := range n.size() {
		if err := ctx.Err(); err != nil {
			return err
		}
		v := n.first + i
		switch {
		case !r.live[v] || n.joint != 0 || r.isPooled[v]:
		case n.functions != nil:
			r.forms[v] = r.apply(n.functions[i].formula, n.reads[i], r.forms[n.reads[i]])
		default:
			r.forms[v] = r.row(n, i)
		}
		if r.isFactor[v] && len(r.forms[v].Terms) > 0 { // its readers share one node
			r.forms[v] = identity.of(r.value(r.forms[v]))
		}
	}
	return nil
}

// distinctValues counts the values in the forms that the rows of n read.
func (n *node) distinctValues(forms []form) int64 {
	read := map[int]bool{}
	for _, v := range n.reads[:n.layer.Inputs()] {
		for _, t := range forms[v].Terms {
			read[t.Value] = true
		}
	}
	return int64(len(read))
}

// A rewriter adds a graph's neurons to a program.
type rewriter struct {
	*Graph
	*splitter
	forms              []form // by value of the graph
	isFactor, isPooled []bool // see pool.go
	program            *program.Program
	negligible         float64
	sum                accumulator
	made               map[neuronKey]int
	standIns           map[*activation]standIn
}

type neuronKey struct {
	read       int
	inner      formulaHash
	activation *activation
}

// apply returns the form of f at the graph's value read, whose own form is x.
func (r *rewriter) apply(f *formula.Expr, read int, x form) form {
	if f.IsConstant() {
		return form{Bias: valueOf(f)}
	}
	p := r.split(f)
	if p.activation == nil {
		return r.through(p.outer, x)
	}
	if legs := r.legsOf(p, read); len(legs) > 1 {
		return r.through(p.outer, inPairs(legs, r.length))
	}
	if p.kinked {
		return r.lower(f, x, map[*formula.Expr]form{})
	}
	key := neuronKey{read, p.innerHash, p.activation}
	if _, made := r.made[key]; !made {
		r.made[key] = r.neuron(r.through(p.inner, x), p.activation)
		r.program.Nodes[r.made[key]].Argument = r.names[read]
	}
	return p.outer.of(r.made[key])
}

// value returns the node of a form.
func (r *rewriter) value(x form) int {
	if len(x.Terms) == 1 && x.Terms[0].Weight == identity.slope && x.Bias == identity.offset {
		return x.Terms[0].Value
	}
	return r.program.Add(program.Node{Op: program.Sum, Form: x, Range: interval.Entire()})
}

func (r *rewriter) neuron(x form, a *activation) (value int) {
	f, known := r.standIns[a]
	if !known && r.err == nil {
		f = standInFor(a, r.negligible)
		r.standIns[a] = f
	}
	return r.program.Add(program.Node{
		Op: program.Apply, Function: f.Function, Args: []int{r.value(x)},
		Distance: f.gap, Range: interval.Entire(), Domain: interval.Entire(),
	})
}

// through returns l applied to x.
func (r *rewriter) through(l line, x form) form {
	if l == identity {
		return x
	}
	r.sum.add(l.slope, x)
	return r.sum.take(l.offset)
}

// of returns l applied to a value.
func (l line) of(value int) form {
	if l.slope == (interval.Interval{}) {
		return form{Bias: l.offset}
	}
	return form{Terms: []term{{Value: value, Weight: l.slope}}, Bias: l.offset}
}
