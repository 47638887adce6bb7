package formula

import "math/big"

type definition struct {
	name     string
	arity    int
	variadic bool
	exact    func(x []*big.Rat) *big.Rat
}

var table = [opCount]definition{
	OpVar: {name: "variable"}, OpNumber: {name: "number"}, OpPi: {name: "pi"}, OpE: {name: "e"},
	OpNeg:         {name: "-", arity: 1, exact: ratNeg},
	OpAdd:         {name: "+", arity: 2, exact: ratAdd},
	OpSub:         {name: "-", arity: 2, exact: ratSub},
	OpMul:         {name: "*", arity: 2, exact: ratMul},
	OpDiv:         {name: "/", arity: 2, exact: ratDiv},
	OpPow:         {name: "^", arity: 2, exact: ratPow},
	OpAbs:         {name: "abs", arity: 1, exact: ratAbs},
	OpMin:         {name: "min", arity: 2, variadic: true, exact: ratMin},
	OpMax:         {name: "max", arity: 2, variadic: true, exact: ratMax},
	OpRelu:        {name: "relu", arity: 1, exact: ratRelu},
	OpClip:        {name: "clip", arity: 3, exact: ratClip},
	OpStep:        {name: "step", arity: 1, exact: ratStep},
	OpHypot:       {name: "hypot", arity: 2},
	OpSawtooth:    {name: "sawtooth", arity: 2},
	OpBSpline:     {name: "bspline", arity: 2},
	OpWeierstrass: {name: "weierstrass", arity: 3},
	OpSqrt:        {name: "sqrt", arity: 1},
	OpCbrt:        {name: "cbrt", arity: 1},
	OpExp:         {name: "exp", arity: 1},
	OpExpm1:       {name: "expm1", arity: 1},
	OpLog:         {name: "log", arity: 1},
	OpLog1p:       {name: "log1p", arity: 1},
	OpLog2:        {name: "log2", arity: 1},
	OpLog10:       {name: "log10", arity: 1},
	OpSin:         {name: "sin", arity: 1},
	OpCos:         {name: "cos", arity: 1},
	OpTan:         {name: "tan", arity: 1},
	OpAsin:        {name: "asin", arity: 1},
	OpAcos:        {name: "acos", arity: 1},
	OpAtan:        {name: "atan", arity: 1},
	OpSinh:        {name: "sinh", arity: 1},
	OpCosh:        {name: "cosh", arity: 1},
	OpTanh:        {name: "tanh", arity: 1},
	OpErf:         {name: "erf", arity: 1},
	OpSigmoid:     {name: "sigmoid", arity: 1},
	OpSoftplus:    {name: "softplus", arity: 1},
	OpGelu:        {name: "gelu", arity: 1},
	OpSilu:        {name: "silu", arity: 1},
}
