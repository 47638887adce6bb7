package importer

import (
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/network/graph"
)

// A reduction turns each group of elements into one.
type reduction func(c *call, groups [][]element) []element

func totals(c *call, groups [][]element) []element { return c.totals(groups) }
func maxima(c *call, groups [][]element) []element { return c.extremes(formula.OpMax, groups) }
func minima(c *call, groups [][]element) []element { return c.extremes(formula.OpMin, groups) }

func means(c *call, groups [][]element) []element {
	result := c.totals(groups)
	for i, total := range result {
		result[i] = c.apply(formula.OpDiv, total, number(float64(len(groups[i]))))
	}
	return result
}

func products(c *call, groups [][]element) []element {
	result, kind := slices.Repeat([]element{number(1)}, len(groups)), c.operand(0).kind
	for i, group := range groups {
		if isMixed(group) {
			result[i] = c.joint(graph.Product, len(group), group)[0]
			continue
		}
		for _, e := range group {
			result[i] = c.multiply(formula.OpMul, kind, result[i], e)
		}
	}
	return result
}

func totalMagnitudes(c *call, groups [][]element) []element {
	return c.totals(mapGroups(groups, c.magnitude))
}
func totalSquares(c *call, groups [][]element) []element { return c.totals(c.squares(groups)) }

func (c *call) magnitude(e element) element {
	if e.f != nil && e.f.formula.Op() == formula.OpSigmoid { // one function then serves a probability and its norm
		return e
	}
	return c.apply(formula.OpAbs, e)
}

func (c *call) squares(groups [][]element) [][]element {
	return mapGroups(groups, func(e element) element { return c.apply(formula.OpPow, e, number(2)) })
}

func mapGroups(groups [][]element, f func(element) element) [][]element {
	mapped := make([][]element, len(groups))
	for i, group := range groups {
		for _, e := range group {
			mapped[i] = append(mapped[i], f(e))
		}
	}
	return mapped
}

func logTotals(c *call, groups [][]element) []element {
	result := c.totals(groups)
	for i, total := range result {
		result[i] = c.apply(formula.OpLog, total)
	}
	return result
}

func lengths(c *call, groups [][]element) []element {
	result := make([]element, len(groups))
	for i, group := range groups {
		switch {
		case len(group) == 1:
			result[i] = c.magnitude(group[0])
		case slices.ContainsFunc(group, element.varies):
			result[i] = c.joint(graph.Length, len(group), group)[0]
		default:
			result[i] = c.apply(formula.OpSqrt, totalSquares(c, groups[i:i+1])[0])
		}
	}
	return result
}

func logSumExps(c *call, groups [][]element) []element {
	result := make([]element, len(groups))
	for i, group := range groups {
		switch kept := slices.DeleteFunc(slices.Clone(group), isExcluded); len(kept) {
		case 0:
			refuse("it takes the logarithm of an empty sum")
		case 1:
			result[i] = kept[0]
		default:
			result[i] = c.joint(graph.LogSumExp, len(kept), kept)[0]
		}
	}
	return result
}

// compound is [reduce] for a reduction that also applies a function, which runtimes may or may not do
// when there is no axis to reduce.
func compound(f reduction) operator {
	return func(c *call) *tensor {
		x, y := c.real(0), reduce(18, f)(c)
		if y == x {
			refuse("it has noop_with_empty_axes and no axes, on which runtimes differ: name the axes, or remove the node")
		}
		return y
	}
}

func globalPool(f reduction) operator {
	return func(c *call) *tensor {
		x := c.real(0)
		return c.reduceAxes(x, axesFrom(x, 2), true, f)
	}
}

// reduce returns an operator whose axes are an operand from the given opset on.
func reduce(since int, f reduction) operator {
	return func(c *call) *tensor {
		x, axes, keep := c.operand(0), c.parameter("axes", 1, since), c.flag("keepdims", 1)
		if idle := c.opset >= since && c.flag("noop_with_empty_axes", 0); len(axes) == 0 {
			if idle {
				return x
			}
			axes = graph.Span(0, len(x.shape))
		}
		return c.reduceAxes(x, x.shape.Axes(axes), keep, f)
	}
}

func (c *call) reduceAxes(x *tensor, axes []int, keep bool, f reduction) *tensor {
	var s shape
	for axis, size := range x.shape {
		if !slices.Contains(axes, axis) {
			s = append(s, size)
		} else if keep {
			s = append(s, 1)
		}
	}
	groups, _ := c.groupsAlong(x, axes)
	return c.computed(x.kind, s, f(c, groups))
}

// groupsAlong returns the groups of elements that the axes span, and the order of all axes that lays them in a row.
func (c *call) groupsAlong(x *tensor, axes []int) (groups [][]element, order []int) {
	var others shape
	length := 1
	for axis, size := range x.shape {
		if slices.Contains(axes, axis) {
			length *= x.shape.Along(axis)
		} else {
			order, others = append(order, axis), append(others, size)
		}
	}
	order = append(order, slices.Sorted(slices.Values(axes))...)
	elements := c.permute(x, order).list()
	groups = make([][]element, others.Elements())
	for i := range groups {
		groups[i] = elements[i*length:][:length]
	}
	return groups, order
}
