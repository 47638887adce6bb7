package unary

import (
	"math"
	"testing"
)

func TestBracketFindsTheLongestCellInFewTrials(t *testing.T) {
	for name, c := range map[string]struct {
		strain func(length float64) float64 // 1 at a length of 1
		most   int
	}{
		"proportional":  {func(h float64) float64 { return h }, 6},
		"steeper":       {func(h float64) float64 { return h * math.Sqrt(h) }, 12},
		"flat at first": {func(h float64) float64 { return max(h, 0.999) }, 16},
		"a jump":        {func(h float64) float64 { return 0.5 + 9*math.Floor(min(h, 1)) }, 32},
	} {
		for _, guess := range []float64{0.02, 0.7, 0.99, 1.01, 1.5, 40} {
			b := newBracket(0)
			for hi := guess; !b.isTight() && b.trials <= c.most; hi = b.aim() {
				b.add(trial{hi, c.strain(hi)})
			}
			if b.trials > c.most || b.good.hi > 1 || b.good.hi < 1-2*shortfall {
				t.Errorf("%s, from %v: a length of %v after %d trials", name, guess, b.good.hi, b.trials)
			}
		}
	}
}
