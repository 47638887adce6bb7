package meaning

import (
	"math"
	"math/big"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/internal/maths/ring"
)

var (
	nonNegative = interval.Interval{Hi: math.Inf(1)}
	positive    = interval.Interval{Lo: math.SmallestNonzeroFloat64, Hi: math.Inf(1)}
)

// identity rewrites an operation that is defined on the box, if a rule applies.
func (r *algebra) identity(op formula.Op, args []poly) (poly, bool) {
	switch op {
	case formula.OpStep:
		return r.step(args[0]), true
	case formula.OpMax:
		return r.max(args[0], args[1])
	case formula.OpAbs:
		sign := r.sign(args[0])
		return r.Mul(args[0], r.Float(float64(sign))), sign != 0
	case formula.OpSqrt:
		return r.sqrt(args[0])
	case formula.OpPow:
		return r.pow(args[0], args[1])
	case formula.OpSin, formula.OpCos: // one of u and -u stands for both
		if negated := r.Neg(args[0]); negated.Fingerprint()[0] < args[0].Fingerprint()[0] {
			if op == formula.OpSin {
				return r.Neg(r.call(op, negated)), true
			}
			return r.call(op, negated), true
		}
	}
	return nil, false
}

// max(a, -a) = |a|, and max(a, b) = a if a - b >= 0.
func (r *algebra) max(a, b poly) (poly, bool) {
	if r.Equal(a, r.Neg(b)) {
		return r.abs(a), true
	}
	switch r.sign(r.Sub(a, b)) {
	case 1:
		return a, true
	case -1:
		return b, true
	}
	return nil, false
}

// abs uses |c u| = |c| |u|, so that all multiples of u share an atom.
func (r *algebra) abs(p poly) poly {
	one := r.Single(p)
	if len(one) == 0 {
		return nil
	}
	if len(p) == 1 && !ring.IsConstant(p) { // it may be a sum that has been factored
		if known := r.Recognise(p, p.Shape()); known != nil {
			one = known
		}
	}
	varying, scale := r.Split(one[0], ring.Varies)
	result := r.Mul(r.call(formula.OpAbs, scale), r.call(formula.OpAbs, varying))
	if f := varying[0].Factors; len(f) == 1 && f[0].Power == 1 { // if it has one sign, its terms may yet cancel others
		return r.Expand(result, ring.LatestNamed(varying))
	}
	return result
}

// withoutSquaredRoots uses sqrt(u)^2 = u and |u|^2 = u^2 on the factors of p. A root with a negative
// power is nowhere 0, so neither is u.
func (r *algebra) withoutSquaredRoots(p poly) poly {
	isSquared := func(f factor) bool {
		return (f.Op == formula.OpSqrt || f.Op == formula.OpAbs) && f.Power/2 != 0
	}
	parts := make([]poly, len(p))
	for i, t := range p {
		parts[i] = p[i : i+1]
		at := slices.IndexFunc(t.Factors, isSquared)
		if at < 0 || !r.Spend(1) {
			continue
		}
		f := t.Factors[at]
		even := f.Power / 2 * 2
		inner := r.Power(f.Args[0], even)
		if f.Op == formula.OpSqrt {
			inner = r.Power(r.Single(f.Args[0]), even/2)
		}
		rest := r.Distribute(parts[i], r.OfFactors(factor{Atom: f.Atom, Power: -even}))
		parts[i] = r.withoutSquaredRoots(r.Distribute(rest, inner))
	}
	return r.Add(parts...)
}

// sqrt(c u^2) = sqrt(c) |u|, if c > 0. For a constant, c is 1 or one whose root has been taken.
func (r *algebra) sqrt(p poly) (poly, bool) {
	const maxRadicands = 256
	if p = r.Single(p); len(p) == 0 {
		return nil, false
	}
	varying, scale := r.Split(p[0], ring.Varies)
	if scale.Enclose().Lo <= 0 {
		return nil, false
	}
	if !ring.IsConstant(p) {
		if u := r.exactRoot(varying); u != nil {
			return r.Mul(r.apply(formula.OpSqrt, scale), r.abs(u)), true
		}
		return nil, false
	}
	if u := r.exactRoot(p); u != nil {
		return r.abs(u), true
	}
	for _, c := range r.radicands {
		if u := r.exactRoot(r.Div(p, c)); u != nil {
			return r.Mul(r.call(formula.OpSqrt, c), r.abs(u)), true
		}
	}
	if len(r.radicands) < maxRadicands {
		r.radicands = append(r.radicands, p)
	}
	return nil, false
}

// exactRoot returns a term whose square is p, or nil.
func (r *algebra) exactRoot(p poly) poly {
	if len(p) != 1 || p[0].C.Sign() < 0 {
		return nil
	}
	root := new(big.Rat).SetFrac(new(big.Int).Sqrt(p[0].C.Num()), new(big.Int).Sqrt(p[0].C.Denom()))
	halves := slices.Clone(p[0].Factors)
	for i, f := range halves {
		if halves[i].Power = f.Power / 2; f.Power%2 != 0 {
			return nil
		}
	}
	if new(big.Rat).Mul(root, root).Cmp(p[0].C) != 0 {
		return nil
	}
	return r.Distribute(r.Rational(root), r.OfFactors(halves...))
}

// x^n is a product, x^(1/2) = sqrt(x), 0^y = 0, and x^y = exp(y log x) if x > 0 and y varies.
func (r *algebra) pow(x, y poly) (poly, bool) {
	const integerBits = 12
	c := y.Rat()
	switch {
	case c != nil && c.IsInt() && c.Num().BitLen() <= integerBits:
		return r.Power(x, int(c.Num().Int64())), true
	case c != nil && c.Cmp(big.NewRat(1, 2)) == 0:
		return r.apply(formula.OpSqrt, x), true
	case len(x) == 0:
		return nil, true
	case !ring.IsConstant(y) && r.bound(x, positive, ring.MaxSize-1).Lo > 0:
		return r.expLog(x, y), true
	case c == nil || !c.IsInt():
		r.note(x, nonNegative)
	}
	return nil, false
}

// expLog returns x^y, for an x that is positive.
func (r *algebra) expLog(x, y poly) poly {
	return r.apply(formula.OpExp, r.Mul(y, r.apply(formula.OpLog, x)))
}
