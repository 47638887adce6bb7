package formula_test

import (
	"fmt"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// compile returns the program for text on a domain, and that domain's box
// rounded outward.
func compile(tb testing.TB, text, domain string) (*formula.Program, formula.Box) {
	tb.Helper()
	d, err := formula.ParseDomain(domain)
	if err != nil {
		tb.Fatal(err)
	}
	p, err := formula.Compile(d.Names(), formula.MustParse(text))
	if err != nil {
		tb.Fatal(err)
	}
	box, err := d.Box(nil, 64)
	if err != nil {
		tb.Fatal(err)
	}
	return p, box
}

func enclose(p *formula.Program, box formula.Box) (interval.Interval, error) {
	var out [1]interval.Interval
	err := p.Enclose(box, out[:])
	return out[0], err
}

// repeat joins n copies of a pattern, with # replaced by 1 to n.
func repeat(pattern, separator string, n int) string {
	parts := make([]string, n)
	for i := range parts {
		parts[i] = strings.ReplaceAll(pattern, "#", fmt.Sprint(i+1))
	}
	return strings.Join(parts, separator)
}

// randomFormula draws from the whole language, in the variables x and y.
func randomFormula(rng *rand.Rand, depth int) *formula.Expr {
	pick := func(texts ...string) *formula.Expr { return formula.MustParse(texts[rng.IntN(len(texts))]) }
	if depth == 0 || rng.IntN(8) == 0 {
		if rng.IntN(8) == 0 {
			return formula.Number(big.NewRat(rng.Int64N(41)-20, 1+rng.Int64N(9)))
		}
		return pick("x", "x", "x", "x", "y", "y", "pi", "e", "1", "0.3")
	}
	next := func() *formula.Expr { return randomFormula(rng, depth-1) }
	last := formula.OpWhere
	if rng.IntN(2) == 0 {
		last = formula.OpPow
	}
	switch op := formula.OpNeg + formula.Op(rng.IntN(int(last-formula.OpNeg)+1)); op {
	case formula.OpAdd, formula.OpSub, formula.OpMul, formula.OpDiv, formula.OpMin, formula.OpHypot, formula.OpAtan2:
		return formula.Apply(op, next(), next())
	case formula.OpPow:
		if rng.IntN(4) == 0 {
			return formula.Apply(op, next(), next())
		}
		return formula.Apply(op, next(), pick("2", "3", "-1", "-2", "0", "0.7", "2.5"))
	case formula.OpMax, formula.OpClip, formula.OpLogSumExp:
		return formula.Apply(op, next(), next(), next())
	case formula.OpSawtooth, formula.OpBSpline:
		return formula.Apply(op, pick("1", "2", "3", "5"), next())
	case formula.OpWhere:
		return formula.Apply(op, formula.Apply(formula.OpLess+formula.Op(rng.IntN(4)), next(), next()), next(), next())
	case formula.OpWeierstrass:
		return formula.Apply(op, pick("0.01", "1/64"), pick("3", "1.5", "0.5"), next())
	default:
		return formula.Apply(op, next())
	}
}

// randomSide favours round ends, where kinks and the edges of domains lie.
func randomSide(rng *rand.Rand) interval.Interval {
	lo := float64(rng.IntN(17)-8) / 4
	if rng.IntN(2) == 0 {
		lo += rng.Float64()
	}
	widths := []float64{0, 0x1p-30, 0x1p-6, 0.25, 1, 3}
	return interval.Interval{Lo: lo, Hi: lo + widths[rng.IntN(len(widths))]}
}

func randomPoint(rng *rand.Rand, side interval.Interval) float64 {
	inside := min(side.Lo+rng.Float64()*(side.Hi-side.Lo), side.Hi)
	return []float64{side.Lo, side.Hi, side.Mid(), inside, inside}[rng.IntN(5)]
}
