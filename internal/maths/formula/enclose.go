package formula

import (
	"context"
	"errors"
	"fmt"
	"math/big"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// Enclose sets out[i] to an interval that holds every value of output i on the
// box. It returns a [*DomainError] if it cannot show that the outputs are
// defined on all of the box; a smaller box may succeed.
//
// It does not allocate unless interval arithmetic leaves a domain in doubt,
// when it makes a brief attempt at the proof of [Program.Check].
func (p *Program) Enclose(box Box, out []interval.Interval) error {
	return p.check(context.Background(), box, Defined, brief, out)
}

// EncloseChecked is [Program.Enclose] for part of a box on which
// [Program.Check] has passed. An argument that seems to leave a domain is then
// known not to, so it is cut to that domain and the call cannot fail. On a wide
// box the result may be unbounded.
func (p *Program) EncloseChecked(box Box, out []interval.Interval) {
	if p.Outputs() == 0 || len(box) < p.Inputs() || len(out) < p.Outputs() {
		forget(out)
		return
	}
	values := p.load(box)
	defer p.scratch.Put(values)
	slots := *values
	for _, s := range p.tape {
		slots[s.out] = s.rule.enclose(slots[s.a], slots[s.b])
	}
	p.store(out, slots)
}

// Eval sets out to the outputs at x: the midpoints of their enclosures, which
// are the same on every machine. Its errors are those of [Program.Enclose].
func (p *Program) Eval(x, out []float64) error {
	const usual = 16 // sizes up to this stay on the stack
	box := make(Box, 0, usual)
	for _, xi := range x {
		box = append(box, interval.Point(xi))
	}
	enclosures := slices.Grow(make([]interval.Interval, 0, usual), len(out))[:len(out)]
	if err := p.Enclose(box, enclosures); err != nil {
		return err
	}
	for i, y := range enclosures {
		out[i] = y.Mid()
	}
	return nil
}

func (p *Program) validate(box Box, outputs int) error {
	if p.Outputs() == 0 {
		return errors.New("formula: there is no program: make one with Compile")
	}
	if len(box) != p.Inputs() {
		return fmt.Errorf("formula: got %d inputs for %d variables; give one for each", len(box), p.Inputs())
	}
	if outputs != p.Outputs() {
		return fmt.Errorf("formula: got room for %d outputs of %d; give one for each", outputs, p.Outputs())
	}
	for i, side := range box {
		if !side.IsFinite() || !(side.Lo <= side.Hi) {
			return fmt.Errorf("formula: %s is in %v, which is empty or unbounded; give finite ends in order", p.variables[i], side)
		}
	}
	return nil
}

// load returns slots that hold the constants and the box. The caller puts them
// back in p.scratch.
func (p *Program) load(box Box) *[]interval.Interval {
	values := p.scratch.Get().(*[]interval.Interval) //nolint:forcetypeassert // scratch holds nothing else.
	copy(*values, box[:p.Inputs()])
	return values
}

func (p *Program) store(out, values []interval.Interval) {
	for i, s := range p.outputs {
		out[i] = values[s]
	}
}

// Value is [Program.EncloseChecked] for a program with one output. For any other, such as the nil that
// [Compile] returns with an error, it gives the whole line.
func (p *Program) Value(box Box) interval.Interval {
	var out [1]interval.Interval
	p.EncloseChecked(box, out[:])
	return out[0]
}

// valueAt is [Program.Value] for a box whose used sides are points. It computes exactly
// for as long as the steps are rational, which settles the sign of 0.49-x^2 at
// the float below 0.7.
func (p *Program) valueAt(point Box) interval.Interval {
	values := slices.Clone(p.initial)
	exact := make([]*big.Rat, len(values))
	for i, e := range p.exprs {
		exact[i] = e.rat
	}
	for _, i := range p.used {
		values[i], exact[i] = point[i], new(big.Rat).SetFloat64(point[i].Lo)
	}
	for _, s := range p.tape {
		exact[s.out] = exactly(s.rule.exact, []*big.Rat{exact[s.a], exact[s.b]})
		if exact[s.out] != nil {
			values[s.out] = interval.FromRat(exact[s.out])
		} else {
			values[s.out] = s.rule.enclose(values[s.a], values[s.b])
		}
	}
	return values[p.outputs[0]]
}
