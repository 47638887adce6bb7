package book

import (
	"math"
	"math/big"

	"github.com/relu2onnx/relu2onnx/build/internal/wave"
	"github.com/relu2onnx/relu2onnx/build/spec"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// This file holds the theorems' size formulas. They go into reports, and no
// network or bound depends on them.

// amount is a positive number in a size formula. Powers of the radius leave the
// range of float64, and rounding away from zero keeps 1 + tiny above 1.
type amount struct{ *big.Float }

func size(x float64) amount { return amount{blank().SetFloat64(math.Abs(x))} }

func blank() *big.Float { return new(big.Float).SetPrec(256).SetMode(big.AwayFromZero) }

func (a amount) plus(b amount) amount  { return amount{blank().Add(a.Float, b.Float)} }
func (a amount) times(b amount) amount { return amount{blank().Mul(a.Float, b.Float)} }
func (a amount) over(b amount) amount  { return amount{blank().Quo(a.Float, b.Float)} }
func (a amount) exceedsOne() bool      { return a.Cmp(big.NewFloat(1)) > 0 }
func (a amount) floorLog() int         { return a.MantExp(nil) - 1 }

func (a amount) ceilLog() int {
	if a.MinPrec() == 1 {
		return a.floorLog()
	}
	return a.floorLog() + 1
}

// theoremEps returns eps within the theorems' precondition, eps < 1/2.
func theoremEps(eps float64) amount {
	return size(min(max(eps, math.SmallestNonzeroFloat64), math.Nextafter(0.5, 0)))
}

// reference returns the sizes of a theorem that states no count of nonzeros. Every
// network has at most L W (W+1).
func reference(name string, depth, width int) *spec.Reference {
	return &spec.Reference{Name: name, Depth: depth, Width: width, Nonzeros: depth * width * (width + 1), MaxWeight: 1}
}

// affineDepth is Da of Corollary 3.2.
func affineDepth(a amount) int {
	if !a.exceedsOne() {
		return 1
	}
	return a.floorLog() + 5
}

// shiftDepth is what Lemma 3.10 pays to map an interval other than [-1, 1] onto it.
func shiftDepth(centre, radius float64) int {
	if centre == 0 && radius == 1 {
		return 0
	}
	return affineDepth(size(max(1, math.Abs(centre))).over(size(radius)))
}

func squareReference(eps amount) *spec.Reference {
	k := max(1, (size(1).over(eps).ceilLog()+1)/2-1)
	return &spec.Reference{Name: "Proposition 3.1", Depth: k + 1, Width: 3, Nonzeros: 8*k - 1, MaxWeight: 1}
}

func multiplyReference(radius, eps amount) *spec.Reference {
	area := size(1)
	if radius.exceedsOne() {
		area = radius.times(radius)
	}
	k := (area.over(eps).ceilLog() + 2) / 2
	r := &spec.Reference{Name: "Proposition 3.2", Depth: k + 2, Width: 5, Nonzeros: 15*k + 14, MaxWeight: 1}
	if area.exceedsOne() {
		r.Depth += area.floorLog() + 4
		r.Nonzeros += 9*area.floorLog() + 25
	}
	return r
}

// polynomialDepth is that of Proposition 3.3.
func polynomialDepth(coefficients []interval.Interval, radius float64, eps amount) int {
	n, depth, largest := len(coefficients)-1, 0, 1.0
	for _, a := range coefficients {
		depth, largest = depth+affineDepth(size(a.Mid())), max(largest, math.Abs(a.Mid()))
	}
	if n <= 1 {
		return affineDepth(size(largest))
	}
	t := size(max(1, math.Ceil(radius)))
	mu := eps.over(size(largest).times(size(float64((n - 1) * (n - 1)))))
	for range n - 2 {
		mu = mu.over(t)
	}
	power, lower := size(1), size(0) // T^(i-1), and the sum of the powers below it
	for i := 1; i < n; i++ {
		depth += 2 + multiplyReference(power.times(t).plus(mu.times(lower)), mu).Depth
		power, lower = power.times(t), lower.plus(power)
	}
	return depth
}

// smoothDegree is the degree of Lemma 3.7's interpolant.
func smoothDegree(eps amount) int { return size(2).over(eps).ceilLog() }

// smoothDepth is that of Lemma 3.7, given the interpolant's leading coefficients.
// Those left out count as at most 1.
func smoothDepth(leading []interval.Interval, eps amount) int {
	coefficients := make([]interval.Interval, smoothDegree(eps)+1)
	copy(coefficients, leading)
	return polynomialDepth(coefficients, 1, eps.over(size(2)))
}

// cosineDepth is that of Theorem 3.2 for cos(pi (rate x - lag)).
func cosineDepth(rate, lag, radius float64, eps amount) int {
	const c = 6 / (math.Pi * math.Pi * math.Pi) // keeps the coefficients of c cos(pi z) within 1
	depth := smoothDepth(nil, eps.times(size(c))) + 6
	if halfTurns := size(rate).times(size(max(1, radius))).plus(size(math.Remainder(lag, 2))); halfTurns.exceedsOne() {
		depth += 3*halfTurns.ceilLog() + 9
	}
	return depth
}

// stitchDepth is that of Lemma 3.9 for cells of length 1 at most.
func stitchDepth(patches []int, span interval.Interval, eps amount) int {
	g := size(max(span.Mag(), 2*float64(len(patches)+1)/span.Width()))
	hat, product := 6+g.times(g).floorLog(), multiplyReference(size(7.0/6), eps.over(size(3))).Depth
	depth := 0
	for _, patch := range patches {
		depth += max(patch, hat) + product
	}
	return depth
}

func textureReference(warp, envelope int, frequency, radius, eps float64) *spec.Reference {
	quarter := theoremEps(eps / 4)
	depth := max(warp+cosineDepth(frequency/math.Pi, 0, 1.5, quarter), envelope) + multiplyReference(size(1.5), quarter).Depth
	width := 32
	if radius <= 1 {
		width = 18
	}
	return reference("the texture construction", depth, width)
}

// weierstrassDepth returns 0 if the construction has more terms than a network may.
func weierstrassDepth(p, a, radius, eps float64) int {
	each := eps * (1 - p) / 2
	depth, rate := 0, 1.0
	for j, amplitude := 0, 1.0; amplitude > each; j, amplitude = j+1, amplitude*p {
		if j == wave.MaxCosines {
			return 0
		}
		depth += cosineDepth(rate, 0, radius, theoremEps(each))
		rate = min(rate*a, math.MaxFloat64)
	}
	return depth
}
