package algebra

import (
	"fmt"
	"math/big"
	"strconv"
	"sync/atomic"

	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// Scalar is an exact real number: a rational, times an irrational unit if need be.
// So 2*pi - pi is known to be pi. Scalars are immutable, and the zero value is 0.
type Scalar struct {
	rat  *big.Rat // nil for 0
	unit *unit    // nil for 1
}

// unit is a constant formula. Units with equal keys have equal values.
type unit struct {
	key   string
	expr  *formula.Expr
	value interval.Interval
}

// anonymous numbers the units whose text is too long to serve as a key.
var anonymous atomic.Int64

func opaque(key string, expr *formula.Expr, value interval.Interval) Scalar {
	if len(key) > 256 {
		key = fmt.Sprintf("#%016x", anonymous.Add(1)) // of one length, so that the count changes nothing
	}
	return Scalar{one.rat, &unit{key, expr, value}}
}

var one, half = Scalar{rat: big.NewRat(1, 1)}, Scalar{rat: big.NewRat(1, 2)}

// Float returns the finite number x.
func Float(x float64) Scalar { return scaled(new(big.Rat).SetFloat64(x), nil) }

// scaled returns r times a unit. A rational that has grown long becomes a unit
// itself, which keeps arithmetic on it quick.
func scaled(r *big.Rat, u *unit) Scalar {
	if r.Sign() == 0 {
		return Scalar{}
	}
	s := Scalar{r, u}
	if r.Num().BitLen()+r.Denom().BitLen() > 4096 {
		return opaque(s.key(), s.Expr(), s.Value())
	}
	return s
}

// constant returns the value of a formula without variables.
func constant(e *formula.Expr, key string) (Scalar, error) {
	if r, ok := e.Rat(); ok {
		return scaled(r, nil), nil
	}
	value, err := formula.Constant(e)
	if err == nil && value.IsPoint() {
		return Float(value.Lo), nil
	}
	return opaque(key, e, value), err
}

// Value encloses s.
func (s Scalar) Value() interval.Interval {
	switch {
	case s.rat == nil:
		return interval.Interval{}
	case s.unit == nil:
		return interval.FromRat(s.rat)
	}
	return interval.FromRat(s.rat).Mul(s.unit.value)
}

// short returns the rational part as a fraction of two int64s, if it is one. Nearly all are, and need no math/big.
func (s Scalar) short() (n, d int64, ok bool) {
	const digits = 63
	switch {
	case s.rat == nil:
		return 0, 1, true
	case s.rat.IsInt():
		return s.rat.Num().Int64(), 1, s.rat.Num().BitLen() <= digits
	}
	return s.rat.Num().Int64(), s.rat.Denom().Int64(), max(s.rat.Num().BitLen(), s.rat.Denom().BitLen()) <= digits
}

// isZero reports whether s is known to be 0.
func (s Scalar) isZero() bool { return s.rat == nil }

func (s Scalar) isOne() bool {
	n, d, ok := s.short()
	return ok && n == d && s.unit == nil
}

// isInteger reports whether s is known to be one.
func (s Scalar) isInteger() bool { return s.rat == nil || s.unit == nil && s.rat.IsInt() }

// isPositive reports whether s is known to be above 0.
func (s Scalar) isPositive() bool {
	sign, known := s.sign()
	return known && sign > 0
}

// sign returns the sign of s, and whether its enclosure decides that.
func (s Scalar) sign() (int, bool) {
	switch {
	case s.rat == nil:
		return 0, true
	case s.unit == nil || s.unit.value.Lo > 0:
		return s.rat.Sign(), true
	}
	return -s.rat.Sign(), s.unit.value.Hi < 0
}

func (s Scalar) key() (key string) {
	if n, d, ok := s.short(); !ok {
		key = s.rat.RatString()
	} else if key = strconv.FormatInt(n, 10); d > 1 {
		key += "/" + strconv.FormatInt(d, 10)
	}
	if s.unit != nil {
		key += "{" + s.unit.key + "}"
	}
	return key
}

// Expr returns s as a constant formula.
func (s Scalar) Expr() *formula.Expr {
	switch {
	case s.rat == nil:
		return formula.Float(0)
	case s.unit == nil:
		return formula.Number(s.rat)
	case s.rat.Cmp(one.rat) == 0:
		return s.unit.expr
	}
	return formula.Apply(formula.OpMul, formula.Number(s.rat), s.unit.expr)
}

func (s Scalar) sameUnit(t Scalar) bool {
	return s.unit == t.unit || s.unit != nil && t.unit != nil && s.unit.key == t.unit.key
}

// combine returns the unit s op t, which value encloses.
func (s Scalar) combine(op formula.Op, t Scalar, value interval.Interval) Scalar {
	return opaque(s.key()+" "+op.String()+" "+t.key(), formula.Apply(op, s.Expr(), t.Expr()), value)
}

func (s Scalar) neg() Scalar {
	if s.rat == nil {
		return s
	}
	return Scalar{new(big.Rat).Neg(s.rat), s.unit}
}

func (s Scalar) add(t Scalar) Scalar {
	switch {
	case s.rat == nil:
		return t
	case t.rat == nil:
		return s
	case s.sameUnit(t):
		return scaled(new(big.Rat).Add(s.rat, t.rat), s.unit)
	}
	return s.combine(formula.OpAdd, t, s.Value().Add(t.Value()))
}

func (s Scalar) sub(t Scalar) Scalar { return s.add(t.neg()) }

func (s Scalar) mul(t Scalar) Scalar {
	switch {
	case s.rat == nil || t.isOne():
		return s
	case t.rat == nil || s.isOne():
		return t
	}
	u := s.unit
	if u == nil {
		u = t.unit
	} else if t.unit != nil {
		u = Scalar{one.rat, u}.combine(formula.OpMul, Scalar{one.rat, t.unit}, u.value.Mul(t.unit.value)).unit
	}
	return scaled(new(big.Rat).Mul(s.rat, t.rat), u)
}

// div returns s/t, for a t that is not 0.
func (s Scalar) div(t Scalar) Scalar {
	if s.rat == nil || t.isOne() {
		return s
	}
	u := s.unit
	if s.sameUnit(t) {
		u = nil
	} else if t.unit != nil {
		top := Scalar{one.rat, u}
		u = top.combine(formula.OpDiv, Scalar{one.rat, t.unit}, top.Value().Div(t.unit.value)).unit
	}
	return scaled(new(big.Rat).Quo(s.rat, t.rat), u)
}

// pow returns s^p, which must be defined, and whether it has a finite enclosure.
func (s Scalar) pow(p Scalar) (Scalar, bool) {
	const maxIntegerPower = 16
	if s.isOne() {
		return one, true
	}
	if n := p.Value().Mag(); p.isInteger() && n <= maxIntegerPower {
		power := one
		for range int(n) {
			power = power.mul(s)
		}
		if !p.isPositive() {
			power = one.div(power)
		}
		return power, power.Value().IsFinite()
	}
	if p.sub(half).isZero() {
		root, err := fold(formula.OpSqrt, s)
		return root, err == nil
	}
	power, err := fold(formula.OpPow, s, p)
	return power, err == nil
}

// largest returns the first of the scalars with the greatest size, or 1 if all might be 0.
func largest(scalars ...Scalar) Scalar {
	best, size := one, 0.0
	for _, s := range scalars {
		if v := s.Value(); v.Mig() > size && v.IsFinite() {
			best, size = s, v.Mig()
		}
	}
	return best
}
