package importer

import (
	"math"
	"slices"
	"strconv"

	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/network/graph"
)

// This file has the operators that map each group of elements to as many.

// alongAxes applies f to the groups that the axes span. f returns its results group after group.
func (c *call) alongAxes(x *tensor, axes []int, f func(groups [][]element) []element) *tensor {
	groups, order := c.groupsAlong(x, axes)
	s, back := make(shape, len(order)), make([]int, len(order))
	for i, axis := range order {
		s[i], back[axis] = x.shape[axis], i
	}
	if x.shape.Size() == 0 {
		return x
	}
	return c.permute(c.tensorOf(x.kind, s, f(groups)), back)
}

// axesFrom returns an axis, which may count from the end, and those after it.
func axesFrom(x *tensor, axis int) []int { return graph.Span(0, len(x.shape))[x.shape.Axis(axis):] }

// softmax returns Softmax or LogSoftmax. Before opset 13 a group spans every axis from the given one.
func softmax(joint graph.Joint) operator {
	return func(c *call) *tensor {
		x := c.real(0)
		if c.opset < 13 {
			return c.softmax(joint, x, axesFrom(x, c.integer("axis", 1)))
		}
		return c.softmax(joint, x, []int{x.shape.Axis(c.integer("axis", -1))})
	}
}

func (c *call) softmax(joint graph.Joint, x *tensor, axes []int) *tensor {
	y := c.alongAxes(x, axes, func(groups [][]element) (all []element) {
		for _, group := range groups {
			all = append(all, c.softmaxOf(joint, group)...)
		}
		return all
	})
	if joint == graph.Softmax && slices.Equal(axes, []int{len(x.shape) - 1}) {
		y = y.reshaped(y.shape)
		y.isDistribution = true
	}
	return y
}

var excluded = number(math.Inf(-1))

func isExcluded(e element) bool { return e == excluded }

// hides reports whether the sum of a mask and a value is -Inf.
func hides(mask, e element) bool {
	return isExcluded(mask) && e.source != batchSize && e.number <= math.MaxFloat64
}

// softmaxOf gives the probability 0 to an element that a mask has set to -Inf.
func (c *call) softmaxOf(joint graph.Joint, group []element) []element {
	kept := group
	if joint == graph.Softmax {
		kept = slices.DeleteFunc(slices.Clone(group), isExcluded)
	}
	var results []element
	switch {
	case len(kept) == 0:
		refuse("every value of a group is -Inf")
	case len(kept) > 1:
		results = c.joint(joint, len(kept), kept)
	case joint == graph.Softmax:
		c.expressionOf(kept[0]) // which must be finite
		results = []element{number(1)}
	default:
		c.expressionOf(kept[0])
		results = []element{number(0)}
	}
	all := make([]element, len(group))
	for i, e := range group {
		if all[i] = number(0); !isExcluded(e) {
			all[i], results = results[0], results[1:]
		}
	}
	return all
}

// eachByGroup applies an operation to each element and the one value of its group.
func (c *call) eachByGroup(op formula.Op, groups [][]element, values []element) []element {
	var repeated []element
	for i, group := range groups {
		repeated = append(repeated, slices.Repeat(values[i:i+1], len(group))...)
	}
	c.room.Take(len(repeated), 2*perElement)
	return c.pairwise(op, slices.Concat(groups...), repeated)
}

// standardise divides each group along the axes by its root mean square, after taking its mean from it if it is to be
// centred. It also returns each group's mean, if that was taken, and factor.
func (c *call) standardise(x *tensor, axes []int, centre bool) (y *tensor, mean, factors []element) {
	epsilon, role := c.float("epsilon", 1e-5), "the mean square in "
	c.integer("stash_type", 1) // the type of the statistics, which only rounds them
	y = c.alongAxes(x, axes, func(groups [][]element) []element {
		if centre {
			mean, role = means(c, groups), "the variance in "
			groups = slices.Collect(slices.Chunk(c.eachByGroup(formula.OpSub, groups, mean), len(groups[0])))
		}
		for _, variance := range means(c, c.squares(groups)) {
			c.name(variance, role)
			factors = append(factors, c.expand(inverseDeviation.formula, inverseDeviation.names, []element{variance, epsilon}))
		}
		return c.eachByGroup(formula.OpMul, groups, factors)
	})
	return y, mean, factors
}

