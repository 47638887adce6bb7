package formula

import (
	"fmt"
)

// Limits on the text of a formula or a domain.
const (
	maxLength  = 64 << 20 // bytes
	maxTokens  = 1 << 23
	maxNesting = 10000
)

// Parse reads a formula, which definitions may precede. Any name that is not reserved, defined or called
// is a variable, but for e, which [Bind] can make one. The error is a [*SyntaxError].
func Parse(text string) (*Expr, error) {
	if !IsScript(text) {
		return ParsePrinted(text)
	}
	script, err := ParseScript(text, nil)
	switch {
	case err != nil:
		return nil, err
	case script.Names != nil || script.Domain.Len() > 0:
		return nil, &SyntaxError{Text: text, Column: 1, Message: "a formula has no input or output statements; build the text as a program"}
	case len(script.Outputs) > 1:
		return nil, &SyntaxError{Text: text, Column: 1, Message: fmt.Sprintf("it gives %d values; give one formula for each", len(script.Outputs))}
	}
	return script.Outputs[0], nil
}

// ParsePrinted is [Parse] for what [Expr.String] writes: values may be defined, but no functions or tuples.
// So it takes time linear in the text, however many such texts a file holds.
func ParsePrinted(text string) (*Expr, error) {
	p, err := newParser(text)
	if err != nil {
		return nil, err
	}
	for {
		var name token
		if p.token.kind == tokenName && p.leaves[p.token.text] == nil && p.startsDefinition(p.token) && p.peek().text == "=" {
			if name = p.advance(); p.checkName(name) != nil {
				return nil, p.checkName(name)
			}
			p.advance()
		}
		e, err := p.expression(precSum)
		switch {
		case err != nil:
			return nil, err
		case name.text == "" && p.token.kind == tokenEnd:
			return e, nil
		case name.text == "" || !p.accept(";"):
			return nil, p.unexpected("an operator")
		}
		p.leaves[name.text] = e
	}
}

// MustParse is [Parse] for text that is known to be right. It panics on an error.
func MustParse(text string) *Expr {
	e, err := Parse(text)
	if err != nil {
		panic(err)
	}
	return e
}

// A parser reads formulas by precedence climbing.
type parser struct {
	cursor
	text string
	// ambiguous is the last token of the latest divisor or exponent. What follows may be meant to join it.
	ambiguous token
	nesting   int
	leaves    map[string]*Expr // by their text, so that repeated ones are shared
	scope     *scope           // nil outside a program
}

// A cursor is a parser's place in its text.
type cursor struct {
	token    token // the next one to use
	previous token
	open     int  // parentheses
	byLine   bool // a line break outside parentheses ends a statement, where one can end
}

func newParser(text string) (*parser, error) {
	p := &parser{text: text, leaves: make(map[string]*Expr)}
	if len(text) > maxLength {
		return nil, p.errorf(p.token, "the text is longer than %d MiB; split or simplify it", maxLength>>20)
	}
	// The symbols are counted first, since a tree of so many would fill much memory.
	for count, t := 0, scan(text, 0); len(text) > maxTokens && t.kind != tokenEnd; t = scan(text, t.end()) {
		count++
		if count > maxTokens {
			return nil, p.errorf(t, "the formula has more than %d symbols; split or simplify it", maxTokens)
		}
	}
	p.advance()
	return p, nil
}

func (p *parser) advance() token {
	next := p.peek()
	switch p.token.text {
	case "(":
		p.open++
	case ")":
		p.open--
	}
	if p.scope != nil {
		p.scope.work += workPerToken + (next.end()-p.token.end())/4
	}
	p.previous, p.token = p.token, next
	return p.previous
}

// peek returns the token after the next.
func (p *parser) peek() token {
	t := p.token
	next := scan(p.text, t.end())
	canEnd := p.open == 0 && (t.kind == tokenName || t.kind == tokenNumber) || p.open == 1 && t.text == ")"
	if p.byLine && canEnd && breaksLine(p.text[t.end():next.offset]) {
		return token{kind: tokenBreak, offset: t.end()}
	}
	return next
}

// accept moves past the next token if it is the given symbol.
func (p *parser) accept(symbol string) bool {
	if p.token.text != symbol {
		return false
	}
	p.advance()
	return true
}

var infixOps = map[string]Op{
	"+": OpAdd, "-": OpSub, "*": OpMul, "/": OpDiv, "^": OpPow, "**": OpPow,
	"<": OpLess, "<=": OpLessEqual, ">": OpGreater, ">=": OpGreaterEqual,
	"==": OpLessEqual, "!=": OpGreater, // between abs(a-b) and 0
}

// expression reads operands joined by operators of at least the given precedence.
func (p *parser) expression(least precedence) (*Expr, error) {
	p.nesting++
	defer func() { p.nesting-- }()
	if p.nesting > maxNesting {
		return nil, p.errorf(p.token, "the formula is nested more than %d deep; flatten it", maxNesting)
	}
	left, err := p.operand()
	if err != nil {
		return nil, err
	}
	for {
		op, ok := infixOps[p.token.text]
		if !ok || op.precedence() < least {
			return left, nil
		}
		operator := p.advance()
		_, rightLeast := op.sides()
		right, err := p.expression(rightLeast)
		if err != nil {
			return nil, err
		}
		if op == OpDiv || op == OpPow {
			p.ambiguous = p.previous
		}
		if op.IsComparison() && infixOps[p.token.text].IsComparison() {
			return nil, p.errorf(p.token, "comparisons do not chain; nest one where in another")
		}
		if operator.text == "==" || operator.text == "!=" {
			if left, err = p.distance(operator, left, right); err != nil {
				return nil, err
			}
			right = Float(0)
		}
		if left, err = p.operate(operator, op, left, right); err != nil {
			return nil, err
		}
	}
}

