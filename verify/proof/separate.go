package proof

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

var errInseparable = errors.New("the network is not a sum over the target's groups of inputs")

// separator bounds the error of a network that is a sum of functions of separate groups of inputs, as its
// target is. The extremes of such a sum are the sums of the extremes of its terms, so cells need not
// resolve the knots of several groups at once.
//
// It reduces the graph on the whole box. A node that mixes groups must be such a sum too, and no kink on it
// may be left. A running sum passes through relus, which its extremes show to do nothing.
type separator struct {
	*reducer
	ctx      context.Context
	problem  *Problem
	circuit  *circuit
	rounding float64 // about a runtime's
	groups   []*group
	groupOf  []*group           // by node id; nil for a constant or a mixed node
	addends  map[string]*addend // a running sum repeats them
	spent    int64
}

// addend is a sum of edges from one group, less a target.
type addend struct {
	*group
	problem  Problem
	circuit  *circuit
	slack    float64 // from its graph to the sum
	centre   float64 // about its value in the middle of its box
	extremes [2]extreme
}

// separation is what a [separator] has found.
type separation struct {
	bound   float64   // on the error in exact arithmetic; infinite if there is none
	suspect []float64 // about where that is reached, or nil
	spent   int64
}

// separate tries a [separator].
func (p *Problem) separate(ctx context.Context, c *circuit, b *basis, rounding float64) (separation, error) {
	none := separation{bound: math.Inf(1)}
	program, ok := p.Target.(*formula.Program)
	if !ok || len(p.Box) == 1 {
		return none, nil
	}
	s := &separator{ctx: ctx, problem: p, circuit: c, rounding: rounding, groups: splitTarget(ctx, program, p.Box)}
	if !pays(s.groups) {
		return none, nil
	}
	s.reducer, s.addends = newReducer(ctx, c, b, p.Budget/oneCellOneIn*workPerCell), map[string]*addend{}
	found, err := s.run()
	if err != nil {
		found = none
	}
	found.spent = s.spent + cells(s.work)
	return found, ctx.Err()
}

func (s *separator) run() (found separation, err error) {
	g := &s.circuit.graph
	s.start(g, s.problem.Box)
	s.groupOf = make([]*group, len(s.states))
	for _, group := range s.groups {
		for _, input := range group.inputs {
			s.groupOf[input] = group
		}
	}
	for _, n := range g.nodes {
		if err := s.narrowSources(n); err != nil {
			return found, err
		}
		if !s.step(n, 0) || !s.classify(n.id) {
			return found, errInseparable
		}
	}
	seen := 0.0
	for j, n := range g.outputs() {
		z := &s.states[n.id]
		addends, err := s.addendsOf(z.form, j)
		if err != nil {
			return found, err
		}
		for _, sign := range []float64{1, -1} {
			base := interval.AddUp(sign*z.form.bias, z.deviation)
			sum, err := s.peak(addends, sign, base, 2*s.problem.Bound, s.errorGoal(seen))
			if err != nil {
				return found, err
			}
			if found.bound = max(found.bound, sum.bound); sum.seen > seen {
				seen, found.suspect = sum.seen, s.inputAt(addends, sign)
			}
		}
	}
	return found, nil
}

// classify finds the group of a node that has just been reduced. It reports false if it reads a mixed node.
func (s *separator) classify(id int) bool {
	z := &s.states[id]
	for _, e := range z.form.edges {
		from := s.groupOf[e.from]
		if from == nil || from.weights != nil && e.from < s.inputs && len(e.kinks) > 0 {
			return false
		}
		z.mixed = z.mixed || from != s.groupOf[z.form.edges[0].from]
		s.groupOf[id] = from
	}
	if z.mixed {
		s.groupOf[id] = nil
	}
	return true
}

// narrowSources narrows the spans of the mixed nodes that a node reads, until they cross none of its knots
// if they can. Their middles and radii stay as they are, since earlier forms are anchored there.
func (s *separator) narrowSources(n node) error {
	s.reset(0)
	for _, e := range n.edges {
		if s.states[e.from].mixed {
			s.addPruned(e)
		}
	}
	s.settleAll()
	for _, id := range s.touched {
		z := &s.states[id]
		for _, k := range s.parts[id].kinks {
			addends, err := s.addendsOf(z.form, -1)
			if err != nil {
				return err
			}
			sign := sideOf(k.knot, z.form.bias, addends)
			goal := s.laneGoal(z, sign*k.knot)
			sum, err := s.peak(addends, sign, sign*z.form.bias, 2*z.rad, goal)
			if err != nil {
				return err
			} else if sum.bound > sign*k.knot+z.crossing {
				return errInseparable
			}
			z.span = z.span.Meet(interval.Interval{Lo: math.Inf(-1), Hi: sum.bound}.Scale(sign))
		}
	}
	return nil
}

