package composite

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/analysis/program"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// Parts are the programs that make up a whole one. Each keeps the contract of package program.
type Parts struct {
	// Formulas is one for [Program.Formulas] on [Ranges.Variables].
	Formulas *program.Program
	// Stated counts its values that a certificate states. Each after those must be a copy of an earlier
	// one, at a distance. Such copies move no other value in the result.
	Stated int
	// Sources has one for each source that is called, on its [Ranges.Arguments].
	Sources []*program.Program
	// Unranged leaves the ranges within models to a survey. Otherwise interval arithmetic gives them.
	Unranged bool
}

// Origin says which node of a part a value copies. Source is -1 for the formulas.
type Origin struct{ Source, Value int }

// Splice returns the program that computes the outputs from the inputs alone, and the origin of each of
// its values. It has only the nodes that an output needs.
//
// The target of a formula's node is its old one at (x, u(x)), and that of a source's node its old one at
// the call's arguments. Both points lie in the boxes of those programs, so each range and distance stands.
func (r *Ranges) Splice(ctx context.Context, parts Parts) (*program.Program, []Origin, error) {
	s := &splicer{ctx: ctx, Ranges: r, Parts: parts, whole: program.New(r.Variables[:r.inputs]), left: 2 * maxWeights}
	s.formulas = newInstance(parts.Formulas, -1, nil)
	for v := range r.inputs {
		s.formulas.places[v], s.origins = v, append(s.origins, Origin{-1, v})
	}
	for k := range r.calls {
		c := &r.calls[k]
		s.callOf = append(s.callOf, slices.Repeat([]*instance{newInstance(parts.Sources[c.source], c.source, c)}, len(c.results))...)
	}
	outputs := parts.Formulas.Outputs[:r.outputs]
	for _, v := range outputs {
		stated, _ := s.stated(v)
		s.place(s.formulas, stated)
	}
	for _, v := range outputs {
		s.whole.Outputs = append(s.whole.Outputs, s.place(s.formulas, v))
	}
	return s.whole, s.origins, cmp.Or(ctx.Err(), s.err)
}

type splicer struct {
	*Ranges
	Parts
	ctx     context.Context
	whole   *program.Program
	origins []Origin

	formulas *instance
	callOf   []*instance // by result
	left     int         // weights
	err      error
}

// instance is one use of a part.
type instance struct {
	*program.Program
	source int
	call   *call // nil for the formulas
	places []int // by value, in the whole
}

// A value that has no place is waiting, or else under way.
const waiting, underWay = -1, -2

func newInstance(p *program.Program, source int, c *call) *instance {
	return &instance{p, source, c, slices.Repeat([]int{waiting}, len(p.Nodes))}
}

// stated returns the stated value that one of the formulas' is, or copies at a distance.
func (s *splicer) stated(v int) (stated int, distance float64) {
	if n := &s.Formulas.Nodes[v]; v >= s.Stated {
		return n.Terms[0].Value, n.Distance
	}
	return v, 0
}

// place adds a value after all that it reads, unless it has a place.
func (s *splicer) place(in *instance, v int) int {
	if in.places[v] == underWay {
		s.err = errors.New("the argument of a call reads that call's result")
	}
	if s.err != nil || in.places[v] != waiting {
		return max(in.places[v], 0)
	}
	in.places[v] = underWay
	var n program.Node
	switch {
	case v >= len(in.Box):
		n = s.operation(in, v)
	case in.call == nil: // a result
		from := s.callOf[v-s.inputs]
		n = copyOf(s.place(from, from.Outputs[v-from.call.firstResult]), s.Variables[v])
	default: // an argument
		arg, distance := s.stated(s.Formulas.Outputs[in.call.firstArg+v])
		n = copyOf(s.place(s.formulas, arg), s.values[in.call.firstArg+v])
		n.Distance = distance
	}
	if s.left -= 1 + len(n.Terms) + len(n.Products); s.left < 0 {
		s.err = errTooManyWeights
	}
	if s.err != nil {
		return 0
	}
	if in.call != nil && (!s.Unranged || s.Ranges.Sources[in.source].Model == nil) {
		s.narrow(&n)
	}
	n.Junction = s.Unranged && (v < len(in.Box) || in.call == nil && n.Op == program.Apply)
	in.places[v], s.origins = s.whole.Add(n), append(s.origins, Origin{in.source, v})
	return in.places[v]
}

// copyOf gives each argument and result a node of its own, so that no two terms of a sum become one value.
func copyOf(v int, within interval.Interval) program.Node {
	return program.Node{Op: program.Sum, Form: program.Form{Terms: []program.Term{{Value: v, Weight: interval.Point(1)}}}, Range: within}
}

// operation returns a node that reads the places of what it read.
func (s *splicer) operation(in *instance, v int) program.Node {
	n := in.Nodes[v]
	n.Terms, n.Products, n.Args = slices.Clone(n.Terms), slices.Clone(n.Products), slices.Clone(n.Args)
	for i, t := range n.Terms {
		n.Terms[i].Value = s.place(in, t.Value)
	}
	for i, q := range n.Products {
		n.Products[i].A = s.place(in, q.A)
		n.Products[i].B = s.place(in, q.B)
	}
	for i, arg := range n.Args {
		n.Args[i] = s.place(in, arg)
	}
	return n
}

// narrow meets a node's range with what interval arithmetic gives, from those of what it reads.
func (s *splicer) narrow(n *program.Node) {
	if n.Op == program.Apply {
		x := n.Domain.Meet(s.whole.Nodes[n.Args[0]].Range)
		if !n.Domain.IsFinite() && (!x.IsFinite() || n.Function.CheckContinuous(s.ctx, x) != nil) {
			return
		}
		n.Domain = x
	}
	n.Range = n.Range.Meet(s.whole.Enclose(n).Widen(n.Distance))
}
