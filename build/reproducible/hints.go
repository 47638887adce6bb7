package reproducible

import (
	"slices"

	"github.com/relu2onnx/relu2onnx/build/spec"
	"github.com/relu2onnx/relu2onnx/internal/analysis/certificate"
	"github.com/relu2onnx/relu2onnx/network"
)

// hintsOf returns those of a result, or else of the claim that it copied. It is nil if neither has
// any that can be read.
func hintsOf(r *spec.Result) *certificate.Certificate {
	if r.Hints != nil || r.Claim == nil || r.Claim.Certificate == "" {
		return r.Hints
	}
	hints, err := certificate.Decode(r.Claim.Certificate, countNeurons(r.Network))
	if err != nil {
		return nil
	}
	return hints
}

func countNeurons(n *network.Network) int { return n.Inputs() + n.Measures().Relus + n.Outputs() }

// keptBy returns a test for the hidden neurons that hints may name.
func keptBy(hints *certificate.Certificate) func(neuron int) bool {
	if hints == nil {
		return func(int) bool { return false }
	}
	return func(neuron int) bool {
		_, isWire := slices.BinarySearch(hints.Wires, neuron)
		return !isWire
	}
}

// carry returns the hints for a rewrite of n whose hidden neurons compute the given nodes.
func (g *graph) carry(hints *certificate.Certificate, n *network.Network, computed []int) *certificate.Certificate {
	if hints == nil {
		return nil
	}
	places := slices.Repeat([]int{-1}, countNeurons(n))
	for i := range n.Inputs() {
		places[i] = i
	}
	var wires, shifts []int
	for i, id := range computed {
		neuron, node := n.Inputs()+i, g.nodes[id]
		if node.neuron == 0 {
			wires = append(wires, neuron)
			continue
		}
		if places[node.neuron] = neuron; node.shifts {
			shifts = append(shifts, neuron)
		}
	}
	for k := range n.Outputs() {
		places[len(places)-n.Outputs()+k] = n.Inputs() + len(computed) + k
	}
	carried := hints.Renumbered(func(neuron int) int { return places[neuron] })
	carried.Wires, carried.Shifts = wires, slices.Compact(slices.Sorted(slices.Values(append(shifts, carried.Shifts...))))
	return carried
}
