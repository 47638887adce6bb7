package exact

import (
	"errors"
	"fmt"
	"math/big"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/testkit/bigmath"
)

// Formula evaluates e at a point, rounding each operation to [bigmath.Prec]
// bits. It takes only the tree and its literals from package formula.
//
// An argument outside a function's domain is an error, unless it misses a closed
// edge by less than 2^-300, as sin(pi*x) may at x = 1; it is then taken to be on
// the edge.
func Formula(e *formula.Expr, vars map[string]*big.Float) (*big.Float, error) {
	return evaluate(e, vars, map[*formula.Expr]*big.Float{})
}

func evaluate(e *formula.Expr, vars map[string]*big.Float, done map[*formula.Expr]*big.Float) (*big.Float, error) {
	if y := done[e]; y != nil {
		return y, nil
	}
	switch e.Op() {
	case formula.OpVar:
		if x := vars[e.Name()]; x != nil {
			return bigmath.Add(x, zero), nil
		}
		return nil, fmt.Errorf("exact: %v has no value", e)
	case formula.OpNumber:
		r, _ := e.Rat()
		return bigmath.New(0).SetRat(r), nil
	case formula.OpPi:
		return bigmath.Pi(), nil
	case formula.OpE:
		return bigmath.Exp(one), nil
	case formula.OpWhere:
		holds, err := Formula(e.Args()[0], vars)
		if err != nil {
			return nil, err
		}
		return Formula(e.Args()[2-holds.Sign()], vars)
	default:
	}
	var args []*big.Float
	for _, arg := range e.Args() {
		x, err := evaluate(arg, vars, done)
		if err != nil {
			return nil, err
		}
		args = append(args, x)
	}
	y, err := apply(e.Op(), args)
	if err != nil {
		return nil, fmt.Errorf("exact: %v: %w", e, err)
	}
	done[e] = y
	return y, nil
}

var (
	zero = bigmath.New(0)
	one  = bigmath.New(1)

	errDomain = errors.New("an argument is outside the domain")
)

// total holds the functions of one argument that are defined everywhere.
var total = map[formula.Op]func(*big.Float) *big.Float{
	formula.OpNeg: bigmath.Neg, formula.OpAbs: bigmath.Abs, formula.OpCbrt: bigmath.Cbrt,
	formula.OpExp: bigmath.Exp, formula.OpExpm1: bigmath.Expm1,
	formula.OpSin: bigmath.Sin, formula.OpCos: bigmath.Cos, formula.OpTan: bigmath.Tan, formula.OpAtan: bigmath.Atan,
	formula.OpSinh: bigmath.Sinh, formula.OpCosh: bigmath.Cosh, formula.OpTanh: bigmath.Tanh,
	formula.OpErf: bigmath.Erf, formula.OpSigmoid: bigmath.Sigmoid, formula.OpSoftplus: bigmath.Softplus,
	formula.OpGelu: bigmath.Gelu, formula.OpSilu: bigmath.Silu,
	formula.OpSinc: bigmath.Sinc, formula.OpAsinh: bigmath.Asinh, formula.OpErfc: bigmath.Erfc, formula.OpNormCDF: bigmath.NormCDF,
	formula.OpExpInv: bigmath.ExpInv, formula.OpErfcRecip: bigmath.ErfcRecip,
	formula.OpSign: func(x *big.Float) *big.Float { return bigmath.New(float64(x.Sign())) },
	formula.OpRelu: func(x *big.Float) *big.Float { return greatest(x, zero) },
	formula.OpStep: func(x *big.Float) *big.Float { return bigmath.New(float64(min(x.Sign()+1, 1))) },
}

// pairs holds the functions of two arguments that are defined everywhere.
var pairs = map[formula.Op]func(x, y *big.Float) *big.Float{
	formula.OpAdd: bigmath.Add, formula.OpSub: bigmath.Sub, formula.OpMul: bigmath.Mul, formula.OpHypot: bigmath.Hypot,
	formula.OpSawtooth: sawtooth, formula.OpBSpline: bspline, formula.OpProdSum: bigmath.ProdSum,
	formula.OpLess: comparison(-1), formula.OpLessEqual: comparison(-1, 0), formula.OpGreater: comparison(1), formula.OpGreaterEqual: comparison(1, 0),
}

// comparison returns the function that is 1 where x-y has one of the given signs.
func comparison(signs ...int) func(x, y *big.Float) *big.Float {
	return func(x, y *big.Float) *big.Float {
		if slices.Contains(signs, x.Cmp(y)) {
			return bigmath.New(1)
		}
		return bigmath.New(0)
	}
}

