package formula

import (
	"math/big"

	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// This file holds the rules that jump.

func stepRule() rule {
	r := unary(interval.Step, interval.Series.Step).rational(ratStep)
	r.steady = func(x, _ interval.Interval) bool { return x.Lo >= 0 || x.Hi < 0 }
	return r
}

func signRule() rule {
	type (
		I = interval.Interval
		S = interval.Series
	)
	sign := func(x I) I {
		return I{Lo: interval.Step(x).Lo - interval.Step(x.Neg()).Hi, Hi: interval.Step(x).Hi - interval.Step(x.Neg()).Lo}
	}
	r := unary(sign, func(x S) S { return x.Step().Sub(x.Neg().Step()) })
	r.steady = func(x, _ I) bool { return sign(x).IsPoint() }
	return r.rational(func(x []*big.Rat) *big.Rat { return big.NewRat(int64(x[0].Sign()), 1) })
}

// comparison returns the rule that is 1 where direction*(a-b) >= 0, or where that is not so if negated.
func comparison(direction float64, negated bool) rule {
	offset, scale := interval.Point(0), interval.Point(1)
	if negated {
		offset, scale = scale, scale.Neg()
	}
	enclose := func(a, b interval.Interval) interval.Interval {
		return interval.Step(a.Sub(b).Scale(direction)).Mul(scale).Add(offset)
	}
	r := binary(enclose, func(a, b interval.Series) interval.Series {
		return a.Sub(b).Scale(interval.Point(direction)).Step().Scale(scale).Shift(offset)
	})
	r.steady = func(a, b interval.Interval) bool { return enclose(a, b).IsPoint() }
	return r.rational(func(x []*big.Rat) *big.Rat {
		if holds := direction*float64(x[0].Cmp(x[1])) >= 0; holds == negated {
			return new(big.Rat)
		}
		return big.NewRat(1, 1)
	})
}

func ratWhere(x []*big.Rat) *big.Rat {
	if x[0].Sign() != 0 {
		return x[1]
	}
	return x[2]
}

func atan2Rule() rule {
	r := binary(interval.Atan2, interval.Series.Atan2).
		only("the arguments must not both be 0", func(y, x interval.Interval) bool { return !y.Contains(0) || !x.Contains(0) })
	r.steady = func(y, x interval.Interval) bool { return x.Lo > 0 || y.Lo >= 0 || y.Hi < 0 }
	return r
}
