package continuation

import (
	"iter"
	"math/rand/v2"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// This file holds the heuristics: where a divisor may have its zeros, which points to look at and which
// of equal formulas to take. A guess is used only once an identity has been shown for it. The constants are empirical.

// zeros yields quantities that may vanish only where e does, the simplest first.
func (r *rewriter) zeros(e expr) iter.Seq[expr] {
	const maxVariables, maxArguments = 6, 16
	return func(yield func(expr) bool) {
		if p := r.poly(e); isAffine(p) && every(p, func(f power) bool { return f.Expr.Op() == formula.OpVar }) {
			return
		}
		var guesses, arguments []expr
		if names := e.Variables(); len(names) <= maxVariables {
			for i, name := range names {
				guesses = append(guesses, formula.Var(name), sub(formula.Var(name), one))
				for _, other := range names[:i] {
					guesses = append(guesses, sub(formula.Var(other), formula.Var(name)))
				}
			}
		}
		visitParts([]expr{e}, func(part expr) []expr {
			if args := part.Args(); part.Op() >= formula.OpPow && len(arguments) < maxArguments {
				arguments = append(arguments, slices.DeleteFunc(args, expr.IsConstant)...)
			}
			return part.Args()
		})
		for i, a := range arguments {
			guesses = append(guesses, numerators(a)...)
			if a.Op() == formula.OpDiv {
				guesses = append(guesses, sub(a.Args()[0], a.Args()[1]))
			}
			if guesses = append(guesses, sub(a, one)); i > 0 {
				guesses = append(guesses, sub(arguments[i-1], a))
			}
		}
		for _, u := range append(guesses, r.roots(e)...) {
			if !yield(u) {
				return
			}
		}
		if name, zeros := r.roundZeros(e); zeros != nil {
			yield(sub(formula.Var(name), zeros[0]))
		}
	}
}

// numerators returns the factors of a product that vary, without its divisors.
func numerators(e expr) (all []expr) {
	visitParts([]expr{e}, func(part expr) []expr {
		switch op := part.Op(); {
		case op == formula.OpMul || op == formula.OpNeg:
			return part.Args()
		case op == formula.OpDiv:
			return part.Args()[:1]
		case !part.IsConstant():
			all = append(all, part)
		}
		return nil
	})
	return all
}

// roots returns the first few parts of e that are not smooth where they vanish, and may do so.
func (r *rewriter) roots(e expr) (all []expr) {
	const most = 8
	visitParts([]expr{e}, func(part expr) []expr {
		r.Work--
		if len(all) < most && isRoot(part) && r.mayVanish(part) {
			all = append(all, part)
		}
		return part.Args()
	})
	return all
}

func isRoot(e expr) bool {
	op := e.Op()
	return op == formula.OpAbs || op == formula.OpSqrt || op == formula.OpCbrt || op == formula.OpHypot || op == formula.OpPow && !isWholePower(e)
}

func isWholePower(e expr) bool {
	p, ok := e.Args()[1].Rat()
	return ok && p.IsInt()
}

// roundZeros returns the only variable of e, and the simple fractions and multiples of π at which e seems to vanish.
func (r *rewriter) roundZeros(e expr) (name string, zeros []expr) {
	const maxCells, maxDenominatorBits = 256, 24
	names := e.Variables()
	p, err := formula.Compile(names, e)
	if len(names) != 1 || err != nil || !r.spend(16*maxCells) {
		return "", nil
	}
	mayVanish := func(x interval.Interval) bool { return p.Value(formula.Box{x}).Contains(0) }
	cells := []interval.Interval{r.sides[names[0]]}
	for i := 0; i < len(cells) && i < maxCells; i++ {
		if !mayVanish(cells[i]) {
			continue
		}
		for _, unit := range []expr{one, pi} {
			multiple := simplestIn(cells[i].Div(r.enclose(unit)))
			if c := mul(formula.Number(multiple), unit); multiple.Denom().BitLen() <= maxDenominatorBits && mayVanish(r.enclose(c)) &&
				!slices.ContainsFunc(zeros, func(known expr) bool { return r.isZero(sub(known, c)) }) {
				zeros = append(zeros, c)
			}
		}
		low, high := cells[i].Bisect()
		cells = append(cells, low, high)
	}
	return names[0], zeros
}

// cuts parts the zeros of a function of one variable from each other, and from the ends of the side too if asked.
func (r *rewriter) cuts(e expr, fromEnds bool) partition {
	const maxZeros = 32
	name, zeros := r.roundZeros(e)
	if len(zeros) == 0 || len(zeros) > maxZeros {
		return partition{}
	}
	var places []float64
	for _, zero := range zeros {
		places = append(places, r.enclose(zero).Mid())
	}
	p, side := partition{variable: name}, r.sides[name]
	if fromEnds {
		places = append(places, side.Lo, side.Hi)
	}
	slices.Sort(places)
	for i, b := range places[1:] {
		cut, _ := simplestIn(between(places[i], b, 0.4).Hull(between(places[i], b, 0.6))).Float64()
		if max(side.Lo, places[i]) < cut && cut < min(b, side.Hi) {
			p.cuts = append(p.cuts, cut)
		}
	}
	return p
}

// best returns one of some equal formulas, or nil if there is none: a bounded one if it can, and a short one.
func (r *rewriter) best(formulas []expr) expr {
	if len(formulas) == 0 {
		return nil
	}
	return slices.MinFunc(formulas, func(a, b expr) int { return r.cost(a) - r.cost(b) })
}

// unbounded is the cost of a part or a need that has no finite enclosure.
const unbounded = 1 << 20

func (r *rewriter) cost(e expr) (cost int) {
	const nonlinear = 4
	visitParts([]expr{e}, func(part expr) []expr {
		r.Work--
		if part.IsConstant() {
			return nil
		}
		if cost++; !r.enclose(part).IsFinite() {
			cost += unbounded
		} else if !isAffine(r.poly(part)) {
			cost += nonlinear
		}
		return part.Args()
	})
	for _, need := range r.allNeeds([]expr{e}) {
		if !r.enclose(need).IsFinite() {
			cost += unbounded
		}
	}
	return cost
}

// samples returns the same few points of a box every time: scattered ones, then some on its faces.
func samples(box formula.Box) []formula.Box {
	const count, grid = 48, 1024
	random, points := rand.NewPCG(1, 2), make([]formula.Box, count)
	for k := range points {
		for _, side := range box {
			share := float64(random.Uint64()%grid+1) / (grid + 1)
			if k >= count/2 && random.Uint64()%3 > 0 {
				share = float64(random.Uint64() % 2)
			}
			points[k] = append(points[k], between(side.Lo, side.Hi, share))
		}
	}
	return points
}

func between(a, b, share float64) interval.Interval {
	return interval.Point(min(max(float64(a*(1-share))+float64(b*share), min(a, b)), max(a, b)))
}
