package main

import "github.com/mmcloughlin/avo/operand"

// unzip writes the transpose for two inputs, in AVX2, which AVX-512 machines have too.
func (r routine) unzip() {
	r.begin("unzip", "func(even, odd, pairs []T)")
	even, odd, pairs := r.base("even"), r.base("odd"), r.base("pairs")
	last := r.limit("pairs", pairs, r.bytes)
	first, second, picked := r.register(0), r.register(1), r.register(2)

	r.Label("loop")
	r.VMOVUPS(r.vector(pairs, 0), first)
	r.VMOVUPS(r.vector(pairs, 1), second)
	for parity, to := range []operand.Mem{at(even, 0), at(odd, 0)} {
		// A shuffle works on each half alone, and leaves the middle quarters exchanged.
		if r.bytes == 4 {
			r.VSHUFPS([]operand.U8{0b10_00_10_00, 0b11_01_11_01}[parity], second, first, picked)
		} else {
			r.VSHUFPD([]operand.U8{0b0000, 0b1111}[parity], second, first, picked)
		}
		r.VPERMPD(operand.U8(0b11_01_10_00), picked, picked)
		r.VMOVUPS(picked, to)
		r.ADDQ(operand.U8(r.set.bytes), to.Base)
	}
	r.advance(pairs, 2*r.set.bytes, last, "loop")
	r.end()
}
