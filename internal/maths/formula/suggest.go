package formula

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// This file words the parser's errors. What follows "write" takes the place of the text at fault, and
// means the same. Where that text could mean several things, the error only states the rule.

// otherNames maps what other languages may call a function to its name here.
var otherNames = map[string]Op{
	"ld": OpLog2, "logp1": OpLog1p, "arctg": OpAtan, "tg": OpTan, "signum": OpSign,
	"clamp": OpClip, "logistic": OpSigmoid, "swish": OpSilu,
}

// jumping lists functions that have no continuous equivalent.
var jumping = []string{"heaviside", "floor", "ceil", "round", "trunc", "frac", "mod", "fmod"}

const conditionRemedy = "a condition is one comparison, as in where(x<1,p,q)"

const superscripts = "⁰¹²³⁴⁵⁶⁷⁸⁹⁻ˣⁿ"

// symbolRemedies says what to do about characters that look like mathematics.
var symbolRemedies = []struct{ symbols, remedy string }{
	{"−–—‐‑", "write -"},
	{"×·⋅∗", "write *"},
	{"÷∕", "write /"},
	{superscripts, "a power is written with ^"},
	{"π", "the constant is spelt pi"},
	{"√", "a square root is written as in sqrt(x)"},
	{"|", "an absolute value is written as in abs(x)"},
	{"[]{}", "only round parentheses group"},
	{"≤", "write <="},
	{"≥", "write >="},
	{"&", "conditions do not combine; nest one where in another"},
	{"<=>==!=?", conditionRemedy},
	{".", "a number has one point at most"},
	{`\`, "LaTeX is not read"},
}

// symbolRemedy returns the remedy for a symbol that follows the parser's previous token.
func (p *parser) symbolRemedy(t token) (string, bool) {
	next, _ := utf8.DecodeRuneInString(p.text[t.end():])
	afterName := p.previous.kind == tokenName
	switch {
	case t.kind != tokenSymbol:
		return "", false
	case (t.text == "[" || t.text == "{") && (afterName || p.previous.text == ")"):
		return "there are no indices, so each input needs a plain name, in the domain too", true
	case t.text == "=" && p.scope != nil:
		return "a statement starts a line or follows a semicolon, and defines only names, as in f(x) = 2*x", true
	case (t.text == "²" || t.text == "³") && !strings.ContainsRune(superscripts, next):
		return map[string]string{"²": "write ^2", "³": "write ^3"}[t.text], true
	}
	for _, r := range symbolRemedies {
		if strings.Contains(r.symbols, t.text) {
			return r.remedy, true
		}
	}
	return "", false
}

// unexpected reports the token that follows a complete operand.
func (p *parser) unexpected(wanted string) error {
	switch t := p.token; {
	case t.text == "if" || t.text == "and" || t.text == "or":
		return p.errorf(t, "unexpected %q; %s", t.text, conditionRemedy)
	case t.kind == tokenNumber && t.text[0] == '.':
		return p.expected(wanted, token{kind: tokenSymbol, text: ".", offset: t.offset})
	case t.kind == tokenName || t.kind == tokenNumber || t.text == "(":
		return p.missingOperator()
	case t.text == ")":
		return p.errorf(t, `this ")" closes nothing; remove it or add "("`)
	case t.text == ",":
		return p.errorf(t, `expected %s, not ","; a number has no commas, and its decimal mark is a point`, wanted)
	}
	return p.expected(wanted, p.token)
}

// missingOperator reports two operands side by side. That need be no product in "1 000" or "x mod 2",
// and "1/2x" may be either of two.
func (p *parser) missingOperator() error {
	before, after := abbreviate(p.previous.text), abbreviate(p.token.text)
	op, isFunction := meantFunction(p.previous.text)
	switch afterName := p.previous.kind == tokenName; {
	case afterName && isFunction && op.String() == before:
		return p.errorf(p.previous, "%v takes parentheses, as in %s", op, usage(op))
	case afterName && isFunction:
		return p.errorf(p.previous, "unknown function %s; it is called %v, and takes parentheses, as in %s", before, op, usage(op))
	case p.ambiguous == p.previous:
		return p.errorf(p.token, "an operator is missing between %s and %s; a product needs *, and parentheses if it is a divisor or an exponent", before, after)
	case afterName && p.token.text != "(" || p.token.kind == tokenNumber || p.token.text[0] == '_':
		return p.errorf(p.token, "an operator is missing between %s and %s; a product needs *", before, after)
	}
	return p.errorf(p.token, "an operator is missing; write %s*%s", before, after)
}

func (p *parser) missingOperand() error {
	if p.token.kind == tokenEnd && p.previous.text == "" {
		return p.errorf(p.token, "the text is empty; give a formula such as sin(x)")
	}
	return p.expected(`a number, a name or "("`, p.token)
}

func (p *parser) expected(wanted string, found token) error {
	if remedy, ok := p.symbolRemedy(found); ok {
		return p.errorf(found, "unexpected %q; %s", found.text, remedy)
	}
	if found.kind == tokenEnd {
		return p.errorf(found, "expected %s, but the text ends", wanted)
	}
	if found.kind == tokenBreak {
		return p.errorf(found, "expected %s, but the line ends", wanted)
	}
	return p.errorf(found, "expected %s, not %q", wanted, abbreviate(found.text))
}

// unknownFunction reports a call that has just been read.
func (p *parser) unknownFunction(name token, args []*Expr) error {
	text := abbreviate(name.text)
	if prefix, _ := splitPrefix(name.text); prefix != "" {
		return p.errorf(name, "%s is unknown, or has no certain meaning with these arguments; call a function by its name here", text)
	}
	if s, ok := synonyms[name.text]; ok {
		return p.errorf(name, "%s takes %s, not %d", text, count(s.arity, "argument"), len(args))
	}
	if op, ok := meantFunction(name.text); ok && op.takes(len(args)) {
		return p.errorf(name, "unknown function %s; write %v", text, op)
	}
	if rewritten, ok := p.spellOut(name, args); ok {
		return p.errorf(name, "unknown function %s; in place of %s write %s", text, p.text[name.offset:p.previous.end()], rewritten)
	}
	if slices.Contains(jumping, strings.ToLower(name.text)) {
		return p.errorf(name, "unknown function %s; it jumps, and a network is continuous", text)
	}
	var names []string
	for op := OpAbs; op <= OpWhere; op++ {
		names = append(names, op.String())
	}
	return p.errorf(name, "unknown function %s; a product needs *, and the functions are %s", text, strings.Join(names, ", "))
}

// spellOut returns what may stand in the place of a call that has just been read, if it fits a message.
func (p *parser) spellOut(name token, args []*Expr) (string, bool) {
	const longestCall = 200
	rewritten := byIdentity(strings.ToLower(name.text), args)
	call := p.text[name.offset:p.previous.end()]
	if rewritten == nil || len(call) > longestCall || breaksLine(call) || p.scope != nil {
		return "", false
	}
	if rewritten.op.isFunction() || call == strings.TrimSpace(p.text) {
		return rewritten.String(), true
	}
	return "(" + rewritten.String() + ")", true
}

func (p *parser) wrongArity(name token, op Op, given int) error {
	wanted := count(definitions[op].arity, "argument")
	if definitions[op].variadic {
		wanted = "at least " + wanted
	}
	return p.errorf(name, "%v takes %s, not %d; its form is %s", op, wanted, given, usage(op))
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// usage returns a sample call of a function.
func usage(op Op) string {
	args := "x"
	switch op {
	case OpMin, OpMax, OpHypot, OpLogSumExp, OpProdSum:
		args = "x,y"
	case OpExpTail, OpLogTail, OpSinTail, OpSinhTail, OpTanhTail, OpAtanTail, OpErfTail:
		args = "k,x"
	case OpAtan2:
		args = "y,x"
	case OpWhere:
		args = "a<b,p,q"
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

// meantFunction returns the function that a name stands for in another language, in another case, or
// with two neighbouring letters swapped. Names that are merely close, such as elu and relu, are other functions.
func meantFunction(name string) (Op, bool) {
	name = strings.ToLower(name)
	if s, ok := synonyms[name]; ok && s.op.isFunction() {
		return s.op, true
	}
	if op, ok := otherNames[name]; ok {
		return op, true
	}
	for op := OpAbs; op <= OpWhere; op++ {
		if known := op.String(); name == known || isSwapped(name, known) {
			return op, true
		}
	}
	return 0, false
}

// isSwapped reports whether a is b with two neighbouring letters swapped. Digits do not count: log01 is not log10.
func isSwapped(a, b string) bool {
	for i := 1; i < len(b); i++ {
		if len(a) == len(b) && a == b[:i-1]+b[i:i+1]+b[i-1:i]+b[i+1:] && !isDigit(rune(b[i])) {
			return true
		}
	}
	return false
}
