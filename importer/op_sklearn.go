package importer

import (
	"math"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/formats/onnxpb"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/network/graph"
)

// This file has the operators of the domain ai.onnx.ml, which scikit-learn's exporter writes.

// features returns the first operand, as float32.
func (c *call) features() *tensor {
	x := c.convert(c.operand(0), onnxpb.DataType_FLOAT)
	if len(x.shape) > 2 {
		refuse("its input has the shape %v, and must be a vector or a matrix", x.shape)
	}
	return x
}

func (c *call) requiredFloats(name string) *tensor {
	c.require(name)
	return c.floats(c.attributes.Take(name, onnxpb.Attribute_FLOATS))
}

var scaled = templateOf("(x-offset)*scale", "x", "offset", "scale")

func scaler(c *call) *tensor {
	x := c.features()
	return c.each(scaled, x.kind, x, onto(c.requiredFloats("offset"), x), onto(c.requiredFloats("scale"), x))
}

func normalizer(c *call) *tensor {
	x, norm := c.features(), c.choice("norm", "MAX", "L1", "L2")
	if norm == "L1" && c.operand(0).isDistribution {
		return c.operand(0)
	}
	return c.toUnitNorm(x, x.shape.Axis(-1), norm)
}

// imputer replaces NaN, which no real input is.
func imputer(c *call) *tensor {
	c.requiredFloats("imputed_value_floats")
	if replaced := c.float("replaced_value_float", 0).number; !math.IsNaN(replaced) {
		refuse("it replaces the value %v, where it jumps: mark missing values with NaN", replaced)
	}
	return c.real(0)
}

func arrayFeatureExtractor(c *call) *tensor {
	x, indices := c.operand(0), c.operand(1).integers()
	if len(x.shape) == 1 {
		x = x.reshaped(shape{1, x.shape[0]})
	}
	last := x.shape.Axis(-1)
	if len(indices) == 0 || slices.Min(indices) < 0 || slices.Max(indices) >= x.shape.Along(last) {
		refuseMisfit("it needs indices from 0 to %d", x.shape[last]-1)
	}
	return c.take(x, last, len(indices), func(k int) int { return indices[k] })
}

// linearModel returns so many scores for each row of features. intercepts may be nil.
func (c *call) linearModel(scores int, coefficients, intercepts *tensor) *tensor {
	x := c.features()
	width := x.shape.Along(x.shape.Axis(-1))
	if len(x.shape) == 1 {
		x = x.reshaped(shape{1, width})
	}
	if scores < 1 || coefficients.shape.Size() != scores*width || intercepts != nil && intercepts.shape.Size() != scores {
		refuseMisfit("its coefficients and intercepts do not make %d scores of %d features", scores, width)
	}
	y := c.matrixProduct(x, coefficients.reshaped(shape{scores, width}), true)
	if intercepts == nil {
		return y
	}
	return c.combine(formula.OpAdd, y, intercepts)
}

func linearRegressor(c *call) *tensor {
	c.choice("post_transform", "NONE")
	var intercepts *tensor
	if c.attributes["intercepts"] != nil {
		intercepts = c.requiredFloats("intercepts")
	}
	return c.linearModel(c.integer("targets", 1), c.requiredFloats("coefficients"), intercepts)
}

var logistic = templateOf("sigmoid(x)", "x")

// linearClassifier gives no label, which is its first result.
func linearClassifier(c *call) *tensor {
	if c.used[first(c.node.Output)] {
		refuseLabel()
	}
	c.flag("multi_class", 0) // no runtime reads it
	coefficients, intercepts := c.requiredFloats("coefficients"), c.requiredFloats("intercepts")
	classes := c.countLabels("classlabels_ints")
	if classes < 2 || intercepts.shape.Size() != classes {
		refuse("it has %d intercepts for %d classes, on which runtimes differ: give it a row for each of two or more", intercepts.shape.Size(), classes)
	}
	y := c.linearModel(classes, coefficients, intercepts)
	switch transform := c.choice("post_transform", "NONE", "SOFTMAX", "LOGISTIC"); {
	case transform == "SOFTMAX":
		y = c.softmax(graph.Softmax, y, []int{1})
	case transform == "LOGISTIC" && classes == 2 && halvesAreOpposite(coefficients) && halvesAreOpposite(intercepts):
		// The scores are -s and s, whose sigmoids are the softmax of 0 and s.
		zero := c.filled(c.scalarOf(y.kind, number(0)), y.shape.With(1, 1))
		y = c.softmax(graph.Softmax, c.join(1, zero, c.stretch(y, 1, 1, 1, 1)), []int{1})
	case transform == "LOGISTIC":
		y = c.each(logistic, y.kind, y)
	}
	c.extra = []*tensor{y}
	return nil
}

func halvesAreOpposite(x *tensor) bool {
	all := x.list()
	return slices.EqualFunc(all[:len(all)/2], all[len(all)/2:], func(a, b element) bool { return a.number == -b.number })
}

// countLabels returns the number of classes, whose labels are strings, or else integers of the given name.
func (c *call) countLabels(integers string) int {
	labels := map[string]bool{}
	numbers := c.attributes.Take(integers, onnxpb.Attribute_INTS).GetInts()
	words := c.attributes.Take("classlabels_strings", onnxpb.Attribute_STRINGS).GetStrings()
	for _, word := range words {
		labels[string(word)] = true
	}
	if count := max(len(labels), len(slices.Compact(slices.Sorted(slices.Values(numbers))))); count != len(numbers)+len(words) {
		refuse("its class labels must be of one type, and all differ")
	}
	return len(numbers) + len(words)
}

// zipMap keeps the values of its maps, in the order of the labels.
func zipMap(c *call) *tensor {
	x := c.features()
	if classes := c.countLabels("classlabels_int64s"); x.shape.Along(x.shape.Axis(-1)) != classes {
		refuseMisfit("it has %d class labels for an input of shape %v", classes, x.shape)
	}
	return x
}

func refuseTrees() {
	refuse("a tree ensemble is not supported, as it jumps at its thresholds: train a network in its place, or fit a table of its values")
}
