package algebra

import (
	"math/big"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
)

// Ridges returns f with its products of exponentials, and of sines and cosines, written
// as sums of functions of one quantity each. With polynomials set it does the same to
// polynomials, and multiplies out sums, so that one hidden layer can serve.
func (g *Graph) Ridges(f Form, polynomials bool) Form {
	parts := []Form{{Bias: f.Bias}}
	for _, t := range f.Terms {
		term := t.Node.Form()
		if t.Node.Kind == Product && !t.Node.Source.isLinear() {
			if sum, ok := g.ridges(term, polynomials); ok {
				term = sum
			}
		}
		parts = append(parts, term.Times(t.Coefficient))
	}
	return Total(parts...)
}

// IsRidged reports whether each output is a sum of functions of one affine form each.
func (g *Graph) IsRidged() bool {
	return !slices.ContainsFunc(g.Outputs, func(f Form) bool {
		return slices.ContainsFunc(f.Terms, func(t Term) bool { return !t.Node.Source.isLinear() })
	})
}

func (n *Node) isLinear() bool {
	return n.Kind == Input || n.Kind == Sum && n.Args[0].isLinear()
}

func (f Form) isLinear() bool {
	return !slices.ContainsFunc(f.Terms, func(t Term) bool { return !t.Node.isLinear() })
}

func (g *Graph) ridges(f Form, polynomials bool) (Form, bool) {
	most := 1
	if polynomials {
		most = 64
	}
	monomials := expand(f, most)
	var sum Form
	for _, m := range monomials {
		ridges, ok := g.monomial(m.factors, polynomials)
		if !ok {
			return Form{}, false
		}
		sum = sum.Add(ridges.Times(m.weight))
	}
	return sum, monomials != nil
}

// monomial is a multiple of a product of affine forms in the inputs and of single nodes.
type monomial struct {
	weight  Scalar
	factors []Form
}

// maxFactors limits a monomial, whose ridges double in number with each factor.
const maxFactors = 6

// expand multiplies f out, or returns nil if that gives too many monomials or factors.
func expand(f Form, most int) []monomial {
	if f = f.flat(); f.isLinear() {
		return []monomial{{one, []Form{f}}}
	}
	var all []monomial
	if !f.Bias.isZero() {
		all = append(all, monomial{weight: f.Bias})
	}
	for _, t := range f.Terms {
		left, right := []monomial{{one, []Form{t.Node.Form()}}}, []monomial{{weight: one}}
		if t.Node.Kind == Product {
			if t.Node.size > 256 {
				return nil
			}
			left, right = expand(t.Node.Args[0], most), expand(t.Node.Args[1], most)
		}
		if left == nil || right == nil || len(all)+len(left)*len(right) > most {
			return nil
		}
		for _, a := range left {
			for _, b := range right {
				if len(a.factors)+len(b.factors) > maxFactors {
					return nil
				}
				all = append(all, monomial{t.Coefficient.mul(a.weight).mul(b.weight), slices.Concat(a.factors, b.factors)})
			}
		}
	}
	return all
}

func (g *Graph) monomial(factors []Form, polynomials bool) (Form, bool) {
	all := func(ops ...formula.Op) bool {
		return !slices.ContainsFunc(factors, func(f Form) bool { return !slices.Contains(ops, f.Terms[0].Node.Op) })
	}
	if len(factors) == 0 {
		return Form{Bias: one}, true
	}
	product := balanced(factors, g.product)
	switch linear := !slices.ContainsFunc(factors, func(f Form) bool { return !f.isLinear() }); {
	case len(factors) == 1 || product.Terms[0].Node.Source.isLinear() || linear && len(factors) == 2:
		return product, true
	case linear && polynomials:
		return g.polarise(factors), true
	case all(formula.OpExp):
		var exponent Form
		for _, f := range factors {
			exponent = exponent.Add(f.Terms[0].Node.Args[0].flat())
		}
		return g.call(formula.OpExp, exponent)
	case all(formula.OpSin, formula.OpCos) && (polynomials || len(factors) == 2):
		return g.beats(factors)
	}
	return Form{}, false
}

// call applies a function that is defined everywhere to a form that may be constant.
func (g *Graph) call(op formula.Op, arg Form) (Form, bool) {
	if arg.isConstant() {
		value, err := fold(op, arg.Bias)
		return Form{Bias: value}, err == nil
	}
	return g.function(op, arg), true
}

// signed is a sum of forms with some of their signs changed, and whether an odd number are.
type signed struct {
	sum Form
	odd bool
}

// signings returns every a_1 +- a_2 +- ... +- a_n. Only the minus signs that count make a sum odd.
func signings(a []Form, counts func(i int) bool) []signed {
	sums := []signed{{sum: a[0]}}
	for i := 1; i < len(a); i++ {
		var next []signed
		for _, s := range sums {
			next = append(next, signed{s.sum.Add(a[i]), s.odd}, signed{s.sum.sub(a[i]), s.odd != counts(i)})
		}
		sums = next
	}
	return sums
}

// polarise returns the product of n forms as a sum of n-th powers. In
//
//	sum over signs s of  s_2 ... s_n (a_1 + s_2 a_2 + ... + s_n a_n)^n
//
// only the terms that are odd in each of a_2 to a_n survive, and of degree n there is just
// one. So the sum is 2^(n-1) n! a_1 ... a_n.
func (g *Graph) polarise(factors []Form) Form {
	n := int64(len(factors))
	sums := signings(factors, func(int) bool { return true })
	var total Form
	for _, s := range sums {
		power := g.constantPower(s.sum, Float(float64(n)))
		if s.odd {
			power = power.neg()
		}
		total = total.Add(power)
	}
	return total.over(scaled(new(big.Rat).SetInt(new(big.Int).MulRange(1, n)), nil).mul(Float(float64(len(sums)))))
}

// beats returns a product of sines and cosines of a_1 to a_n as a sum. Write each factor
// in exponentials. With k sines, and w the product of the signs that they get, the product is
//
//	(2^-n / i^k) sum over all signs s of  w exp(i s.a)
//
// Opposite signings pair up to 2 cos(s.a) for even k and to 2i sin(s.a) for odd k, which
// leaves the factor 2^(1-n) (-1)^floor(k/2) on the signings with s_1 = 1.
func (g *Graph) beats(factors []Form) (Form, bool) {
	isSine := func(i int) bool { return factors[i].Terms[0].Node.Op == formula.OpSin }
	angles, sines := make([]Form, len(factors)), 0
	for i, f := range factors {
		if angles[i] = f.Terms[0].Node.Args[0].flat(); isSine(i) {
			sines++
		}
	}
	op := [2]formula.Op{formula.OpCos, formula.OpSin}[sines%2]
	sums := signings(angles, isSine)
	var total Form
	for _, s := range sums {
		wave, ok := g.call(op, s.sum)
		if !ok {
			return Form{}, false
		}
		if s.odd != (sines/2%2 == 1) {
			wave = wave.neg()
		}
		total = total.Add(wave)
	}
	return total.over(Float(float64(len(sums)))), true
}
