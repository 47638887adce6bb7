package formula

import (
	"math"
	"math/big"

	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// tail defines a function name(k,x). Its domain, if need describes one, is where it is finite.
func tail(name string, t *interval.Tail, need string) definition {
	bind := func(parameters []parameter) (rule, error) {
		k, err := parameters[0].integer("order", interval.MaxTailOrder)
		r := unary(
			func(x interval.Interval) interval.Interval { return t.Over(k, x) },
			func(x interval.Series) interval.Series { return t.Series(k, x) },
		)
		return r.only(need, nil), err
	}
	// At 0 it is the derivative of order k, which is an integer, over k!.
	exact := func(x []*big.Rat) *big.Rat {
		k, ok := smallInt(x[0])
		if !ok || k < 1 || k > interval.MaxTailOrder || x[1].Sign() != 0 {
			return nil
		}
		factorial := new(big.Int).MulRange(1, int64(k)).Int64()
		derivative := t.Over(k, interval.Interval{}).Scale(float64(factorial))
		if n := math.Ceil(derivative.Lo); n == math.Floor(derivative.Hi) {
			return big.NewRat(int64(n), factorial)
		}
		return nil
	}
	return definition{name: name, arity: 2, bind: bind, rule: rule{exact: exact}}
}

// x log x is convex. So while it falls it loses most at the start, and it rises no faster than at the top.
func xLogXHolder(x interval.Interval, da, _ float64) float64 {
	fall := -interval.XLogX(interval.Interval{Hi: da}).Lo
	return max(fall, interval.Log(interval.Point(max(x.Hi, 1))).Shift(1).Scale(da).Hi)
}
