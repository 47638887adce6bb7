package formula

import (
	"fmt"
	"math/big"
	"strconv"
)

// Number returns a formula whose value is exactly r. Literals have no sign and
// are decimal, so the result may be a negation or a quotient, such as -1/3 or
// 1/2^60; [Expr.Rat] recovers r from any of these, within its limit of size.
func Number(r *big.Rat) *Expr {
	if r == nil {
		return missing
	}
	signed := func(e *Expr) *Expr {
		if r.Sign() < 0 {
			return Apply(OpNeg, e)
		}
		return e
	}
	// A decimal is easiest to read, until it is longer than any float64 needs.
	const maxPlaces = 20
	if places, ok := r.FloatPrec(); ok && places <= maxPlaces {
		magnitude := new(big.Rat).Abs(r)
		return signed(literal(magnitude.FloatString(places), magnitude))
	}
	denominator := integer(r.Denom())
	if twos := r.Denom().TrailingZeroBits(); int(twos) == r.Denom().BitLen()-1 {
		denominator = Apply(OpPow, integer(big.NewInt(2)), integer(big.NewInt(int64(twos))))
	}
	return Apply(OpDiv, signed(integer(new(big.Int).Abs(r.Num()))), denominator)
}

// Float returns a formula whose value is exactly x, as [Number] does: 0.5 for
// 0.5, but 3602879701896397/2^55 for the float nearest to 0.1. It panics if x
// is not finite.
func Float(x float64) *Expr {
	r := new(big.Rat).SetFloat64(x)
	if r == nil {
		panic(fmt.Sprintf("formula: Float of %v", x))
	}
	return Number(r)
}

func literal(text string, value *big.Rat) *Expr {
	return &Expr{op: OpNumber, constant: true, text: text, rat: value}
}

func integer(n *big.Int) *Expr { return literal(n.String(), new(big.Rat).SetInt(n)) }

// Limits on a literal. They leave room for the exact decimal form of any
// float64, and for any integer that [Expr.Rat] returns.
const (
	maxLiteralLength   = 2500
	maxLiteralExponent = 1100
)

// parseLiteral reads the text of a number token, whose exponent part is
// given too.
func parseLiteral(text, exponent string) (*Expr, error) {
	if len(text) > maxLiteralLength {
		return nil, fmt.Errorf("the number is longer than %d characters; round it", maxLiteralLength)
	}
	if exponent != "" {
		if n, err := strconv.Atoi(exponent); err != nil || n < -maxLiteralExponent || n > maxLiteralExponent {
			return nil, fmt.Errorf("the exponent is outside -%d to %[1]d, far beyond float64; rescale the formula", maxLiteralExponent)
		}
	}
	value, _ := new(big.Rat).SetString(text) // cannot fail on such text
	return literal(text, value), nil
}
