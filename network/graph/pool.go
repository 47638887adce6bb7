package graph

import (
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/analysis/program"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// A variance or an inner product is a row that alone reads some squares or products. This file makes it one
// node of the program, whose blocks then share a running sum.

var squares = []*formula.Expr{formula.MustParse("x^2"), formula.MustParse("x*x")}

// findProducts marks the values that a product reads, and the products and squares that one term alone reads.
func (r *rewriter) findProducts() {
	r.isFactor, r.isPooled = make([]bool, len(r.live)), make([]bool, len(r.live))
	if r.Joints()[Product] == 0 {
		return
	}
	terms, others := r.countReads()
	for _, n := range r.nodes {
		for i := range n.size() {
			v := n.first + i
			if !r.live[v] {
				continue
			}
			factors := r.factorsOf(n, i)
			r.isPooled[v] = len(factors) == 2 && terms[v] == 1 && !others[v]
			for _, factor := range factors {
				r.isFactor[factor] = r.isFactor[factor] || n.joint == Product
			}
		}
	}
}

// countReads counts the terms of live rows that read each value, and marks those that anything else may read.
func (g *Graph) countReads() (terms []int, others []bool) {
	terms, others = make([]int, len(g.live)), make([]bool, len(g.live))
	for _, v := range g.outputs {
		others[v] = true
	}
	for _, n := range g.nodes {
		for _, v := range n.reads {
			others[v] = others[v] || !n.isAffine()
		}
		for i := range n.layer.Outputs() {
			for input := range n.layer.Terms(i) {
				if g.live[n.first+i] {
					terms[n.reads[input]]++
				}
			}
		}
	}
	return terms, others
}

// factorsOf returns what a value reads, if it is a product or, but for lines, a square.
func (r *rewriter) factorsOf(n *node, i int) []int {
	if n.joint == Product {
		return n.groupOf(i)
	}
	if n.functions == nil || n.functions[i].formula.IsConstant() {
		return nil
	}
	if a := r.split(n.functions[i].formula).activation; a != nil && slices.ContainsFunc(squares, a.formula.Equal) {
		return []int{n.reads[i], n.reads[i]}
	}
	return nil
}

var root = formula.MustParse("sqrt(x)")

// legsOf returns the forms whose length an activation of a value is, if it is the root of a row that adds up squares:
//
//	sqrt(sum w a^2) = |(sqrt(w) a, ...)|,   for w > 0.
//
// That is how TensorFlow writes a norm. Unlike the root, a length has a bounded slope at 0.
func (r *rewriter) legsOf(p *parts, read int) (legs []form) {
	var zero interval.Interval
	if read < r.inputs || p.inner.offset != zero || !root.Equal(p.activation.formula) {
		return nil
	}
	row, i := r.place(read)
	if !row.isAffine() || row.layer.Bias(i) != 0 {
		return nil
	}
	for input, w := range row.layer.Terms(i) {
		v := row.reads[input]
		if v < r.inputs {
			return nil
		}
		n, k := r.place(v)
		if n.joint != 0 || r.factorsOf(n, k) == nil {
			return nil
		}
		square := r.split(n.functions[k].formula)
		weight := p.inner.slope.Scale(w).Mul(square.outer.slope)
		if square.outer.offset != zero || !(weight.Lo > 0) {
			return nil
		}
		legs = append(legs, r.through(line{slope: interval.Sqrt(weight)}.after(square.inner), r.forms[n.reads[k]]))
	}
	return legs
}

// pooled returns a multiple of a pooled value, as a product and a constant.
func (r *rewriter) pooled(v int, weight interval.Interval) (program.Product, interval.Interval) {
	n, i := r.place(v)
	if n.joint == Product {
		factors := n.groupOf(i)
		return program.Product{A: r.value(r.forms[factors[0]]), B: r.value(r.forms[factors[1]]), Weight: weight}, interval.Interval{}
	}
	p := r.split(n.functions[i].formula)
	x := r.value(r.through(p.inner, r.forms[n.reads[i]]))
	return program.Product{A: x, B: x, Weight: weight.Mul(p.outer.slope)}, weight.Mul(p.outer.offset)
}

// row returns the form of one row of an affine node.
func (r *rewriter) row(n *node, i int) form {
	var products []program.Product
	bias := interval.Point(n.layer.Bias(i))
	for input, w := range n.layer.Terms(i) {
		if v := n.reads[input]; r.isPooled[v] {
			product, constant := r.pooled(v, interval.Point(w))
			products, bias = append(products, product), bias.Add(constant)
		}
	}
	for input, w := range n.layer.Terms(i) { // a pooled value has the empty form
		r.sum.add(interval.Point(w), r.forms[n.reads[input]])
	}
	if products != nil {
		r.sum.add(identity.slope, r.sumOf(products...))
	}
	return r.sum.take(bias)
}

func (r *rewriter) sumOf(products ...program.Product) form {
	return identity.of(r.program.Add(program.Node{Op: program.Sum, Products: products, Range: interval.Entire()}))
}
