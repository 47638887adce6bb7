package composite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// Ranges enclose the results and the arguments of a program's calls on a box. They hold once the
// program's formulas are shown to be defined on Variables: the first call's arguments then are, so its
// results lie in their ranges, and so on.
type Ranges struct {
	*Program
	Variables formula.Box // the box, and then the results
	values    formula.Box // of the formulas; the outputs' are set only where they are asked for
}

// Arguments returns a box that holds those of every call of a source, or nil if there is no call.
func (r *Ranges) Arguments(source int) (all formula.Box) {
	for _, c := range r.calls {
		if c.source == source {
			all = hull(all, c.argsIn(r.values))
		}
	}
	return all
}

// check is [formula.Program.Check] on the variables.
func (r *Ranges) check(ctx context.Context, formulas *formula.Program, req formula.Requirement) error {
	return r.explain(formulas.Check(ctx, r.Variables, req))
}

// explain adds to the fault of a formula what the first result that it names is.
func (r *Ranges) explain(err error) error {
	if fault, ok := errors.AsType[*formula.DomainError](err); ok {
		for _, c := range r.calls {
			for j, u := range c.results {
				if slices.Contains(fault.Variables, u.Name()) {
					x := r.Variables[c.firstResult+j]
					return fmt.Errorf("%w (%s is a result of %s, which is known only to lie in %.4g:%.4g)", err, u.Name(), r.Sources[c.source].File, x.Lo, x.Hi)
				}
			}
		}
	}
	return err
}

// Bound returns the ranges on a box. They are the same on every machine.
func (p *Program) Bound(ctx context.Context, box formula.Box) (*Ranges, error) {
	return p.bound(ctx, box, false)
}

// OutputRanges encloses the outputs on a box, more tightly than [Program.Enclose].
func (p *Program) OutputRanges(ctx context.Context, box formula.Box) ([]interval.Interval, error) {
	r, err := p.bound(ctx, box, true)
	if err != nil {
		return nil, err
	}
	return slices.Clone(r.values[:p.outputs]), r.check(ctx, p.Formulas, formula.Defined)
}

func (p *Program) bound(ctx context.Context, box formula.Box, withOutputs bool) (*Ranges, error) {
	const overshoot = 1.0 / 16 // empirical
	key := fmt.Sprintf("%v %t", box, withOutputs)
	if known, ok := p.bounded.Load(key); ok {
		return known.(*Ranges), nil //nolint:forcetypeassert // it holds nothing else.
	}
	widened := func(box formula.Box) (wide formula.Box) {
		for _, x := range box {
			wide = append(wide, x.Widen(float64(overshoot*x.Width())+float64(noticeable*x.Mag())))
		}
		return wide
	}
	r, err := p.cover(ctx, box, withOutputs, func(seen *Ranges) Ranges {
		return Ranges{Variables: widened(seen.Variables), values: widened(seen.values)}
	})
	if err == nil {
		p.bounded.Store(key, r)
	}
	return r, err
}

// These are empirical.
const (
	// A cover takes about so many interval operations, within these numbers of cells.
	coverWork, fewestCells, maxCells = 1 << 25, 8, 2048
	// It goes on for so many times as long while a cell is not bounded.
	persistence = 4
)

type cell struct {
	box    formula.Box
	trace  *trace
	err    error
	excess float64
}

