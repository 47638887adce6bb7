package proof

import (
	"context"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// maxSummands limits the sub-formulas that are visited in splitting a sum, which may share them.
// maxFormTerms limits the terms of all the sums that are tried as a group's form.
const maxSummands, maxFormTerms = 1 << 12, 1 << 17

// summand is a constant factor times a formula.
type summand struct{ factor, of *formula.Expr }

func (s summand) expr() *formula.Expr { return formula.Apply(formula.OpMul, s.factor, s.of) }

// summands returns terms that add up to e.
func summands(e *formula.Expr) (terms []summand) {
	pending := []summand{{formula.Float(1), e}}
	for visits := 0; len(pending) > 0; visits++ {
		s := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		switch op, args := s.of.Op(), s.of.Args(); {
		case s.of.IsConstant() || visits > maxSummands:
			terms = append(terms, s)
		case op == formula.OpAdd:
			pending = append(pending, summand{s.factor, args[1]}, summand{s.factor, args[0]})
		case op == formula.OpSub:
			pending = append(pending, summand{formula.Apply(formula.OpNeg, s.factor), args[1]}, summand{s.factor, args[0]})
		case op == formula.OpNeg:
			pending = append(pending, summand{formula.Apply(op, s.factor), args[0]})
		case op == formula.OpMul && args[0].IsConstant():
			pending = append(pending, summand{formula.Apply(op, s.factor, args[0]), args[1]})
		case (op == formula.OpMul || op == formula.OpDiv) && args[1].IsConstant():
			pending = append(pending, summand{formula.Apply(op, s.factor, args[1]), args[0]})
		default:
			terms = append(terms, s)
		}
	}
	return terms
}

// group is some inputs, and the terms of a target that read them. No term reads two groups.
type group struct {
	inputs  []int
	names   []string        // of its coordinates: those inputs, or one affine form of them
	box     formula.Box     // of its coordinates
	targets []*formula.Expr // by output, in its coordinates

	// If the coordinate is a form, these enclose its weights and its bias.
	weights []interval.Interval
	bias    interval.Interval
}

// splitTarget returns as many groups as it can, whose targets add up to the program's on the box.
func splitTarget(ctx context.Context, program *formula.Program, box formula.Box) (groups []*group) {
	names, outputs := program.Formulas()
	leaders, terms := make([]int, len(names)), make([][]summand, len(outputs))
	for i := range leaders {
		leaders[i] = i
	}
	leaderOf := func(name string) int { return leaders[slices.Index(names, name)] }
	for j, e := range outputs {
		terms[j] = summands(e)
		for _, term := range terms[j] {
			read := term.of.Variables()
			for _, name := range read {
				joined, leader := leaderOf(name), leaderOf(read[0])
				for i := range leaders {
					if leaders[i] == joined {
						leaders[i] = leader
					}
				}
			}
		}
	}
	byLeader := make([]*group, len(names))
	for i, leader := range leaders {
		if byLeader[leader] == nil {
			byLeader[leader] = &group{targets: slices.Repeat([]*formula.Expr{formula.Float(0)}, len(outputs))}
			groups = append(groups, byLeader[leader])
		}
		g := byLeader[leader]
		g.inputs, g.names, g.box = append(g.inputs, i), append(g.names, names[i]), append(g.box, box[i])
	}
	for j := range outputs {
		for _, term := range terms[j] {
			g := groups[0]
			if !term.of.IsConstant() {
				g = byLeader[leaderOf(term.of.Variables()[0])]
			}
			g.targets[j] = formula.Apply(formula.OpAdd, g.targets[j], term.expr())
		}
	}
	for i, g := range groups {
		if len(g.inputs) > 1 {
			groups[i] = g.alongForm(ctx)
		}
	}
	return groups
}

// alongForm returns the group with one coordinate, if its targets read the inputs only through one
// affine form, and otherwise as it is. The first form that reads them all is tried.
func (g *group) alongForm(ctx context.Context) *group {
	r := &group{inputs: g.inputs, names: []string{"the_form"}}
	var form *formula.Expr
	done, left := map[*formula.Expr]*formula.Expr{}, maxFormTerms
	var rewrite func(e *formula.Expr) *formula.Expr
	rewrite = func(e *formula.Expr) *formula.Expr {
		args := e.Args()
		if len(args) == 0 || e.IsConstant() {
			return e
		} else if done[e] != nil {
			return done[e]
		}
		for i := range args {
			args[i] = rewrite(args[i])
		}
		if form == nil && left > 0 {
			terms := summands(e)
			if left -= len(terms); r.takeForm(terms, g) {
				form = e
			}
		}
		if done[e] = formula.Apply(e.Op(), args...); form != nil && e.Equal(form) {
			done[e] = formula.Var(r.names[0])
		}
		return done[e]
	}
	for _, e := range g.targets {
		r.targets = append(r.targets, rewrite(e))
	}
	// An input that is still read is unknown to the program. The form's side may be a little wider
	// than what it reaches, so the targets are shown anew to be defined.
	program, err := formula.Compile(r.names, r.targets...)
	if form == nil || slices.Contains(g.names, r.names[0]) || err != nil || program.Check(ctx, r.box, formula.Defined) != nil {
		return g
	}
	return r
}

// takeForm makes a sum the coordinate, and reports whether it is an affine form of all the inputs of another group.
func (g *group) takeForm(terms []summand, of *group) bool {
	g.weights, g.bias = make([]interval.Interval, len(g.inputs)), interval.Interval{}
	for _, term := range terms {
		constant, sum := term.expr(), &g.bias
		if term.of.Op() == formula.OpVar {
			constant, sum = term.factor, &g.weights[slices.Index(of.names, term.of.Name())]
		}
		if !constant.IsConstant() {
			return false
		}
		value, err := formula.Constant(constant)
		if err != nil {
			return false
		}
		*sum = sum.Add(value)
	}
	side := g.bias
	for k, w := range g.weights {
		side = side.Add(w.Mul(of.box[k]))
	}
	g.box = formula.Box{side}
	return side.IsFinite() && !side.IsPoint() && !slices.ContainsFunc(g.weights, func(w interval.Interval) bool { return w.Contains(0) })
}

// lineOf writes a node's edges from the group's inputs as one from its form t = a.x + b. The edges have no
// kinks. It returns a bound on the difference, which for their slopes l and any c and t0 is
//
//	l.(x - m) - c (t - t0) = (l - c a).(x - m) - c (a.m + b - t0).
func (g *group) lineOf(edges []edge, whole formula.Box) (line edge, miss float64) {
	slopes, anchors := make([]float64, len(g.inputs)), make([]float64, len(g.inputs))
	for k, input := range g.inputs {
		anchors[k] = whole[input].Mid()
	}
	for _, e := range edges {
		k := slices.Index(g.inputs, e.from)
		slopes[k], anchors[k] = e.slope, e.anchor
	}
	centre, widest := g.bias, -1.0
	for k, a := range g.weights {
		centre = centre.Add(a.Scale(anchors[k]))
		if width := float64(a.Mag() * whole[g.inputs[k]].Rad()); width > widest {
			line.slope, widest = slopes[k]/a.Mid(), width
		}
	}
	line.anchor = centre.Mid()
	difference := centre.Shift(-line.anchor).Scale(-line.slope)
	for k, a := range g.weights {
		difference = difference.Add(a.Scale(-line.slope).Shift(slopes[k]).Mul(whole[g.inputs[k]].Shift(-anchors[k])))
	}
	return line, difference.Mag()
}