func apply(op formula.Op, args []*big.Float) (*big.Float, error) {
	x := args[0]
	if f, ok := total[op]; ok {
		return f(x), nil
	}
	if f, ok := pairs[op]; ok {
		return f(x, args[1]), nil
	}
	switch op {
	case formula.OpMin:
		return least(args...), nil
	case formula.OpMax:
		return greatest(args...), nil
	case formula.OpClip:
		return least(greatest(x, args[1]), args[2]), nil
	case formula.OpDiv:
		return provided(args[1].Sign() != 0, func(y *big.Float) *big.Float { return bigmath.Quo(x, y) }, args[1])
	case formula.OpPow:
		return power(x, args[1])
	case formula.OpSqrt:
		return onEdge(bigmath.Sqrt, x, greatest(x, zero))
	case formula.OpAsin:
		return onEdge(bigmath.Asin, x, least(greatest(x, bigmath.Neg(one)), one))
	case formula.OpAcos:
		return onEdge(bigmath.Acos, x, least(greatest(x, bigmath.Neg(one)), one))
	case formula.OpLog:
		return provided(x.Sign() > 0, bigmath.Log, x)
	case formula.OpLog2:
		return provided(x.Sign() > 0, bigmath.Log2, x)
	case formula.OpLog10:
		return provided(x.Sign() > 0, bigmath.Log10, x)
	case formula.OpLog1p:
		return provided(bigmath.Add(x, one).Sign() > 0, bigmath.Log1p, x)
	case formula.OpAcosh:
		return onEdge(bigmath.Acosh, x, greatest(x, one))
	case formula.OpAtanh:
		return provided(bigmath.Abs(x).Cmp(one) < 0, bigmath.Atanh, x)
	case formula.OpXLogX:
		return onEdge(bigmath.XLogX, x, greatest(x, zero))
	case formula.OpAtan2:
		return provided(x.Sign() != 0 || args[1].Sign() != 0, func(y *big.Float) *big.Float { return bigmath.Atan2(y, args[1]) }, x)
	case formula.OpLogSumExp:
		for _, y := range args[1:] {
			x = bigmath.LogAddExp(x, y)
		}
		return x, nil
	case formula.OpWeierstrass:
		return weierstrass(x, args[1], args[2])
	default:
		return nil, errors.New("the operation is unknown")
	}
}

func least(x ...*big.Float) *big.Float { return bigmath.Add(slices.MinFunc(x, (*big.Float).Cmp), zero) }
func greatest(x ...*big.Float) *big.Float {
	return bigmath.Add(slices.MaxFunc(x, (*big.Float).Cmp), zero)
}

func provided(defined bool, f func(*big.Float) *big.Float, x *big.Float) (*big.Float, error) {
	if !defined {
		return nil, errDomain
	}
	return f(x), nil
}

// onEdge applies f to the point of its domain nearest to x, if that is all but x.
func onEdge(f func(*big.Float) *big.Float, x, nearest *big.Float) (*big.Float, error) {
	return provided(bigmath.Within(bigmath.Sub(x, nearest), -0x1p-300, 0x1p-300), f, nearest)
}

func power(x, y *big.Float) (*big.Float, error) {
	if n, accuracy := y.Int64(); accuracy == big.Exact && y.IsInt() && n == int64(int32(n)) { //nolint:gosec // this is the range check.
		return provided(n >= 0 || x.Sign() != 0, func(x *big.Float) *big.Float { return bigmath.PowInt(x, int(n)) }, x)
	}
	pow := func(x *big.Float) *big.Float { return bigmath.Pow(x, y) }
	if y.Sign() > 0 {
		return onEdge(pow, x, greatest(x, zero))
	}
	return provided(x.Sign() > 0, pow, x)
}

// sawtooth applies the hat s times.
func sawtooth(s, x *big.Float) *big.Float {
	for n, _ := s.Int64(); n > 0 && x.Sign() != 0; n-- {
		half := greatest(least(x, bigmath.Sub(one, x)), zero)
		x = bigmath.Add(half, half)
	}
	return x
}

// bspline uses the recurrence of Cox and de Boor, whose terms are all positive:
//
//	k N_k(x) = x N_(k-1)(x) + (k+1-x) N_(k-1)(x-1).
func bspline(degree, x *big.Float) *big.Float {
	m := bigmath.Float64(degree)
	if !bigmath.Within(x, 0, m+1) {
		return bigmath.New(0)
	}
	shifts := make([]*big.Float, int(m)+1) // x-j
	values := make([]*big.Float, int(m)+1) // N_k(x-j)
	for j := range values {
		shifts[j], values[j] = bigmath.Sub(x, bigmath.New(float64(j))), zero
		if shifts[j].Sign() >= 0 && shifts[j].Cmp(one) < 0 {
			values[j] = one
		}
	}
	for k := 1; k < len(values); k++ {
		for j := range len(values) - k {
			rising := bigmath.Mul(shifts[j], values[j])
			falling := bigmath.Mul(bigmath.Sub(bigmath.New(float64(k+1)), shifts[j]), values[j+1])
			values[j] = bigmath.Quo(bigmath.Add(rising, falling), bigmath.New(float64(k)))
		}
	}
	return values[0]
}

// weierstrass sums the terms above 2^-260. The phases have as many bits as they
// need, so the sum is that accurate for the a and x given.
func weierstrass(p, a, x *big.Float) (*big.Float, error) {
	if p.Sign() <= 0 || p.Cmp(one) >= 0 || a.Sign() <= 0 {
		return nil, errDomain
	}
	sum, phase := zero, x
	for weight := one; !bigmath.Within(weight, 0, 0x1p-260); weight = bigmath.Mul(weight, p) {
		whole, _ := phase.Int(nil)
		even := new(big.Float).SetInt(whole.SetBit(whole, 0, 0))
		sum = bigmath.Add(sum, bigmath.Mul(weight, bigmath.CosPi(bigmath.Sub(phase, even))))
		phase = new(big.Float).SetPrec(phase.MinPrec()+a.MinPrec()).Mul(phase, a)
	}
	return sum, nil
}
