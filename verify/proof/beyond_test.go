package proof

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/internal/testkit/claimtest"
	"github.com/relu2onnx/relu2onnx/internal/testkit/must"
	"github.com/relu2onnx/relu2onnx/network"
)

func TestBeyondHoldsPastTheBox(t *testing.T) {
	random, finite := rand.New(rand.NewPCG(9, 9)), 0
	specimens(t, random, 240, func(n *network.Network, box formula.Box) {
		wider := make(formula.Box, len(box))
		for i, side := range box {
			side = side.Widen(math.Ldexp(1+side.Mag(), -2-random.IntN(20)))
			wider[i] = interval.Interval{Lo: n.Type().RoundDown(side.Lo), Hi: n.Type().RoundUp(side.Hi)}
		}
		bound := must.Get(Beyond(t.Context(), n, box, wider))
		if !math.IsInf(bound, 0) {
			finite++
		}
		for _, runtime := range claimtest.Runtimes() {
			x, nearest := pointIn(wider, random), make([]float64, len(box))
			out := random.IntN(len(x))
			x[out] = []float64{wider[out].Lo, wider[out].Hi}[random.IntN(2)]
			for i, side := range box {
				x[i] = n.Type().Round(x[i])
				nearest[i] = min(max(x[i], side.Lo), side.Hi)
			}
			exact := claimtest.Exact(n, nearest)
			for j, y := range runtime.Run(n, x, random) {
				if miss := exact[j].Sub(exact[j], big.NewFloat(y)); miss.Abs(miss).Cmp(big.NewFloat(bound)) > 0 {
					t.Fatalf("at %v, past %v, the output is %.6g from that at %v, over the bound %v", x, box, miss, nearest, bound)
				}
			}
		}
	})
	if finite < trials(200) {
		t.Errorf("only %d bounds are finite", finite)
	}
}
