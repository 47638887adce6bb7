package verify

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/network"
)

// space is the inputs that a claim speaks of: the values of a type inside a box. The ends
// of its sides are such values.
type space struct {
	dtype network.Type
	sides formula.Box
}

func newSpace(t network.Type, variables []string, box formula.Box) (space, error) {
	s := space{t, make(formula.Box, len(box))}
	for i, side := range box {
		s.sides[i] = interval.Interval{Lo: t.RoundUp(side.Lo), Hi: t.RoundDown(side.Hi)}
		if s.sides[i].Lo > s.sides[i].Hi {
			return space{}, fmt.Errorf("the range %v of %s holds no %v: widen it", side, variables[i], t)
		}
	}
	return s, nil
}

// point returns the input nearest to the given coordinates.
func (s space) point(coordinate func(i int, side interval.Interval) float64) []float64 {
	x := make([]float64, len(s.sides))
	for i, side := range s.sides {
		x[i] = s.dtype.Round(min(max(coordinate(i, side), side.Lo), side.Hi))
	}
	return x
}

// between goes from a to b as t goes from 0 to 1, even where b-a would overflow.
func between(a, b, t float64) float64 { return float64(a*(1-t)) + float64(b*t) }

// corner returns the corner that is high in the sides for which high is true.
func (s space) corner(high func(i int) bool) []float64 {
	return s.point(func(i int, side interval.Interval) float64 {
		if high(i) {
			return side.Hi
		}
		return side.Lo
	})
}

// corners returns every corner if there are at most limit, and else so many at random.
func (s space) corners(random *rand.Rand, limit int) [][]float64 {
	var points [][]float64
	if d := len(s.sides); d < 31 && 1<<d <= limit {
		for bits := range 1 << d {
			points = append(points, s.corner(func(i int) bool { return bits>>i&1 == 1 }))
		}
		return points
	}
	for range limit {
		points = append(points, s.corner(func(int) bool { return random.IntN(2) == 1 }))
	}
	return points
}

// gridSize returns the most points a side for which a grid has at most limit points, and
// the size of that grid. A side of no width counts for nothing.
func (s space) gridSize(limit int) (perSide, size int) {
	for perSide, size = 1, 1; perSide < limit; perSide++ {
		larger := 1
		for _, side := range s.sides {
			if !side.IsPoint() && larger <= limit {
				larger *= perSide + 1
			}
		}
		if larger > limit {
			break
		}
		size = larger
	}
	return perSide, size
}

// grid returns an even grid of at most limit points.
func (s space) grid(limit int) [][]float64 {
	perSide, size := s.gridSize(limit)
	points := make([][]float64, size)
	for index := range points {
		digits := index
		points[index] = s.point(func(_ int, side interval.Interval) float64 {
			if side.IsPoint() || perSide == 1 {
				return side.Mid()
			}
			digit := digits % perSide
			digits /= perSide
			return between(side.Lo, side.Hi, float64(digit)/float64(perSide-1))
		})
	}
	return points
}

// withNeighbours returns x and the inputs one float below and above it in every coordinate.
func (s space) withNeighbours(x []float64) [][]float64 {
	x = s.point(func(i int, _ interval.Interval) float64 { return x[i] })
	return [][]float64{
		x,
		s.point(func(i int, side interval.Interval) float64 { return s.dtype.Next(x[i], side.Lo) }),
		s.point(func(i int, side interval.Interval) float64 { return s.dtype.Next(x[i], side.Hi) }),
	}
}

func (s space) uniform(random *rand.Rand) []float64 {
	return s.point(func(_ int, side interval.Interval) float64 { return between(side.Lo, side.Hi, random.Float64()) })
}

// clustered draws an input that is close, on a logarithmic scale, to 0 or to an end in each
// coordinate. That is where targets are singular, and uniform points never come.
func (s space) clustered(random *rand.Rand) []float64 {
	x := s.uniform(random)
	return s.point(func(i int, side interval.Interval) float64 {
		anchor := []float64{side.Lo, side.Hi, min(max(0, side.Lo), side.Hi)}[random.IntN(3)]
		return between(anchor, x[i], math.Ldexp(1, -random.IntN(s.dtype.Precision())))
	})
}

// sample returns count inputs: the given ones, which are at most half as many, then the
// origin, corners, a grid, and random points.
func (s space) sample(random *rand.Rand, given [][]float64, count int) [][]float64 {
	points := slices.Concat(given, s.withNeighbours(make([]float64, len(s.sides))), s.corners(random, count/16))
	points = append(points, s.grid((count-len(points))/2)...)
	for len(points) < count {
		if len(points)%4 == 0 {
			points = append(points, s.clustered(random))
		} else {
			points = append(points, s.uniform(random))
		}
	}
	return points
}
