package build_test

import (
	"math"
	"strings"
	"testing"

	"github.com/relu2onnx/relu2onnx/build/internal/algebra"
	"github.com/relu2onnx/relu2onnx/build/spec"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/network"
)

// An operator is a call in the arguments a, b and c, and its meaning in terms of package math.
type operator struct {
	call  string
	value func(a, b, c float64) float64
	// varied is the call with its parameters varying, if it has any.
	varied string
}

func ofOne(name string, f func(float64) float64) operator {
	return operator{call: name + "(a)", value: func(a, _, _ float64) float64 { return f(a) }}
}

func ofTwo(call string, f func(a, b float64) float64) operator {
	return operator{call: call, value: func(a, b, _ float64) float64 { return f(a, b) }}
}

func withParameters(call, varied string, f func(float64) float64) operator {
	return operator{call, func(a, _, _ float64) float64 { return f(a) }, varied}
}

// firstTail takes a function that is 0 at 0.
func firstTail(name string, f func(float64) float64) operator {
	return withParameters(name+"tail(1,a)", name+"tail(1+b,a)", func(a float64) float64 { return f(a) / a })
}

func hat(x float64) float64      { return max(0, 1-math.Abs(2*x-1)) }
func logistic(x float64) float64 { return 1 / (1 + math.Exp(-x)) }

var operators = map[formula.Op]operator{
	formula.OpNeg:   ofOne("-", func(a float64) float64 { return -a }),
	formula.OpAdd:   ofTwo("a+b", func(a, b float64) float64 { return a + b }),
	formula.OpSub:   ofTwo("a-b", func(a, b float64) float64 { return a - b }),
	formula.OpMul:   ofTwo("a*b", func(a, b float64) float64 { return a * b }),
	formula.OpDiv:   ofTwo("a/b", func(a, b float64) float64 { return a / b }),
	formula.OpPow:   ofTwo("a^b", math.Pow),
	formula.OpHypot: ofTwo("hypot(a,b)", math.Hypot),
	formula.OpAbs:   ofTwo("abs(a-b)", func(a, b float64) float64 { return math.Abs(a - b) }),
	formula.OpRelu:  ofTwo("relu(a-b)", math.Dim),
	formula.OpStep:  ofTwo("step(a)*b+step(-b)", func(_, b float64) float64 { return b }),
	formula.OpMin:   {call: "min(a,b,c)", value: func(a, b, c float64) float64 { return min(a, b, c) }},
	formula.OpMax:   {call: "max(a,b,c)", value: func(a, b, c float64) float64 { return max(a, b, c) }},
	formula.OpClip:  {call: "clip(a,b,c)", value: func(a, b, c float64) float64 { return min(max(a, b), c) }},

	formula.OpSqrt: ofOne("sqrt", math.Sqrt), formula.OpCbrt: ofOne("cbrt", math.Cbrt),
	formula.OpExp: ofOne("exp", math.Exp), formula.OpExpm1: ofOne("expm1", math.Expm1),
	formula.OpLog: ofOne("log", math.Log), formula.OpLog1p: ofOne("log1p", math.Log1p),
	formula.OpLog2: ofOne("log2", math.Log2), formula.OpLog10: ofOne("log10", math.Log10),
	formula.OpSin: ofOne("sin", math.Sin), formula.OpCos: ofOne("cos", math.Cos), formula.OpTan: ofOne("tan", math.Tan),
	formula.OpAsin: ofOne("asin", math.Asin), formula.OpAcos: ofOne("acos", math.Acos), formula.OpAtan: ofOne("atan", math.Atan),
	formula.OpSinh: ofOne("sinh", math.Sinh), formula.OpCosh: ofOne("cosh", math.Cosh), formula.OpTanh: ofOne("tanh", math.Tanh),
	formula.OpErf: ofOne("erf", math.Erf), formula.OpSigmoid: ofOne("sigmoid", logistic),
	formula.OpSoftplus: ofOne("softplus", func(a float64) float64 { return math.Log1p(math.Exp(a)) }),
	formula.OpGelu:     ofOne("gelu", func(a float64) float64 { return a * math.Erfc(-a/math.Sqrt2) / 2 }),
	formula.OpSilu:     ofOne("silu", func(a float64) float64 { return a * logistic(a) }),

	formula.OpSinc:  ofOne("sinc", func(a float64) float64 { return math.Sin(a) / a }),
	formula.OpAsinh: ofOne("asinh", math.Asinh), formula.OpAtanh: ofOne("atanh", math.Atanh), formula.OpErfc: ofOne("erfc", math.Erfc),
	formula.OpNormCDF:      ofOne("normcdf", func(a float64) float64 { return math.Erfc(-a/math.Sqrt2) / 2 }),
	formula.OpXLogX:        ofOne("xlogx", func(a float64) float64 { return a * math.Log(a) }),
	formula.OpExpInv:       ofOne("expinv", func(a float64) float64 { return math.Exp(-1 / a) }),
	formula.OpErfcRecip:    ofOne("erfcrecip", func(a float64) float64 { return math.Erfc(1 / a) }),
	formula.OpProdSum:      ofTwo("prodsum(a,b)", func(a, b float64) float64 { return a * b / (a + b) }),
	formula.OpAcosh:        ofTwo("acosh(1+a)", func(a, _ float64) float64 { return math.Acosh(1 + a) }),
	formula.OpAtan2:        ofTwo("atan2(a,b)", math.Atan2),
	formula.OpSign:         ofTwo("sign(a-b)*(a-b)", func(a, b float64) float64 { return math.Abs(a - b) }),
	formula.OpWhere:        ofTwo("where(a<b,a,b)", math.Min),
	formula.OpLess:         ofTwo("(a<b)*(b-a)", func(a, b float64) float64 { return math.Dim(b, a) }),
	formula.OpLessEqual:    ofTwo("where(a<=b,b,a)", math.Max),
	formula.OpGreater:      ofTwo("(a>b)*(a-b)", math.Dim),
	formula.OpGreaterEqual: ofTwo("where(a>=b,a,b)", math.Max),
	formula.OpLogSumExp:    {call: "logsumexp(a,b,c,a)", value: func(a, b, c float64) float64 { return math.Log(2*math.Exp(a) + math.Exp(b) + math.Exp(c)) }},

	formula.OpExpTail: firstTail("exp", math.Expm1), formula.OpLogTail: firstTail("log", math.Log1p),
	formula.OpSinTail: firstTail("sin", math.Sin), formula.OpSinhTail: firstTail("sinh", math.Sinh),
	formula.OpTanhTail: firstTail("tanh", math.Tanh), formula.OpAtanTail: firstTail("atan", math.Atan),
	formula.OpErfTail: firstTail("erf", func(a float64) float64 { return math.Erf(a) * math.SqrtPi / 2 }),

	formula.OpSawtooth: withParameters("sawtooth(2,a)", "sawtooth(2+b,a)", func(a float64) float64 { return hat(hat(a)) }),
	formula.OpBSpline:  withParameters("bspline(2,a)", "bspline(1+b,a)", func(a float64) float64 { return a * a / 2 }),
	formula.OpWeierstrass: withParameters("weierstrass(1/4,2,a)", "weierstrass(1/4,2+b,a)", func(a float64) (sum float64) {
		for j := range 30 {
			sum += math.Ldexp(math.Cos(math.Ldexp(math.Pi*a, j)), -2*j)
		}
		return sum
	}),
}