// rescale returns x*scale + bias. The bias may be nil.
func (c *call) rescale(x, scale, bias *tensor) *tensor {
	y := c.combine(formula.OpMul, x, onto(scale, x))
	if bias == nil {
		return y
	}
	return c.combine(formula.OpAdd, y, onto(bias, x))
}

func layerNormalization(c *call) *tensor {
	x := c.real(0)
	axes := axesFrom(x, c.integer("axis", -1))
	y, mean, factors := c.standardise(x, axes, true)
	if len(mean) > 0 {
		s := slices.Concat(x.shape[:axes[0]], slices.Repeat(shape{1}, len(axes)))
		c.extra = []*tensor{c.tensorOf(x.kind, s, mean), c.tensorOf(x.kind, s, factors)}
	}
	return c.rescale(y, c.real(1), c.optional(2))
}

func rmsNormalization(c *call) *tensor {
	x := c.real(0)
	y, _, _ := c.standardise(x, axesFrom(x, c.integer("axis", -1)), false)
	return c.rescale(y, c.real(1), nil)
}

func instanceNormalization(c *call) *tensor {
	x := c.real(0)
	y, _, _ := c.standardise(x, axesFrom(x, 2), true)
	return c.rescaleChannels(y)
}

// groupNormalization has a scale and a bias for each group before opset 21, and from then on for each channel.
func groupNormalization(c *call) *tensor {
	x, groups := c.real(0), c.integer("num_groups", 0)
	channels := x.shape.Along(x.shape.Axis(1))
	if groups < 1 || channels%groups != 0 {
		refuseMisfit("its %d channels do not make %d groups", channels, groups)
	}
	grouped := x.reshaped(x.shape.With(1, groups, channels/groups))
	y, _, _ := c.standardise(grouped, axesFrom(grouped, 2), true)
	if c.opset < 21 {
		return c.rescaleChannels(y).reshaped(x.shape)
	}
	return c.rescaleChannels(y.reshaped(x.shape))
}

func (c *call) rescaleChannels(x *tensor) *tensor {
	scale, bias := c.real(1), c.real(2)
	if want := (shape{x.shape.Along(1)}); !slices.Equal(scale.shape, want) || !slices.Equal(bias.shape, want) {
		refuseMisfit("its scale and bias have the shapes %v and %v, and must have %v", scale.shape, bias.shape, want)
	}
	return c.rescale(x, alignAt(scale, x, 1), alignAt(bias, x, 1))
}

var (
	inverseDeviation = templateOf("1/sqrt(x+epsilon)", "x", "epsilon")
	// These leave a row as it is if its norm is 0.
	norms = map[string]struct {
		total  reduction
		factor template
	}{
		"L1":  {totalMagnitudes, templateOf("1/(x+step(-x))", "x")},
		"L2":  {totalSquares, templateOf("1/sqrt(x+step(-x))", "x")},
		"MAX": {maxima, templateOf("1/(x+step(x)*step(-x))", "x")},
	}
)

// toUnitNorm divides by one of the norms along an axis.
func (c *call) toUnitNorm(x *tensor, axis int, name string) *tensor {
	return c.alongAxes(x, []int{axis}, func(groups [][]element) []element {
		factors, factor := norms[name].total(c, slices.Clone(groups)), norms[name].factor
		for i, norm := range factors {
			c.name(norm, "the norm in ")
			factors[i] = c.expand(factor.formula, factor.names, []element{norm})
		}
		return c.eachByGroup(formula.OpMul, groups, factors)
	})
}

func cumSum(c *call) *tensor {
	x, position := c.operand(0), c.operand(1)
	position.scalar()
	isExclusive, isReversed := c.flag("exclusive", 0), c.flag("reverse", 0)
	y := c.alongAxes(x, []int{x.shape.Axis(position.integers()[0])}, func(groups [][]element) []element {
		var parts [][]element
		for _, group := range groups {
			for i := range group {
				if isExclusive == isReversed {
					i++
				}
				if isReversed {
					parts = append(parts, group[i:])
				} else {
					parts = append(parts, group[:i])
				}
			}
		}
		return c.totals(parts)
	})
	return c.computed(y.kind, y.shape, y.list())
}

func lpNormalization(c *call) *tensor {
	x, p := c.real(0), c.integer("p", 2)
	if p != 1 && p != 2 {
		refuse("p is %d, and must be 1 or 2", p)
	}
	return c.toUnitNorm(x, x.shape.Axis(c.integer("axis", -1)), "L"+strconv.Itoa(p))
}
