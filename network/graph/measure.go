package graph

import (
	"iter"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/network"
)

// Use counts the values to which a graph applies one activation.
type Use struct {
	Formula *formula.Expr
	Count   int

	kinks int
}

// Activations lists the formulas that are not affine, without the lines around them, in order of first use.
func (g *Graph) Activations() []Use {
	if g.isEmpty() {
		return nil
	}
	s := newSplitter()
	var uses []Use
	places := map[*activation]int{}
	for _, n := range g.nodes {
		for i, f := range n.functions {
			if !g.live[n.first+i] || f.formula.IsConstant() || s.split(f.formula).activation == nil {
				continue
			}
			a := s.split(f.formula).activation
			if _, seen := places[a]; !seen {
				places[a], uses = len(uses), append(uses, Use{Formula: a.formula, kinks: max(len(a.pieces)-1, 0)})
			}
			uses[places[a]].Count++
		}
	}
	return uses
}

// Joints counts the groups to which a graph applies each joint function.
func (g *Graph) Joints() map[Joint]int {
	counts := map[Joint]int{}
	if g.isEmpty() {
		return counts
	}
	for _, n := range g.nodes {
		if n.joint != 0 {
			n.liveGroups(g.live, func(int, []int) { counts[n.joint]++ })
		}
	}
	return counts
}

// Weights yields the nonzero weights of the affine maps, without their biases.
func (g *Graph) Weights() iter.Seq[float64] {
	if g.isEmpty() {
		return slices.Values([]float64(nil))
	}
	return func(yield func(float64) bool) {
		for _, n := range g.nodes {
			for i := range n.layer.Outputs() {
				for _, w := range n.layer.Terms(i) {
					if !yield(w) {
						return
					}
				}
			}
		}
	}
}

// Measures sizes the affine maps as they are stored, and leaves out the constants in
// formulas. Depth counts the maps on the longest path, and Relus the kinks of the
// piecewise-linear activations.
func (g *Graph) Measures() network.Measures {
	if g.isEmpty() {
		return network.Measures{}
	}
	m, depths := network.Measures{Width: g.inputs}, make([]int, len(g.live))
	for _, n := range g.nodes {
		depth := 0
		for _, v := range n.reads {
			depth = max(depth, depths[v])
		}
		for i := range n.size() {
			if depths[n.first+i] = depth + 1; n.functions != nil {
				depths[n.first+i] = depths[n.reads[i]]
			} else if n.joint != 0 {
				depths[n.first+i] = depth
			}
		}
		m.Width, m.Nonzeros = max(m.Width, n.layer.Outputs()), m.Nonzeros+n.layer.Nonzeros()
		m.MaxWeight = max(m.MaxWeight, n.layer.MaxWeight())
	}
	m.Depth = slices.Max(depths)
	for _, use := range g.Activations() {
		m.Relus += use.Count * use.kinks
	}
	return m
}
