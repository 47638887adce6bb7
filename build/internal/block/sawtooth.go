package block

import (
	"math"

	"github.com/relu2onnx/relu2onnx/internal/analysis/certificate"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// Sawtooth returns the hat function applied to z the given number of times
// (Lemma 3.5). The hat rises from 0 to 1 on [0, 1/2], falls back on [1/2, 1] and
// is 0 elsewhere. The block adds no error, but each fold doubles the one in z.
func (c *Circuit) Sawtooth(z Signal, folds int) Signal { return c.sawtooth(z, folds)[folds] }

// Zigzag returns the distance from w to the nearest even integer, as sawtooth(s, |w|/2^s) for |w| <= 2^s.
// It also returns the hints for its folds, given the phase of w as that of a wave.
func (c *Circuit) Zigzag(w Signal, phase float64) (Signal, certificate.Block) {
	folds := interval.ShrinkExponent(w.Range().Mag())
	stages := c.sawtooth(c.Abs(w).Scale(math.Ldexp(1, -folds)), folds)
	// On w + 2^(s+1), a fold with the step 2^s gives |w|.
	hint := certificate.Block{Phase: phase + math.Ldexp(2, folds)}
	for j, z := range stages {
		step := math.Ldexp(1, folds-j)
		folded := z.Scale(step)
		hint.Folds = append(hint.Folds, certificate.Fold{Arg: describe(certificate.Block{}, folded, w).Args[0], Value: formOf(folded), Step: step})
		w = folded
	}
	return stages[folds], hint
}

// sawtooth returns z after each number of folds, from 0 on.
func (c *Circuit) sawtooth(z Signal, folds int) (stages []Signal) {
	a := c.foldArithmetic(z, folds)
	for range folds {
		stages = append(stages, z)
		z = c.hinges(z, a, []Hinge{{Knot: 0}, {Knot: 0.5}, {Knot: 1}}).Combine(2, -4, 2)
		z = z.Narrow(interval.Interval{Lo: 0, Hi: 1})
	}
	if a == exact {
		z = c.hinges(z, exact, []Hinge{{}}).Combine(1)
	}
	return append(stages, z)
}

// foldArithmetic reports whether the folds of z are exact in every order.
//
// They are when z is one neuron whose value t, of p digits, lies in [0, 1]. The
// neurons after it are t, b = relu(t - 1/2) and 0, and each row of the next fold
// adds 2t, -4b and -k, with k one of 0, 1/2 and 1.
//
//	t <  1/2: b = 0, and 2t - k is exact (Sterbenz) or negative, which relu erases.
//	t >= 1/2: b is exact, 2t is a multiple of 2^(1-p), and 4b of 2^(2-p). The
//	          partial sum 4b + k is below 4, and the others are at most 2.
//
// So the next t is again a number of the type in [0, 1]. Unit weights scale each
// fold by 1/4. The quantities above are multiples of 2^(-p-2) unless t < 1/8, so
// while that stays normal, underflow can only exchange one small t for another.
func (c *Circuit) foldArithmetic(z Signal, folds int) arithmetic {
	if !z.isNeuron() || !(interval.Interval{Lo: 0, Hi: 1}).Encloses(z.Reach()) {
		return rounds
	}
	if math.Ldexp(c.Type().Roundoff(), -2*folds-4) < c.Type().Tiny() {
		return rounds
	}
	return exact
}
