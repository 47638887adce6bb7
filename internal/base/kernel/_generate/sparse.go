package main

import (
	"slices"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// A sum is one operation that opens it, any number that extend it, and one that closes it.
type phase int

const (
	opens phase = iota
	extends
	closes
)

// operands says which of an instruction's constants an operation reads.
type operands int

const (
	usesWeight operands = 1 << iota
	usesBias
)

type operation struct {
	name, meaning string
	phase         phase
	operands      operands
	// emit does the work for one vector a of the accumulator and one x of the slot.
	emit func(m interpreter, a reg.Register, x operand.Mem)
}

// operations are tried in this order, so the common ones come first in each phase.
// Those for weights of 1 and -1 run on adders, which many processors have beside
// their FMA units.
var operations = []operation{
	{"Shift", "a = bias + x", opens, usesBias, func(m interpreter, a reg.Register, x operand.Mem) { m.add(x, m.bias, a) }},
	{"Affine", "a = bias + weight*x", opens, usesWeight | usesBias, func(m interpreter, a reg.Register, x operand.Mem) {
		m.VMOVAPS(m.bias, a)
		m.fma(x, m.weight, a)
	}},
	{"Scale", "a = weight*x", opens, usesWeight, func(m interpreter, a reg.Register, x operand.Mem) { m.mul(x, m.weight, a) }},
	{"Load", "a = x", opens, 0, func(m interpreter, a reg.Register, x operand.Mem) { m.VMOVUPS(x, a) }},
	{"Reflect", "a = bias - x", opens, usesBias, func(m interpreter, a reg.Register, x operand.Mem) { m.sub(x, m.bias, a) }},
	{"Constant", "a = bias", opens, usesBias, func(m interpreter, a reg.Register, _ operand.Mem) { m.VMOVAPS(m.bias, a) }},

	{"FMA", "a += weight*x", extends, usesWeight, func(m interpreter, a reg.Register, x operand.Mem) { m.fma(x, m.weight, a) }},
	{"Relu", "x = relu(a)", closes, 0, func(m interpreter, a reg.Register, x operand.Mem) {
		m.atLeast(m.zero, a)
		m.VMOVUPS(a, x)
	}},
	{"Add", "a += x", extends, 0, func(m interpreter, a reg.Register, x operand.Mem) { m.add(x, a, a) }},
	{"Subtract", "a -= x", extends, 0, func(m interpreter, a reg.Register, x operand.Mem) { m.sub(x, a, a) }},
	{"Hinge", "a += weight*relu(bias + x)", extends, usesWeight | usesBias, func(m interpreter, a reg.Register, x operand.Mem) {
		m.add(x, m.bias, m.spare)
		m.addRelu(m.spare, a)
	}},
	{"LeftHinge", "a += weight*relu(bias - x)", extends, usesWeight | usesBias, func(m interpreter, a reg.Register, x operand.Mem) {
		m.sub(x, m.bias, m.spare)
		m.addRelu(m.spare, a)
	}},
	{"Store", "x = a", closes, 0, func(m interpreter, a reg.Register, x operand.Mem) { m.VMOVUPS(a, x) }},
	{"Output", "x = a + 0, and a NaN is reported", closes, 0, func(m interpreter, a reg.Register, x operand.Mem) {
		m.add(m.zero, a, a)
		m.VMOVUPS(a, x)
		m.noteNaN(a)
	}},
}

// The offsets in an instruction. The bias follows the weight.
const opcodeOffset, slotOffset, weightOffset = 0, 4, 8

// interpreter names the registers of the sparse routine. The accumulator is the
// first r.vectors vector registers.
type interpreter struct {
	routine
	weight, bias, zero, spare reg.Register
	code, last, slots         reg.Register
	nan                       reg.Register // a bit for each lane that has had a NaN
}

// sparse writes the interpreter of instructions.
func (r routine) sparse() {
	r.begin("sparse"+r.variant(), "func(code []byte, slots []T) (nan bool)")
	m := interpreter{routine: r, weight: r.register(12), bias: r.register(13), zero: r.register(14), spare: r.register(15), nan: r.GP32()}
	size := weightOffset + 2*r.bytes
	m.code, m.slots = r.base("code"), r.base("slots")
	m.last = r.limit("code", m.code, size)
	r.VXORPS(m.zero, m.zero, m.zero)
	r.XORL(m.nan, m.nan)
	m.dispatch(opens)
	for _, op := range operations {
		r.Label(op.name)
		m.perform(op)
		r.ADDQ(operand.U8(size), m.code)
		if op.phase == closes {
			r.CMPQ(m.code, m.last)
			r.JEQ(label("done"))
			m.dispatch(opens)
		} else {
			m.dispatch(extends, closes)
		}
	}
	r.Label("done")
	saw := r.GP8()
	r.TESTL(m.nan, m.nan)
	r.SETNE(saw)
	r.Store(saw, r.Return("nan"))
	r.end()
}

func (m interpreter) perform(op operation) {
	slot := m.slot(m.slots, at(m.code, slotOffset))
	if op.operands&usesWeight != 0 {
		m.broadcast(at(m.code, weightOffset), m.weight)
	}
	if op.operands&usesBias != 0 {
		m.broadcast(at(m.code, weightOffset+m.bytes), m.bias)
	}
	for i := range m.vectors {
		op.emit(m, m.register(i), m.vector(slot, i))
	}
}

// dispatch jumps to the next operation, which is in one of the phases. Each
// operation has a copy of its own, since that predicts better than a shared one.
func (m interpreter) dispatch(phases ...phase) {
	var codes []int
	for code, op := range operations {
		if slices.Contains(phases, op.phase) {
			codes = append(codes, code)
		}
	}
	next := m.GP32()
	m.MOVL(at(m.code, opcodeOffset), next)
	for _, code := range codes[:len(codes)-1] {
		m.CMPL(next, operand.U8(code))
		m.JEQ(label(operations[code].name))
	}
	m.JMP(label(operations[codes[len(codes)-1]].name))
}

func (m interpreter) addRelu(v, a reg.Register) {
	m.atLeast(m.zero, v)
	m.fma(v, m.weight, a)
}

func (m interpreter) noteNaN(a reg.Register) {
	const unordered = operand.U8(3)
	lanes := m.GP32()
	if m.set == avx512 {
		m.compare(unordered, a, a, reg.K1)
		m.KMOVW(reg.K1, lanes)
	} else {
		m.compare(unordered, a, a, m.spare)
		m.VMOVMSKPS(m.spare, lanes)
	}
	m.ORL(lanes, m.nan)
}
