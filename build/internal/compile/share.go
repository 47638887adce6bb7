package compile

import (
	"slices"

	"github.com/relu2onnx/relu2onnx/build/spec"
	"github.com/relu2onnx/relu2onnx/internal/analysis/program"
)

// Every block of squares keeps a running sum, which takes a neuron in each of its layers. Blocks that
// are only added together can do with one between them.

// countAddends returns, for each block that is to share a running sum and for the node that keeps it, how
// many blocks do so. A quotient is gathered even alone, since a checker knows the ranges of its neurons only
// one by one, as such a sum takes them.
func (w *wirer) countAddends() []int {
	counts := make([]int, len(w.Nodes))
	mayShare := w.layout == layout{} && !w.Textbook && !w.problem.Skip.Has(spec.SharedSums)
	for v := range w.needed {
		plain := 0 // those products are one block
		for _, q := range w.Nodes[v].Products {
			if w.isQuotient(q) {
				counts[v]++
			} else {
				plain = 1
			}
		}
		if !mayShare {
			continue
		}
		tables, ok := w.addedTables(v)
		if blocks := counts[v] + plain + len(tables); ok && blocks > 1 {
			for _, member := range append(tables, v) {
				counts[member] = blocks
			}
		}
	}
	return counts
}

// addedTables returns the tables that only a sum reads, as its terms. A shared running sum is kept far above 0
// and so rounds more. That must not matter to them, and ok says that it does not to the sum's own products.
func (w *wirer) addedTables(v int) (tables []int, ok bool) {
	const roundings = 1 << 12 // that a block's tolerance must leave room for; empirical
	n, size := &w.Nodes[v], w.ranges[v].Mag()
	for _, t := range n.Terms {
		size += float64(t.Weight.Mag() * w.ranges[t.Value].Mag())
	}
	least := roundings * Resolution(w.problem.Type, size)
	for _, t := range n.Terms {
		isFactor := func(q program.Product) bool { return q.A == t.Value || q.B == t.Value }
		isOwn := w.isTable(t.Value) && w.places[t.Value].readers == 1 && !slices.ContainsFunc(n.Products, isFactor)
		if isOwn && t.Weight.Mag()*w.budget.planned[t.Value] > least {
			tables = append(tables, t.Value)
		}
	}
	return tables, !w.places[v].approximates || w.budget.planned[v] > least
}
