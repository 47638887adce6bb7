package convert

import (
	"errors"
	"maps"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/analysis/program"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/network"
)

// chain lays stages out as layers. Package block does the same on a box, where one neuron can
// carry any value. Without one, a value of either sign takes two.
type chain struct {
	dtype   network.Type
	stages  [][]*hinged // the neurons' activations, by their depth
	layers  []network.Layer
	width   int       // of the newest layer
	values  []lanes   // each value so far, if anything still reads it
	pending []pending // the neurons, then the outputs

	// Those of pending that read a value so far, ascending, and those that do not yet, by their first value.
	active, waiting []int
}

func newChain(p *program.Program, t network.Type) (*chain, error) {
	c := &chain{dtype: t, width: len(p.Box)}
	for v := range p.Box {
		c.values = append(c.values, lanes{terms: []network.Term{{Input: v, Weight: 1}}})
	}
	if err := c.sortIntoStages(p); err != nil {
		return nil, err
	}
	for i, p := range c.pending {
		if p.overflows() {
			return nil, errors.New("the model's weights overflow when its affine maps are multiplied out: rescale it")
		}
		if len(p.Terms) > 0 {
			c.waiting = append(c.waiting, i)
		}
	}
	slices.SortFunc(c.waiting, func(i, j int) int { return c.pending[i].Terms[0].Value - c.pending[j].Terms[0].Value })
	return c, nil
}

// lanes is an affine function of the newest layer.
type lanes struct {
	terms []network.Term
	bias  interval.Interval
}

// pending is a form, less the terms that have been summed ahead of time.
type pending struct {
	program.Form
	summed []network.Term
}

// split returns the part of p that can be computed from so many values, and the other terms.
func (p pending) split(values int) (ready pending, rest []program.Term) {
	n := 0
	for n < len(p.Terms) && p.Terms[n].Value < values {
		n++
	}
	return pending{program.Form{Terms: p.Terms[:n]}, p.summed}, p.Terms[n:]
}

// overflows reports whether a number has no bound. The middle of its interval would be far from it.
func (p pending) overflows() bool {
	return !p.Bias.IsFinite() || slices.ContainsFunc(p.Terms, func(t program.Term) bool { return !t.Weight.IsFinite() })
}

func (p pending) isEmpty() bool { return len(p.Terms)+len(p.summed) == 0 }

func (c *chain) read(p pending) lanes {
	sum := lanes{append(make([]network.Term, 0, len(p.summed)+len(p.Terms)), p.summed...), p.Bias}
	for _, t := range p.Terms {
		v := c.values[t.Value]
		sum.bias = sum.bias.Add(t.Weight.Mul(v.bias))
		for _, lane := range v.terms {
			sum.terms = append(sum.terms, network.Term{Input: lane.Input, Weight: t.Weight.Mid() * lane.Weight})
		}
	}
	return sum
}

// row returns l times a sign, rounded to the type.
func (c *chain) row(l lanes, sign float64) network.Row {
	row := network.Row{Terms: slices.Clone(l.terms), Bias: c.dtype.Round(sign * l.bias.Mid())}
	for i, t := range row.Terms {
		row.Terms[i].Weight = c.dtype.Round(sign * t.Weight)
	}
	return row
}

// advance adds the layer of one stage, whose first neuron is given: its neurons, then what later
// stages need of older values.
func (c *chain) advance(stage []*hinged, first int) {
	var rows []network.Row
	add := func(l lanes, sign, weight float64) network.Term {
		rows = append(rows, c.row(l, sign))
		return network.Term{Input: len(rows) - 1, Weight: weight}
	}
	made := make([]lanes, len(stage))
	for i, activation := range stage {
		z := c.read(c.pending[first+i])
		made[i].bias = activation.level
		for _, h := range activation.hinges {
			made[i].terms = append(made[i].terms, add(lanes{z.terms, z.bias.Sub(h.Knot)}, signOf(h), h.Weight.Mid()))
		}
	}
	c.activate(first + len(stage))
	c.carry(add)
	if len(rows) == 0 { // the model is constant from here on, and a layer cannot be empty
		rows = make([]network.Row, 1)
	}
	c.layers = append(c.layers, network.NewLayer(c.width, rows...))
	c.width, c.values = len(rows), append(c.values, made...)
}

// activate brings active up to date, now that so many of pending are done.
func (c *chain) activate(done int) {
	for len(c.waiting) > 0 && c.pending[c.waiting[0]].Terms[0].Value < len(c.values) {
		c.active, c.waiting = append(c.active, c.waiting[0]), c.waiting[1:]
	}
	c.active = slices.DeleteFunc(c.active, func(i int) bool { return i < done })
	slices.Sort(c.active)
}

// carry takes old values past a layer: as copies, or as the sums that will be made of them if
// those need fewer neurons. add appends relu(sign*l) to the layer, and returns it times a weight.
func (c *chain) carry(add func(l lanes, sign, weight float64) network.Term) {
	signed := len(c.layers) == 0
	needed, copies, sums := map[int]bool{}, 0, 0
	for _, i := range c.active {
		ready, _ := c.pending[i].split(len(c.values))
		if copies += len(ready.summed); !ready.isEmpty() {
			sums += 2
		}
		for _, t := range ready.Terms {
			if !needed[t.Value] {
				needed[t.Value], copies = true, copies+len(c.values[t.Value].terms)
			}
		}
	}
	if signed {
		copies *= 2
	}
	if sums < copies {
		for _, i := range c.active {
			if ready, rest := c.pending[i].split(len(c.values)); !ready.isEmpty() {
				sum := c.read(ready)
				c.pending[i] = pending{program.Form{Terms: rest, Bias: c.pending[i].Bias}, []network.Term{add(sum, 1, 1), add(sum, -1, -1)}}
			}
		}
		return
	}
	copied := func(terms []network.Term) (next []network.Term) {
		for _, t := range terms {
			lane := lanes{terms: []network.Term{{Input: t.Input, Weight: 1}}}
			if next = append(next, add(lane, 1, t.Weight)); signed {
				next = append(next, add(lane, -1, -t.Weight))
			}
		}
		return next
	}
	for _, v := range slices.Sorted(maps.Keys(needed)) {
		c.values[v].terms = copied(c.values[v].terms)
	}
	for _, i := range c.active {
		c.pending[i].summed = copied(c.pending[i].summed)
	}
}
