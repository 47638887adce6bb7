package interval

import (
	"math"
	"math/big"
	"sync"
)

// A phase is an angle of quarter*π/2 + rest, with |rest| < 0.787. Only the last
// three bits of quarter are meaningful. An angle that is exactly a multiple of
// π/2 has the zero ball as its rest.
type phase struct {
	quarter int64
	rest    ball
}

// radians returns the phase of a finite x.
func radians(x float64) phase {
	if math.Abs(x) > 0x1p30 {
		return hugeRadians(x)
	}
	k := math.RoundToEven(x * (2 / math.Pi))
	if k == 0 {
		return phase{rest: exact(x)}
	}
	// Here |x| > 1/2, so x - k*halfPi.hi is a multiple of 2^-53 below 1: a float.
	rest := exact(math.FMA(-k, halfPi.hi, x))
	return phase{int64(k), rest.sub(halfPiTail.mul(exact(k)))}
}

var twoOverPi = sync.OnceValue(func() *big.Int {
	n, _ := new(big.Int).SetString(twoOverPiHex, 16)
	return n
})

// hugeRadians multiplies x by 2/π in integers (Payne and Hanek).
func hugeRadians(x float64) phase {
	f, e := math.Frexp(x)
	point := uint(twoOverPiBits + 53 - e)
	quarters := big.NewInt(int64(f * (1 << 53)))
	quarters.Mul(quarters, twoOverPi())

	// Keep 3 bits before the binary point and 4*48 after it. Cutting 2/π errs by
	// less than 2^(1024-twoOverPiBits) = 2^-192, and so does cutting the product.
	const digitBits, digits, cutError = 48, 4, 0x1p-191
	quarters.Rsh(quarters, point-digits*digitBits)
	mask, digit := big.NewInt(1<<digitBits-1), new(big.Int)
	var parts [digits]float64
	for i := digits - 1; i >= 0; i-- {
		parts[i] = float64(digit.And(quarters, mask).Int64()) * pow2(-digitBits*(i+1))
		quarters.Rsh(quarters, digitBits)
	}
	quarter := digit.And(quarters, mask).Int64()
	if parts[0] >= 0.5 {
		quarter, parts[0] = quarter+1, parts[0]-1
	}
	fraction := ball{rad: cutError}
	for _, part := range parts {
		fraction = fraction.add(exact(part))
	}
	return phase{quarter, fraction.mul(halfPi)}
}

// halfTurns returns the phase of π*x for a finite x.
func halfTurns(x float64) phase {
	if math.Abs(x) >= 0x1p54 {
		return phase{} // x is a multiple of 4
	}
	k := math.RoundToEven(2 * x)
	rest := x - float64(k/2) // exact
	if rest == 0 {
		return phase{quarter: int64(k)}
	}
	return phase{int64(k), pi.mul(exact(rest))}
}

// crossings returns a set of four bits in which bit j is set if the arc from p
// forward to q may hold a multiple n of π/2 with n = j mod 4. The arc is shorter
// than 7π/2 - 2*0.787, so that three bits of each quarter fix its length.
func crossings(p, q phase) (set uint) {
	last := p.quarter + (q.quarter-p.quarter)&7
	for n := p.quarter; n <= last; n++ {
		if n == p.quarter && p.rest.positive() || n == last && q.rest.neg().positive() {
			continue
		}
		set |= 1 << (n & 3)
	}
	return set
}
