package interval

import (
	"math"
	"testing"

	"github.com/relu2onnx/relu2onnx/internal/testkit/bigmath"
	"github.com/relu2onnx/relu2onnx/internal/testkit/short"
)

func TestCosineSumHoldsTheExactSum(t *testing.T) {
	r := seeded()
	for trial := range short.Trials(1000) {
		var sum CosineSum
		want, allowed := bigmath.New(0), 0.0
		for range 1 + trial%3*trial%7 {
			w, x := Point(math.Abs(randomFloat(r, -40, 0))), Point(randomFloat(r, -60*(trial%2), 4))
			if r.IntN(3) == 0 { // at or near a zero or a peak
				x = x.Shift(float64(r.IntN(9)-4) / 2)
			}
			if r.IntN(3) == 0 {
				w, x = w.Widen(w.Lo*0x1p-45), x.Widen(0x1p-45)
			}
			sum.Add(w, x)
			end := func(a Interval) float64 { return [2]float64{a.Lo, a.Hi}[r.IntN(2)] }
			want = bigmath.Add(want, bigmath.Mul(bigmath.New(end(w)), bigmath.CosPi(bigmath.New(end(x)))))
			allowed += 3*w.Width() + w.Hi*(7*x.Width()+64*unit)
		}
		if got := sum.Enclosure(); !holds(got, want) || got.Width() > allowed {
			t.Fatalf("trial %d: got %v, want %.20g within %g", trial, got, want, allowed)
		}
	}
}
