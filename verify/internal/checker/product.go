package checker

import (
	"cmp"
	"errors"
	"maps"
	"math"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/analysis/certificate"
	"github.com/relu2onnx/relu2onnx/internal/analysis/program"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/internal/maths/polyline"
)

// part is a form that is near a part of a node: a multiple of the product of two operands, or the excess
// of one argument of a maximum over the other.
type part struct {
	form    form
	weight  float64
	factors [2]operand
	// reciprocal is 0, or an unwired value by which the product is multiplied.
	reciprocal int

	span  interval.Interval
	error distance
	// between is that of a [value], and differ bounds how far the error differs between the two executions.
	between, differ float64

	// The error has the block's miss for a part. nearZero, unless nil, bounds that where either argument is
	// at most so large. The arguments are within the slips of the factors.
	miss     float64
	nearZero func(float64) float64
	slips    [2]distance
}

// product checks a block that stands for one. With z and y for its arguments and p and q for their
// operands, |zy - pq| <= |z| |y - q| + |q| |z - p|.
func (c *checker) product(hint *certificate.Block) error {
	if len(hint.Factors) == 3 {
		return c.quotient(hint)
	}
	if !interval.IsFinite(hint.Weight) {
		return errNotFinite
	}
	b, err := c.newBlock(hint, hint.Factors...)
	if err != nil {
		return err
	}
	weight := interval.Point(hint.Weight)
	miss, nearZero, isMultiplier := b.multiplier()
	if !isMultiplier {
		if err = b.analyse(nil); err != nil {
			return err
		}
		miss, err = b.miss(b.target(func(z ...interval.Series) interval.Series {
			if len(z) == 1 {
				return z[0].Sqr().Scale(weight)
			}
			return z[0].Mul(z[1]).Scale(weight)
		}), b.box())
	}
	z, y := b.args[0], b.args[len(b.args)-1]
	given, other := z.at(b.inputs[z.input].box), y.at(b.inputs[y.input].box)
	slipped := y.slip.times(given.Mag()).plus(z.slip.times(y.span.Mag())).times(math.Abs(hint.Weight))
	exact := given.Mul(other)
	if len(b.args) == 1 {
		exact = given.Sqr()
	}
	own := b.ownError(miss)
	differ := own.plus(slipped).apart()
	if len(b.args) == 1 && b.between() > max(2*b.ownError(0).apart(), float64(worthCells*miss)) {
		differ = min(differ, interval.AddUp(b.squareDiffers(weight), slipped.apart()))
	}
	c.parts[hint.Node] = append(c.parts[hint.Node], part{
		form: b.result, weight: hint.Weight, factors: [2]operand{z.operand, y.operand},
		span: b.span().Meet(exact.Mul(weight).Widen(own.run)), error: own.plus(slipped), between: b.between(), differ: differ,
		miss: miss, nearZero: nearZero, slips: [2]distance{z.slip, y.slip},
	})
	return err
}

// squareDiffers is [block.between] for the block less its square. The two squares of a product move by
// nearly the same amount, which their slopes' sizes do not show.
func (b *block) squareDiffers(weight interval.Interval) float64 {
	z := b.args[0]
	slope := func(t interval.Interval) interval.Interval { return z.at(t).Mul(weight).Scale(z.scale).Scale(2) }
	b.charge(slopeCells)
	return interval.AddProductUp(b.ownError(0).apart(), b.Deviation(b.ctx, b.box(), slope, slopeCells), b.moved(0))
}

// polynomial is one of degree two in the network's values. The value constantOne stands for 1.
type polynomial map[[2]int]interval.Interval

const constantOne = -1

func (p polynomial) add(a, b int, c interval.Interval) {
	key := [2]int{min(a, b), max(a, b)}
	p[key] = p[key].Add(c)
}

// addSum adds a multiple of a node's bias and terms.
func (p polynomial) addSum(n *program.Node, weight interval.Interval) {
	p.add(constantOne, constantOne, n.Bias.Mul(weight))
	for _, t := range n.Terms {
		p.add(constantOne, t.Value, t.Weight.Mul(weight))
	}
}

// monomials returns them in a fixed order.
func (p polynomial) monomials() [][2]int {
	return slices.SortedFunc(maps.Keys(p), func(a, b [2]int) int { return cmp.Or(cmp.Compare(a[0], b[0]), cmp.Compare(a[1], b[1])) })
}

func termsOf(o operand) []certificate.Term {
	return append(slices.Clone(o.Terms), certificate.Term{Index: constantOne, Weight: o.Bias})
}

