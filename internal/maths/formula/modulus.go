package formula

import (
	"math"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// Modulus bounds each output's modulus of continuity: |f(a) - f(b)| over all a and b in the box
// at which f is defined, and whose coordinates are at most the given distances apart.
// It needs no finite slope. A bound that it cannot find is +Inf.
func (p *Program) Modulus(box Box, distances []float64) []float64 {
	logDistances := make([]float64, len(distances))
	for i, d := range distances {
		if d != 0 {
			logDistances[i] = math.Inf(1)
		}
	}
	moduli, _ := p.Moduli(box, distances, logDistances)
	return moduli
}

// Moduli is [Program.Modulus] where the logarithms of the coordinates are also at most logDistances apart. For each
// output it bounds |t| in f(a) = f(b) exp(t) too.
//
// Each slot has a range that holds its value v at a and at b, and those two bounds. A step is at most as far apart
// as its range is wide, and as [rule.distance] says. Products and powers pass t on whatever their ranges, so a box
// may span many decades. In any case |t| <= |v(a) - v(b)| / min |v|, and in turn |v(a) - v(b)| <= max |v| |t|.
func (p *Program) Moduli(box Box, distances, logDistances []float64) (moduli, logModuli []float64) {
	moduli = slices.Repeat([]float64{math.Inf(1)}, p.Outputs())
	logModuli = slices.Clone(moduli)
	if p.validate(box, len(moduli)) != nil || len(distances) != len(box) || len(logDistances) != len(box) {
		return moduli, logModuli
	}
	values, apart, logApart := slices.Clone(p.initial), make([]float64, len(p.initial)), make([]float64, len(p.initial))
	copy(values, box)
	copy(apart, distances)
	copy(logApart, logDistances)
	for _, s := range p.tape {
		a, b := values[s.a], values[s.b]
		v := s.rule.enclose(a, b)
		if values[s.out] = v; apart[s.a] == 0 && apart[s.b] == 0 {
			continue
		}
		d, t := min(v.Width(), s.rule.distance(a, b, apart[s.a], apart[s.b])), math.Inf(1)
		switch op := p.exprs[s.out].op; {
		case !v.IsFinite():
		case op == OpMul, op == OpDiv && b.Mig() > 0:
			t = interval.AddUp(logApart[s.a], logApart[s.b])
		case op == OpPow && apart[s.b] == 0 && a.Mig() > 0:
			t = interval.MulUp(b.Mag(), logApart[s.a])
		case op == OpNeg, op == OpAbs, op == OpSqrt, op == OpCbrt:
			t = logApart[s.a]
		case op == OpExp:
			t = apart[s.a]
		case op == OpHypot, op == OpAdd && haveOneSign(a, b), op == OpSub && haveOneSign(a, b.Neg()):
			t = max(logApart[s.a], logApart[s.b])
		}
		if v.IsFinite() && v.Mig() > 0 {
			t = min(t, interval.DivUp(d, v.Mig()))
		}
		if t <= math.MaxFloat64 {
			d = min(d, interval.MulUp(v.Mag(), t))
		} else {
			t = math.Inf(1)
		}
		apart[s.out], logApart[s.out] = d, t
	}
	for i, s := range p.outputs {
		moduli[i], logModuli[i] = apart[s], logApart[s]
	}
	return moduli, logModuli
}

func haveOneSign(a, b interval.Interval) bool {
	return a.Lo >= 0 && b.Lo >= 0 || a.Hi <= 0 && b.Hi <= 0
}

// distance bounds how far the result moves when the operands move within a and b, by at most
// da and db. The straight path between two such pairs stays within a and b, so by the mean value
// theorem the slope along it is a bound.
func (r *rule) distance(a, b interval.Interval, da, db float64) float64 {
	slope := math.Inf(1)
	if a.IsFinite() && b.IsFinite() {
		slope = r.series(interval.Series{a, interval.Symmetric(da)}, interval.Series{b, interval.Symmetric(db)})[1].Mag()
	}
	if r.holder == nil || math.IsInf(da, 0) {
		return slope
	}
	return min(slope, r.holder(b, da, db))
}

// A holderBound is [rule.distance] for an operation whose slope can be infinite. It holds on all
// of the domain.
type holderBound func(b interval.Interval, da, db float64) float64

// withHolder returns r with such a bound.
func (r rule) withHolder(bound holderBound) rule {
	r.holder = bound
	return r
}

// A concave function that rises from f(0) = 0 gains most at the start: f(x+d) - f(x) <= f(d).
func sqrtHolder(_ interval.Interval, da, _ float64) float64 { return interval.SqrtUp(da) }

// So does a power with a fixed exponent in (0, 1].
func powHolder(exponent interval.Interval, da, db float64) float64 {
	if db > 0 || exponent.Lo <= 0 || exponent.Hi > 1 {
		return math.Inf(1)
	}
	return interval.Pow(interval.Point(da), exponent).Hi
}

// The cube root is odd, and its slope falls with |x|, so it gains most from -d/2 to d/2.
func cbrtHolder(_ interval.Interval, da, _ float64) float64 {
	return interval.Cbrt(interval.Point(da).Scale(0.5)).Scale(2).Hi
}

// The slope of asin and acos grows with |x|, so they change most at an end: by acos(1-d). That is
// at most pi*sqrt(d/2), since 1 - cos t >= 2 (t/pi)^2 on [0, pi].
func arcHolder(_ interval.Interval, da, _ float64) float64 {
	return interval.Sqrt(interval.Point(da).Scale(0.5)).Mul(interval.Pi()).Hi
}

// acosh is concave, so it gains most at the start: acosh(1+d) <= sqrt(2d), since cosh t >= 1 + t^2/2.
func acoshHolder(_ interval.Interval, da, _ float64) float64 {
	return interval.SqrtUp(interval.MulUp(2, da))
}
