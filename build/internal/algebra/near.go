package algebra

import (
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// StandIn is a form that is within Distance of a node.
type StandIn struct {
	Form
	Distance float64
	Shift    float64 // what was added to the base of a power, or to a divisor
}

func (n *Node) hasStandIn() bool {
	return n.Kind == Power || n.Kind == ProdSum || n.Op == formula.OpWeierstrass
}

// Near returns a stand-in in simpler operations for a [Power] or [ProdSum] node, or a Weierstrass function. Its
// distance aims at the tolerance.
func (g *Graph) Near(n *Node, tolerance float64) StandIn {
	switch n.Kind {
	case Power:
		return g.nearPower(n, tolerance)
	case ProdSum:
		return g.nearProdSum(n, tolerance)
	default:
		return g.nearWeierstrass(n, tolerance)
	}
}

// nearProdSum adds some d > 0 to the divisor. With x and y for the arguments' positive parts, and s > 0 for their sum,
//
//	0 <= xy/s - xy/(s + d) = d (xy/s^2) s/(s + d) <= d/4
func (g *Graph) nearProdSum(n *Node, tolerance float64) StandIn {
	x, y := g.max(n.Args[0].flat(), Form{}), g.max(n.Args[1].flat(), Form{})
	d := min(max(4*tolerance, 0x1p-1000), 0x1p1000)
	divisor := Total(x, y, Form{Bias: Float(d)})
	if divisor.isConstant() {
		return StandIn{Distance: g.Range(n.Form()).Mag()}
	}
	return StandIn{g.product(g.product(x, y), g.function(formula.OpDiv, divisor)), d / 4, d}
}

// nearPower adds some d <= 1 to the base x, so that its logarithm exists. For exponents y in
// [least, most], with least > 0, and for x + d <= top, with top >= 1,
//
//	y <= 1:  (x + d)^y - x^y <= d^y <= d^least                    as the power is concave
//	y >= 1:  (x + d)^y - x^y <= y (x + d)^(y-1) d <= most top^most d
func (g *Graph) nearPower(n *Node, tolerance float64) StandIn {
	base, exponent := n.Args[0].flat(), n.Args[1].flat()
	y := g.Range(exponent)
	switch {
	case base.isConstant():
		return StandIn{Distance: g.Range(n.Form()).Mag()}
	case y.Lo <= 0:
		return StandIn{Form: g.expLog(base, exponent)}
	}
	least, most, top := interval.Point(y.Lo), interval.Point(y.Hi), g.Range(base).Relu().Shift(1)
	slope := interval.Pow(top, most).Mul(most).Hi
	d := interval.Pow(interval.Point(min(tolerance, 1)), interval.Point(1).Div(least)).Lo
	d = max(min(d, tolerance/slope), 0x1p-1000)
	if base = g.max(base, Form{}); base.isConstant() {
		return StandIn{} // the base is 0 throughout
	}
	distance := max(interval.Pow(interval.Point(d), least).Hi, interval.MulUp(slope, d))
	return StandIn{g.expLog(base.Add(Form{Bias: Float(d)}), exponent), distance, d}
}

// nearWeierstrass keeps the first terms of the sum of p^j cos(a^j pi x). Those from the
// k-th on add up to at most p^k/(1-p).
func (g *Graph) nearWeierstrass(n *Node, tolerance float64) StandIn {
	const maxTerms = 256
	p, a := n.Parameters[0], n.Parameters[1]
	amplitude, frequency := one, opaque("pi()", formula.Apply(formula.OpPi), interval.Pi())
	var sum Form
	for k := 0; ; k++ {
		tail := amplitude.Value().Div(p.Value().Neg().Shift(1)).Mag()
		if tail <= tolerance || k == maxTerms || frequency.isZero() || frequency.Value().Mag() > 0x1p60 {
			return StandIn{Form: sum, Distance: tail}
		}
		sum = sum.Add(g.function(formula.OpCos, n.Args[0].flat().Times(frequency)).Times(amplitude))
		amplitude, frequency = amplitude.mul(p), frequency.mul(a)
	}
}
