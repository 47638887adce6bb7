package block

import (
	"cmp"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/internal/maths/polyline"
)

// PivotedLine is a broken line, and the knot from which its hinges point outward.
type PivotedLine struct {
	polyline.Line
	Pivot int
}

// Grouping says how hinges are spread over sums and layers. It affects size and rounding alone.
// The zero value puts them all in one layer, and in one sum for each line.
type Grouping struct {
	Size    int  // the most hinges in a group
	Abreast int  // the most groups in a layer
	Stored  bool // a group's sum gets a neuron: short sums round less than a long one

	// PivotApart gives each hinge at the first line's pivot a group of its own. Those carry whole
	// slopes and not just bends, and would make a small sum round like a large one.
	PivotApart bool

	// Careful spends weights to round less where groups follow one another. z waits for them as it is,
	// not in one neuron, and the running sum takes no offset before it needs it.
	Careful bool
}

// BrokenLines returns each line at z. Its target is the line at z's target. Lines share the hinges
// that they have in common.
//
// Whatever disturbs z reaches all hinges alike, so it passes through a line's own slope, and not
// through the sizes of its weights or the slopes of its groups. A knot that is no float is moved to
// one in its enclosure, which moves the line by at most the hinge's weight times that distance.
func (c *Circuit) BrokenLines(z Signal, grouping Grouping, lines ...PivotedLine) []Signal {
	hinges := make([][]polyline.Hinge, len(lines))
	var shared []Hinge
	for i, l := range lines {
		hinges[i] = l.Hinges(l.Pivot)
		for _, h := range hinges[i] {
			shared = append(shared, hingeOf(h))
		}
	}
	slices.SortFunc(shared, fromTheLeft)
	shared = slices.Compact(shared)

	var groups []*Hinges
	signals := make([]Signal, len(lines))
	for i, l := range lines {
		weights, moved := make([]interval.Interval, len(shared)), 0.0
		for _, h := range hinges[i] {
			k, _ := slices.BinarySearchFunc(shared, hingeOf(h), fromTheLeft)
			weights[k] = weights[k].Add(h.Weight)
			moved = interval.AddProductUp(moved, h.Weight.Mag(), h.Knot.Width())
		}
		steepest := l.Slope(z.Reach().Hull(z.bounds.Widen(z.err))).Mag()
		lemma := Lemma{
			Range:     l.Range(z.bounds).Widen(moved),
			Error:     interval.AddProductUp(moved, steepest, z.err),
			Lipschitz: []float64{steepest},
		}
		signals[i] = Apply(lemma, func(in ...Signal) Signal {
			if i == 0 { // every line is given the same signal
				groups = c.hingeGroups(in[0], grouping.split(shared, l.Knots[l.Pivot].Lo), grouping)
			}
			return c.addGroups(Constant(l.Values[l.Pivot]), groups, weights, grouping)
		}, z)
	}
	return signals
}

func hingeOf(h polyline.Hinge) Hinge { return Hinge{Knot: h.Knot.Lo, Left: h.Left} }

func fromTheLeft(a, b Hinge) int {
	if a.Knot == b.Knot && a.Left != b.Left {
		if a.Left {
			return -1
		}
		return 1
	}
	return cmp.Compare(a.Knot, b.Knot)
}

// split cuts hinges into groups, in order.
func (g Grouping) split(hinges []Hinge, pivot float64) (groups [][]Hinge) {
	apart := func(h Hinge) bool { return g.PivotApart && h.Knot == pivot }
	for i, h := range hinges {
		if i == 0 || len(groups[len(groups)-1]) == g.Size || apart(h) || apart(hinges[i-1]) {
			groups = append(groups, nil)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], h)
	}
	return groups
}

// hingeGroups wires groups of hinges, some side by side and then the next few.
func (c *Circuit) hingeGroups(z Signal, hinges [][]Hinge, g Grouping) []*Hinges {
	defer c.NotBefore(c.floor)
	first, stride := max(c.floor, z.Level()+1), 1
	if g.Stored {
		stride = 2 // a narrow layer of sums stands between two wide ones, whose product a file would store
	}
	var groups []*Hinges
	for _, some := range hinges {
		if g.Abreast > 0 && len(groups) == g.Abreast && !g.Careful {
			z = c.Store(z) // it waits in one lane
		}
		if g.Abreast > 0 {
			c.NotBefore(first + stride*(len(groups)/g.Abreast))
		}
		groups = append(groups, c.Hinges(z, some...))
	}
	return groups
}

// addGroups returns base plus the hinges of the groups, each times its weight.
func (c *Circuit) addGroups(base Signal, groups []*Hinges, weights []interval.Interval, grouping Grouping) Signal {
	sums := []Signal{base}
	for _, g := range groups {
		sum := g.CombineEnclosed(weights[:len(g.hinges)]...)
		if grouping.Stored && len(groups) > 1 {
			sum = c.Store(sum)
		}
		sums, weights = append(sums, sum), weights[len(g.hinges):]
	}
	switch {
	case grouping.Abreast == 0: // a lone hinge waits in a lane, which is exact
		return Sum(sums...)
	case grouping.Careful:
		for _, sum := range sums[1:] {
			base = c.Store(base).Add(sum)
		}
		return base
	}
	return c.Accumulate(sums...)
}
