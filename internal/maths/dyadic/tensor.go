package dyadic

import (
	"cmp"
	"iter"

	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// Index holds one whole number for each axis. Those past the dimension are 0.
type Index [MaxDims]int64

// Compare orders indices by their axes in turn.
func (i Index) Compare(j Index) int {
	axis := 0
	for axis < MaxDims-1 && i[axis] == j[axis] {
		axis++
	}
	return cmp.Compare(i[axis], j[axis])
}

// Plus returns i + j + shift on the first dims axes.
func (i Index) Plus(j Index, shift, dims int) Index {
	for axis := range dims {
		i[axis] += j[axis] + int64(shift)
	}
	return i
}

// Cube yields {0, ..., side-1}^dims in ascending order.
func Cube(dims, side int) iter.Seq[Index] {
	return Grid(dims, Index{}.Plus(Index{}, side, dims))
}

// Grid yields the indices from 0 that lie below the sides on every axis, in ascending order.
func Grid(dims int, sides Index) iter.Seq[Index] {
	return func(yield func(Index) bool) {
		for i := (Index{}); i[0] < sides[0] && yield(i); {
			axis := dims - 1
			for i[axis]++; axis > 0 && i[axis] == sides[axis]; i[axis]++ {
				i[axis] = 0
				axis--
			}
		}
	}
}

// Volume returns side^dims.
func Volume(dims, side int) int {
	n := 1
	for range dims {
		n *= side
	}
	return n
}

// Tensor holds one value for each index of a [Cube], in its order.
type Tensor []interval.Interval

// tabulate returns f at each index of a [Cube].
func tabulate(dims, side int, f func(Index) interval.Interval) Tensor {
	t := make(Tensor, 0, Volume(dims, side))
	for i := range Cube(dims, side) {
		t = append(t, f(i))
	}
	return t
}

// Matrix is a list of rows.
type Matrix [][]interval.Interval

// Times applies a matrix along each axis. Each step consumes the first axis and
// appends the new one, so the last step restores their order.
func (t Tensor) Times(dims int, along func(axis int) Matrix) Tensor {
	for axis := range dims {
		m := along(axis)
		rest := len(t) / len(m[0])
		next := make(Tensor, 0, rest*len(m))
		for r := range rest {
			for _, row := range m {
				var sum interval.Interval
				for l, entry := range row {
					switch value, zero := t[l*rest+r], (interval.Interval{}); {
					case entry == zero || value == zero:
					case entry.IsPoint():
						sum = sum.Add(value.Scale(entry.Lo))
					default:
						sum = sum.Add(entry.Mul(value))
					}
				}
				next = append(next, sum)
			}
		}
		t = next
	}
	return t
}

// Everywhere returns m for every axis.
func (m Matrix) Everywhere(int) Matrix { return m }

// Minus returns t - u, in the storage of t.
func (t Tensor) Minus(u Tensor) Tensor {
	for i := range t {
		t[i] = t[i].Sub(u[i])
	}
	return t
}

// Hull encloses all the values.
func (t Tensor) Hull() interval.Interval { return interval.Hull(t) }
