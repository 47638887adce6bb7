package checker

import (
	"errors"
	"maps"
	"math"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/analysis/certificate"
	"github.com/relu2onnx/relu2onnx/internal/analysis/program"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/network"
	"github.com/relu2onnx/relu2onnx/verify/proof"
)

// A block may stand for a square times a reciprocal that no neurons compute, and such blocks may add up to
// that reciprocal times a sum that none do either. Those two nodes are unwired: the network's value of each
// is defined as its operation on the network's values of what it reads. So it has no local error, and no form.

// quotient checks a block that stands for weight*p^2/q, where its last factor is the reciprocal of q. With z
// and y for its arguments,
//
//	|z^2/y - p^2/q| <= (|z| + |p|) |z - p|/|y| + p^2 |y - q|/|yq|.
func (c *checker) quotient(hint *certificate.Block) error {
	p, again, last := hint.Factors[0], hint.Factors[1], hint.Factors[2]
	isSquare := slices.Equal(p.Terms, again.Terms) && p.Bias == again.Bias
	if !isSquare || len(last.Terms) != 1 || last.Terms[0].Weight != 1 || last.Bias != 0 || !interval.IsFinite(hint.Weight) {
		return errors.New("its three factors are not a square and one value")
	}
	reciprocal := last.Terms[0].Index
	if err := c.enterReciprocal(reciprocal); err != nil {
		return err
	}
	b, err := c.newBlock(hint, p, operandOf(c.Program.Nodes[reciprocal].Args[0]))
	if err != nil {
		return err
	}
	isCentred, scales := b.centre(), false
	z, y := b.args[0], b.args[1]
	given, divisor := z.at(b.inputs[z.input].box), y.at(b.inputs[y.input].box)
	if !(divisor.Mig() > 0) {
		return errors.New("its divisor may be 0")
	}
	if err := b.analyse(func(rows []proof.Row) { scales = isCentred && b.dropBiases(rows) }); err != nil {
		return err
	}
	weight := interval.Point(hint.Weight)
	f := b.target(func(z ...interval.Series) interval.Series { return z[0].Sqr().Div(z[1]).Scale(weight) })
	var miss float64
	if scales {
		miss, err = b.missByRatio(f)
	} else {
		miss, err = b.miss(f, b.box())
	}
	inZ := given.Abs().Add(z.span.Abs()).Div(divisor).Mul(weight).Mag()
	inY := z.span.Sqr().Div(divisor.Mul(y.span)).Mul(weight).Mag()
	own := b.ownError(miss)
	whole := own.plus(z.slip.times(inZ)).plus(y.slip.times(inY))
	c.parts[hint.Node] = append(c.parts[hint.Node], part{
		form: b.result, weight: hint.Weight, factors: [2]operand{z.operand, z.operand}, reciprocal: reciprocal,
		span: b.span().Meet(given.Sqr().Div(divisor).Mul(weight).Widen(own.run)), error: whole, between: b.between(), differ: whole.apart(),
	})
	return err
}

// byRatio returns the section of a block that scales with its two inputs, of which the second is never 0: divided
// by the size of that, its rows are a block g of the ratio u. A row's residue and rounding, divided likewise, are
// its residue there. That lowers the ranges of the neurons and the block's rounding, and also its slopes, which
// are those of g and of g - u g'. A negligible rounding or slope is not worth more cells.
func (b *block) byRatio(negligible float64) (*proof.Block, error) {
	size, sign := b.inputs[1].box.Abs(), math.Copysign(1, b.inputs[1].box.Lo)
	section := &proof.Block{Type: network.Float64, Box: formula.Box{b.inputs[0].box.Div(size)}, Gentle: negligible}
	for i, row := range b.rows {
		var scaled proof.Row
		for _, t := range row.Terms {
			if t.Input == 1 {
				scaled.Bias = t.Weight * sign
			} else {
				scaled.Terms = append(scaled.Terms, network.Term{Input: max(t.Input-1, 0), Weight: t.Weight})
			}
		}
		if scaled.Residue = row.Residue; i < len(b.own) {
			tally := b.tally(b.netlist.Row(b.own[i]))
			scaled.Residue = interval.AddUp(row.Residue, tally.Rounding(math.Inf(1)))
		}
		scaled.Residue = interval.DivUp(scaled.Residue, size.Lo)
		section.Rows = append(section.Rows, scaled)
	}
	g, err := b.analysisOf(section, negligible)
	if err != nil {
		return nil, err
	}
	for i, index := range b.own {
		b.neurons[index].narrow(g.Values[i].Mul(size))
	}
	b.Rounding, b.Slopes[0] = min(b.Rounding, interval.MulUp(g.Residue, size.Hi)), min(b.Slopes[0], g.Slopes[0])
	b.Slopes[1] = min(b.Slopes[1], interval.AddProductUp(g.Values[len(b.own)].Mag(), section.Box[0].Mag(), g.Slopes[0]))
	return section, nil
}

