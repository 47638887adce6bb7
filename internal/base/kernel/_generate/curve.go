package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// The fields of a curve's constants, in their order there.
const (
	innerSlope = iota
	innerOffset
	outerSlope
	outerOffset
	density
	lowest
	highest
	minusWidth
	constantCount
)

const (
	coefficients = 8 // in a polynomial
	curveLanes   = 4
)

// curve writes the evaluation of a piecewise polynomial for float64, in AVX2. It takes two loops,
// since one would be a chain too long for the processor to overlap with the next.
func (r routine) curve() {
	r.begin("curve", "func(y, x []T, cells []int32, middle, constants *T) (finite bool)")
	constants := r.Load(r.Param("constants"), r.GP64())
	for field := range constantCount {
		r.broadcast(at(constants, field*r.bytes), r.constant(field))
	}
	r.findCells()
	r.evaluateCells()
	r.end()
}

func (r routine) constant(field int) reg.Register { return r.register(16 - constantCount + field) }

func lowerHalf(v reg.Register) reg.Register { return v.(reg.VecPhysical).AsX() }

// findCells writes the number of each value's cell to cells, and its distance from the centre to y.
func (r routine) findCells() {
	y, x, cells := r.base("y"), r.base("x"), r.base("cells")
	last := r.limit("x", x, r.bytes)
	t, cell := r.register(0), r.register(1)

	r.Label("find")
	r.VMOVAPS(r.constant(innerOffset), t)
	r.fma(r.vector(x, 0), r.constant(innerSlope), t)
	r.mul(r.constant(density), t, cell)
	r.max(r.constant(lowest), cell, cell) // in this order, a NaN becomes the lowest
	r.VMINPD(r.constant(highest), cell, cell)
	r.VCVTPD2DQY(cell, lowerHalf(cell))
	r.VMOVUPS(lowerHalf(cell), at(cells, 0))
	r.VCVTDQ2PD(lowerHalf(cell), cell)
	r.fma(cell, r.constant(minusWidth), t)
	r.VMOVUPS(t, r.vector(y, 0))
	r.ADDQ(operand.U8(r.set.bytes), y)
	r.ADDQ(operand.U8(curveLanes*indexSize), cells)
	r.advance(x, r.set.bytes, last, "find")
}

// evaluateCells loads each lane's polynomial by halves of vectors, which is quicker than a gather.
func (r routine) evaluateCells() {
	y, cells, middle := r.base("y"), r.base("cells"), r.Load(r.Param("middle"), r.GP64())
	last := r.limit("x", y, r.bytes)
	t, square, sum, pair := r.register(0), r.register(1), r.register(2), r.register(3)
	left, right, odd, nan := r.register(4), r.register(5), r.register(6), r.register(7)
	r.VXORPS(nan, nan, nan)

	r.Label("evaluate")
	r.VMOVUPS(r.vector(y, 0), t)
	r.mul(t, t, square)
	var polynomials [curveLanes]reg.Register
	for lane := range polynomials {
		polynomials[lane] = r.GP64()
		r.MOVLQSX(at(cells, lane*indexSize), polynomials[lane])
		r.MOVQ(operand.Mem{Base: middle, Index: polynomials[lane], Scale: 8}, polynomials[lane])
	}
	for k := coefficients - 2; k >= 0; k -= 2 {
		for lane, halves := range []reg.Register{left, right} {
			r.VMOVUPS(at(polynomials[lane], k*r.bytes), lowerHalf(halves))
			r.VINSERTF128(operand.U8(1), at(polynomials[lane+2], k*r.bytes), halves, halves)
		}
		r.VUNPCKLPD(right, left, pair)
		r.VUNPCKHPD(right, left, odd)
		if r.fma(odd, t, pair); k == coefficients-2 {
			r.VMOVAPS(pair, sum)
		} else {
			r.VFMADD213PD(pair, square, sum)
		}
	}
	r.VFMADD213PD(r.constant(outerOffset), r.constant(outerSlope), sum)
	r.VMOVUPS(sum, r.vector(y, 0))
	r.sub(sum, sum, sum) // 0, or else NaN
	r.VORPS(sum, nan, nan)
	r.ADDQ(operand.U8(curveLanes*indexSize), cells)
	r.advance(y, r.set.bytes, last, "evaluate")

	finite := r.GP8()
	r.VPTEST(nan, nan)
	r.SETEQ(finite)
	r.Store(finite, r.Return("finite"))
}
