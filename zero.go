package relu2onnx

import (
	"context"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/relu2onnx/relu2onnx/build/spec"
	"github.com/relu2onnx/relu2onnx/claim"
	"github.com/relu2onnx/relu2onnx/internal/analysis/composite"
	"github.com/relu2onnx/relu2onnx/internal/analysis/grid"
	"github.com/relu2onnx/relu2onnx/internal/base/queue"
	"github.com/relu2onnx/relu2onnx/internal/maths/continuation"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// ZeroError refuses a tolerance that is only relative, for an output that is 0 somewhere in the domain, or
// so near it that float64 cannot tell.
type ZeroError struct {
	Output    int // from 0
	Variables []string
	At        []float64 // to about six digits
}

func (e *ZeroError) Error() string {
	if e == nil {
		return "<nil>"
	}
	var place []string
	for i, x := range e.At[:min(len(e.At), len(e.Variables))] {
		place = append(place, fmt.Sprintf("%s=%g", e.Variables[i], x))
	}
	return fmt.Sprintf("output %d is 0 at %s, where a relative tolerance alone allows no error: narrow the domain, or add an absolute one",
		e.Output+1, strings.Join(place, ", "))
}

// checkZeros looks for a zero of each output that has no absolute tolerance. It only finds the reason for
// a refusal, so it leaves all other faults to the builder, which must prove that there is none.
func checkZeros(ctx context.Context, goal spec.Goal, t Tolerance) error {
	if !t.IsRelative() || t.LeastAbs() > 0 {
		return nil
	}
	target, box, err := continuousTarget(ctx, goal)
	if err != nil {
		return ctx.Err()
	}
	for k := 0; k < target.Outputs() && len(box) == target.Inputs(); k++ {
		if t.Band(k).Abs > 0 {
			continue
		}
		if at := (zeroSearch{target, k, box}).run(ctx); at != nil {
			return &ZeroError{k, namesOf(goal), at}
		}
	}
	return ctx.Err()
}

// continuousTarget fails for one that jumps, since an enclosure across the jump may hold 0 though no value is near it.
func continuousTarget(ctx context.Context, goal spec.Goal) (claim.Target, formula.Box, error) {
	if goal.Original == nil {
		program, err := formula.Compile(goal.Domain.Names(), goal.Formulas...)
		if err != nil {
			return nil, nil, err
		}
		return continuation.OnDomain(ctx, program, goal.Domain, Float64.Bits())
	}
	box, err := goal.Domain.Box(nil, Float64.Bits())
	if calls, ok := goal.Original.(*composite.Program); ok && err == nil {
		continued, err := calls.Continued(ctx, box)
		return continued, box, err
	}
	return goal.Original, box, err
}

// zeroSearch halves the cells on which an output may be 0, the one with the least value in its middle first.
type zeroSearch struct {
	target claim.Target
	output int
	box    formula.Box
}

// These are empirical. A side is halved to this share of itself, and the search ends after so many cells.
const finestShare, maxZeroCells = 0x1p-60, 1 << 12

type zeroCell struct {
	box  formula.Box
	size float64 // of the value in its middle
}

func (s zeroSearch) run(ctx context.Context) []float64 {
	open := queue.New(func(a, b zeroCell) bool { return a.size < b.size })
	enter := func(box formula.Box) {
		if s.enclose(box).Contains(0) {
			open.Push(zeroCell{box, s.enclose(interval.Centre(box)).Mig()})
		}
	}
	enter(s.box)
	for cells := 0; open.Len() > 0 && cells < maxZeroCells && ctx.Err() == nil; cells++ {
		box := open.Pop().box
		if middle := interval.Centre(box); s.isZero(middle) {
			return s.shortest(middle)
		}
		axis := s.widestAxis(box)
		if axis < 0 {
			if s.isZero(box) {
				return s.shortest(box)
			}
			continue
		}
		lo, hi := interval.Halves(box, axis)
		enter(lo)
		enter(hi)
	}
	return nil
}

func (s zeroSearch) enclose(box formula.Box) interval.Interval {
	values := make([]interval.Interval, s.target.Outputs())
	if s.target.Enclose(box, values) != nil {
		return interval.Entire()
	}
	return values[s.output]
}

// isZero reports whether the output on a tiny box cannot be told from 0. Near a pole it cannot be told at all.
func (s zeroSearch) isZero(box formula.Box) bool {
	value := s.enclose(box)
	return value.IsFinite() && value.Contains(0)
}

// widestAxis returns the side that is the largest share of the domain's, or -1 if none is worth halving.
func (s zeroSearch) widestAxis(box formula.Box) int {
	axis, widest := -1, finestShare
	for i, side := range box {
		lo, hi := side.Bisect()
		if share := side.Rad() / s.box[i].Rad(); share > widest && !lo.IsPoint() && !hi.IsPoint() {
			axis, widest = i, share
		}
	}
	return axis
}

// shortest returns the middle of a tiny box in few digits, with 0 for what is next to nothing in its side.
func (s zeroSearch) shortest(box formula.Box) []float64 {
	at := make([]float64, len(box))
	for i, side := range box {
		if x := side.Mid(); math.Abs(x) > 0x1p-40*s.box[i].Rad() || !s.box[i].Contains(0) {
			at[i], _ = strconv.ParseFloat(strconv.FormatFloat(x, 'g', 6, 64), 64) // FormatFloat's own output
		}
	}
	return at
}

// namesOf returns the names of a goal's inputs. A table has its own.
func namesOf(goal spec.Goal) []string {
	if lookup, ok := goal.Original.(*grid.Lookup); ok {
		return lookup.Variables
	}
	return goal.Domain.Names()
}
