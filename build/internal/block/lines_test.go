package block_test

import (
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/relu2onnx/relu2onnx/build/internal/block"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/internal/maths/polyline"
	"github.com/relu2onnx/relu2onnx/internal/testkit/claimtest"
	"github.com/relu2onnx/relu2onnx/internal/testkit/networktest"
	"github.com/relu2onnx/relu2onnx/internal/testkit/short"
)

// rationalLine has its knots at multiples of 1/7, which no float holds.
type rationalLine struct{ knots, values, slopes []*big.Rat }

func randomLine(rng *rand.Rand) rationalLine {
	l := rationalLine{values: []*big.Rat{big.NewRat(rng.Int64N(9)-4, 3)}}
	places := rng.Perm(40)[:1+rng.IntN(24)]
	slices.Sort(places)
	for range len(places) + 1 {
		l.slopes = append(l.slopes, big.NewRat(rng.Int64N(9)-4, 1+rng.Int64N(3)))
	}
	for i, place := range places {
		l.knots = append(l.knots, big.NewRat(int64(place-20), 7))
		if i > 0 {
			l.values = append(l.values, l.along(i, l.knots[i]))
		}
	}
	return l
}

func (l rationalLine) along(piece int, x *big.Rat) *big.Rat {
	from := max(piece-1, 0)
	y := new(big.Rat).Sub(x, l.knots[from])
	return y.Add(y.Mul(y, l.slopes[piece]), l.values[from])
}

func (l rationalLine) at(x *big.Rat) *big.Rat {
	piece, _ := slices.BinarySearchFunc(l.knots, x, (*big.Rat).Cmp)
	return l.along(piece, x)
}

func enclosed(numbers []*big.Rat) (all []interval.Interval) {
	for _, r := range numbers {
		all = append(all, interval.FromRat(r))
	}
	return all
}

func TestBrokenLinesAgainstRationals(t *testing.T) {
	rng := rand.New(rand.NewPCG(8, 8))
	for trial := range short.Trials(300) {
		dtype, side := networktest.Types[trial%2], interval.Interval{Lo: -float64(rng.IntN(4)), Hi: 1 + float64(rng.IntN(3))}
		var exact []rationalLine
		var lines []block.PivotedLine
		for range 1 + rng.IntN(3) {
			l := randomLine(rng)
			line := polyline.New(enclosed(l.knots), enclosed(l.values), enclosed(l.slopes))
			if rng.IntN(2) == 0 {
				line = line.Within(side, side.Lo)
			}
			pivot := rng.IntN(len(line.Knots))
			if rng.IntN(3) == 0 {
				line, pivot = line.WithKnot(0.3125)
			}
			exact, lines = append(exact, l), append(lines, block.PivotedLine{Line: line, Pivot: pivot})
		}
		c, x := block.NewCircuit([]interval.Interval{side}, block.Options{Type: dtype})
		grouping := block.Grouping{Size: rng.IntN(6), Abreast: rng.IntN(3), Stored: rng.IntN(2) == 0}
		grouping.PivotApart, grouping.Careful = rng.IntN(2) == 0, rng.IntN(2) == 0
		signals := c.BrokenLines(x[0], grouping, lines...)
		proved, err := c.Finish(signals...)
		if err != nil || proved.Total() > 1e5*dtype.Roundoff() {
			t.Fatalf("%v with %+v: %+v, %v", dtype, grouping, proved, err)
		}
		for _, runtime := range claimtest.Runtimes() {
			at := dtype.Round(side.Lo + rng.Float64()*side.Width())
			for j, y := range runtime.Run(proved.Network, []float64{at}, rng) {
				want := exact[j].at(new(big.Rat).SetFloat64(at))
				miss := interval.FromRat(new(big.Rat).Sub(want, new(big.Rat).SetFloat64(y))).Mig()
				if value := interval.FromRat(want); miss > proved.Total() || !lines[j].Range(side).Widen(1e-15).Encloses(value) {
					t.Fatalf("line %d at %v is %v, and the network gives %v under the bound %g", j, at, value, y, proved.Total())
				}
			}
		}
	}
}
