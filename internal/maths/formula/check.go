package formula

import (
	"context"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// A Requirement is what [Program.Check] proves of every sub-formula.
type Requirement uint8

const (
	// Defined asks for a value within the range of float64 at every point.
	Defined Requirement = iota
	// Continuous also asks that no step jumps, so that each is constant on the box.
	// Builders replace a step by that constant, so x*step(x) must not pass across 0 until it is rewritten.
	Continuous

	// bounded is Defined, except that an argument may overshoot the edge of a
	// closed domain. It proves nothing, but tells such an edge from a pole.
	bounded
)

// An effort limits the work spent on one doubtful step, in units of
// [Program.cost].
type effort int

const (
	brief    effort = 0       // no subdivision
	thorough effort = 1 << 20 // empirical: more refuses fewer formulas, and refuses later
)

// Check proves that the outputs meet the requirement on the whole box, or
// returns a [*DomainError] for the first sub-formula that may not.
//
// Where interval arithmetic leaves doubt it subdivides the box, across only the
// variables concerned, and uses monotonicity and Taylor forms. Its work is
// bounded, so it can refuse a formula that is in fact defined: one whose
// argument touches the edge of a domain along a curve, for instance.
func (p *Program) Check(ctx context.Context, box Box, req Requirement) error {
	return p.check(ctx, box, req, thorough, make([]interval.Interval, p.Outputs()))
}

// check encloses the outputs while proving that each step meets the
// requirement. A step is reached only when all before it are proved, so its own
// proof may assume that its operands are defined.
func (p *Program) check(ctx context.Context, box Box, req Requirement, effort effort, out []interval.Interval) error {
	if err := p.validate(box, len(out)); err != nil {
		return err
	}
	scratch := p.load(box)
	defer p.scratch.Put(scratch)
	values := *scratch
	var covered []interval.Interval // nil until a loop needs it
	for i, s := range p.tape {
		var err error
		value, fault := s.rule.apply(values[s.a], values[s.b], req)
		if fault != noFault && effort == thorough && covered == nil && p.isLooped(s.out) {
			if covered, err = p.cover(ctx, slices.Clone(box), req); err != nil {
				return err
			}
			for _, earlier := range p.tape[:i] {
				values[earlier.out] = values[earlier.out].Meet(covered[earlier.out])
			}
			value, fault = s.rule.apply(values[s.a], values[s.b], req)
		}
		if fault == overflows && covered != nil && !covered[s.out].IsFinite() {
			// Each later step would need a proof too.
			return &DomainError{Formula: p.exprs[s.out], fault: undefined, need: "its enclosure grows past float64"}
		}
		if fault != noFault {
			if value, err = p.prove(ctx, s, values, req, effort); err != nil {
				return err
			}
		}
		if covered != nil {
			value = value.Meet(covered[s.out])
		}
		values[s.out] = value
	}
	p.store(out, values)
	return nil
}

// A proof shows that one step meets a requirement.
type proof struct {
	rule     *rule
	req      Requirement
	expr     *Expr
	names    []string
	operands [2]*meanValues
	known    [2]interval.Interval // the operands' ranges on the whole box
	used     []int                // the variables of either operand
}

// prove settles a step that is in doubt, given the slots before it, and
// encloses its value.
func (p *Program) prove(ctx context.Context, s step, values []interval.Interval, req Requirement, effort effort) (interval.Interval, error) {
	box := Box(values[:p.Inputs()])
	a, b := p.part(s.a), p.part(s.b)
	used := slices.Concat(a.used, b.used)
	slices.Sort(used)
	pr := proof{
		rule: s.rule, req: req, expr: p.exprs[s.out], names: p.variables,
		operands: [2]*meanValues{newMeanValues(a), newMeanValues(b)},
		known:    [2]interval.Interval{values[s.a], values[s.b]},
		used:     slices.Compact(used),
	}
	if a == b {
		pr.operands[1] = pr.operands[0]
	}
	if effort == brief {
		value, fault := pr.settle(box)
		if fault != noFault {
			return value, pr.refusal(box, fault)
		}
		return value, nil
	}

	for _, corner := range []func(interval.Interval) float64{roundest, lowEnd, highEnd} {
		if err := pr.probe(pointOf(box, corner)); err != nil {
			return interval.Interval{}, err
		}
	}
	// Subdivision is exponential in the number of variables, while the range of
	// a sum in separate variables is not.
	if len(pr.used) > 1 {
		for i, operand := range pr.operands {
			if i == 1 && a == b {
				pr.known[1] = pr.known[0]
				break
			}
			span, err := operand.span(ctx, box, maxSeparations, usualAim())
			if err != nil {
				return interval.Interval{}, err
			}
			pr.known[i] = pr.known[i].Meet(span)
		}
	}
	const minCells = 256 // empirical: what even a huge formula gets
	return pr.subdivide(ctx, box, minCells+int(effort)/(a.cost()+b.cost()))
}

// subdivide covers the box with settled cells, and returns the hull of their
// values. It goes depth first, so that a real fault is soon pinned down.
func (pr *proof) subdivide(ctx context.Context, box Box, budget int) (interval.Interval, error) {
	var hull interval.Interval
	settled := false
	for pending := []Box{box}; len(pending) > 0; budget-- {
		if err := ctx.Err(); err != nil {
			return hull, err
		}
		cell := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		value, fault := pr.settle(cell)
		if fault == noFault {
			if !settled {
				hull, settled = value, true
			}
			hull = hull.Hull(value)
			continue
		}
		if err := pr.probe(pointOf(cell, roundest)); err != nil {
			return hull, err
		}
		low, high, ok := split(cell, box, pr.used)
		if !ok || budget <= 0 {
			return hull, pr.refusal(cell, fault)
		}
		pending = append(pending, high, low)
	}
	return hull, nil
}

// settle applies the step on one cell, narrowing the operands one end at a
// time for as long as a fault remains.
func (pr *proof) settle(cell Box) (interval.Interval, fault) {
	var x [2]interval.Interval
	for i, operand := range pr.operands {
		x[i] = operand.Value(cell).Meet(pr.known[i])
	}
	value, fault := pr.rule.apply(x[0], x[1], pr.req)
	for _, i := range []int{1, 0} { // a divisor first
		for _, negate := range []bool{false, true} {
			if fault == noFault {
				return value, fault
			}
			o := objective{f: pr.operands[i], negate: negate, sharp: true}
			above := interval.Entire()
			above.Lo, _, _ = o.lowerBound(cell)
			x[i] = x[i].Meet(o.signed(above))
			if pr.operands[0] == pr.operands[1] {
				x[0] = x[1]
			}
			value, fault = pr.rule.apply(x[0], x[1], pr.req)
		}
		if pr.operands[0] == pr.operands[1] {
			break
		}
	}
	return value, fault
}

// probe looks for a certain fault at one point.
func (pr *proof) probe(point Box) error {
	_, fault := pr.rule.apply(pr.operands[0].Value(point), pr.operands[1].Value(point), pr.req)
	if fault == noFault {
		return nil
	}
	// An operand may only seem unbounded here, or only seem to cross the edge.
	a, b := pr.operands[0].valueAt(point), pr.operands[1].valueAt(point)
	_, fault = pr.rule.apply(a, b, pr.req)
	if fault == overflows && a.IsFinite() && b.IsFinite() || fault == undefined && pr.rule.excludes(a, b) {
		err := pr.refusal(point, fault)
		err.certain = true
		return err
	}
	return nil
}

func (pr *proof) refusal(cell Box, fault fault) *DomainError {
	err := &DomainError{Formula: pr.expr, fault: fault, need: pr.rule.need}
	for _, i := range pr.used {
		err.Variables = append(err.Variables, pr.names[i])
		err.Point = append(err.Point, roundest(cell[i]))
	}
	return err
}
