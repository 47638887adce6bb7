package formula

import (
	"slices"
	"strings"
)

// This file holds what other languages call our functions and constants. A spelling is read only where
// its meaning is certain, and leaves no trace: a formula prints with our names.

// A spelling stands for an operation of so many arguments.
type spelling struct {
	op    Op
	arity int
}

// synonyms may be written with a library's prefix or without one.
var synonyms = map[string]spelling{
	"ln": {OpLog, 1}, "fabs": {OpAbs, 1}, "absolute": {OpAbs, 1}, "sgn": {OpSign, 1},
	"arcsin": {OpAsin, 1}, "arccos": {OpAcos, 1}, "arctan": {OpAtan, 1}, "arctan2": {OpAtan2, 2},
	"arcsinh": {OpAsinh, 1}, "arccosh": {OpAcosh, 1}, "arctanh": {OpAtanh, 1},
	"maximum": {OpMax, 2}, "minimum": {OpMin, 2}, "fmax": {OpMax, 2}, "fmin": {OpMin, 2},
	"power": {OpPow, 2}, "pow": {OpPow, 2},
	"expit": {OpSigmoid, 1}, "ndtr": {OpNormCDF, 1}, "logaddexp": {OpLogSumExp, 2},
}

// identities spells out functions of a that the language lacks. Each is equal to the function wherever that is
// defined. They are read only after a library's prefix, and otherwise an error offers them.
var identities = map[string]string{
	"exp2": "2^a", "exp10": "10^a", "square": "a^2", "rsqrt": "1/sqrt(a)", "logit": "log(a/(1-a))",
	"sec": "1/cos(a)", "csc": "1/sin(a)", "cot": "cos(a)/sin(a)", "sech": "1/cosh(a)", "csch": "1/sinh(a)", "coth": "1/tanh(a)",
	"radians": "pi*a/180", "deg2rad": "pi*a/180", "degrees": "180*a/pi", "rad2deg": "180*a/pi",
}

// byIdentity returns the call of such a function, or nil.
func byIdentity(name string, args []*Expr) *Expr {
	identity, ok := identities[name]
	if !ok || len(args) != 1 {
		return nil
	}
	return MustParse(identity).Substitute(map[string]*Expr{"a": args[0]})
}

// libraries are the prefixes after which a name keeps its meaning, but for those that [spelt] singles out.
var libraries = []string{
	"math", "np", "numpy", "jnp", "jax.numpy", "scipy.special", "special",
	"torch", "torch.special", "torch.nn.functional", "F", "tf", "tf.math",
}

var normalDistributions = []string{"norm.cdf", "stats.norm.cdf", "scipy.stats.norm.cdf"}

// splitPrefix cuts a name at its last point.
func splitPrefix(name string) (prefix, base string) {
	point := strings.LastIndexByte(name, '.')
	return name[:max(point, 0)], name[point+1:]
}

// spelt returns the call of a function by another name than ours, or nil if it has no certain meaning.
func spelt(name string, args []*Expr) *Expr {
	prefix, base := splitPrefix(name)
	switch {
	case slices.Contains(normalDistributions, name) && len(args) == 1:
		return Apply(OpNormCDF, args...)
	case prefix != "" && !slices.Contains(libraries, prefix):
		return nil
	case name == "math.log" && len(args) == 2:
		return Apply(OpDiv, Apply(OpLog, args[0]), Apply(OpLog, args[1]))
	case name == "torch.clamp" && len(args) == 3:
		return Apply(OpClip, args...)
	case base == "sinc" && len(args) == 1: // these libraries normalise it
		return Apply(OpSinc, Apply(OpMul, Apply(OpPi), args[0]))
	}
	if e := byIdentity(base, args); e != nil && prefix != "" {
		return e
	}
	if s, ok := synonyms[base]; ok && s.arity == len(args) {
		return Apply(s.op, args...)
	}
	// The second argument of np.max or torch.logsumexp is an axis, and scipy has its own bspline and sawtooth.
	op, _ := lookup(base)
	if def := &definitions[op]; op.isFunction() && !def.variadic && def.bind == nil && op != OpStep && op.takes(len(args)) {
		return Apply(op, args...)
	}
	return nil
}

// speltConstant returns the constant that a name with a prefix stands for, or nil. A library's e is
// exp(1), since an input may be named e.
func speltConstant(name string) *Expr {
	switch prefix, base := splitPrefix(name); {
	case !slices.Contains(libraries, prefix):
		return nil
	case base == "pi":
		return Apply(OpPi)
	case base == "e":
		return Apply(OpExp, Float(1))
	}
	return nil
}
