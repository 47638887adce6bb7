package block

import "github.com/relu2onnx/relu2onnx/internal/maths/interval"

// Lemma states what is known of a block g that stands for a function G. It lets a
// guarantee pass over the block in one step. Carried row by row, it would forget
// how the block's lanes cancel, and grow without limit through a chain of blocks.
type Lemma struct {
	// Range encloses g on the inputs' ranges.
	Range interval.Interval

	// Error bounds |g(ideal inputs) - G(target inputs)|: the block's own error,
	// plus the inputs' errors through the modulus of continuity of G.
	Error float64

	// Lipschitz holds the Lipschitz constant of g in each input, valid while every
	// input stays in its reach.
	Lipschitz []float64
}

// Apply wires a block, and gives its output the guarantee that follows from the
// lemma, for which the caller vouches. The block must read no other signals.
//
// build receives the inputs as if they had neither error nor drift and could lie
// anywhere in their reach, so what it tells [Signal.Narrow] must hold on all of
// that. The drift that it returns is then the block's own, whatever inputs x it
// was really given, and
//
//	|computed g(x) - g(ideal)| <= |computed g(x) - g(x)| + |g(x) - g(ideal)|
//	                           <= own drift + sum Lipschitz_i drift_i
func Apply(lemma Lemma, build func(inputs ...Signal) Signal, inputs ...Signal) Signal {
	if len(lemma.Lipschitz) != len(inputs) {
		panic("block: need one Lipschitz constant for each input")
	}
	fresh := make([]Signal, len(inputs))
	for i, s := range inputs {
		fresh[i] = Signal{terms: s.terms, bias: s.bias, bounds: s.Reach(), tags: s.tags}
	}
	out := build(fresh...)
	for i, s := range inputs {
		out.drift = out.drift.plus(lemma.Lipschitz[i], s.drift)
	}
	return out.Narrow(lemma.Range).Retarget(lemma.Error)
}
