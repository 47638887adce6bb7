package fit

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/relu2onnx/relu2onnx/build/internal/dense"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// node is a function of some inputs: own + rest + the products. Of those inputs, own and
// each left read the first only, and rest and each right read the others.
type node struct {
	own      *form
	rest     *node // may be nil
	products []product
}

type product struct {
	left  *form
	right *node
}

// form is a function of one input: a constant plus multiples of factors.
type form struct {
	axis     int
	constant float64
	parts    []part

	weight float64 // about how much of an error here reaches the output
}

type part struct {
	factor      *factor
	coefficient float64
}

// forms yields all under a node, in the order in which they are wired.
func (n *node) forms(yield func(*form) bool) { n.walk(yield) }

func (n *node) walk(yield func(*form) bool) bool {
	stops := func(p product) bool { return !p.right.walk(yield) || !yield(p.left) }
	return yield(n.own) && !slices.ContainsFunc(n.products, stops) && (n.rest == nil || n.rest.walk(yield))
}

func (n *node) countProducts() int {
	count := len(n.products)
	if n.rest != nil {
		count += n.rest.countProducts()
	}
	for _, p := range n.products {
		count += p.right.countProducts()
	}
	return count
}

// separate returns the node with the fewest products that comes within about the tolerance
// of the values. With three inputs it matters which one is split off first.
func (f fitter) separate(ctx context.Context, values []float64, tolerance float64) (*node, error) {
	var best *node
	axes, rotations := []int{0, 1, 2}[:len(f.Axes)], 1
	if len(axes) == 3 {
		rotations = 3
	}
	for range rotations {
		s := separator{fitter: f, left: MaxProducts}
		if best != nil {
			s.left = best.countProducts() - 1
		}
		if n := s.node(ctx, values, axes, 1, tolerance); n != nil && s.left >= 0 {
			best = n
		}
		if rotations > 1 {
			values = dense.Matrix{Values: values, Columns: len(values) / len(f.Axes[axes[0]])}.Transposed().Values
			axes = []int{axes[1], axes[2], axes[0]}
		}
	}
	if best == nil {
		most := MaxProducts
		if len(axes) == 2 {
			most = min(most, MaxWork/len(values))
		}
		return nil, cmp.Or(ctx.Err(), tooDetailed("products", most))
	}
	return best, nil
}

// separator makes nodes until it has no products left.
type separator struct {
	fitter
	left int
}

// node returns nil if it runs out of products. The tolerance holds for the values times the weight.
func (s *separator) node(ctx context.Context, values []float64, axes []int, weight, tolerance float64) *node {
	if len(axes) == 1 {
		return &node{own: newForm(axes[0], values, weight, tolerance)}
	}
	whole := dense.Matrix{Values: values, Columns: len(values) / len(s.Axes[axes[0]])}
	centred, half := whole.Clone(), tolerance/2
	rest, own := centred.CentreColumns(), centred.CentreRows()
	terms, ok := centred.Deflate(ctx, half/weight, min(s.left, MaxWork/len(values)))
	if !ok {
		return nil
	}
	// The means save a product or two, unless the table is a sum of products as it stands.
	if plain, ok := whole.Clone().Deflate(ctx, half/weight, len(terms)); ok {
		terms, rest = plain, nil
		clear(own)
	}
	s.left -= len(terms)
	// Heuristic: the parts' errors seldom peak at one point.
	each := half / math.Sqrt(float64(len(terms)+2))
	n := &node{own: newForm(axes[0], own, weight, each)}
	if rest != nil {
		if n.rest = s.node(ctx, rest, axes[1:], weight, each); n.rest == nil {
			return nil
		}
	}
	for _, t := range terms {
		right := s.node(ctx, t.Right, axes[1:], weight, each)
		if right == nil {
			return nil
		}
		n.products = append(n.products, product{newForm(axes[0], t.Left, weight*dense.Largest(t.Right), each), right})
	}
	return n
}

// newForm returns a constant if that will do, and otherwise a factor of its own.
func newForm(axis int, values []float64, weight, tolerance float64) *form {
	span := interval.Interval{Lo: slices.Min(values), Hi: slices.Max(values)}
	if span.Width()*weight <= tolerance {
		return &form{axis: axis, constant: span.Mid(), weight: weight}
	}
	return &form{axis: axis, parts: []part{{&factor{axis: axis, values: values}, 1}}, weight: weight}
}

// shareBasis rewrites the forms of one axis, each with a factor of its own, as combinations of
// at most so many factors. It reports whether that could be done.
func shareBasis(ctx context.Context, forms []*form, tolerance float64, most int) bool {
	if most == 0 {
		return false
	}
	m := dense.Matrix{Columns: len(forms[0].parts[0].factor.values)}
	for _, f := range forms {
		for _, v := range f.parts[0].factor.values {
			m.Values = append(m.Values, v*f.weight)
		}
	}
	means := m.CentreRows()
	most = min(most, MaxWork/len(m.Values))
	terms, ok := m.Deflate(ctx, tolerance/math.Sqrt(float64(len(forms))), most)
	if !ok {
		return false
	}
	for i, f := range forms {
		f.constant, f.parts = means[i]/f.weight, nil
	}
	for _, t := range terms {
		common, size := &factor{axis: forms[0].axis, values: t.Right}, dense.Largest(t.Right)
		dense.Normalise(common.values)
		for i, f := range forms {
			if multiple := t.Left[i] * size; math.Abs(multiple) > tolerance/float64(len(forms)*len(terms)) {
				f.parts = append(f.parts, part{common, multiple / f.weight})
			}
		}
	}
	return true
}
