package checker

import (
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/network"
	"github.com/relu2onnx/relu2onnx/verify/proof"
)

func TestLineOfHinges(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	draw := func() float64 { return []float64{1, -1, 0.5, 3, rng.NormFloat64()}[rng.IntN(5)] }
	read := 0
	for range 6000 {
		rows := make([]proof.Row, 1+rng.IntN(7))
		for i := range rows {
			rows[i].Bias = draw()
			for source := range i + 1 {
				if source == 0 && rng.IntN(4) > 0 || source > 0 && (rng.IntN(4) == 0 || i == len(rows)-1) {
					rows[i].Terms = append(rows[i].Terms, network.Term{Input: source, Weight: draw()})
				}
			}
		}
		box := interval.Point(draw()).Hull(interval.Point(draw()))
		line, moved, ok := lineOf(rows, box, func(int) bool { return true })
		if !ok {
			continue
		}
		read++
		for _, x := range []float64{box.Lo, box.Hi, box.Mid(), line.Knots[rng.IntN(len(line.Knots))].Lo} {
			got, want := line.At(x).Widen(moved), lastOf(rows, x)
			if got.Width() > 1e-9 || want.Cmp(new(big.Rat).SetFloat64(got.Lo)) < 0 || want.Cmp(new(big.Rat).SetFloat64(got.Hi)) > 0 {
				t.Fatalf("%v is %s at %v, not in %v", rows, want.FloatString(20), x, got)
			}
		}
	}
	if read < 3000 || read == 6000 {
		t.Errorf("%d of 6000 blocks were read as lines", read)
	}
}

// lastOf returns the exact sum of the last row.
func lastOf(rows []proof.Row, x float64) (sum *big.Rat) {
	values := []*big.Rat{new(big.Rat).SetFloat64(x)}
	for _, row := range rows {
		sum = new(big.Rat).SetFloat64(row.Bias)
		for _, term := range row.Terms {
			product := new(big.Rat).SetFloat64(term.Weight)
			sum.Add(sum, product.Mul(product, values[term.Input]))
		}
		if values = append(values, sum); sum.Sign() < 0 {
			values[len(values)-1] = new(big.Rat)
		}
	}
	return sum
}
