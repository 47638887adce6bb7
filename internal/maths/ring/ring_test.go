package ring_test

import (
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/internal/maths/ring"
)

// Each poly is followed by its value at one point, in rational arithmetic.
func TestPolysKeepTheirValues(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for range 100 {
		r, point := ring.New(), map[string]*formula.Expr{}
		polys, values := []ring.Poly{r.Float(-0.75)}, []*big.Rat{big.NewRat(-3, 4)}
		for _, name := range []string{"x", "y"} {
			value := big.NewRat(1+rng.Int64N(100), 101)
			polys = append(polys, r.NewAtom(&ring.Atom{Expr: formula.Var(name), Value: interval.Interval{Hi: 1}}))
			values, point[name] = append(values, value), formula.Number(value)
		}
		for range 8 {
			i, j := rng.IntN(len(polys)), rng.IntN(len(polys))
			p, q, a, b := polys[i], polys[j], values[i], values[j]
			switch op := rng.IntN(5); {
			case op == 0 && b.Sign() != 0:
				p, a = r.Div(p, q), new(big.Rat).Quo(a, b)
			case op == 1:
				if !r.Equal(r.Mul(p, q), r.Distribute(p, q)) {
					t.Fatalf("%v times %v is not the same once multiplied out", p.Expr(), q.Expr())
				}
				p, a = r.Mul(p, q), new(big.Rat).Mul(a, b)
			case op == 2:
				p, a = r.Sub(p, q), new(big.Rat).Sub(a, b)
			default:
				p, a = r.Add(p, q), new(big.Rat).Add(a, b)
			}
			got, ok := p.Expr().Substitute(point).Rat()
			if !ok || got.Cmp(a) != 0 || !p.Enclose().Encloses(interval.FromRat(a)) || r.Equal(p, q) && a.Cmp(b) != 0 {
				t.Fatalf("%v is %v at %v, want %v", p.Expr(), got, point, a)
			}
			polys, values = append(polys, p), append(values, a)
		}
	}
}
