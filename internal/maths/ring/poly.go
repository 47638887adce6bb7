package ring

import (
	"cmp"
	"encoding/binary"
	"errors"
	"math/big"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// An Atom is a real function: an input, a constant such as pi, an operation on polys, or a poly that has
// been given a name so that it need not be multiplied out.
type Atom struct {
	ID   int        // greater than those of the atoms that it is made of
	Op   formula.Op // OpAdd for a named poly
	Args []Poly

	Expr        *formula.Expr     // of the inputs
	size        int               // the atoms in Expr, up to a limit
	Value       interval.Interval // encloses it
	Constant    bool
	fingerprint Fingerprint
}

// A Factor is a power of an atom. The power is negative only if the atom is not 0 where the poly is used.
type Factor struct {
	*Atom
	Power int
}

// A Monomial is a product of factors, which ascend by atom. Equal ones have one address.
type Monomial struct {
	id          int
	Factors     []Factor
	fingerprint Fingerprint
}

// A Term is a multiple of a monomial.
type Term struct {
	*Monomial
	C *big.Rat
}

// A Poly is a sum of terms, which ascend by monomial and are not 0. It is immutable.
type Poly []Term

// A Ring does exact arithmetic on the polys of its own atoms. Once it has failed, its results mean nothing.
type Ring struct {
	Work int // that is left
	Err  error

	atoms     int
	monomials map[string]*Monomial
	unit      *Monomial // the empty product
	named     map[uint64][]*Atom
	calls     map[callKey][]call
}

// Limits on a ring. The largest formulas that can be built take a part of them.
const (
	MaxWork  = 1 << 22
	MaxSize  = 1 << 15
	maxPower = 1 << 30
	maxBits  = 1 << 15
)

// ErrTooLarge is how a ring fails by itself.
var ErrTooLarge = errors.New("its algebra takes too much work")

// New returns a ring that has no atoms yet.
func New() *Ring {
	r := &Ring{Work: MaxWork, monomials: map[string]*Monomial{}, named: map[uint64][]*Atom{}, calls: map[callKey][]call{}}
	r.unit = r.monomial(nil)
	return r
}

// Spend counts work, and reports whether the ring has not failed.
func (r *Ring) Spend(work int) bool {
	if r.Work -= work; r.Work < 0 {
		r.Fail(ErrTooLarge)
	}
	return r.Err == nil
}

// Fail keeps the first error.
func (r *Ring) Fail(err error) { r.Err = cmp.Or(r.Err, err) }

// NewAtom returns one that equals no other, given its Expr and Value. Only a named one needs an Op and Args.
func (r *Ring) NewAtom(a *Atom) Poly {
	r.atoms++
	a.ID, a.size = r.atoms, min(1+Size(a.Args...), MaxSize)
	a.Constant = a.Expr.IsConstant()
	a.fingerprint = fingerprintOfAtom(a)
	return r.OfFactors(Factor{a, 1})
}

func (r *Ring) monomial(factors []Factor) *Monomial {
	r.Spend(len(factors) / 4)
	var key []byte
	for _, f := range factors {
		key = binary.AppendVarint(binary.AppendVarint(key, int64(f.ID)), int64(f.Power))
	}
	m := r.monomials[string(key)]
	if m == nil {
		r.Spend(4)
		m = &Monomial{len(r.monomials), factors, fingerprintOfFactors(factors)}
		r.monomials[string(key)] = m
	}
	return m
}

var ratOne = big.NewRat(1, 1)

// OfFactors returns the product of some that ascend by atom.
func (r *Ring) OfFactors(factors ...Factor) Poly { return Poly{{r.monomial(factors), ratOne}} }

// Rational returns a number, which must not change afterwards.
func (r *Ring) Rational(c *big.Rat) Poly {
	if c.Sign() == 0 {
		return nil
	}
	return Poly{{r.unit, r.counted(c)}}
}

// Float returns a finite number.
func (r *Ring) Float(x float64) Poly { return r.Rational(new(big.Rat).SetFloat64(x)) }

// Rat returns p if it is a rational number, and else nil.
func (p Poly) Rat() *big.Rat {
	switch {
	case len(p) == 0:
		return new(big.Rat)
	case len(p) == 1 && len(p[0].Factors) == 0:
		return p[0].C
	}
	return nil
}

// Factors yields those of all terms.
func (p Poly) Factors(yield func(Factor) bool) {
	for _, t := range p {
		for _, f := range t.Factors {
			if !yield(f) {
				return
			}
		}
	}
}

// IsConstant reports whether no input occurs in the polys.
func IsConstant(polys ...Poly) bool {
	for _, p := range polys {
		for f := range p.Factors {
			if !f.Constant {
				return false
			}
		}
	}
	return true
}

// Size is about that of the polys as formulas, up to [MaxSize].
func Size(polys ...Poly) int {
	sum := 0
	for _, p := range polys {
		for f := range p.Factors {
			sum = min(sum+f.size, MaxSize)
		}
	}
	return sum
}

// Length measures the work of reading the polys: to print, enclose or write them.
func Length(polys ...Poly) int {
	sum := 0
	for _, p := range polys {
		for _, t := range p {
			sum += 1 + len(t.Factors)/4 + (t.C.Num().BitLen()+t.C.Denom().BitLen())/256
		}
	}
	return sum
}

// counted returns c, and charges for its length.
func (r *Ring) counted(c *big.Rat) *big.Rat {
	bits := c.Num().BitLen() + c.Denom().BitLen()
	if r.Spend(bits / 64); bits > maxBits {
		r.Fail(ErrTooLarge)
	}
	return c
}

// Add returns the sum of the terms, which may be in any order.
func (r *Ring) Add(polys ...Poly) Poly {
	terms := slices.Concat(polys...)
	slices.SortFunc(terms, func(a, b Term) int { return a.id - b.id })
	r.Spend(1 + len(terms)/4)
	sum := terms[:0]
	for _, t := range terms {
		if last := len(sum) - 1; last >= 0 && sum[last].Monomial == t.Monomial && r.Err == nil {
			t.C, sum = r.counted(new(big.Rat).Add(sum[last].C, t.C)), sum[:last]
		}
		if t.C.Sign() != 0 {
			sum = append(sum, t)
		}
	}
	if r.Err != nil {
		return nil
	}
	return sum
}

// Neg returns -p.
func (r *Ring) Neg(p Poly) Poly {
	r.Spend(len(p) / 4)
	negated := slices.Clone(p)
	for i, t := range p {
		negated[i].C = new(big.Rat).Neg(t.C)
	}
	return negated
}

// Sub returns p - q.
func (r *Ring) Sub(p, q Poly) Poly { return r.Add(p, r.Neg(q)) }

// Distribute multiplies out p times q.
func (r *Ring) Distribute(p, q Poly) Poly {
	if !r.Spend(len(p) * len(q)) {
		return nil
	}
	terms := make(Poly, 0, len(p)*len(q))
	for _, a := range p {
		for _, b := range q {
			if r.Err != nil {
				return nil
			}
			c := a.C
			if b.C != ratOne {
				c = r.counted(new(big.Rat).Mul(a.C, b.C))
			}
			terms = append(terms, Term{r.join(a.Monomial, b.Monomial), c})
		}
	}
	return r.Add(terms)
}

func (r *Ring) join(a, b *Monomial) *Monomial {
	switch r.unit {
	case a:
		return b
	case b:
		return a
	}
	all := slices.Concat(a.Factors, b.Factors)
	slices.SortFunc(all, func(f, g Factor) int { return f.ID - g.ID })
	joined := all[:0]
	for _, f := range all {
		if last := len(joined) - 1; last >= 0 && joined[last].Atom == f.Atom {
			f.Power, joined = r.exponent(int64(f.Power)+int64(joined[last].Power)), joined[:last]
		}
		if f.Power != 0 {
			joined = append(joined, f)
		}
	}
	return r.monomial(joined)
}

func (r *Ring) exponent(n int64) int {
	if n <= -maxPower || n >= maxPower {
		r.Fail(ErrTooLarge)
		return 1
	}
	return int(n)
}

// Mul returns p times q. It multiplies out only by constants, so that nests stay small.
func (r *Ring) Mul(p, q Poly) Poly {
	switch {
	case len(p) == 0 || len(q) == 0:
		return nil
	case p.Rat() != nil || q.Rat() != nil:
		return r.Distribute(p, q)
	case IsConstant(p) && !IsConstant(q):
		return r.Distribute(r.Single(p), q)
	case IsConstant(q) && !IsConstant(p):
		return r.Distribute(p, r.Single(q))
	}
	return r.Distribute(r.Single(p), r.Single(q))
}

// Power returns p^n. If n is negative, p must be nowhere 0, and then none of its factors is.
func (r *Ring) Power(p Poly, n int) Poly {
	if n == 1 {
		return p
	}
	if n == 0 {
		return r.Rational(ratOne)
	}
	if p = r.Single(p); len(p) == 0 {
		return nil
	}
	c, k := p[0].C, int64(max(n, -n))
	if n < 0 {
		c = new(big.Rat).Inv(c)
	}
	if int64(c.Num().BitLen()+c.Denom().BitLen()-2)*k > maxBits {
		r.Fail(ErrTooLarge)
		return nil
	}
	factors := slices.Clone(p[0].Factors)
	for i, f := range factors {
		factors[i].Power = r.exponent(int64(f.Power) * int64(n))
	}
	raise := func(x *big.Int) *big.Int { return new(big.Int).Exp(x, big.NewInt(k), nil) }
	return Poly{{r.monomial(factors), r.counted(new(big.Rat).SetFrac(raise(c.Num()), raise(c.Denom())))}}
}

// Div returns p/q, for a q that is nowhere 0.
func (r *Ring) Div(p, q Poly) Poly { return r.Mul(p, r.Power(q, -1)) }

// Split returns the product of a term's factors that are picked, and the rest of the term.
func (r *Ring) Split(t Term, pick func(Factor) bool) (picked, rest Poly) {
	var yes, no []Factor
	for _, f := range t.Factors {
		if pick(f) {
			yes = append(yes, f)
		} else {
			no = append(no, f)
		}
	}
	return r.OfFactors(yes...), Poly{{r.monomial(no), t.C}}
}

// Varies reports whether an input occurs in f.
func Varies(f Factor) bool { return !f.Constant }

// Varying returns p without its constant terms, and then those.
func (p Poly) Varying() (varying, constant Poly) {
	for i, t := range p {
		if IsConstant(p[i : i+1]) {
			constant = append(constant, t)
		} else {
			varying = append(varying, t)
		}
	}
	return varying, constant
}
