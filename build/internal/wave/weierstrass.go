package wave

import (
	"cmp"
	"context"
	"fmt"

	"github.com/relu2onnx/relu2onnx/build/internal/block"
	"github.com/relu2onnx/relu2onnx/internal/analysis/certificate"
	"github.com/relu2onnx/relu2onnx/internal/base/progress"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// MaxCosines is the largest number of terms that [Weierstrass] sums.
const MaxCosines = 1000

// Weierstrass returns the sum of p^j cos(a^j pi z) over j >= 0, for 0 < p < 1. The
// terms run one after another beside a running sum. Those from the n-th on are left
// out, and add up to at most p^n/(1-p). f is that function as a formula, for the stated program, or nil
// inside [block.Circuit.Opaque].
func Weierstrass(ctx context.Context, c *block.Circuit, z block.Signal, p, a interval.Interval, f *formula.Expr, tolerance float64) (block.Signal, error) {
	type wave struct{ amplitude, frequency interval.Interval }
	var waves []wave
	next := wave{interval.Point(1), interval.Point(1)}
	tail := func() float64 { return next.amplitude.Div(p.Neg().Shift(1)).Hi }
	// A wave that is faster or fainter than the type can resolve would only add rounding.
	resolved := func() bool {
		return next.frequency.Hi*z.Range().Mag()*c.Type().Roundoff() < 1 && next.amplitude.Hi > c.Type().Roundoff()
	}
	for tail() > tolerance/2 && resolved() {
		if len(waves) == MaxCosines {
			return block.Signal{}, fmt.Errorf("the Weierstrass series needs more than %d terms: lower p or raise eps", MaxCosines)
		}
		waves = append(waves, next)
		next = wave{next.amplitude.Mul(p), next.frequency.Mul(a)}
	}

	defer c.NotBefore(c.Floor())
	stage := progress.Start(ctx, "summing cosines", len(waves))
	var sum block.Signal
	var node certificate.Node
	if f != nil {
		node.Target = f.String()
	}
	for j, w := range waves {
		if j > 0 {
			sum = c.Store(sum)
			c.NotBefore(max(c.Floor(), sum.Level()))
		}
		const minShare = 1.0 / 8 // empirical: an overspent tolerance must not make the later terms huge
		share := max(tolerance-tail()-sum.Error(), tolerance*minShare) / float64(len(waves)-j)
		weight, function := term(f, j)
		cos, err := CosPi(ctx, c, z, Wave{Rate: w.frequency, Formula: function}, share/w.amplitude.Hi)
		if err = cmp.Or(err, c.Err()); err != nil {
			return block.Signal{}, err
		}
		sum, node.Terms = sum.Add(cos.Times(w.amplitude)), append(node.Terms, cos.Term(weight))
		stage.Add(1)
	}
	return c.StateSum(node, sum).Retarget(interval.AddUp(sum.Error(), tail())), nil
}

// term returns p^j and cos(a^j pi t) of a Weierstrass function, unless that is nil.
func term(f *formula.Expr, j int) (weight certificate.Number, function *formula.Expr) {
	if f == nil {
		return weight, nil
	}
	power := func(arg int) *formula.Expr {
		return formula.Apply(formula.OpPow, f.Args()[arg], formula.Float(float64(j)))
	}
	rate := formula.Apply(formula.OpMul, power(1), formula.Apply(formula.OpPi))
	return block.Exactly(power(0)), formula.Apply(formula.OpCos, formula.Apply(formula.OpMul, rate, block.Variable))
}