// missByRatio is [block.miss] for such a block, and a function that scales likewise.
func (b *block) missByRatio(f target) (float64, error) {
	size, sign := b.inputs[1].box.Abs(), math.Copysign(1, b.inputs[1].box.Lo)
	section, err := b.byRatio(math.MaxFloat64)
	if negligible := float64(negligibleShare * b.expected()); err == nil && b.between() > negligible {
		section, err = b.byRatio(negligible / size.Hi) // with the narrower ranges, the rows round less
	}
	if err != nil {
		return 0, err
	}
	ofRatio := target{inputs: 1, args: []argument{{scale: 1}}, of: func(u ...interval.Series) interval.Series {
		return f.Series([]interval.Series{u[0], interval.Constant(interval.Point(sign), u[0].Order())})[0]
	}}
	exact, err := b.section(section.Rows, -1, 0, 0, section.Box)
	if err != nil {
		return 0, err
	}
	bound, err := b.search(exact, ofRatio, section.Box, b.goal()/size.Hi)
	return b.noted(interval.MulUp(interval.AddUp(bound, exact.Residue), size.Hi)), err
}

// enterReciprocal makes sure that a value is an unwired reciprocal. Its moves follow from |1/a - 1/b| = |a - b|/|ab|.
func (c *checker) enterReciprocal(v int) error {
	if c.isValue(v) && c.isUnwired(v, program.Apply) {
		return nil
	}
	if !c.awaitsStep(v) || c.Program.Nodes[v].Op != program.Apply || !c.Program.Nodes[v].Function.IsReciprocal() {
		return errors.New("its last factor is no reciprocal, or has a step of its own")
	}
	n := &c.Program.Nodes[v]
	arg, err := c.value(n.Args[0])
	if err != nil {
		return err
	}
	target, one := arg.target.Meet(n.Domain), interval.Point(1)
	if !(arg.span.Hull(target).Mig() > 0) {
		return errors.New("its divisor may be 0")
	}
	c.enter(v, &value{
		unwired: true, span: one.Div(arg.span), target: one.Div(target),
		error: arg.error.times(one.Div(arg.span.Mul(target)).Mag()), between: interval.MulUp(arg.between, one.Div(arg.span.Sqr()).Mag()),
	})
	return nil
}

func (c *checker) isUnwired(v int, op program.Op) bool {
	return c.values[v] != nil && c.values[v].unwired && c.Program.Nodes[v].Op == op
}

// divided returns the numerator and the reciprocal of a product, if one factor is an unwired reciprocal.
func (c *checker) divided(q program.Product) (numerator, reciprocal int, ok bool) {
	if c.isUnwired(q.A, program.Apply) {
		return q.B, q.A, true
	}
	return q.A, q.B, c.isUnwired(q.B, program.Apply)
}

// enterNumerators takes those of a node for unwired, if they have products and have had no step.
func (c *checker) enterNumerators(n *program.Node) error {
	for _, q := range n.Products {
		v, _, ok := c.divided(q)
		if !ok || !c.awaitsStep(v) || len(c.Program.Nodes[v].Products) == 0 {
			continue
		}
		if err := c.readAll(&c.Program.Nodes[v]); err != nil {
			return err
		}
		x := c.operation(v)
		x.unwired = true
		c.enter(v, x)
	}
	return nil
}

// numerators holds a polynomial for each reciprocal that multiplies it.
type numerators map[int]polynomial

func (n numerators) over(reciprocal int) polynomial {
	if n[reciprocal] == nil {
		n[reciprocal] = polynomial{}
	}
	return n[reciprocal]
}

// addNumerator adds a multiple of a value, and writes it out if it is an unwired sum.
func (c *checker) addNumerator(p polynomial, v int, weight interval.Interval) {
	if !c.isUnwired(v, program.Sum) {
		p.add(constantOne, v, weight)
		return
	}
	n := &c.Program.Nodes[v]
	if !c.spend(len(n.Terms) + len(n.Products)) {
		return // the check fails
	}
	p.addSum(n, weight)
	for _, q := range n.Products {
		p.add(q.A, q.B, q.Weight.Mul(weight))
	}
}

// size bounds that of the sum of the quotients.
func (n numerators) size(c *checker) (size float64) {
	span := func(v int) interval.Interval {
		if v == constantOne {
			return interval.Point(1)
		}
		return c.values[v].span
	}
	for _, reciprocal := range slices.Sorted(maps.Keys(n)) {
		for _, key := range n[reciprocal].monomials() {
			size = interval.AddUp(size, n[reciprocal][key].Mul(span(key[0])).Mul(span(key[1])).Mul(span(reciprocal)).Mag())
		}
	}
	return size
}
