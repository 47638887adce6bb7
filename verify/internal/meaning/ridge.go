package meaning

import (
	"math/big"

	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
)

// mergeAllWaves returns p with at most one wave in each term. It is used only on a difference that has to
// vanish, as each product of n waves has 2^(n-1) terms.
func (r *algebra) mergeAllWaves(p poly) poly {
	var parts []poly
	for _, t := range p {
		waves, rest := r.Split(t, isWave)
		parts = append(parts, r.Distribute(rest, r.mergeWaves(waves)))
	}
	return r.Add(parts...)
}

func isWave(f factor) bool {
	return (f.Op == formula.OpSin || f.Op == formula.OpCos) && !f.Constant && f.Power > 0
}

// mergeWaves writes a product of a few sines and cosines as a sum of them, one factor at a time:
//
//	2 cos a cos b = cos(a+b) + cos(a-b)     2 cos a sin b =  sin(a+b) - sin(a-b)
//	2 sin a cos b = sin(a+b) + sin(a-b)     2 sin a sin b = -cos(a+b) + cos(a-b)
func (r *algebra) mergeWaves(product poly) poly {
	const maxWaves = 1 << 8
	type wave struct {
		angle poly
		sign  int64
	}
	waves, sines := []wave{{nil, 1}}, false // the sum is their mean
	for f := range product.Factors {
		for range f.Power {
			if len(waves) == maxWaves {
				return product
			}
			plus, minus := int64(1), int64(1)
			if f.Op == formula.OpSin {
				if plus, minus = 1, -1; sines {
					plus, minus = -1, 1
				}
				sines = !sines
			}
			var next []wave
			for _, w := range waves {
				next = append(next, wave{r.Add(w.angle, f.Args[0]), plus * w.sign}, wave{r.Sub(w.angle, f.Args[0]), minus * w.sign})
			}
			waves = next
		}
	}
	op := formula.OpCos
	if sines {
		op = formula.OpSin
	}
	parts := make([]poly, len(waves))
	for i, w := range waves {
		parts[i] = r.Mul(r.apply(op, w.angle), r.Rational(big.NewRat(w.sign, int64(len(waves)))))
	}
	return r.Add(parts...)
}
