package graph

import "fmt"

// Limits on multiplying out, which can square the size of a model that has a narrow layer with no
// activation. Both are on top of four times the graph's own weights.
const (
	maxNormalWeights = 1 << 25
	maxNormalWork    = 1 << 32 // in products
)

var errMultipliedOut = fmt.Errorf("the model's affine maps multiply out to over %d more weights, or take over %d products: convert a part of it, with --cut",
	maxNormalWeights, int64(maxNormalWork))

// expansion counts the weights and the products of multiplying out, beyond four times the graph's own weights.
type expansion struct{ weights, products int64 }

// add counts the live rows of n. terms gives the length of a value's form, and merged that of a row's.
func (e *expansion) add(n *node, live []bool, terms func(v int) int, merged func(row int, sum int64) int64) error {
	for i := range n.layer.Outputs() {
		if !live[n.first+i] {
			continue
		}
		var own, sum int64
		for input := range n.layer.Terms(i) {
			own, sum = own+4, sum+int64(terms(n.reads[input]))
		}
		e.weights, e.products = e.weights+merged(i, sum)-own, e.products+sum-own
	}
	if e.weights > maxNormalWeights || e.products > maxNormalWork {
		return errMultipliedOut
	}
	return nil
}

// Outline is what can be told of a [Normal] without the memory that it takes.
type Outline struct {
	Weights int64 // at least so many, unless some cancel
	Smooth  int   // the neurons whose activation has no pieces
}

// Outline lets a caller refuse a graph that is too large. Its errors are those of [Graph.Normal].
func (g *Graph) Outline() (Outline, error) {
	// A form has at least the terms of the longest that it reads, and one for each neuron that it reads.
	terms, isNeuron := make([]int, len(g.live)), make([]bool, len(g.live))
	for v := range g.inputs {
		terms[v], isNeuron[v] = 1, true
	}
	var o Outline
	var e expansion
	s, made := newSplitter(), map[neuronKey]bool{}
	for _, n := range g.nodes {
		err := e.add(&n, g.live, func(v int) int { return terms[v] }, func(row int, _ int64) int64 {
			longest, neurons := 0, 0
			for input := range n.layer.Terms(row) {
				if longest = max(longest, terms[n.reads[input]]); isNeuron[n.reads[input]] {
					neurons++
				}
			}
			terms[n.first+row] = max(longest, neurons)
			return int64(terms[n.first+row])
		})
		if err != nil {
			return Outline{}, err
		}
		for i, f := range n.functions {
			v, read := n.first+i, n.reads[i]
			if !g.live[v] || f.formula.IsConstant() {
				continue
			}
			p := s.split(f.formula)
			if p.activation == nil {
				terms[v], isNeuron[v] = terms[read], isNeuron[read]
				continue
			}
			key := neuronKey{read, p.innerHash, p.activation}
			if terms[v], isNeuron[v] = 1, !made[key]; isNeuron[v] {
				made[key], o.Weights = true, o.Weights+int64(terms[read])
				if p.activation.Pieces == nil && !p.kinked {
					o.Smooth++
				}
			}
		}
	}
	for _, v := range g.outputs {
		o.Weights += int64(terms[v])
	}
	return o, nil
}
