package network

import "github.com/relu2onnx/relu2onnx/internal/maths/interval"

// Reproducible reports whether every row rounds at most once, however it is summed.
// All runtimes that round to nearest in the network's type and keep subnormals then
// give the same outputs, up to the sign of a zero, wherever no product overflows.
//
// Adding the product of a zero weight is exact. So a row with one weight and no bias
// rounds only its product, and a row of two terms with exact products only their sum,
// with or without fused multiply-add.
func (n *Network) Reproducible() bool {
	for _, l := range n.all() {
		for i := range l.Outputs() {
			if !l.Row(i).RoundsOnce() {
				return false
			}
		}
	}
	return n.Depth() > 0
}

// RoundsOnce reports whether the row has at most one term, or two whose products are
// exact. A bias counts as a term.
func (r Row) RoundsOnce() bool {
	terms := len(r.Terms)
	if r.Bias != 0 {
		terms++
	}
	if terms != 2 {
		return terms < 2
	}
	return interval.ScalesExactly(r.Terms[0].Weight) && interval.ScalesExactly(r.Terms[len(r.Terms)-1].Weight)
}
