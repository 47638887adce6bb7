package gridtest

import (
	"math"
	"math/big"
	"math/rand/v2"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/analysis/grid"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
)

// Axis returns ascending points. Their steps differ by a factor of up to 2^uneven.
func Axis(rng *rand.Rand, points, uneven int) []float64 {
	axis := []float64{float64(rng.IntN(41)-30) / 10}
	for len(axis) < points {
		axis = append(axis, axis[len(axis)-1]+math.Ldexp(0.3+rng.Float64()/4, -rng.IntN(uneven+1)))
	}
	return axis
}

// Tabulate returns the grid of some functions.
func Tabulate(axes [][]float64, outputs ...func(x []float64) float64) *grid.Grid {
	points := [][]float64{nil}
	for _, axis := range axes {
		var longer [][]float64
		for _, p := range points {
			for _, x := range axis {
				longer = append(longer, append(slices.Clone(p), x))
			}
		}
		points = longer
	}
	g := &grid.Grid{Variables: formula.DefaultNames(len(axes)), Axes: axes, Values: make([][]float64, len(outputs))}
	for j, f := range outputs {
		for _, p := range points {
			g.Values[j] = append(g.Values[j], f(p))
		}
	}
	return g
}

// Exact returns the outputs of a grid's interpolant at x.
func Exact(g *grid.Grid, rule grid.Interpolation, x []float64) []*big.Rat {
	weights := []*big.Rat{rat(1)}
	for a, axis := range g.Axes {
		var finer []*big.Rat
		own := cardinals(axis, rule, x[a])
		for _, w := range weights {
			for _, v := range own {
				finer = append(finer, new(big.Rat).Mul(w, v))
			}
		}
		weights = finer
	}
	outputs := make([]*big.Rat, len(g.Values))
	for j, values := range g.Values {
		outputs[j] = new(big.Rat)
		for i, w := range weights {
			if w.Sign() != 0 {
				outputs[j].Add(outputs[j], new(big.Rat).Mul(w, rat(values[i])))
			}
		}
	}
	return outputs
}

// cardinals returns the weight of each point's value in the interpolant at x. They are
// the weights that give every function of a basis its own value there.
func cardinals(axis []float64, rule grid.Interpolation, x float64) []*big.Rat {
	if rule == grid.Linear {
		i, _ := slices.BinarySearch(axis[1:len(axis)-1], x)
		weights := slices.Repeat([]*big.Rat{rat(0)}, len(axis))
		weights[i+1] = new(big.Rat).Quo(power(x, axis[i], 1), power(axis[i+1], axis[i], 1))
		weights[i] = new(big.Rat).Sub(rat(1), weights[i+1])
		return weights
	}
	// The basis is 1, x, x^2, x^3 and a truncated cube at each point but the two at either end.
	rows := make([][]*big.Rat, len(axis))
	for k := range rows {
		for _, at := range append(slices.Clone(axis), x) {
			value := power(at, 0, k%4)
			if k >= 4 {
				value = power(max(at, axis[k-2]), axis[k-2], 3)
			}
			rows[k] = append(rows[k], value)
		}
	}
	return solve(rows)
}

// solve takes a regular system, each row with its right side last.
func solve(rows [][]*big.Rat) (solution []*big.Rat) {
	for k := range rows {
		pivot := k + slices.IndexFunc(rows[k:], func(row []*big.Rat) bool { return row[k].Sign() != 0 })
		rows[k], rows[pivot] = rows[pivot], rows[k]
		for i, row := range rows {
			if i != k && row[k].Sign() != 0 {
				factor := new(big.Rat).Quo(row[k], rows[k][k])
				for j := k; j < len(row); j++ {
					row[j].Sub(row[j], new(big.Rat).Mul(factor, rows[k][j]))
				}
			}
		}
	}
	for k, row := range rows {
		solution = append(solution, new(big.Rat).Quo(row[len(rows)], row[k]))
	}
	return solution
}

// power returns (x - from)^n.
func power(x, from float64, n int) *big.Rat {
	result, base := rat(1), new(big.Rat).Sub(rat(x), rat(from))
	for range n {
		result.Mul(result, base)
	}
	return result
}

func rat(x float64) *big.Rat { return new(big.Rat).SetFloat64(x) }
