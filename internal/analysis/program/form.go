package program

import "github.com/relu2onnx/relu2onnx/internal/maths/interval"

// Form is an affine function of values. Its real weights and bias are given by enclosures, so what
// is proved for every choice within them holds for the form.
type Form struct {
	Terms []Term
	Bias  interval.Interval
}

// Term is the weight on one value. No two terms of a form have the same value.
type Term struct {
	Value  int
	Weight interval.Interval
}
