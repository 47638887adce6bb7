package band

import (
	"cmp"
	"context"
	"errors"
	"math"

	"github.com/relu2onnx/relu2onnx/claim"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// Bounds are those of a claim: from the target to the stored network, and from there to a run.
type Bounds struct{ Approximation, Rounding float64 }

// Goal is the part of a band that a head may use.
type Goal struct {
	Band claim.Band
	Used interval.Interval
	// Exact says that the band is about the stored network's output, in place of a run's.
	Exact bool
}

// Proof is what holds of a head.
type Proof struct {
	Bounds
	// Used encloses the output that the goal is about minus the target, in units of the band's width there.
	Used interval.Interval
	// Faults are arguments near which Used is not within the goal.
	Faults []float64
	Cells  int64
}

// ErrOverflow reports a head for which no bound holds.
var ErrOverflow = errors.New("a weight or a value of the last layers would overflow or be subnormal")

// These limit the work, and are empirical.
const (
	freeCells, cellsPerKnot = 1 << 14, 128
	maxFaults               = 64
	taylorOrder             = 3
)

// Prove compares the head with a function. Its argument's target z lies in the function's domain, and
// is within the given bounds of what the head reads. Cells are halved until they use no more of the band
// than the goal, but the result is true either way.
//
// Let t be what a run gives the head, which in exact arithmetic is within b of a broken line G. On a cell of z,
// where G has at most the slope s within reach of t, and a run rounds by at most r,
//
//	|run - G(z)| <= s |t - z| + b + r
//
// and G is straight, so that Taylor forms enclose G(z) - f(z).
func (h Head) Prove(ctx context.Context, f Outer, argument Bounds, goal Goal) (Proof, error) {
	p := prover{Outer: f, band: goal.Band, goal: goal.Used, exact: goal.Exact, argument: argument, moved: interval.AddUp(argument.Approximation, argument.Rounding)}
	var err error
	if p.noise, err = h.Noise(f.Domain.Widen(p.moved)); err != nil {
		return Proof{}, err
	}
	if p.line, err = h.outline(ctx, f.Domain.Widen(p.moved)); err != nil {
		return Proof{}, err
	}
	p.budget = int64(freeCells + cellsPerKnot*(len(p.line.Knots)+len(f.Knots)))
	for i, from := 0, f.Domain.Lo; ctx.Err() == nil; i++ {
		to := f.Domain.Hi
		if i < len(p.line.Knots) {
			to = min(to, p.line.Knots[i].Lo)
		}
		if to > from || to == f.Domain.Hi {
			p.piece(ctx, i, interval.Interval{Lo: from, Hi: to})
			from = to
		}
		if to == f.Domain.Hi {
			break
		}
	}
	if !(p.Approximation+p.Rounding <= math.MaxFloat64) {
		return Proof{}, cmp.Or(ctx.Err(), ErrOverflow)
	}
	return p.Proof, ctx.Err()
}

// prover is the state of one proof.
type prover struct {
	Outer
	Proof
	band     claim.Band
	goal     interval.Interval
	exact    bool
	argument Bounds
	moved    float64 // the sum of the argument's bounds
	line     outline
	noise    Noise
	budget   int64
	started  bool // Used holds a cell
}

// piece covers a part of the domain that lies on the straight piece before knot i.
func (p *prover) piece(ctx context.Context, i int, z interval.Interval) {
	faulty := len(p.Faults) >= maxFaults
	for open := []interval.Interval{z}; len(open) > 0; p.Cells++ {
		cell := open[len(open)-1]
		open = open[:len(open)-1]
		bounds, used := p.cell(i, cell)
		if mid := cell.Mid(); !p.goal.Encloses(used) && !faulty {
			_, atMid := p.cell(i, interval.Point(mid))
			if p.goal.Encloses(atMid) && cell.Lo < mid && mid < cell.Hi && p.Cells < p.budget && ctx.Err() == nil {
				lo, hi := cell.Bisect()
				open = append(open, hi, lo)
				continue
			}
			p.Faults, faulty = append(p.Faults, mid), true
		}
		if p.started {
			used = used.Hull(p.Used)
		}
		p.Bounds = Bounds{max(p.Approximation, bounds.Approximation), max(p.Rounding, bounds.Rounding)}
		p.Used, p.started = used, true
	}
}

// cell bounds the error where the argument's target lies in z, on the piece before knot i.
func (p *prover) cell(i int, z interval.Interval) (bounds Bounds, used interval.Interval) {
	anchor := max(i-1, 0)
	if i < len(p.line.Knots) && p.line.Values[i].Mag() < p.line.Values[anchor].Mag() {
		anchor = i // the larger end would cost digits
	}
	straight := func(t interval.Series) interval.Series {
		return t.Shift(p.line.Knots[anchor].Neg()).Scale(p.line.Slopes[i]).Shift(p.line.Values[anchor])
	}
	miss := interval.RangeOn(func(t interval.Series) interval.Series { return straight(t).Sub(p.Series(t)) }, z, taylorOrder)
	values := interval.RangeOn(p.Series, z, 1)
	width := p.band.Width(values)
	used = miss.Div(width)
	if values.Mig() > 0 && !z.IsPoint() { // the width is then as smooth as the target
		rate := interval.Point(math.Copysign(p.band.Rel, values.Lo))
		used = used.Meet(interval.RangeOn(func(t interval.Series) interval.Series {
			f := p.Series(t)
			return straight(t).Sub(f).Div(f.Scale(rate).Shift(interval.Point(p.band.Abs)))
		}, z, taylorOrder))
	}
	reach := z.Widen(p.moved)
	slope, blur := p.line.Slope(reach).Mag(), p.line.blurOn(reach)
	stored, own := interval.AddProductUp(blur, slope, p.argument.Approximation), interval.AddProductUp(p.noise.On(reach), 2, blur)
	bounds = Bounds{interval.AddUp(miss.Mag(), stored), interval.AddProductUp(own, slope, p.argument.Rounding)}
	if !(width.Lo > 0) {
		return bounds, interval.Entire()
	}
	apart := stored // from G(z)
	if !p.exact {
		apart = interval.AddUp(stored, bounds.Rounding)
	}
	return bounds, used.Widen(interval.DivUp(apart, width.Lo))
}
