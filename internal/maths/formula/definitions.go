package formula

import (
	"fmt"
	"math"

	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// A definition is all that the package knows about one operation.
type definition struct {
	name     string
	arity    int
	variadic bool // more arguments are allowed, and are combined in pairs
	rule     rule
	// bind makes the rule of a function whose arguments, but for the last, are
	// constant parameters.
	bind func(parameters []parameter) (rule, error)
}

// A parameter is an argument that should be constant. If it is, value encloses it.
type parameter struct {
	expr  *Expr
	value interval.Interval
}

// integer returns the parameter, which must be an integer from 1 to limit.
func (p parameter) integer(what string, limit int) (int, error) {
	n, ok := smallInt(p.expr.rat)
	if !ok || n < 1 || n > limit {
		return 0, fmt.Errorf("the %s must be a constant integer from 1 to %d", what, limit)
	}
	return n, nil
}

// definitions holds one for every Op.
var definitions = define()

func define() [opCount]definition {
	type (
		I = interval.Interval
		S = interval.Series
	)
	function := func(name string, r rule) definition { return definition{name: name, arity: 1, rule: r} }
	pair := func(name string, r rule) definition { return definition{name: name, arity: 2, rule: r} }
	many := func(name string, r rule) definition { return definition{name: name, arity: 2, variadic: true, rule: r} }
	logarithm := func(r rule) rule {
		return r.only("the argument must be positive", func(a, _ I) bool { return a.Lo > 0 })
	}
	arc := func(r rule) rule {
		r = r.cutTo(-1, 1).withHolder(arcHolder)
		return r.only("the argument must be in [-1,1]", func(a, _ I) bool { return a.Mag() <= 1 })
	}

	return [opCount]definition{
		OpVar:    {name: "variable"},
		OpNumber: {name: "number"},
		OpPi:     {name: "pi"},
		OpE:      {name: "e"},

		OpNeg: function("-", unary(I.Neg, S.Neg).rational(ratNeg)),
		OpAdd: pair("+", binary(I.Add, S.Add).rational(ratAdd)),
		OpSub: pair("-", binary(I.Sub, S.Sub).rational(ratSub)),
		OpMul: pair("*", binary(I.Mul, S.Mul).rational(ratMul)),
		OpDiv: pair("/", binary(I.Div, S.Div).rational(ratDiv).
			only("the divisor must not be 0", func(_, b I) bool { return !b.Contains(0) })),
		OpPow: pair("^", binary(interval.Pow, S.Pow).rational(ratPow).cutTo(0, math.Inf(1)).withHolder(powHolder).
			only("the base must be positive, or 0 with a positive exponent",
				func(a, b I) bool { return a.Lo > 0 || a.Lo == 0 && b.Lo > 0 })),

		OpAbs:   function("abs", unary(I.Abs, S.Abs).rational(ratAbs)),
		OpMin:   many("min", binary(I.Min, S.Min).rational(ratMin)),
		OpMax:   many("max", binary(I.Max, S.Max).rational(ratMax)),
		OpRelu:  function("relu", unary(I.Relu, S.Relu).rational(ratRelu)),
		OpClip:  {name: "clip", arity: 3, rule: rule{exact: ratClip}}, // compiled as max and min
		OpStep:  function("step", stepRule()),
		OpHypot: pair("hypot", binary(interval.Hypot, S.Hypot)),
		OpSqrt: function("sqrt", unary(interval.Sqrt, S.Sqrt).cutTo(0, math.Inf(1)).withHolder(sqrtHolder).
			only("the argument must not be negative", func(a, _ I) bool { return a.Lo >= 0 })),
		OpCbrt:  function("cbrt", unary(interval.Cbrt, S.Cbrt).withHolder(cbrtHolder)),
		OpExp:   function("exp", unary(interval.Exp, S.Exp)),
		OpExpm1: function("expm1", unary(interval.Expm1, S.Expm1)),
		OpLog:   function("log", logarithm(unary(interval.Log, S.Log))),
		OpLog1p: function("log1p", unary(interval.Log1p, S.Log1p).
			only("the argument must be above -1", func(a, _ I) bool { return a.Lo > -1 })),
		OpLog2:  function("log2", logarithm(unary(interval.Log2, S.Log2))),
		OpLog10: function("log10", logarithm(unary(interval.Log10, S.Log10))),
		OpSin:   function("sin", unary(interval.Sin, S.Sin)),
		OpCos:   function("cos", unary(interval.Cos, S.Cos)),
		// No float is a pole, so a pole in an interval has its neighbours there
		// too, and the enclosure is unbounded.
		OpTan:      function("tan", unary(interval.Tan, S.Tan).only("it has poles at odd multiples of pi/2", nil)),
		OpAsin:     function("asin", arc(unary(interval.Asin, S.Asin))),
		OpAcos:     function("acos", arc(unary(interval.Acos, S.Acos))),
		OpAtan:     function("atan", unary(interval.Atan, S.Atan)),
		OpSinh:     function("sinh", unary(interval.Sinh, S.Sinh)),
		OpCosh:     function("cosh", unary(interval.Cosh, S.Cosh)),
		OpTanh:     function("tanh", unary(interval.Tanh, S.Tanh)),
		OpErf:      function("erf", unary(interval.Erf, S.Erf)),
		OpSigmoid:  function("sigmoid", unary(interval.Sigmoid, S.Sigmoid)),
		OpSoftplus: function("softplus", unary(interval.Softplus, S.Softplus)),
		OpGelu:     function("gelu", unary(interval.Gelu, S.Gelu)),
		OpSilu:     function("silu", unary(interval.Silu, S.Silu)),

		OpSawtooth:    {name: "sawtooth", arity: 2, bind: bindSawtooth},
		OpBSpline:     {name: "bspline", arity: 2, bind: bindBSpline},
		OpWeierstrass: {name: "weierstrass", arity: 3, bind: bindWeierstrass},

		OpSign:  function("sign", signRule()),
		OpAtan2: pair("atan2", atan2Rule()),
		OpSinc:  function("sinc", unary(interval.Sinc, S.Sinc)),
		OpAsinh: function("asinh", unary(interval.Asinh, S.Asinh)),
		OpAcosh: function("acosh", unary(interval.Acosh, S.Acosh).cutTo(1, math.Inf(1)).withHolder(acoshHolder).
			only("the argument must be at least 1", func(a, _ I) bool { return a.Lo >= 1 })),
		OpAtanh: function("atanh", unary(interval.Atanh, S.Atanh).
			only("the argument must be between -1 and 1", func(a, _ I) bool { return a.Mag() < 1 })),
		OpErfc:      function("erfc", unary(interval.Erfc, S.Erfc)),
		OpNormCDF:   function("normcdf", unary(interval.NormCDF, S.NormCDF)),
		OpLogSumExp: {name: "logsumexp", arity: 1, variadic: true, rule: binary(interval.LogAddExp, S.LogAddExp)},
		OpWhere:     {name: "where", arity: 3, rule: rule{exact: ratWhere}},

		OpXLogX: function("xlogx", unary(interval.XLogX, S.XLogX).cutTo(0, math.Inf(1)).withHolder(xLogXHolder).
			only("the argument must not be negative", func(a, _ I) bool { return a.Lo >= 0 })),
		OpExpInv:    function("expinv", unary(interval.ExpInv, S.ExpInv)),
		OpErfcRecip: function("erfcrecip", unary(interval.ErfcRecip, S.ErfcRecip)),
		OpProdSum:   pair("prodsum", binary(interval.ProdSum, S.ProdSum)),
		OpExpTail:   tail("exptail", interval.ExpTail, ""),
		OpLogTail:   tail("logtail", interval.LogTail, "the argument must be above -1"),
		OpSinTail:   tail("sintail", interval.SinTail, ""),
		OpSinhTail:  tail("sinhtail", interval.SinhTail, ""),
		OpTanhTail:  tail("tanhtail", interval.TanhTail, ""),
		OpAtanTail:  tail("atantail", interval.AtanTail, ""),
		OpErfTail:   tail("erftail", interval.ErfTail, ""),

		OpLess:         pair("<", comparison(1, true)),
		OpLessEqual:    pair("<=", comparison(-1, false)),
		OpGreater:      pair(">", comparison(-1, true)),
		OpGreaterEqual: pair(">=", comparison(1, false)),
	}
}

// A tape has these where they are tighter than the rules of the definitions.
var (
	squareRule = unary(interval.Interval.Sqr, interval.Series.Sqr).rational(ratMul)
	sinPiRule  = unary(interval.SinPi, interval.Series.SinPi)
	cosPiRule  = unary(interval.CosPi, interval.Series.CosPi)
)

// integerPower returns the rule for x^n, in which x may have either sign.
func integerPower(n int) *rule {
	r := unary(
		func(x interval.Interval) interval.Interval { return interval.PowInt(x, n) },
		func(x interval.Series) interval.Series { return x.PowInt(n) },
	).rational(ratPow)
	if n < 0 {
		r = r.only("the base must not be 0", func(a, _ interval.Interval) bool { return !a.Contains(0) })
	}
	return &r
}
