package ring

import (
	"math/big"
	"math/bits"

	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
)

// This file only suggests which polys may be equal. No proof rests on it.

// A Fingerprint is a poly's value at two points, modulo a prime. Atoms get values that look random, but
// a named poly gets its own, and a constant gets the same at both points. So polys that are equal once
// multiplied out have equal fingerprints.
type Fingerprint [2]uint64

const prime = 1<<61 - 1

func mulMod(a, b uint64) uint64 {
	hi, lo := bits.Mul64(a, b)
	return (hi<<3 | lo>>61 + lo&prime) % prime
}

func powMod(x uint64, n int64) uint64 {
	if n < 0 {
		n += prime - 1
	}
	power := uint64(1)
	for ; n > 0; n, x = n/2, mulMod(x, x) {
		if n%2 == 1 {
			power = mulMod(power, x)
		}
	}
	return power
}

func residue(x *big.Int) uint64 {
	if x.IsUint64() {
		return x.Uint64() % prime
	}
	return new(big.Int).Mod(x, big.NewInt(prime)).Uint64()
}

// scramble is the last step of the generator SplitMix64.
func scramble(x uint64) uint64 {
	x *= 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return (x ^ x>>31) % prime
}

func fingerprintOfAtom(a *Atom) Fingerprint {
	first := scramble(uint64(a.ID)) //nolint:gosec // ids are positive.
	switch {
	case a.Op == formula.OpAdd:
		return a.Args[0].Fingerprint()
	case a.Constant:
		return Fingerprint{first, first}
	}
	return Fingerprint{first, scramble(first)}
}

func fingerprintOfFactors(factors []Factor) Fingerprint {
	product := Fingerprint{1, 1}
	for _, f := range factors {
		for i := range product {
			product[i] = mulMod(product[i], powMod(f.fingerprint[i], int64(f.Power)))
		}
	}
	return product
}

// Fingerprint returns that of p.
func (p Poly) Fingerprint() Fingerprint {
	var sum Fingerprint
	denominator := uint64(1)
	for _, t := range p {
		top, bottom := mulMod(residue(t.C.Num()), denominator), residue(t.C.Denom())
		for i := range sum {
			sum[i] = (mulMod(sum[i], bottom) + mulMod(top, t.fingerprint[i])) % prime
		}
		denominator = mulMod(denominator, bottom)
	}
	if denominator == 1 {
		return sum
	}
	inverse := powMod(denominator, -1)
	return Fingerprint{mulMod(sum[0], inverse), mulMod(sum[1], inverse)}
}

// Shape is the same for polys that differ by a constant factor, or by a rational one if they are constant.
func (p Poly) Shape() uint64 {
	values := p.Fingerprint()
	if IsConstant(p) {
		values[1] = mulMod(residue(p[0].C.Num()), powMod(residue(p[0].C.Denom()), -1))
	}
	return mulMod(values[0], powMod(values[1], -1))
}
