package proof

import (
	"fmt"
	"math/big"
	"slices"

	"github.com/relu2onnx/relu2onnx/claim"
	"github.com/relu2onnx/relu2onnx/internal/analysis/grid"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// Smooth is a target that also has Taylor forms, as [formula.Program] does. With
// enclosures alone, cells must be about as small as the error that is to be proved.
type Smooth interface {
	claim.Target
	// Series returns the series of the outputs, given one for each input.
	Series(inputs []interval.Series) []interval.Series
}

// Knotted is a target that says where it is not smooth. That only steers the work.
type Knotted interface {
	// Knots returns ascending values of an input.
	Knots(input int) []float64
}

// expander makes Taylor models of a target. It is safe for concurrent use.
//
// A series follows one direction v, and its coefficient k is H(v), the terms of degree k
// of the Taylor polynomial. Differences of H pick out the term with exponents a:
//
//	coefficient = sum over 0 < v <= a of (-1)^|a-v| H(v) / (v! (a-v)!)
type expander struct {
	stencil
	target claim.Target
	basis  *basis
}

// stencil lists the directions that a basis needs, and what each coefficient takes from them.
type stencil struct {
	directions [][]int   // written like monomials
	shares     [][]share // by monomial
}

type share struct {
	direction int
	weight    interval.Interval
}

func newExpander(target claim.Target, b *basis) *expander {
	e := &expander{target: target, basis: b}
	if _, ok := target.(Smooth); ok {
		e.stencil = b.stencil()
	}
	return e
}

func (b *basis) newStencil() stencil {
	e := stencil{shares: make([][]share, len(b.monomials))}
	index := map[string]int{}
	addShare := func(monomial int, v, rest []int) {
		if len(v) == 0 {
			return
		}
		// H(g v) = g^k H(v), so multiples of a direction share its series.
		direction, multiple := primitive(v)
		key := fmt.Sprint(direction)
		if _, ok := index[key]; !ok {
			index[key], e.directions = len(e.directions), append(e.directions, direction)
		}
		weight := big.NewRat(1-2*int64(len(rest)%2), factorial(v)*factorial(rest))
		for range b.monomials[monomial] {
			weight.Mul(weight, big.NewRat(int64(multiple), 1))
		}
		e.shares[monomial] = append(e.shares[monomial], share{index[key], interval.FromRat(weight)})
	}
	for _, p := range b.products {
		first, second := b.monomials[p.a], b.monomials[p.b]
		if mixed := len(slices.Compact(slices.Clone(b.monomials[p.c]))) > 1; mixed {
			addShare(p.c, second, first)
			if p.a != p.b {
				addShare(p.c, first, second)
			}
		}
	}
	// A power of one variable is a coefficient of the series along it.
	for i, m := range b.monomials {
		if len(m) > 0 && m[0] == m[len(m)-1] {
			addShare(i, m[:1], nil)
		}
	}
	return e
}

// primitive divides the exponents of a monomial by their greatest common divisor.
func primitive(monomial []int) (root []int, divisor int) {
	for divisor = len(monomial); ; divisor-- {
		root = root[:0]
		for run := range slices.Chunk(monomial, divisor) {
			if len(run) == divisor && run[0] == run[divisor-1] {
				root = append(root, run[0])
			}
		}
		if len(root)*divisor == len(monomial) {
			return root, divisor
		}
	}
}

// factorial multiplies the factorials of a monomial's exponents.
func factorial(monomial []int) int64 {
	product := int64(1)
	for i, v := range monomial {
		product *= int64(i + 1 - slices.Index(monomial, v))
	}
	return product
}

// enclose is [expander.expand] without Taylor forms.
func (e *expander) enclose(box formula.Box) ([]*taylorModel, []interval.Interval) {
	models, ranges := make([]*taylorModel, e.target.Outputs()), make([]interval.Interval, e.target.Outputs())
	err := e.target.Enclose(box, ranges)
	for j := range models {
		if err != nil {
			ranges[j] = interval.Entire()
		}
		models[j] = e.basis.newModel()
		models[j].rest = ranges[j]
	}
	return models, ranges
}

// expand returns a model of each output on a box, and an enclosure of its values.
func (e *expander) expand(box formula.Box) ([]*taylorModel, []interval.Interval) {
	return e.expandFrom(box, box)
}

// expandFrom is [expander.expand] for a box of which only a core is smooth.
//
// Along x = mid + t v, for any v that keeps x in the core, Taylor's theorem leaves the
// remainder s[k] after the terms below degree k. The series s, taken over the core with the middle
// and over all those v at once, encloses it.
func (e *expander) expandFrom(box, core formula.Box) ([]*taylorModel, []interval.Interval) {
	smooth, ok := e.target.(Smooth)
	if !ok {
		return e.enclose(box)
	}
	smooth = within(smooth, box)
	inputs := make([]interval.Series, len(box))
	for i, side := range box {
		inputs[i] = interval.Constant(core[i].Hull(interval.Point(side.Mid())), e.basis.degree+1)
		inputs[i][1] = interval.Symmetric(side.Rad())
	}
	if len(box) == 1 { // see [expander.split]
		inputs[0][1] = interval.Point(box[0].Rad())
	}
	whole := smooth.Series(inputs)
	along := make([][]interval.Series, len(e.directions))
	for k, direction := range e.directions {
		if k > 0 && isFlat(box, direction) { // the first also gives the value
			continue
		}
		inputs = make([]interval.Series, len(box)) // a result may be one of them
		for i, side := range box {
			inputs[i] = interval.Constant(interval.Point(side.Mid()), e.basis.degree)
		}
		for _, i := range direction {
			inputs[i][1] = inputs[i][1].Shift(box[i].Rad())
		}
		along[k] = smooth.Series(inputs)
	}
	models, ranges := make([]*taylorModel, len(whole)), make([]interval.Interval, len(whole))
	for j, s := range whole {
		models[j], ranges[j] = e.assemble(box, s, along, j), s[0]
	}
	if !slices.Equal(box, core) {
		e.extend(smooth, box, core, models, ranges)
	}
	return models, ranges
}

// isFlat reports whether a monomial has a variable whose side is a point. Its coefficient is then 0, and
// no other monomial has a share in its direction.
func isFlat(box formula.Box, monomial []int) bool {
	return slices.ContainsFunc(monomial, func(v int) bool { return box[v].IsPoint() })
}

// extend makes the models and ranges of a core hold on all of its box.
//
// A point of the box is within d_i of one in the core, along each axis i. Between the two the target moves
// by no more than its first series along those steps. No variable of a model exceeds 1 in size, so a monomial
// moves by at most its degree times the largest d_i/rad_i.
func (e *expander) extend(target Smooth, box, core formula.Box, models []*taylorModel, ranges []interval.Interval) {
	inputs, step := make([]interval.Series, len(box)), 0.0
	for i, side := range box {
		d := max(interval.SubUp(core[i].Lo, side.Lo), interval.SubUp(side.Hi, core[i].Hi))
		inputs[i] = interval.Series{side, interval.Symmetric(d)}
		if d > 0 {
			step = max(step, interval.DivUp(d, side.Rad()))
		}
	}
	for j, s := range target.Series(inputs) {
		moved := runningError{s[1].Mag()}
		for i, c := range models[j].terms {
			moved.charge(c, interval.MulUp(float64(len(e.basis.monomials[i])), step))
		}
		models[j].rest, ranges[j] = models[j].rest.Widen(moved.loss), s[0]
	}
}

// within returns a target that is the same on a box, and for a table quicker.
func within(target Smooth, box formula.Box) Smooth {
	switch t := target.(type) {
	case *grid.Lookup:
		return t.Within(box)
	case smoothOutput:
		t.whole = within(t.whole.(Smooth), box)
		return t
	}
	return target
}

// assemble returns the model of one output, of the degree that leaves the least remainder.
func (e *expander) assemble(box formula.Box, whole interval.Series, along [][]interval.Series, output int) *taylorModel {
	order, last, rest := 0, 0.0, whole[0]
	for k := 1; k < len(whole) && whole[k-1].IsFinite() && whole[k].IsFinite(); k++ {
		if term, remainder := e.split(whole[k], k); remainder.Width() < rest.Width() {
			order, last, rest = k, term, remainder
		}
	}
	m := e.basis.newModel()
	for i, monomial := range e.basis.monomials {
		if len(monomial) >= order {
			break
		}
		if isFlat(box, monomial) {
			continue
		}
		var c interval.Interval
		if i == 0 {
			c = along[0][output][0]
		}
		for _, s := range e.shares[i] {
			c = c.Add(along[s.direction][output][len(monomial)].Mul(s.weight))
		}
		m.terms[i], m.noise = c.Mid(), interval.AddUp(m.noise, c.Rad())
	}
	if last != 0 {
		m.terms[order] = last
	}
	m.rest = rest.Widen(m.noise)
	if !m.rest.IsFinite() {
		clear(m.terms)
		m.rest, m.noise = whole[0], 0
	}
	return m
}

// split returns the remainder after the terms below degree k, as one more term and the rest. With one input the
// series runs along the side itself, so that the remainder is s v^k for the model's variable v.
func (e *expander) split(s interval.Interval, k int) (term float64, rest interval.Interval) {
	if e.basis.inputs > 1 {
		return 0, s
	}
	if k <= e.basis.degree {
		term = s.Mid()
	}
	return term, s.Shift(-term).Mul(interval.Interval{Lo: -float64(k % 2), Hi: 1})
}
