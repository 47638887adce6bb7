package graph

import (
	"cmp"

	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
)

// activation is a formula of [Variable] with the constant factors and terms around
// it moved into the forms, so that 2*tanh(x/3+1) is tanh(x). Neurons with equal
// formulas share one activation.
type activation struct {
	formula  *formula.Expr
	compiled *formula.Program
	pieces   exactLine // nil unless the formula is piecewise linear
}

// parts is a formula as outer(activation(inner(x))), or as outer(x) if it is affine.
type parts struct {
	outer, inner line
	innerHash    formulaHash
	activation   *activation
	kinked       bool // it is piecewise linear, but has no pieces: see lower.go
}

// A splitter takes formulas apart, each once.
type splitter struct {
	hashes      hashes
	activations map[formulaHash]*activation
	parts       map[*formula.Expr]*parts
	err         error // the first from compiling an activation, which then has no program
}

func newSplitter() *splitter {
	return &splitter{hashes: hashes{}, activations: map[formulaHash]*activation{}, parts: map[*formula.Expr]*parts{}}
}

// split takes apart a formula that is not constant.
func (s *splitter) split(f *formula.Expr) *parts {
	if s.parts[f] == nil {
		outer, core := outerLine(f)
		p := &parts{outer: outer}
		if core.Op() != formula.OpVar {
			core, inner := innerLine(core, s.hashes)
			p.inner, _ = outerLine(inner)
			p.innerHash, p.activation = s.hashes.of(inner), s.activation(core)
			p.kinked = p.activation.pieces == nil && madeOfKinks(f, map[*formula.Expr]bool{})
		}
		s.parts[f] = p
	}
	return s.parts[f]
}

func (s *splitter) activation(f *formula.Expr) *activation {
	sum := s.hashes.of(f)
	if s.activations[sum] == nil {
		program, err := formula.Compile([]string{Variable}, f)
		s.err = cmp.Or(s.err, err)
		s.activations[sum] = &activation{f, program, piecesOf(f)}
	}
	return s.activations[sum]
}
