package dyadic

import (
	"math"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// Patch is a spline on one cell: a polynomial from the levels up to the cell's own,
// and a tail from the finer ones.
type Patch struct {
	Cell
	Local Tensor  // encloses the polynomial's local coefficients; nil while it waits to be split
	Tail  float64 // bounds the tail; 0 if no finer term reaches the cell
}

// Patchwork cuts a spline into patches.
type Patchwork struct {
	*Sum
	tails []map[Index]float64 // by level
}

// Patchwork bounds the tails. A level's B-splines are not negative and add up to 1,
// so on a cell they add at most the largest coefficient among those that cover it.
func (s *Sum) Patchwork() Patchwork {
	dims, tails := s.Dims, make([]map[Index]float64, max(len(s.Levels), 1))
	for level := len(s.Levels) - 1; level > 0; level-- {
		above, coarser := tails[level], make(map[Index]float64, len(s.Levels[level]))
		include := func(at Index, total float64) {
			for axis := range at {
				at[axis] /= 2
			}
			if total > coarser[at] {
				coarser[at] = total
			}
		}
		for at, tail := range above {
			include(at, tail)
		}
		outside := func(at int64) bool { return at < 0 || at >= 1<<level }
		for _, term := range s.Levels[level] {
			for offset := range Cube(dims, s.Degree+1) {
				if at := term.Index.Plus(offset, 0, dims); !slices.ContainsFunc(at[:], outside) {
					include(at, interval.AddUp(above[at], math.Abs(term.Coefficient)))
				}
			}
		}
		tails[level-1] = coarser
	}
	return Patchwork{s, tails}
}

// Root returns the patch on the whole box.
func (w Patchwork) Root() Patch { return Patch{Cell{}, w.Local(Cell{}), w.tails[0][Index{}]} }

// Divisible reports whether float64 can still tell a patch's parts apart.
func (w Patchwork) Divisible(p Patch) bool {
	const spareBits = 10 // that the finest level leaves for its samples
	return p.Tail > 0 || p.Level < w.Finest+spareBits
}

// Split returns the 2^d parts of a patch.
func (w Patchwork) Split(p Patch) []Patch {
	if p.Local == nil {
		p = w.on(p.Cell)
	}
	parts := make([]Patch, 0, 1<<w.Dims)
	for half := range Cube(w.Dims, 2) {
		parts = append(parts, w.part(p, half))
	}
	return parts
}

// on returns the patch on a cell, by way of all the cells that hold it.
func (w Patchwork) on(c Cell) Patch {
	p := w.Root()
	for below := c.Level - 1; below >= 0; below-- {
		var half Index
		for axis, at := range c.At {
			half[axis] = at >> below & 1
		}
		p = w.part(p, half)
	}
	return p
}

// part returns the lower or the upper half of a patch along each axis.
func (w Patchwork) part(p Patch, half Index) Patch {
	dims := w.Dims
	c := Cell{p.Level + 1, p.At.Plus(p.At, 0, dims).Plus(half, 0, dims)}
	local := p.Local.Times(dims, func(axis int) Matrix { return w.Halves[half[axis]] })
	if p.Tail == 0 {
		return Patch{c, local, 0}
	}
	for i, alpha := range w.Local(c) {
		local[i] = local[i].Add(alpha)
	}
	return Patch{c, local, w.tails[c.Level][c.At]}
}
