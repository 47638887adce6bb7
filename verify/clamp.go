package verify

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/base/progress"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/network"
	"github.com/relu2onnx/relu2onnx/verify/proof"
)

// Clamps reports whether the weights prove that the network clips its inputs to the box, in every
// runtime. A bound on the box then also holds outside it, against the target at the nearest point
// of the box. See [proof.Clip] for inputs so large that they overflow, and for the last digit of the ends.
func Clamps(n *network.Network, box formula.Box) bool { return proof.Clip(n, box) != nil }

// How many inputs outside the box are tried, and how far out: from 2^-nearest to 2^furthest times the size of a side's ends, or 1.
const (
	outsideInputs     = 512
	nearest, furthest = 16, 100
)

// escape returns an input outside the box at which our evaluator is further than the limit from the
// target at the nearest point of the box, though at that point it is not. It returns nil if it finds none.
func (s searcher) escape(ctx context.Context, limit float64) ([]float64, error) {
	random := rand.New(rand.NewPCG(0, 0))
	outside, clipped := make([][]float64, outsideInputs), make([][]float64, outsideInputs)
	for i := range outside {
		outside[i] = s.space.outside(random)
		clipped[i] = s.space.point(func(j int, _ interval.Interval) float64 { return outside[i][j] })
	}
	probes, err := s.measure(ctx, progress.Start(ctx, "trying inputs outside the box", outsideInputs), clipped)
	if err != nil {
		return nil, err
	}
	y, err := s.network.Evaluate(slices.Concat(outside...))
	if err != nil {
		return nil, err
	}
	for i, p := range probes {
		if p.error <= limit && p.errorOf(y[i*len(p.y):]) > limit {
			return outside[i], nil
		}
	}
	return nil, nil
}

// outside draws an input that leaves one side, unless its distance to that side's ends would overflow.
func (s space) outside(random *rand.Rand) []float64 {
	x, axis := s.uniform(random), random.IntN(len(s.sides))
	side := s.sides[axis]
	reach := math.Ldexp(max(side.Mag(), 1), random.IntN(nearest+furthest)-nearest)
	if reach+side.Mag() < s.dtype.Max()/2 {
		x[axis] = s.dtype.Round([]float64{side.Lo - reach, side.Hi + reach}[random.IntN(2)])
	}
	return x
}
