package formula

import (
	"fmt"
	"strings"
)

// This file words the parser's errors, each with its likeliest remedy.

// otherNames maps what other languages call a function to how it is written here.
var otherNames = map[string]string{
	"ln": "log", "lg": "log10", "ld": "log2", "logp1": "log1p", "exp2": "2^x", "exp10": "10^x",
	"arcsin": "asin", "arccos": "acos", "arctan": "atan", "arctg": "atan", "tg": "tan",
	"atan2": "atan(y/x), for x > 0", "arctan2": "atan(y/x), for x > 0",
	"asinh": "log(x+hypot(x,1))", "acosh": "log(x+sqrt(x^2-1))", "atanh": "log((1+x)/(1-x))/2",
	"sec": "1/cos(x)", "csc": "1/sin(x)", "cot": "cos(x)/sin(x)", "sech": "1/cosh(x)",
	"sinc": "sin(x)/x, away from 0", "erfc": "1-erf(x)", "sign": "2*step(x)-1", "sgn": "2*step(x)-1",
	"pow": "x^y", "power": "x^y", "square": "x^2", "sqr": "x^2", "rsqrt": "1/sqrt(x)",
	"fabs": "abs", "absolute": "abs", "fmin": "min", "minimum": "min", "fmax": "max", "maximum": "max",
	"clamp": "clip", "heaviside": "step", "norm": "hypot",
	"logistic": "sigmoid", "expit": "sigmoid", "logit": "log(x/(1-x))", "swish": "silu",
}

// symbolRemedies says what to do about characters that look like mathematics.
var symbolRemedies = []struct{ symbols, remedy string }{
	{"−–—‐‑", "write a plain -"},
	{"×·⋅∗", "write *"},
	{"÷∕", "write /"},
	{"²", "write ^2"},
	{"³", "write ^3"},
	{"⁰¹⁴⁵⁶⁷⁸⁹⁻ˣⁿ", "write powers with ^"},
	{"π", "write pi"},
	{"√", "write sqrt(x)"},
	{"|", "write abs(x)"},
	{"[]{}", "use round parentheses"},
	{"<>≤≥?", "write conditions with step, min or max"},
	{"=", "give the right-hand side alone"},
	{".", "write a number with one point, and a name with no prefix"},
	{`\`, "write names with no backslash"},
}

func symbolRemedy(t token) (string, bool) {
	for _, r := range symbolRemedies {
		if t.kind == tokenSymbol && strings.Contains(r.symbols, t.text) {
			return r.remedy, true
		}
	}
	return "", false
}

// unexpected reports the token that follows a complete operand.
func (p *parser) unexpected(wanted string) error {
	before, t := abbreviate(p.previous.text), p.token
	switch {
	case t.kind == tokenNumber && t.text[0] == '.':
		t = token{kind: tokenSymbol, text: ".", offset: t.offset}
	case t.kind == tokenName || t.kind == tokenNumber || t.text == "(":
		if p.previous.kind == tokenName && t.text != "(" {
			if name, ok := nearFunction(before); ok {
				return p.errorf(p.previous, "unknown function %s; write %s, with its argument in parentheses", before, name)
			}
		}
		return p.errorf(t, "an operator is missing; write %s*%s", before, abbreviate(t.text))
	case t.text == ")":
		return p.errorf(t, `this ")" closes nothing; remove it or add "("`)
	case t.text == ",":
		return p.errorf(t, `expected %s, not ","; a decimal is written with a point`, wanted)
	}
	return p.expected(wanted, t)
}

func (p *parser) missingOperand() error {
	if p.token.kind == tokenEnd && p.previous.text == "" {
		return p.errorf(p.token, "the text is empty; write a formula such as sin(x)")
	}
	return p.expected(`a number, a name or "("`, p.token)
}

func (p *parser) expected(wanted string, found token) error {
	if remedy, ok := symbolRemedy(found); ok {
		return p.errorf(found, "unexpected %q; %s", found.text, remedy)
	}
	if found.kind == tokenEnd {
		return p.errorf(found, "expected %s, but the text ends", wanted)
	}
	return p.errorf(found, "expected %s, not %q", wanted, abbreviate(found.text))
}

func (p *parser) unknownFunction(name token) error {
	text := abbreviate(name.text)
	if near, ok := nearFunction(text); ok {
		return p.errorf(name, "unknown function %s; write %s", text, near)
	}
	return p.errorf(name, "unknown function %s; for a product write %[1]s*(...)", text)
}

func (p *parser) wrongArity(name token, op Op, given int) error {
	wanted := fmt.Sprintf("%d arguments", table[op].arity)
	if table[op].variadic {
		wanted = "at least " + wanted
	} else if table[op].arity == 1 {
		wanted = "1 argument"
	}
	return p.errorf(name, "%v takes %s, not %d; write %s", op, wanted, given, usage(op))
}

// usage returns a sample call of a function.
func usage(op Op) string {
	args := "x"
	switch op {
	case OpMin, OpMax, OpHypot:
		args = "x,y"
	case OpClip:
		args = "x,lo,hi"
	case OpSawtooth:
		args = "s,x"
	case OpBSpline:
		args = "m,x"
	case OpWeierstrass:
		args = "p,a,x"
	default:
	}
	return fmt.Sprintf("%v(%s)", op, args)
}

// nearFunction guesses which function was meant by an unknown name.
func nearFunction(name string) (string, bool) {
	name = strings.ToLower(name)
	if spelling, ok := otherNames[name]; ok {
		return spelling, true
	}
	// One slip is allowed in three letters, two in six or more.
	best, least := "", min(len(name)/3, 2)+1
	for op := OpAbs; op < opCount; op++ {
		if d := editDistance(name, op.String()); d < least {
			best, least = op.String(), d
		}
	}
	return best, best != ""
}

// editDistance counts the insertions, deletions, replacements and swaps of
// neighbouring bytes that turn a into b.
func editDistance(a, b string) int {
	d := make([][]int, len(a)+1) // d[i][j] is the distance from a[:i] to b[:j]
	for i := range d {
		d[i] = make([]int, len(b)+1)
		for j := range d[i] {
			switch {
			case i == 0 || j == 0:
				d[i][j] = i + j
			case a[i-1] == b[j-1]:
				d[i][j] = d[i-1][j-1]
			default:
				d[i][j] = 1 + min(d[i-1][j], d[i][j-1], d[i-1][j-1])
				if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
					d[i][j] = min(d[i][j], 1+d[i-2][j-2])
				}
			}
		}
	}
	return d[len(a)][len(b)]
}
