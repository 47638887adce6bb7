package importer

import (
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/network"
	"github.com/relu2onnx/relu2onnx/network/graph"
)

func (a *algebra) affine(reads []int, l network.Layer) []element {
	a.room.Take(len(reads)+l.Outputs(), perValue)
	return values(a.builder.Affine(reads, l), l.Outputs())
}

// joint returns a joint function of each group of so many consecutive elements.
func (a *algebra) joint(j graph.Joint, group int, elements []element) []element {
	a.room.Take(1, perNode)
	a.room.Take(len(elements), 2*perValue)
	first := a.builder.Join(j, group, a.settle(elements))
	return values(first, a.builder.Values()-first)
}

// sums returns count sums of products. row calls term with the factors of each product of one sum.
func (a *algebra) sums(count int, row func(i int, term func(x, y element))) []element {
	a.room.Take(count, 2*perValue)
	rows, rests := make([]network.Row, count), make([]element, count)
	columns := columns{of: map[element]*copies{}}
	var terms []network.Term
	var factors []element // of the products of two values, which stand as the sources from firstProduct until all are known
	const firstProduct = 1 << 30
	var i int
	term := func(weight, x element) {
		a.room.Take(1, perTerm)
		if x.isNumber() {
			weight, x = x, weight
		}
		if mixed(weight, x) {
			a.room.Take(2, perElement)
			factors = append(factors, weight, x)
			weight, x = number(1), element{source: firstProduct + len(factors)/2 - 1}
		} else if !weight.isNumber() || !x.varies() {
			weight, x = number(1), a.apply(formula.OpMul, weight, x)
		}
		if x.varies() {
			terms = append(terms, network.Term{Input: columns.next(x, i), Weight: finite(weight.number)})
		} else {
			rests[i] = a.apply(formula.OpAdd, rests[i], x)
		}
	}
	for i = range rows {
		terms, rests[i] = terms[:0], number(0)
		row(i, term)
		rows[i].Terms = slices.Clone(terms)
		if len(terms) > 0 && rests[i].isNumber() {
			rows[i].Bias, rests[i] = finite(rests[i].number), number(0)
		}
	}
	if len(factors) > 0 {
		products := a.joint(graph.Product, 2, factors)
		for k, e := range columns.reads {
			if e.source >= firstProduct {
				columns.reads[k] = products[e.source-firstProduct]
			}
		}
	}
	for i, sum := range a.affine(a.settle(columns.reads), network.NewLayer(len(columns.reads), rows...)) {
		if len(rows[i].Terms) > 0 {
			rests[i] = a.apply(formula.OpAdd, sum, rests[i])
		}
	}
	return rests
}

// columns numbers the inputs of a layer. An element that occurs twice in a row
// gets two columns, since adding its weights would round them.
type columns struct {
	reads []element
	of    map[element]*copies
}

type copies struct {
	columns   []int
	row, used int // how many of them the latest row has taken
}

func (c *columns) next(e element, row int) int {
	known := c.of[e]
	if known == nil {
		known = new(copies)
		c.of[e] = known
	}
	if known.row != row {
		known.row, known.used = row, 0
	}
	if known.used == len(known.columns) {
		known.columns, c.reads = append(known.columns, len(c.reads)), append(c.reads, e)
	}
	known.used++
	return known.columns[known.used-1]
}

// pairwise applies one of the four operations of arithmetic, max or min to each pair of elements.
// These six can combine different values:
//
//	max(x,y) = y + relu(x-y)    min(x,y) = x - relu(x-y)    x/y = x * (1/y)
func (a *algebra) pairwise(op formula.Op, x, y []element) []element {
	result := make([]element, len(x))
	var places []int
	var left, right []element
	for i := range result {
		switch {
		case mixed(x[i], y[i]):
			places, left, right = append(places, i), append(left, x[i]), append(right, y[i])
		case op == formula.OpAdd && (hides(x[i], y[i]) || hides(y[i], x[i])):
			result[i] = excluded // a mask, for a softmax to read
		default:
			result[i] = a.apply(op, x[i], y[i])
		}
	}
	if len(places) == 0 {
		return result
	}
	add := func(x, y []element, sign float64) []element {
		return a.sums(len(x), func(i int, term func(x, y element)) {
			term(number(1), x[i])
			term(number(sign), y[i])
		})
	}
	excess := func() []element {
		differences := add(left, right, -1)
		for i, d := range differences {
			differences[i] = a.apply(formula.OpRelu, d)
		}
		return differences
	}
	var combined []element
	switch op {
	case formula.OpAdd:
		combined = add(left, right, 1)
	case formula.OpSub:
		combined = add(left, right, -1)
	case formula.OpMul, formula.OpDiv:
		factors := make([]element, 0, 2*len(left))
		for k, y := range right {
			if op == formula.OpDiv {
				y = a.apply(op, number(1), y)
			}
			factors = append(factors, left[k], y)
		}
		combined = a.joint(graph.Product, 2, factors)
	case formula.OpMax:
		combined = add(right, excess(), 1)
	default:
		combined = add(left, excess(), -1)
	}
	for k, i := range places {
		result[i] = combined[k]
	}
	return result
}

// totals returns the sum of each group.
func (a *algebra) totals(groups [][]element) []element {
	return a.sums(len(groups), func(i int, term func(x, y element)) {
		for _, e := range groups[i] {
			term(number(1), e)
		}
	})
}

// extremes returns the maximum or minimum of each group, by rounds that halve them all.
func (a *algebra) extremes(op formula.Op, groups [][]element) []element {
	for {
		var x, y []element
		for _, group := range groups {
			if len(group) == 0 {
				refuse("it takes the largest or least of no values")
			}
			half := len(group) / 2
			x, y = append(x, group[:half]...), append(y, group[half:2*half]...)
		}
		if len(x) == 0 {
			return slices.Concat(groups...)
		}
		winners := a.pairwise(op, x, y)
		for i, group := range groups {
			half := len(group) / 2
			groups[i], winners = slices.Concat(winners[:half], group[2*half:]), winners[half:]
		}
	}
}
