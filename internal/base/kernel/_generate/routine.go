package main

import (
	"fmt"
	"strings"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// wide is the number of vectors in a slot of a full tile. Twelve independent sums
// hide the latency of two FMA units, and leave four of AVX2's registers free.
const wide = 12

type instructionSet struct {
	name   string
	bytes  int // in a vector
	vector reg.Spec
}

var (
	avx2   = instructionSet{"AVX2", 32, reg.S256}
	avx512 = instructionSet{"AVX512", 64, reg.S512}
)

// format holds the instructions that differ between float32 and float64.
type format struct {
	bytes                                       int
	broadcast, add, sub, mul, max, fma, compare func(...operand.Op)
}

func formats(c *build.Context) []format {
	return []format{
		{4, c.VBROADCASTSS, c.VADDPS, c.VSUBPS, c.VMULPS, c.VMAXPS, c.VFMADD231PS, c.VCMPPS},
		{8, c.VBROADCASTSD, c.VADDPD, c.VSUBPD, c.VMULPD, c.VMAXPD, c.VFMADD231PD, c.VCMPPD},
	}
}

// routine writes one function, for one format, instruction set and size of slot.
type routine struct {
	*build.Context
	format
	set     instructionSet
	vectors int // in a slot
}

// begin opens a function. In its signature, T stands for the format's Go type.
func (r routine) begin(name, signature string) {
	r.Function(fmt.Sprintf("%sF%d", name, 8*r.bytes))
	r.Attributes(attr.NOSPLIT)
	r.SignatureExpr(strings.ReplaceAll(signature, "T", fmt.Sprint("float", 8*r.bytes)))
}

func (r routine) variant() string { return fmt.Sprintf("%sx%d", r.set.name, r.vectors) }

func (r routine) end() {
	r.VZEROUPPER()
	r.RET()
}

// register returns vector register i. Only the first 16 exist in AVX2.
func (r routine) register(i int) reg.Register {
	return reg.Vector.Lookup(reg.Index(i), r.set.vector)
}

// base loads the address of a slice parameter.
func (r routine) base(slice string) reg.Register { return r.Load(r.Param(slice).Base(), r.GP64()) }

// limit returns the address just past a slice parameter with elements of the given size.
func (r routine) limit(slice string, base reg.Register, size int) reg.Register {
	limit := r.Load(r.Param(slice).Len(), r.GP64())
	r.IMUL3Q(operand.U32(size), limit, limit)
	r.ADDQ(base, limit)
	return limit
}

// slot returns the address of the slot whose number is stored at index.
func (r routine) slot(slots reg.Register, index operand.Mem) reg.Register {
	address := r.GP64()
	r.MOVL(index, address.As32())
	r.IMUL3Q(operand.U32(r.vectors*r.set.bytes), address, address)
	r.ADDQ(slots, address)
	return address
}

// vector addresses the i-th vector from base.
func (r routine) vector(base reg.Register, i int) operand.Mem { return at(base, i*r.set.bytes) }

// atLeast raises v to floor. The order of the operands lets a NaN in v through.
func (r routine) atLeast(floor, v reg.Register) { r.max(v, floor, v) }

func at(base reg.Register, offset int) operand.Mem { return operand.Mem{Base: base, Disp: offset} }

func label(name string) operand.LabelRef { return operand.LabelRef(name) }
