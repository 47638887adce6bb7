package continuation

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
)

// maxParts is the most distinct parts that formulas may have if they are to be rewritten. It bounds the recursion.
const maxParts = 1 << 16

// On returns a program that is proved continuous on the box, and equals p wherever that is defined there. It has
// no where, sign, comparison or atan2. If p is such a program, it is the result. The error is mostly a
// [*formula.DomainError].
func On(ctx context.Context, p *formula.Program, box formula.Box) (*formula.Program, error) {
	typed := p.Check(ctx, box, formula.Continuous)
	_, formulas := p.Formulas()
	if _, isFault := errors.AsType[*formula.DomainError](typed); typed != nil && !isFault {
		return nil, typed
	} else if typed == nil && !branches(formulas) {
		return p, nil
	}
	c, err := rewrite(ctx, p, box, typed)
	if err == nil {
		err = c.check(ctx, box)
	}
	if err != nil {
		return nil, err
	}
	return c.program, nil
}

// OnDomain is [On] for a domain, which it rounds to floats of the given size as [formula.Domain.Box] does.
func OnDomain(ctx context.Context, p *formula.Program, d formula.Domain, bits int) (*formula.Program, formula.Box, error) {
	box, typed := d.Box(p, bits)
	if typed == nil {
		continued, err := On(ctx, p, box)
		return continued, box, err
	}
	outer, err := d.Box(nil, bits)
	if _, isFault := errors.AsType[*formula.DomainError](typed); !isFault || err != nil {
		return nil, nil, typed
	}
	c, err := rewrite(ctx, p, outer, typed)
	if err != nil {
		return nil, nil, err
	}
	if err = c.check(ctx, outer); err == nil {
		return c.program, outer, nil
	}
	// A checker will rewrite on the box that it is told, so that is done again.
	if box, inner := d.Box(c.withNeeds, bits); inner == nil && !slices.Equal(box, outer) {
		continued, err := On(ctx, p, box)
		return continued, box, err
	}
	return nil, nil, err
}

// OrDefined is [On] for a use in which the formulas may jump. If they do, it proves p defined and returns it.
func OrDefined(ctx context.Context, p *formula.Program, box formula.Box) (*formula.Program, error) {
	continued, err := On(ctx, p, box)
	if err != nil && p.Check(ctx, box, formula.Defined) == nil {
		return p, nil
	}
	return continued, err
}

// OrDefinedOnDomain is [OrDefined] for a domain.
func OrDefinedOnDomain(ctx context.Context, p *formula.Program, d formula.Domain, bits int) (*formula.Program, formula.Box, error) {
	continued, box, err := OnDomain(ctx, p, d, bits)
	if err != nil && ctx.Err() == nil {
		if box, undefined := d.Box(p, bits); undefined == nil {
			return p, box, nil
		}
	}
	return continued, box, err
}

// branches reports whether formulas have an operation that only this package knows how to build.
func branches(formulas []expr) bool {
	return slices.ContainsFunc(formula.Parts(formulas...), func(e expr) bool {
		op := e.Op()
		return op == formula.OpWhere || op == formula.OpSign || op == formula.OpAtan2 || op.IsComparison()
	})
}

// A candidate is the result of rewriting, before it is proved.
type candidate struct {
	*rewriter
	program   *formula.Program
	withNeeds *formula.Program // the same, with further outputs
	typed     error            // the fault of the formulas as they were typed, if any
}

var errTooLarge = errors.New("formula: there are too many conditions to resolve; write them with min, max or clip, or build in parts")

// rewrite returns the typed formulas' fault if it changes nothing.
func rewrite(ctx context.Context, p *formula.Program, box formula.Box, typed error) (*candidate, error) {
	names, formulas := p.Formulas()
	if len(formula.Parts(formulas...)) > maxParts {
		return nil, cmp.Or(typed, errTooLarge)
	}
	r, results := newRewriter(ctx, names, box), make([]expr, len(formulas))
	for i, e := range formulas {
		results[i] = r.rewrite(e)
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	} else if r.Err != nil {
		return nil, cmp.Or(typed, errTooLarge)
	}
	if fault, _ := errors.AsType[*formula.DomainError](typed); fault != nil && !fault.MayJump() && slices.Equal(results, formulas) && !branches(results) {
		return nil, typed
	}
	c := &candidate{rewriter: r, typed: cmp.Or(typed, errTooLarge)}
	var err error
	if c.program, err = formula.Compile(names, results...); err == nil {
		c.withNeeds, err = formula.Compile(names, append(results, r.allNeeds(results)...)...)
	}
	if err != nil {
		return nil, c.typed
	}
	return c, nil
}

// check proves the candidate continuous, and its needs defined.
func (c *candidate) check(ctx context.Context, box formula.Box) error {
	names, formulas := c.program.Formulas()
	err := c.program.Check(ctx, box, formula.Continuous)
	if fault, _ := errors.AsType[*formula.DomainError](err); fault.MayJump() {
		measure(ctx, fault, names, formulas, box)
	} else if fault != nil {
		fault.Formula = c.origin(fault.Formula)
	}
	if err != nil {
		return err
	}
	if branches(formulas) || c.withNeeds.Outputs() > len(formulas) && c.withNeeds.Check(ctx, box, formula.Defined) != nil {
		return cmp.Or(ctx.Err(), c.typed)
	}
	return nil
}
