package unary

import (
	"math"
	"testing"
)

func TestBracketFindsTheLongestCell(t *testing.T) {
	const maxTrials = 32
	// Each strain passes 1 at a length of 1.
	for name, strain := range map[string]func(h float64) float64{
		"proportional":     func(h float64) float64 { return h },
		"steeper":          func(h float64) float64 { return h * math.Sqrt(h) },
		"flat at first":    func(h float64) float64 { return max(h, 0.999) },
		"flat, then steep": func(h float64) float64 { return max(h*h*h, 0.999) },
		"a jump":           func(h float64) float64 { return 0.5 + 9*math.Floor(min(h, 1)) },
	} {
		for _, guess := range []float64{0.02, 0.7, 0.99, 1.01, 1.5, 40} {
			b := newBracket(0)
			for hi := guess; !b.isTight() && b.trials < maxTrials; hi = b.aim() {
				b.add(trial{hi, strain(hi)})
			}
			if !b.isTight() || b.good.hi > 1 || b.good.hi < 1-shortfall {
				t.Errorf("%s, from %v: a length of %v after %d trials", name, guess, b.good.hi, b.trials)
			}
		}
	}
}
