package formula

import (
	"errors"
	"math"
	"math/bits"

	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// A weierstrass is the function Σ_{j>=0} p^j cos(a^j π x).
type weierstrass struct {
	p, a    interval.Interval
	integer uint64 // a if it is an integer, else 0
}

func bindWeierstrass(parameters []parameter) (rule, error) {
	p, a := parameters[0].value, parameters[1].value
	if !parameters[0].expr.constant || !parameters[1].expr.constant || p.Lo <= 0 || p.Hi >= 1 || a.Lo <= 0 {
		return rule{}, errors.New("p and a must be constants with 0 < p < 1 and a > 0")
	}
	w := weierstrass{p: p, a: a}
	if a.IsPoint() && a.Lo == math.Floor(a.Lo) && a.Lo < 0x1p64 {
		w.integer = uint64(a.Lo)
	}
	return unary(w.enclose, w.series).withHolder(w.holder), nil
}

// holder is a [holderBound]. Term j moves by at most p^j min(2, a^j π d), and the terms from any
// n on by at most 2 p^n/(1-p).
func (w weierstrass) holder(_ interval.Interval, d, _ float64) float64 {
	const maxTerms = 1 << 12 // empirical: it trades time against tightness
	sum, weight, phase := 0.0, 1.0, interval.MulUp(interval.Pi().Hi, d)
	for n := 0; n < maxTerms && phase < 2; n++ {
		sum = interval.AddProductUp(sum, weight, phase)
		weight, phase = interval.MulUp(weight, w.p.Hi), interval.MulUp(phase, w.a.Hi)
	}
	return interval.AddUp(sum, interval.DivUp(2*weight, interval.SubDown(1, w.p.Hi)))
}

func (w weierstrass) enclose(x interval.Interval) interval.Interval {
	return w.sum(w.p, cosine, x)
}

// series differentiates term by term. Coefficient k is
//
//	π^k/k! * Σ (p a^k)^j cos(a^j π x + kπ/2)
//
// if p a^k < 1, for the sum then converges uniformly.
func (w weierstrass) series(x interval.Series) interval.Series {
	outer := interval.Constant(w.enclose(x[0]), x.Order())
	ratio, scale := w.p, interval.Point(1)
	for k := 1; k < len(x); k++ {
		ratio = ratio.Mul(w.a)
		if ratio.Hi >= 1 {
			forget(outer[k:])
			break
		}
		// The derivatives of cos are -sin, -cos, sin, cos, and so on.
		scale = scale.Mul(interval.Pi()).Div(interval.Point(float64(k)))
		wave := cosine
		if k%2 == 1 {
			scale, wave = scale.Neg(), sine
		}
		outer[k] = scale.Mul(w.sum(ratio, wave, x[0]))
	}
	return x.Compose(outer)
}

// A sinusoid is cos(π(x - lag)).
type sinusoid struct {
	enclose func(interval.Interval) interval.Interval
	lag     float64
}

var cosine, sine = sinusoid{interval.CosPi, 0}, sinusoid{interval.SinPi, 0.5}

// sum encloses Σ r^j wave(a^j x), for 0 <= r < 1.
// The terms from any n on add up to at most r^n/(1-r). It stops
// when that is negligible, or when a^j x is uncertain by a whole period for good.
func (w weierstrass) sum(r interval.Interval, wave sinusoid, x interval.Interval) interval.Interval {
	const (
		period = 2
		// Empirical: they trade time against tightness.
		negligible  = 0x1p-56
		smallWeight = 0x1p-6
		narrowPhase = 0x1p-48
		maxTerms    = 1 << 16
	)
	// Each addition costs a rounding of the total, so small terms have their own.
	var large, small interval.Interval
	var narrow interval.CosineSum
	var exact fixedPhase
	weight, gap := interval.Point(1), interval.SubDown(1, r.Hi)
	phase, spread := x, x.Width()
	reduce := w.integer != 0 && x.IsFinite()
	if reduce {
		exact = newFixedPhase(x.Lo)
	}
	for n := 0; n < maxTerms && weight.Hi > negligible && (spread < period || w.a.Hi < 1); n++ {
		if reduce {
			// a^n x lies in a^n x.Lo + [0, a^n width], and the first part counts modulo 2.
			phase = exact.enclose().Add(interval.Interval{Hi: spread})
		}
		switch {
		case weight.Hi > smallWeight:
			large = large.Add(weight.Mul(wave.enclose(phase)))
		case spread <= narrowPhase:
			narrow.Add(weight, phase.Shift(-wave.lag))
		default:
			small = small.Add(weight.Mul(wave.enclose(phase)))
		}
		if reduce {
			exact.multiply(w.integer)
			spread = interval.MulUp(spread, w.a.Hi)
		} else {
			phase = phase.Mul(w.a)
			spread = phase.Width()
		}
		weight = weight.Mul(r)
	}
	return large.Add(small.Add(narrow.Enclosure()).Widen(interval.DivUp(weight.Hi, gap)))
}

// A fixedPhase is a number modulo 2 in fixed point, with the units in the top bit of
// words[0]. It has room for the 1074 fraction bits of any float64, and the
// product with an integer needs no more, so the phases of an integer a are
// exact however large a^j is.
type fixedPhase struct {
	words    [17]uint64
	length   int // the later words are 0
	negative bool
}

func newFixedPhase(x float64) fixedPhase {
	t := fixedPhase{negative: x < 0}
	// Each line is exact: it scales by a power of 2 or drops leading bits.
	x = math.Abs(x)
	rest := math.Ldexp(x-float64(2*math.Floor(x/2)), 63)
	for ; rest != 0; t.length++ {
		word := math.Floor(rest)
		t.words[t.length] = uint64(word)
		rest = math.Ldexp(rest-word, 64)
	}
	return t
}

func (t *fixedPhase) multiply(a uint64) {
	var carry uint64
	for i := t.length - 1; i >= 0; i-- {
		high, low := bits.Mul64(t.words[i], a)
		t.words[i], carry = bits.Add64(low, carry, 0)
		carry += high
	}
}

func (t *fixedPhase) enclose() interval.Interval {
	const dropped = 64 - 53
	top := t.words[0] >> dropped
	x := interval.Point(float64(top))
	if t.length > 1 || top<<dropped != t.words[0] {
		x.Hi++
	}
	if t.negative {
		x = x.Neg()
	}
	return x.Ldexp(dropped - 63)
}