// addendsOf returns addends whose sum is a form without its bias, less an output's target if that is not negative.
func (s *separator) addendsOf(form node, output int) (addends []*addend, err error) {
	for i, g := range s.groups {
		edges := slices.DeleteFunc(slices.Clone(form.edges), func(e edge) bool { return s.groupOf[e.from] != g })
		target := formula.Float(0)
		if output >= 0 {
			target = g.targets[output]
		} else if len(edges) == 0 {
			continue
		}
		key := fmt.Sprint(i, output, edges)
		if s.addends[key] == nil {
			if s.addends[key], err = s.newAddend(g, edges, target); err != nil {
				return nil, err
			}
		}
		addends = append(addends, s.addends[key])
	}
	return addends, nil
}

// newAddend copies the nodes that some edges depend on into a graph on the group's coordinates.
func (s *separator) newAddend(g *group, edges []edge, target *formula.Expr) (*addend, error) {
	nodes, ids := s.withSources(node{id: -1, edges: edges}), map[int]int{}
	for k, input := range g.inputs {
		ids[input] = k
	}
	c := &circuit{dtype: s.circuit.dtype, inputs: len(g.box), form: g.weights != nil, reads: make([][]read, len(g.box)+len(nodes))}
	for k, old := range nodes {
		n, rest := node{id: c.inputs + k, bias: old.bias}, old.edges
		if inputs := slices.DeleteFunc(slices.Clone(rest), func(e edge) bool { return e.from >= s.inputs }); c.form && len(inputs) > 0 {
			line, miss := g.lineOf(inputs, s.problem.Box)
			n.edges, n.noise, rest = []edge{line}, miss, rest[len(inputs):]
		}
		for _, e := range rest {
			e.from = ids[e.from]
			n.edges = append(n.edges, e)
		}
		ids[old.id], c.graph.nodes = n.id, append(c.graph.nodes, n)
	}
	c.graph.slack = []float64{0}
	program, err := formula.Compile(g.names, target)
	if err != nil {
		return nil, err
	}
	a := &addend{group: g, problem: Problem{Box: g.box, Bound: s.problem.Bound, TargetCost: s.problem.TargetCost / int64(len(s.groups))}}
	r := newReducer(s.ctx, c, newBasis(c.inputs), s.limit)
	if c.form {
		reduced := r.reduce(&c.graph, g.box)
		if s.spent += cells(r.work); reduced == nil || !(reduced.slack[0] <= s.problem.Bound) {
			return nil, errInseparable
		}
		a.slack, c.graph.nodes = reduced.slack[0], reduced.nodes
	}
	value := make([]interval.Interval, 1)
	program.EncloseChecked(interval.Centre(g.box), value)
	if r.reduce(&c.graph, interval.Centre(g.box)) != nil {
		a.centre = r.states[len(c.reads)-1].mid - value[0].Mid()
	}
	s.spent += cells(r.work)
	a.circuit, a.problem.Target = c.absorb(program, g.box)
	return a, nil
}

// extreme is a bound on the largest value of a function, and about the largest that has been seen.
type extreme struct {
	bound, seen float64
	at          []float64
	gap         float64 // between the two, as it was asked for; 0 before any search
}

// peak bounds base plus sign times a sum of addends, from above. No addend is expected to be further
// than spread from its centre.
func (s *separator) peak(addends []*addend, sign, base, spread float64, goal goal) (sum extreme, err error) {
	sum.bound = math.Inf(1)
	for gap := goal.first; gap > 0; gap = goal.next(gap, sum) {
		sum = extreme{bound: base, seen: base}
		for _, a := range addends {
			e := a.extremeOf(sign)
			if share := gap / float64(len(addends)); e.gap == 0 || e.gap > share && e.bound-e.seen > share {
				if err := s.climb(a, sign, spread, share); err != nil {
					return sum, err
				}
			}
			sum.bound, sum.seen = interval.AddUp(sum.bound, interval.AddUp(e.bound, a.slack)), sum.seen+e.seen
		}
	}
	return sum, nil
}

func (a *addend) extremeOf(sign float64) *extreme {
	if sign < 0 {
		return &a.extremes[0]
	}
	return &a.extremes[1]
}

// climb bounds sign times an addend h from above. A search bounds sizes, and for any shift
//
//	sign h <= |h + shift| - sign shift.
//
// That is tight if the shift gives the sum that sign everywhere.
func (s *separator) climb(a *addend, sign, spread, gap float64) error {
	c := *a.circuit
	c.graph.nodes = slices.Clone(c.graph.nodes)
	output := &c.graph.outputs()[0]
	before := output.bias
	output.bias += float64(sign*spread) - a.centre
	if !interval.IsFinite(output.bias) || !(gap > 0) {
		return errInseparable
	}
	shift := offset(output.bias, before).Scale(sign)
	search := newSearch(s.ctx, &a.problem, &c, newBasis(c.inputs), s.limit, s.rounding)
	o, err := search.run(s.ctx, func(witnessed float64) float64 { return witnessed + gap }, math.Inf(1), s.problem.Budget/separationOneIn-s.spent)
	if s.spent += search.spent; err != nil {
		return err
	}
	*a.extremeOf(sign) = extreme{interval.SubUp(o.bound(), shift.Lo), search.best.error - shift.Hi, search.best.at, gap}
	return nil
}
