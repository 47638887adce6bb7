package formula

import (
	"math/big"
	"slices"
)

// This file holds the operations that map rational numbers to rational
// numbers. Each returns nil where the result is undefined or not known to be
// rational. None changes its arguments, and a result may be one of them.

// maxRatBits limits the numerator and denominator of a computed constant, so
// that one operation takes bounded time. A larger constant is only enclosed.
const maxRatBits = 1 << 13

func ratBits(r *big.Rat) int { return max(r.Num().BitLen(), r.Denom().BitLen()) }

// exactly applies f if all of x are known, and returns nil otherwise.
func exactly(f func([]*big.Rat) *big.Rat, x []*big.Rat) *big.Rat {
	if f == nil || slices.Contains(x, nil) {
		return nil
	}
	if r := f(x); r != nil && ratBits(r) <= maxRatBits {
		return r
	}
	return nil
}

func ratNeg(x []*big.Rat) *big.Rat  { return new(big.Rat).Neg(x[0]) }
func ratAbs(x []*big.Rat) *big.Rat  { return new(big.Rat).Abs(x[0]) }
func ratAdd(x []*big.Rat) *big.Rat  { return new(big.Rat).Add(x[0], x[1]) }
func ratSub(x []*big.Rat) *big.Rat  { return new(big.Rat).Sub(x[0], x[1]) }
func ratMul(x []*big.Rat) *big.Rat  { return new(big.Rat).Mul(x[0], x[1]) }
func ratMin(x []*big.Rat) *big.Rat  { return slices.MinFunc(x, (*big.Rat).Cmp) }
func ratMax(x []*big.Rat) *big.Rat  { return slices.MaxFunc(x, (*big.Rat).Cmp) }
func ratRelu(x []*big.Rat) *big.Rat { return ratMax([]*big.Rat{x[0], new(big.Rat)}) }
func ratClip(x []*big.Rat) *big.Rat { return ratMin([]*big.Rat{ratMax(x[:2]), x[2]}) }

func ratStep(x []*big.Rat) *big.Rat {
	if x[0].Sign() < 0 {
		return new(big.Rat)
	}
	return big.NewRat(1, 1)
}

func ratDiv(x []*big.Rat) *big.Rat {
	if x[1].Sign() == 0 {
		return nil
	}
	return new(big.Rat).Quo(x[0], x[1])
}

func ratPow(x []*big.Rat) *big.Rat {
	base := x[0]
	n, ok := smallInt(x[1])
	if !ok || n < 0 && base.Sign() == 0 {
		return nil
	}
	if n < 0 {
		base, n = new(big.Rat).Inv(base), -n
	}
	// The n-th power of a b-bit integer has more than n*(b-1) bits.
	if int64(n)*int64(ratBits(base)-1) > maxRatBits {
		return nil
	}
	exponent := big.NewInt(int64(n))
	return new(big.Rat).SetFrac(
		new(big.Int).Exp(base.Num(), exponent, nil),
		new(big.Int).Exp(base.Denom(), exponent, nil))
}

// smallInt returns r if it is an integer of magnitude below 2^31. r may be nil.
func smallInt(r *big.Rat) (int, bool) {
	if r == nil || !r.IsInt() || r.Num().BitLen() > 31 {
		return 0, false
	}
	return int(r.Num().Int64()), true
}
