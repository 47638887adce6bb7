package formula

import "fmt"

// An Op is the operation at the root of an [Expr].
type Op uint8

// The operations. Those without a comment take one argument and have their
// usual meaning, with angles in radians.
const (
	OpVar    Op = iota // a variable; see [Expr.Name]
	OpNumber           // a decimal literal, never negative; see [Expr.Rat]
	OpPi               // the constant π
	OpE                // the constant e

	OpNeg // -a
	OpAdd // a+b
	OpSub // a-b
	OpMul // a*b
	OpDiv // a/b
	OpPow // a^b, for a > 0, or a >= 0 and b > 0, or a constant integer b; 0^0 is 1

	OpAbs
	OpMin   // the least of two or more arguments
	OpMax   // the greatest of two or more arguments
	OpRelu  // max(x,0)
	OpClip  // clip(x,lo,hi) is min(max(x,lo),hi)
	OpStep  // 1 for x >= 0, else 0
	OpHypot // hypot(x,y) is sqrt(x^2+y^2)
	OpSqrt
	OpCbrt
	OpExp
	OpExpm1 // exp(x)-1
	OpLog   // the natural logarithm
	OpLog1p // log(1+x)
	OpLog2
	OpLog10
	OpSin
	OpCos
	OpTan
	OpAsin
	OpAcos
	OpAtan
	OpSinh
	OpCosh
	OpTanh
	OpErf
	OpSigmoid  // 1/(1+exp(-x))
	OpSoftplus // log(1+exp(x))
	OpGelu     // x*(1+erf(x/sqrt(2)))/2
	OpSilu     // x*sigmoid(x)

	OpSawtooth    // sawtooth(s,x) applies the hat relu(1-abs(2*x-1)) to x, s times
	OpBSpline     // bspline(m,x) is the cardinal B-spline of degree m on [0,m+1]
	OpWeierstrass // weierstrass(p,a,x) is the sum of p^j*cos(a^j*pi*x) over j >= 0

	// The functions from here on leave their names free for variables: they are functions only when called.

	OpSign  // -1, 0 or 1
	OpAtan2 // atan2(y,x) is the angle of the point (x,y), in (-π,π]
	OpSinc  // sin(x)/x, and 1 at 0
	OpAsinh
	OpAcosh
	OpAtanh
	OpErfc      // 1-erf(x)
	OpNormCDF   // erfc(-x/sqrt(2))/2
	OpLogSumExp // the logarithm of the sum of the exponentials of one or more arguments
	OpWhere     // where(c,p,q) is p where the comparison c holds, and q elsewhere; the other need not be defined

	// These are what limits are written in. A tail, such as exptail(k,x), is what is left of the series about 0
	// when k terms are taken off and the rest is divided by x^k.

	OpXLogX     // x*log(x), and 0 at 0
	OpExpInv    // exp(-1/x) for x > 0, else 0
	OpErfcRecip // erfc(1/x) for x > 0, else 0
	OpProdSum   // prodsum(x,y) is x*y/(x+y) where both are positive, else 0
	OpExpTail
	OpLogTail // of log(1+x)
	OpSinTail
	OpSinhTail
	OpTanhTail
	OpAtanTail
	OpErfTail // of erf(x)*sqrt(pi)/2

	OpLess         // a<b is 1 where that holds, and 0 elsewhere
	OpLessEqual    // a<=b
	OpGreater      // a>b
	OpGreaterEqual // a>=b

	opCount
)

// String returns the name or symbol of op in a formula.
func (op Op) String() string {
	if op >= opCount {
		return fmt.Sprintf("Op(%d)", uint8(op))
	}
	return definitions[op].name
}

func (op Op) isInfix() bool    { return OpAdd <= op && op <= OpPow || op.IsComparison() }
func (op Op) isFunction() bool { return OpAbs <= op && op < OpLess }

// IsComparison reports whether op is one of < <= > >=.
func (op Op) IsComparison() bool { return OpLess <= op && op <= OpGreaterEqual }

// isReserved reports whether no variable may have the name of op.
func (op Op) isReserved() bool { return op == OpPi || OpAbs <= op && op < OpSign }

// takes reports whether op can be applied to n arguments.
func (op Op) takes(n int) bool {
	arity := definitions[op].arity
	return n == arity || n > arity && definitions[op].variadic
}

// lookup returns the function or constant that has the given name.
func lookup(name string) (Op, bool) {
	op, ok := namedOps[name]
	return op, ok
}

var namedOps = func() map[string]Op {
	names := make(map[string]Op)
	for op := range opCount {
		if op.isFunction() || op == OpPi || op == OpE {
			names[op.String()] = op
		}
	}
	return names
}()
