package certificate

import "slices"

// Renumbered returns the certificate with each neuron at its place, which must differ from that of
// every other. A place of -1 removes the neuron, with its terms, its lane and its RowPart. The result
// shares all that names no neuron.
func (c *Certificate) Renumbered(place func(neuron int) int) *Certificate {
	r, moved := renumbering(place), *c
	moved.Wires, moved.Shifts, moved.Steps, moved.Tails = r.set(c.Wires), r.set(c.Shifts), nil, nil
	for _, s := range c.Steps {
		if s.Lane != nil {
			s.Lane = &Lane{Neuron: place(s.Lane.Neuron), Values: s.Lane.Values, Lanes: r.terms(s.Lane.Lanes)}
			if s.Lane.Neuron < 0 {
				continue
			}
		}
		if s.Block != nil {
			s.Block = new(s.Block.withForms(r.form))
		}
		if s.Total != nil {
			s.Total = &Total{Node: s.Total.Node, Value: r.form(s.Total.Value)}
		}
		moved.Steps = append(moved.Steps, s)
	}
	for _, b := range c.Tails {
		moved.Tails = append(moved.Tails, b.withForms(r.form))
	}
	return &moved
}

// withForms returns the block with a change to each of its forms on neurons.
func (b Block) withForms(change func(Form) Form) Block {
	b.Args = slices.Clone(b.Args)
	for i, arg := range b.Args {
		b.Args[i] = change(arg)
	}
	b.Value, b.Folds = change(b.Value), slices.Clone(b.Folds)
	for i, f := range b.Folds {
		b.Folds[i] = Fold{change(f.Arg), change(f.Value), f.Step}
	}
	return b
}

type renumbering func(neuron int) int

func (r renumbering) form(f Form) Form {
	moved := Form{Bias: f.Bias, Terms: r.terms(f.Terms)}
	if f.Row != nil && r(f.Row.Neuron) >= 0 {
		moved.Row = &RowPart{Neuron: r(f.Row.Neuron), Scale: f.Row.Scale, Among: r.set(f.Row.Among)}
	}
	return moved
}

func (r renumbering) terms(terms []Term) (moved []Term) {
	for _, t := range terms {
		if t.Index = r(t.Index); t.Index >= 0 {
			moved = append(moved, t)
		}
	}
	slices.SortStableFunc(moved, func(a, b Term) int { return a.Index - b.Index })
	return moved
}

// set is nil only for nil, which an Among takes for all neurons.
func (r renumbering) set(neurons []int) []int {
	moved := slices.Clone(neurons)
	for i, neuron := range moved {
		moved[i] = r(neuron)
	}
	moved = slices.DeleteFunc(moved, func(neuron int) bool { return neuron < 0 })
	slices.Sort(moved)
	return moved
}
