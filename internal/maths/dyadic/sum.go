// Package dyadic is the algebra of sums of B-splines on dyadic grids, and bounds their distance from a
// formula. With the box mapped onto [0, 1]^d and N the cardinal B-spline of degree m, a term of level k is
//
//	alpha N(2^k x_1 - j_1) ... N(2^k x_d - j_d),   -m <= j_i < 2^k
package dyadic

import (
	"math"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// The limits of a [Sum].
const (
	MaxDims   = 3
	MaxDegree = 8
	MaxLevel  = 40
)

// Term is one B-spline of a [Sum], with its coefficient.
type Term struct {
	Level       int
	Index       Index
	Coefficient float64
}

// Sum is a sum of terms of one degree. It is immutable.
type Sum struct {
	*Frame
	Degree       int
	Halves       Halves
	Levels       [][]Term // each by ascending index
	Coefficients map[Cell]float64
}

// NewSum sorts the terms of each level, of which no two may have the same index.
func NewSum(frame *Frame, degree int, levels [][]Term) *Sum {
	s := &Sum{frame, degree, HalvesOf(degree), levels, map[Cell]float64{}}
	for _, terms := range levels {
		slices.SortFunc(terms, func(a, b Term) int { return a.Index.Compare(b.Index) })
		for _, term := range terms {
			s.Coefficients[Cell{term.Level, term.Index}] = term.Coefficient
		}
	}
	return s
}

// Local returns the local coefficients of a cell, from the terms of its own level.
func (s *Sum) Local(c Cell) Tensor {
	dims := s.Dims
	return tabulate(dims, s.Degree+1, func(l Index) interval.Interval {
		return interval.Point(s.Coefficients[Cell{c.Level, c.At.Plus(l, -s.Degree, dims)}])
	})
}

// Frame is a formula with one output, on a box where it is defined.
type Frame struct {
	Program *formula.Program
	Box     formula.Box
	Dims    int
	Finest  int // the last level whose samples float64 tells well apart
}

// NewFrame takes a box of up to [MaxDims] sides, each of some width.
func NewFrame(program *formula.Program, box formula.Box) *Frame {
	f := &Frame{program, box, len(box), MaxLevel}
	for _, side := range box {
		const freeBits = 4 // a box this near 0, in bits of its width, loses no level
		_, offset := math.Frexp(side.Mag() / side.Width())
		f.Finest = min(f.Finest, MaxLevel+freeBits-offset)
	}
	return f
}

// Cell is one of the 2^(level d) equal boxes into which a level cuts the whole.
type Cell struct {
	Level int
	At    Index
}

// Width encloses the length of a side of the box.
func (s *Frame) Width(axis int) interval.Interval {
	side := s.Box[axis]
	return interval.Point(side.Hi).Shift(-side.Lo)
}

// coordinate encloses the point that lies the fraction t of the way across a cell.
func (s *Frame) coordinate(c Cell, axis int, t interval.Interval) interval.Interval {
	side := s.Box[axis]
	x := t.Shift(float64(c.At[axis])).Ldexp(-c.Level).Mul(s.Width(axis)).Shift(side.Lo)
	x, _ = x.Intersect(side) // both hold the point
	return x
}

// OnGrid returns f at every point of the cell whose fractions are all among the nodes.
func (s *Frame) OnGrid(c Cell, nodes []interval.Interval, f func(formula.Box) interval.Interval) Tensor {
	coordinates := make([]interval.Interval, 0, s.Dims*(len(nodes)+1))
	for axis := range s.Dims {
		for _, t := range nodes {
			coordinates = append(coordinates, s.coordinate(c, axis, t))
		}
	}
	point := coordinates[len(coordinates):cap(coordinates)]
	return tabulate(s.Dims, len(nodes), func(i Index) interval.Interval {
		for axis := range point {
			point[axis] = coordinates[axis*len(nodes)+int(i[axis])]
		}
		return f(point)
	})
}

// Enclose encloses the formula on part of the box.
func (s *Frame) Enclose(part formula.Box) interval.Interval {
	var y [1]interval.Interval
	s.Program.EncloseChecked(part, y[:])
	return y[0]
}
