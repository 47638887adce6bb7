package composite

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// ErrOutsideGrid ends the refusal of [Program.CheckGrids].
var ErrOutsideGrid = errors.New("shrink the box, extend the table, or clip the argument")

// CheckGrids refuses a box on which an argument of a table may leave its grid. No proof relies on that,
// since an interpolant goes on past its grid, but it means nothing there. The box should be the domain as
// it was written: rounding it to float32 may take an argument a little further.
func (p *Program) CheckGrids(ctx context.Context, box formula.Box) error {
	// An argument may pass an end by the first share, for float64's rounding. One that is seen to
	// pass it is bounded to within the second.
	const rounding, sharp = 0x1p-40, 0x1p-12
	allowed := slices.Repeat(formula.Box{interval.Entire()}, p.Formulas.Outputs())
	for _, c := range p.calls {
		for i, side := range p.Sources[c.source].Table.Box() {
			allowed[c.firstArg+i] = side.Widen(rounding * side.Mag())
		}
	}
	if !slices.ContainsFunc(allowed, interval.Interval.IsFinite) {
		return nil
	}
	var seen formula.Box
	r, err := p.cover(ctx, box, false, func(at *Ranges) Ranges {
		want := Ranges{Variables: slices.Repeat(formula.Box{interval.Entire()}, p.Formulas.Inputs()), values: slices.Clone(allowed)}
		seen = at.values
		for i, x := range seen {
			want.values[i].Lo -= float64((1 + sharp) * max(allowed[i].Lo-x.Lo, 0))
			want.values[i].Hi += float64((1 + sharp) * max(x.Hi-allowed[i].Hi, 0))
		}
		return want
	})
	if err != nil {
		return err
	}
	for k, c := range p.calls {
		for i, x := range c.argsIn(r.values) {
			if limit := allowed[c.firstArg+i]; !limit.Encloses(x) {
				return p.outside(k, i, x, !limit.Encloses(seen[c.firstArg+i]))
			}
		}
	}
	return nil
}

// outside words the refusal of an argument that lies in x.
func (p *Program) outside(k, arg int, x interval.Interval, isCertain bool) error {
	s := p.Sources[p.calls[k].source]
	span := s.Table.Box()[arg]
	end, by := x.Hi, x.Hi-span.Hi
	if span.Lo-x.Lo > by {
		end, by = x.Lo, span.Lo-x.Lo
	}
	which, reaches := "", "is not shown to stay inside the grid: it may reach"
	if sources := p.Calls(); count(sources, sources[k]) > 1 {
		which = fmt.Sprintf(" in its call %d", count(sources[:k+1], sources[k]))
	}
	if isCertain {
		reaches = "can leave the grid: it may reach"
	}
	return fmt.Errorf("argument %d (%.40s) of the table %s%s %s %.7g, which is %.3g outside %g:%g: %w",
		arg+1, s.Table.Variables[arg], s.File, which, reaches, end, by, span.Lo, span.Hi, ErrOutsideGrid)
}

func count(all []int, one int) int {
	return len(slices.DeleteFunc(slices.Clone(all), func(v int) bool { return v != one }))
}