// remainder returns a node's operation less what its blocks stand for, as a linear polynomial within some distance.
// What is left of a product goes by its tangent: with m and n for the middles of the spans of a and b,
//
//	ab = na + mb - mn + (a - m)(b - n).
func (c *checker) remainder(v int) (linear polynomial, within float64) {
	n, whole := &c.Program.Nodes[v], polynomial{}
	if n.Op == program.Max {
		whole.add(constantOne, c.parts[v][0].factors[0].Terms[1].Index, interval.Point(1))
		return whole, 0
	}
	whole.addSum(n, interval.Point(1))
	quotients := numerators{}
	for _, q := range n.Products {
		if numerator, reciprocal, ok := c.divided(q); ok {
			c.addNumerator(quotients.over(reciprocal), numerator, q.Weight)
		} else {
			whole.add(q.A, q.B, q.Weight)
		}
	}
	for _, p := range c.parts[v] {
		if !c.spend(len(p.factors[0].Terms) * len(p.factors[1].Terms)) {
			return nil, math.Inf(1)
		}
		from := whole
		if p.reciprocal != 0 {
			from = quotients.over(p.reciprocal)
		}
		for _, a := range termsOf(p.factors[0]) {
			for _, b := range termsOf(p.factors[1]) {
				from.add(a.Index, b.Index, interval.Point(-p.weight).Scale(a.Weight).Scale(b.Weight))
			}
		}
	}
	linear, within = polynomial{}, quotients.size(c)
	for _, key := range whole.monomials() {
		if key[0] == constantOne {
			linear.add(constantOne, key[1], whole[key])
			continue
		}
		weight, a, b := whole[key], c.values[key[0]].span, c.values[key[1]].span
		linear.add(constantOne, key[0], weight.Scale(b.Mid()))
		linear.add(constantOne, key[1], weight.Scale(a.Mid()))
		linear.add(constantOne, constantOne, weight.Scale(-a.Mid()).Scale(b.Mid()))
		within = interval.AddProductUp(within, weight.Mag(), interval.MulUp(a.Rad(), b.Rad()))
	}
	return linear, within
}

// excess checks a block that stands for relu(a - b), where a is the argument of a maximum that the hint's
// weight picks: the first if that is positive. The maximum is then b plus the block.
func (c *checker) excess(hint *certificate.Block) error {
	args := slices.Clone(c.Program.Nodes[hint.Node].Args)
	if !(hint.Weight > 0) {
		slices.Reverse(args)
	}
	o, err := c.operand(certificate.Form{Terms: []certificate.Term{{Index: args[0], Weight: 1}, {Index: args[1], Weight: -1}}})
	if err != nil {
		return err
	}
	y, err := c.applyOn(hint, o, relu, &value{target: o.span})
	if err == nil {
		c.parts[hint.Node] = []part{{form: *y.form, factors: [2]operand{o}, span: y.span, error: y.error, between: y.between, differ: y.error.apart()}}
	}
	return err
}

var relu = program.FromLine(polyline.Through([]polyline.Point{{X: -1}, {}, {X: 1, Y: 1}}), nil)

// total checks the form of a sum, or of a maximum. It is the blocks' forms, plus the linear remainder,
// plus a rest that is enclosed.
func (c *checker) total(hint *certificate.Total) error {
	v := hint.Node
	if !c.awaitsStep(v) || c.Program.Nodes[v].Op != program.Sum && len(c.parts[v]) == 0 {
		return errors.New("there is no such sum or maximum, or it has a step already")
	}
	f, err := c.resolve(hint.Value, nil, nil)
	if err = cmp.Or(err, c.enterNumerators(&c.Program.Nodes[v]), c.readAll(&c.Program.Nodes[v])); err != nil {
		return err
	}
	r, err := c.read(f)
	if err != nil {
		return err
	}
	linear, within := c.remainder(v)
	local, between, differ, span := both(within), 0.0, 2*within, interval.Interval{}
	c.sum.start(f)
	for _, p := range c.parts[v] {
		c.sum.addForm(p.form, interval.Point(-1))
		local, between, span = local.plus(p.error), interval.AddUp(between, p.between), span.Add(p.span)
		differ = interval.AddUp(differ, p.differ)
	}
	for _, key := range linear.monomials() {
		weight := linear[key]
		if key[1] == constantOne {
			c.sum.bias, span = c.sum.bias.Sub(weight), span.Add(weight)
			continue
		}
		c.sum.addValue(key[1], weight.Neg())
		x := c.values[key[1]]
		between, span = interval.AddProductUp(between, weight.Mag(), x.between), span.Add(x.span.Mul(weight))
	}
	rest := c.sum.enclose()
	between, differ = interval.AddUp(between, rest.Width()), interval.AddUp(differ, rest.Width())
	x := c.computed(v, f, local.plus(both(rest.Mag())), span.Add(rest).Meet(r.plain), between, differ)
	c.confineProduct(&c.Program.Nodes[v], x, c.parts[v])
	delete(c.parts, v)
	c.enter(v, x)
	return nil
}
