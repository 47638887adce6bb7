package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	groupRows = 4 // rows of a dense block that are summed together
	indexSize = 4 // bytes in the number of a slot
)

// dense writes the product of a block of weights with its sources. It keeps the
// sums of four rows on three vectors in registers, so twelve FMAs cost seven loads.
func (r routine) dense() {
	r.begin("dense"+r.variant(), "func(slots, weights, bias []T, sources, targets []uint32, floor T)")
	across := min(3, r.vectors)
	sum := func(row, i int) reg.Register { return r.register(row*across + i) }
	value := func(i int) reg.Register { return r.register(12 + i) }
	constant := r.register(15)

	slots, strips := r.base("slots"), r.GP64()
	r.MOVQ(operand.U32(r.vectors/across), strips)
	lastSource := r.limit("sources", r.base("sources"), indexSize)
	lastTarget := r.limit("targets", r.base("targets"), indexSize)
	eachSum := func(target reg.Register, do func(sum reg.Register, stored operand.Mem)) {
		for row := range groupRows {
			slot := r.slot(slots, at(target, row*indexSize))
			for i := range across {
				do(sum(row, i), r.vector(slot, i))
			}
		}
	}

	r.Label("strip")
	weights, bias, target := r.base("weights"), r.base("bias"), r.base("targets")

	r.Label("group")
	source := r.base("sources")
	r.TESTQ(bias, bias)
	r.JNE(label("start"))
	eachSum(target, func(sum reg.Register, stored operand.Mem) { r.VMOVUPS(stored, sum) })
	r.JMP(label("term"))
	r.Label("start")
	for row := range groupRows {
		for i := range across {
			r.broadcast(at(bias, row*r.bytes), sum(row, i))
		}
	}
	r.ADDQ(operand.U8(groupRows*r.bytes), bias)

	r.Label("term")
	slot := r.slot(slots, at(source, 0))
	for i := range across {
		r.VMOVUPS(r.vector(slot, i), value(i))
	}
	for row := range groupRows {
		r.broadcast(at(weights, row*r.bytes), constant)
		for i := range across {
			r.fma(value(i), constant, sum(row, i))
		}
	}
	r.ADDQ(operand.U8(groupRows*r.bytes), weights)
	r.advance(source, indexSize, lastSource, "term")

	floor, err := r.Param("floor").Resolve()
	if err != nil {
		panic(err)
	}
	address := r.GP64()
	r.LEAQ(floor.Addr, address)
	r.broadcast(at(address, 0), constant)
	eachSum(target, func(sum reg.Register, stored operand.Mem) {
		r.atLeast(constant, sum)
		r.VMOVUPS(sum, stored)
	})
	r.advance(target, groupRows*indexSize, lastTarget, "group")

	r.ADDQ(operand.U32(across*r.set.bytes), slots)
	r.DECQ(strips)
	r.JNE(label("strip"))
	r.end()
}

// advance moves a pointer on, and repeats the loop until it has reached its limit.
func (r routine) advance(pointer reg.Register, bytes int, limit reg.Register, loop string) {
	r.ADDQ(operand.U8(bytes), pointer)
	r.CMPQ(pointer, limit)
	r.JNE(label(loop))
}
