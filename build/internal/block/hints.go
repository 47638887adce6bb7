package block

import (
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/analysis/certificate"
)

// This file notes the hints of a certificate while a circuit is wired. A checker trusts none of them,
// and they affect no guarantee. Until the circuit is laid out, they number neurons by their ids.

// tag says that a signal holds a multiple of a value of the program, or of a lane.
type tag struct {
	index  int32
	isLane bool
	weight float64
}

// Named returns s as the value of a node, so that lanes which come to hold it can say so.
func (s Signal) Named(value int) Signal {
	s.value = int32(value)
	switch {
	case len(s.terms) > 1:
		return s.RangedAs(value)
	case len(s.terms) == 1 && s.terms[0].neuron.isLane:
		s.tags = []tag{{s.terms[0].neuron.id, true, s.terms[0].coefficient.Mid()}}
	default: // the neuron's own range says as much
		s.tags = nil
	}
	return s
}

// RangedAs returns s with its range put down to that of a node, whose value it is, however few its neurons.
func (s Signal) RangedAs(value int) Signal {
	s.tags = []tag{{index: int32(value), weight: 1}}
	return s
}

func (c *Circuit) isNoting() bool { return c.options.Hints && c.opaque == 0 }

// Opaque wires what a checker is to take as one block. Nothing inside it is noted.
func (c *Circuit) Opaque(wire func() Signal) Signal {
	c.opaque++
	defer func() { c.opaque-- }()
	return wire()
}

// Lane is [Circuit.Relu] for a signal whose ideal value is never negative.
func (c *Circuit) Lane(s Signal) Signal {
	out := c.Relu(s)
	if !c.isNoting() {
		return out
	}
	n, unit := out.terms[0].neuron, out.terms[0].coefficient.Mid()
	lane := &certificate.Lane{Neuron: int(n.id)}
	if slices.ContainsFunc(s.tags, func(t tag) bool { return !t.isLane }) {
		for _, t := range s.tags {
			list := &lane.Values
			if t.isLane {
				list = &lane.Lanes
			}
			*list = append(*list, certificate.Term{Index: int(t.index), Weight: t.weight / unit})
		}
		lane.Values, lane.Lanes = certificate.Collect(lane.Values), certificate.Collect(lane.Lanes)
	}
	n.isLane, c.noted = true, append(c.noted, certificate.Step{Lane: lane})
	return out.Named(s.Value())
}

// NoteBlock completes the hint for a block that gave out from its arguments, and notes it. The Error of
// out must be the block's own.
func (c *Circuit) NoteBlock(hint certificate.Block, out Signal, args ...Signal) {
	const fewFolds = 3 // empirical: so many are quicker to check with their table
	if !c.isNoting() {
		return
	}
	if len(c.folds.Folds) > fewFolds && hint.Clip == nil {
		hint.Folds, hint.Phase, args = c.folds.Folds, c.folds.Phase, []Signal{c.folded}
	}
	c.noted, c.folds = append(c.noted, certificate.Step{Block: describe(hint, out, args...)}), certificate.Block{}
}

// NoteFold notes one of the folds that the next block to be noted begins with.
func (c *Circuit) NoteFold(phase, step float64, in, out Signal) {
	if c.options.Hints {
		fold := certificate.Fold{Arg: describe(certificate.Block{}, out, in).Args[0], Value: formOf(out), Step: step}
		c.folds.Folds, c.folds.Phase, c.folded = append(c.folds.Folds, fold), phase, out
	}
}

// NoteTotal notes the signal of a sum, whose products' blocks have been noted.
func (c *Circuit) NoteTotal(node int, out Signal) {
	if c.isNoting() {
		c.noted = append(c.noted, certificate.Step{Total: &certificate.Total{Node: node, Value: formOf(out)}})
	}
}

// KeepSteps forgets the blocks and totals that have been noted for the nodes which are not marked.
func (c *Circuit) KeepSteps(nodes []bool) {
	c.noted = slices.DeleteFunc(slices.Clone(c.noted), func(s certificate.Step) bool {
		return s.Block != nil && !nodes[s.Block.Node] || s.Total != nil && !nodes[s.Total.Node]
	})
}

func describe(hint certificate.Block, out Signal, args ...Signal) *certificate.Block {
	hint.Error = certificate.ShortAbove(out.err + out.drift.stored)
	for _, arg := range args {
		if n := readerOf(arg, out); n != nil && len(args) == 1 {
			scale := arg.terms[0].coefficient.Mid() / n.row.weights[0].value
			hint.Args = append(hint.Args, certificate.Form{Row: &certificate.RowPart{Neuron: int(n.id), Scale: scale}})
			continue
		}
		arg.bias = Signal{}.bias
		hint.Args = append(hint.Args, formOf(arg))
	}
	if len(args) == 1 && len(args[0].terms) > 1 && len(out.terms) > 0 && out.terms[0].neuron == args[0].terms[0].neuron {
		hint.Through = []float64{multipleOf(args[0], out)}
		out.terms = out.terms[min(len(args[0].terms), len(out.terms)):]
	}
	hint.Value = formOf(out)
	return &hint
}

// multipleOf returns the multiple of its argument with which a result starts. Terms may have cancelled to about 0, as
// all do in the difference of two equal factors.
func multipleOf(arg, out Signal) float64 {
	for i, t := range arg.terms[:min(len(arg.terms), len(out.terms))] {
		if weight := t.coefficient.Mid(); weight != 0 {
			return out.terms[i].coefficient.Mid() / weight
		}
	}
	return 0
}

// readerOf returns a neuron of a block whose row is a multiple of its argument, or nil if that is no help.
// A block's neurons are newer than its argument's.
func readerOf(arg, out Signal) *neuron {
	if len(arg.terms) < 2 || len(out.terms) == 0 {
		return nil
	}
	newest := arg.terms[len(arg.terms)-1].neuron.id
	for n := out.terms[len(out.terms)-1].neuron; n.id > newest && len(n.row.weights) > 0; {
		source := n.row.weights[len(n.row.weights)-1].source
		if source.id <= newest && len(n.row.weights) == len(arg.terms) {
			return n
		}
		n = source
	}
	return nil
}

func formOf(s Signal) certificate.Form {
	f := certificate.Form{Bias: s.bias.Mid()}
	for _, t := range s.terms {
		f.Terms = append(f.Terms, certificate.Term{Index: int(t.neuron.id), Weight: t.coefficient.Mid()})
	}
	return f
}

// hintsFor returns a function that gives the hints so far for a network. positions holds each neuron's
// place in it, or -1.
func (c *Circuit) hintsFor(tails []certificate.Block, positions []int32, wires []int) func() *certificate.Certificate {
	steps := slices.Clip(c.noted)
	return func() *certificate.Certificate {
		isGone := func(t certificate.Term) bool { return positions[t.Index] < 0 }
		isUnread := func(s certificate.Step) bool {
			var f certificate.Form
			switch {
			case s.Lane != nil:
				return positions[s.Lane.Neuron] < 0
			case s.Total != nil:
				f = s.Total.Value
			default:
				f = s.Block.Value
			}
			return len(f.Terms) > 0 && !slices.ContainsFunc(f.Terms, func(t certificate.Term) bool { return !isGone(t) })
		}
		hints := &certificate.Certificate{Steps: slices.DeleteFunc(slices.Clone(steps), isUnread), Tails: tails}
		hints = hints.Renumbered(func(id int) int { return int(positions[id]) })
		hints.Wires = wires
		return hints
	}
}
