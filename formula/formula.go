// Package formula parses the formulas and domains that builders take.
//
// # The language
//
//	numbers     2  0.1  1e-6  pi  e
//	operators   + - * / ^ **
//	functions   abs min max relu clip step sign where(a<b,p,q) hypot sqrt cbrt
//	            exp expm1 log log1p log2 log10 logsumexp
//	            sin cos tan sinc asin acos atan atan2 sinh cosh tanh asinh acosh atanh
//	            erf erfc normcdf sigmoid softplus gelu silu
//	            sawtooth(s,x) bspline(m,x) weierstrass(p,a,x)
//
// A formula denotes a function of real numbers, not a floating-point computation: 0.1 is one
// tenth. Powers group to the right and bind tighter than a sign, so -x^2 is -(x^2).
package formula

import "github.com/relu2onnx/relu2onnx/internal/maths/formula"

type (
	// An Expr is a formula. It is immutable, and its String method gives text that [Parse] reads back.
	Expr = formula.Expr
	// A Domain is a box as it is written, with ends that are constant formulas.
	Domain = formula.Domain
	// A Side of a domain has a Name, which may be empty, and the ends Lo and Hi.
	Side = formula.Side
	// A Box is a slice of closed intervals from Lo to Hi, one for each input.
	Box = formula.Box
	// A Program evaluates and encloses formulas. It can be the target of a proof.
	Program = formula.Program

	// A SyntaxError has the Text that could not be parsed, the Column at fault, its Line in a program, and a Message.
	SyntaxError = formula.SyntaxError
	// A DomainError has a Formula that may be undefined or jump, its Variables, and their values at that Point.
	DomainError = formula.DomainError
)

// MaxBSplineDegree is the highest degree of bspline.
const MaxBSplineDegree = formula.MaxBSplineDegree

// Parse reads a formula, which definitions may precede, as in "d=x-y; d*tanh(d)". Its error is a [*SyntaxError].
func Parse(text string) (*Expr, error) { return formula.Parse(text) }

// MustParse is [Parse] for text that is known to be right. It panics on an error.
func MustParse(text string) *Expr { return formula.MustParse(text) }

// ParseDomain reads sides separated by commas, such as "x=-pi:pi,y=0:1" or, without names, "-1:1,0:2".
func ParseDomain(text string) (Domain, error) { return formula.ParseDomain(text) }

// NewDomain returns the domain with the given sides, in the order of the inputs.
func NewDomain(sides ...Side) (Domain, error) { return formula.NewDomain(sides...) }

// Compile returns the function of the variables, in that order, that has one output for each formula.
func Compile(variables []string, formulas ...*Expr) (*Program, error) {
	return formula.Compile(variables, formulas...)
}