// arguments are ways to fill in a, b and c. All lie in [0.2, 0.9] on the unit cube.
var arguments = []struct {
	formulas [3]string
	values   func(x, y, z float64) (a, b, c float64)
}{
	{[3]string{"0.2+0.7*x", "0.9-0.7*y", "0.3+z/2"}, func(x, y, z float64) (a, b, c float64) { return 0.2 + 0.7*x, 0.9 - 0.7*y, 0.3 + z/2 }},
	{[3]string{"0.2+0.7*x", "0.9-0.7*x", "0.3+x/2"}, func(x, _, _ float64) (a, b, c float64) { return 0.2 + 0.7*x, 0.9 - 0.7*x, 0.3 + x/2 }},
	{[3]string{"0.3+x*y/2", "0.2+(y+z)/3", "0.6"}, func(x, y, z float64) (a, b, c float64) { return 0.3 + x*y/2, 0.2 + (y+z)/3, 0.6 }},
	{[3]string{"0.5", "0.2+0.7*y", "0.3+z/2"}, func(_, y, z float64) (a, b, c float64) { return 0.5, 0.2 + 0.7*y, 0.3 + z/2 }},
	{[3]string{"0.2+0.7*x", "0.5", "0.3+z/2"}, func(x, _, z float64) (a, b, c float64) { return 0.2 + 0.7*x, 0.5, 0.3 + z/2 }},
}

func TestEveryOperatorWithVaryingArguments(t *testing.T) {
	rng := seeded()
	for op := formula.OpNeg; !strings.HasPrefix(op.String(), "Op("); op++ {
		o, ok := operators[op]
		if !ok {
			t.Fatalf("%v has no reference: add one", op)
		}
		for _, args := range arguments {
			f := request(t, "x=0:1,y=0:1,z=0:1", o.call)
			f.Targets[0] = f.Targets[0].Substitute(map[string]*formula.Expr{
				"a": formula.MustParse(args.formulas[0]), "b": formula.MustParse(args.formulas[1]), "c": formula.MustParse(args.formulas[2]),
			})
			result, err := f.Solve(t.Context(), spec.Request{Type: network.Float64, Eps: 1e-3})
			if err != nil {
				t.Fatalf("%v: %v", f.Targets, err)
			}
			for range 50 {
				x := []float64{rng.Float64(), rng.Float64(), rng.Float64()}
				const referenceError = 1e-14
				y, err := result.Network.Evaluate(x)
				if want := o.value(args.values(x[0], x[1], x[2])); err != nil || !(math.Abs(y[0]-want) <= result.Claim.Bound+referenceError) {
					t.Fatalf("%v at %v is %v, want %g within %g (%v)", f.Targets, x, y, want, result.Claim.Bound, err)
				}
			}
		}
	}
}

func TestVaryingParametersAreRefused(t *testing.T) {
	for _, o := range operators {
		if o.varied == "" {
			continue
		}
		f := request(t, "a=0:1,b=0:1", o.varied)
		if _, err := f.Solve(t.Context(), spec.Request{Type: network.Float64, Eps: 1e-3}); err == nil {
			t.Errorf("%s was built", o.varied)
		}
		// Package formula refuses these first. The graph must not rely on that.
		_, err := algebra.New(t.Context(), f.Domain.Names(), formula.Box{{Hi: 1}, {Hi: 1}}, f.Targets...)
		if err == nil || !strings.Contains(err.Error(), "only the last argument may vary") {
			t.Errorf("the graph of %s gives %v", o.varied, err)
		}
	}
}
