package program

import (
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// Period says that a formula of x is h(cos(pi w)) for w = Rate*x + Phase. That is even and has
// period 2 in w, so it folds onto w in [0, 1] without any error.
type Period struct {
	Folded      *formula.Expr // h(cos(pi x))
	Rate, Phase interval.Interval
}

// FindPeriod looks for a sine or cosine, of an argument that is linear on x, through which alone f
// depends on its variable.
func FindPeriod(f *formula.Expr, x interval.Interval) (Period, bool) {
	parts := formula.Parts(f)
	innermost := slices.IndexFunc(parts, func(e *formula.Expr) bool {
		return (e.Op() == formula.OpSin || e.Op() == formula.OpCos) && !e.IsConstant()
	})
	if innermost < 0 {
		return Period{}, false
	}
	wave, name := parts[innermost], f.Variables()[0]
	with := func(other *formula.Expr) *formula.Expr {
		return formula.Replace([]*formula.Expr{f}, func(e *formula.Expr) *formula.Expr {
			if e.Op() == wave.Op() && e.Equal(wave) {
				return other
			}
			return nil
		})[0]
	}
	argument, err := FromFormula(wave.Args()[0], name)
	if err != nil || !with(formula.Apply(formula.OpPi)).IsConstant() { // the variable occurs outside the wave too
		return Period{}, false
	}
	folded := with(formula.Apply(formula.OpCos, formula.Apply(formula.OpMul, formula.Apply(formula.OpPi), formula.Var(name))))
	// A second derivative of exactly 0 on all of x proves the argument linear there.
	over := argument.Series(interval.Variable(x, 2))
	if over[2].Mag() != 0 {
		return Period{}, false
	}
	p, anchor := Period{Folded: folded, Rate: over[1].Div(interval.Pi())}, min(max(0, x.Lo), x.Hi)
	p.Phase = argument.Series(interval.Variable(interval.Point(anchor), 0))[0].Div(interval.Pi()).Sub(p.Rate.Scale(anchor))
	if wave.Op() == formula.OpSin {
		p.Phase = p.Phase.Shift(-0.5)
	}
	return p, true
}