// cover joins the traces of cells that cover the box. It halves those that are furthest from what is
// wanted, given the values that were seen at points.
func (p *Program) cover(ctx context.Context, box formula.Box, withOutputs bool, wanted func(seen *Ranges) Ranges) (*Ranges, error) {
	axes, seen := p.axesRead(withOutputs), &Ranges{Program: p}
	budget := int(min(max(coverWork/((4+int64(len(box)))*(1+Cost(p))), fewestCells), maxCells))
	var cells []cell
	follow := func(box formula.Box) (*trace, error) {
		t, err := p.trace(box)
		if err == nil && withOutputs {
			t.encloseOutputs()
		}
		return t, err
	}
	add := func(box formula.Box) {
		t, err := follow(box)
		if cells = append(cells, cell{box: box, trace: t, err: err}); err == nil {
			seen.include(cmp.Or(t.centre, t))
		}
	}
	for _, corner := range corners(box) {
		if t, err := follow(corner); err == nil {
			seen.include(t)
		}
	}
	add(box)
	for spent := 1; ctx.Err() == nil; {
		want := wanted(seen)
		for i, c := range cells {
			if cells[i].excess = math.Inf(1); c.err == nil {
				cells[i].excess = max(excess(c.trace.variables[p.inputs:], want.Variables[p.inputs:]), excess(c.trace.values, want.values))
			}
		}
		slices.SortStableFunc(cells, func(a, b cell) int { return cmp.Compare(b.excess, a.excess) })
		round, before := cells[:1+len(cells)/4], spent
		cells = slices.Clone(cells[len(round):])
		for _, c := range round {
			axis := widest(c.box, box, axes)
			if c.excess == 0 || axis < 0 || spent >= budget && (c.err == nil || spent >= persistence*budget) || ctx.Err() != nil {
				cells = append(cells, c)
				continue
			}
			lo, hi := interval.Halves(c.box, axis)
			add(lo)
			add(hi)
			spent += 2
		}
		if spent == before {
			break
		}
	}
	all := &Ranges{Program: p}
	for _, c := range cells {
		if c.err != nil {
			return nil, cmp.Or(ctx.Err(), c.trace.undefined(ctx), c.err)
		}
		all.include(c.trace)
	}
	return all, ctx.Err()
}

// undefined returns the fault, if there is one, in the arguments of the call at which a trace failed.
func (t *trace) undefined(ctx context.Context) error {
	k := slices.IndexFunc(t.calls, func(c call) bool { return c.firstResult == len(t.variables) })
	if k < 0 || slices.ContainsFunc(t.variables, isUnbounded) {
		return nil
	}
	return (&Ranges{Program: t.Program, Variables: t.variables}).check(ctx, t.calls[k].program, formula.Defined)
}

func (r *Ranges) include(t *trace) {
	r.Variables, r.values = hull(r.Variables, t.variables), hull(r.values, t.values)
}

// hull may change its first box, which may be nil.
func hull(a, b formula.Box) formula.Box {
	if a == nil {
		return slices.Clone(b)
	}
	for i := range a {
		a[i] = a[i].Hull(b[i])
	}
	return a
}

// corners returns the least and the greatest, and those next to the least, as far as there are few.
func corners(box formula.Box) []formula.Box {
	const few = 4
	points := make([]formula.Box, 2+min(len(box), few))
	for k := range points {
		for i, side := range box {
			x := side.Lo
			if k == 1 || k == 2+i {
				x = side.Hi
			}
			points[k] = append(points[k], interval.Point(x))
		}
	}
	return points
}

// axesRead returns the inputs that an argument reads, or else an output too.
func (p *Program) axesRead(withOutputs bool) (axes []int) {
	names, formulas := p.Formulas.Formulas()
	if !withOutputs {
		formulas = formulas[p.outputs:]
	}
	read := map[string]bool{}
	noteVariables(read, formulas)
	for i, name := range names[:p.inputs] {
		if read[name] {
			axes = append(axes, i)
		}
	}
	return axes
}

// excess returns the most by which a range passes what is wanted, as a share of that.
func excess(ranges, wanted formula.Box) (most float64) {
	for i, x := range ranges {
		if w := wanted[i]; !w.Encloses(x) {
			most = max(most, min(max(w.Lo-x.Lo, x.Hi-w.Hi)/w.Width(), math.MaxFloat64))
		}
	}
	return most
}

// widest returns the axis along which a cell is the largest share of the box, or -1 if none can be halved.
func widest(cell, box formula.Box, axes []int) int {
	best, most := -1, 0.0
	for _, i := range axes {
		side := cell[i]
		if share := side.Rad() / box[i].Rad(); share > most && side.Lo < side.Mid() && side.Mid() < side.Hi {
			best, most = i, share
		}
	}
	return best
}