// distance returns abs(a-b).
func (p *parser) distance(at token, a, b *Expr) (*Expr, error) {
	difference, err := p.operate(at, OpSub, a, b)
	if err != nil {
		return nil, err
	}
	return p.operate(at, OpAbs, difference)
}

func (p *parser) operand() (*Expr, error) {
	switch first := p.token; {
	case first.kind == tokenNumber:
		return p.leaf(p.advance())
	case first.kind == tokenName:
		return p.named(p.advance())
	case p.accept("+"):
		return p.expression(precSign)
	case p.accept("-"):
		e, err := p.expression(precSign)
		if err != nil {
			return nil, err
		}
		return p.operate(first, OpNeg, e)
	case p.accept("("):
		return p.parenthesised(first)
	default:
		return nil, p.missingOperand()
	}
}

// parenthesised reads a formula or, in a program, a tuple, whose last member a comma may follow.
func (p *parser) parenthesised(open token) (*Expr, error) {
	var values []*Expr
	for more := true; more; more = p.scope != nil && p.accept(",") && p.token.text != ")" {
		e, err := p.expression(precComparison)
		if err != nil {
			return nil, err
		}
		values = append(values, e)
	}
	if err := p.closing(open); err != nil || len(values) == 1 {
		return values[0], err
	}
	return p.tuple(open, values...)
}

// closing reads the parenthesis that matches open.
func (p *parser) closing(open token) error {
	switch {
	case p.accept(")"):
		return nil
	case p.token.kind == tokenEnd || p.scope != nil && (p.token.text == ";" || p.startsDeclaration(p.token) || p.startsDefinition(p.token)):
		return p.errorf(open, `this "(" is never closed; add ")"`)
	default:
		return p.unexpected(`an operator or ")"`)
	}
}

// named reads what starts with a name: a call, a constant or a variable.
func (p *parser) named(name token) (*Expr, error) {
	name, prefixed := p.prefixed(name)
	op, _ := lookup(name.text)
	switch open := p.token; {
	case (op.isFunction() || op == OpVar || p.scope != nil && p.scope.functions[name.text] != nil) && p.accept("("):
		return p.call(name, open)
	case op.isFunction() && op.isReserved():
		return nil, p.errorf(name, "%v is a function, and takes parentheses, as in %s", op, usage(op))
	case !prefixed && p.scope != nil:
		return p.value(name)
	case !prefixed:
		return p.leaf(name)
	}
	if e := speltConstant(name.text); e != nil {
		return e, nil
	}
	return nil, p.errorf(name, "unknown constant %s; a variable's name has no point", abbreviate(name.text))
}

// prefixed reads the rest of a name such as np.sin, and reports whether there is any.
func (p *parser) prefixed(name token) (whole token, ok bool) {
	for p.token.text == "." && p.token.offset == name.end() {
		next := scan(p.text, p.token.end())
		if next.kind != tokenName || next.offset != p.token.end() {
			break
		}
		p.advance()
		p.advance()
		name.text, ok = p.text[name.offset:next.end()], true
	}
	return name, ok
}

// call reads what follows the name of a function and its parenthesis.
func (p *parser) call(name, open token) (*Expr, error) {
	if p.scope != nil && p.scope.functions[name.text] == nil && name.text != p.scope.defining {
		if name.text == "iterate" {
			return p.iterate(name, open)
		}
		if isOutside(name.text) {
			return nil, p.errorf(name, `name the %s first, as in f = %[1]s("file"), and then call that`, name.text)
		}
	}
	args, err := p.arguments(name, open)
	switch {
	case err != nil:
		return nil, err
	case p.scope != nil:
		return p.callInScope(name, args)
	}
	return p.builtIn(name, args)
}

// arguments reads those of a call, and its closing parenthesis.
func (p *parser) arguments(name, open token) (args []*Expr, err error) {
	for more := p.token.text != ")"; more; more = p.accept(",") && (p.scope == nil || p.token.text != ")") {
		least := precSum
		if _, base := splitPrefix(name.text); base == OpWhere.String() && len(args) == 0 {
			least = precComparison
		}
		arg, err := p.expression(least)
		if err != nil {
			return nil, err
		}
		args = append(args, arg)
	}
	return args, p.closing(open)
}

// builtIn applies a function of the language, by our name for it or by another language's.
func (p *parser) builtIn(name token, args []*Expr) (*Expr, error) {
	op, _ := lookup(name.text)
	if !op.isFunction() {
		if e := spelt(name.text, args); e != nil {
			return e, nil
		}
		return nil, p.unknownFunction(name, args)
	}
	if !op.takes(len(args)) {
		return nil, p.wrongArity(name, op, len(args))
	}
	return Apply(op, args...), nil
}

// leaf returns the literal, constant or variable that t stands for.
func (p *parser) leaf(t token) (*Expr, error) {
	if e, ok := p.leaves[t.text]; ok {
		return e, nil
	}
	var e *Expr
	if t.kind == tokenNumber {
		var err error
		if e, err = parseLiteral(t.text, t.exponent); err != nil {
			return nil, p.errorf(t, "%v", err)
		}
	} else if op, ok := lookup(t.text); ok && !op.isFunction() {
		e = Apply(op)
	} else {
		e = Var(t.text)
	}
	p.leaves[t.text] = e
	return e, nil
}
