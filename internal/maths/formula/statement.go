package formula

import (
	"slices"
	"strings"
)

// A scriptParser reads statements.
type scriptParser struct {
	*parser
	Script
	sides []Side
	// definition is the offset of the last statement, if that is one, and otherwise -1.
	definition int
}

// ParseScript reads a program. The resolver may be nil. The error is a [*SyntaxError], which wraps any
// that the resolver or its functions gave.
func ParseScript(text string, resolve Resolver) (*Script, error) {
	tokens, err := newParser(text)
	if err != nil {
		return nil, err
	}
	p := scriptParser{parser: tokens, definition: -1}
	p.byLine, p.scope = true, &scope{
		values: map[string]*Expr{}, functions: map[string]*function{}, defined: map[string]token{}, called: map[string]token{},
		nodes: map[string]*Expr{}, ids: map[*Expr]uint64{}, places: map[*Expr]int{},
		resolve: resolve,
	}
	var statements []string
	for p.token.kind != tokenEnd {
		first := p.token
		if p.endsStatement() {
			p.advance()
			continue
		}
		inputs := len(p.sides)
		if err := p.statement(); err != nil {
			return nil, err
		}
		if !p.endsStatement() {
			return nil, p.unexpected("an operator or the end of the statement")
		}
		if p.definition = -1; len(p.sides) > inputs {
			continue
		}
		line := oneLine(text[first.offset:p.previous.end()])
		if isSign(first) && statements != nil {
			line = "(" + line + ")" // or it would seem to continue the line before
		}
		p.definition, statements = first.offset, append(statements, line)
	}
	if err := p.finish(); err != nil {
		return nil, err
	}
	p.Text, p.source, p.places, p.loops = strings.Join(statements, "\n"), text, p.scope.places, p.scope.loops
	p.defined = p.scope.defined
	for _, side := range p.sides {
		delete(p.defined, side.Name)
	}
	return new(p.Script), nil
}

func isSign(t token) bool { return t.text == "+" || t.text == "-" }

// oneLine returns a statement with one space wherever it had spaces, line breaks or comments.
func oneLine(statement string) string {
	var line strings.Builder
	for end, t := 0, scan(statement, 0); t.kind != tokenEnd; end, t = t.end(), scan(statement, t.end()) {
		if t.offset > end {
			line.WriteByte(' ')
		}
		line.WriteString(t.text)
	}
	return line.String()
}

func (p *scriptParser) finish() (err error) {
	if len(p.Outputs) == 0 {
		return p.errorf(p.previous, "there is no result; give the right-hand side alone at the end, or name it as in output y = sin(x)")
	}
	if p.sides == nil {
		return nil
	}
	for _, name := range p.scope.free {
		if p.scope.values[name.text] == nil && p.leaves[name.text].op == OpVar {
			return p.errorf(name, "%s is not defined; define it, or declare it as in input %[1]s = 0:1", abbreviate(name.text))
		}
	}
	p.Domain, err = NewDomain(p.sides...)
	return err
}

func (p *parser) endsStatement() bool {
	return p.token.kind == tokenEnd || p.token.kind == tokenBreak || p.token.text == ";"
}

// startsDeclaration reports whether t is the word input or output before a name. Elsewhere those are names too.
func (p *parser) startsDeclaration(t token) bool {
	if t.text != "input" && t.text != "output" {
		return false
	}
	next := scan(p.text, t.end())
	return !breaksLine(p.text[t.end():next.offset]) && (next.kind == tokenName || next.text == "(" && t.text == "output" && p.startsDefinition(next))
}

// startsDefinition reports whether the text at t reads "a, b =", "(a, b) =" or "f(a, b) =".
func (p *parser) startsDefinition(t token) bool {
	next := func() { t = scan(p.text, t.end()) }
	if t.kind == tokenName && scan(p.text, t.end()).text == "(" {
		next()
	}
	inParentheses := t.text == "("
	if inParentheses {
		next()
	}
	for ; t.kind == tokenName; next() {
		if next(); t.text != "," {
			break
		}
	}
	if inParentheses && t.text == ")" {
		next()
	} else if inParentheses {
		return false
	}
	return t.text == "="
}

// names reads a list of them, which may be in parentheses.
func (p *parser) names() (names []token) {
	inParentheses := p.accept("(")
	for more := true; more && p.token.kind == tokenName; more = p.accept(",") {
		names = append(names, p.advance())
	}
	if inParentheses {
		p.accept(")")
	}
	return names
}

func (p *scriptParser) statement() error {
	switch first := p.token; {
	case p.startsDeclaration(first) && first.text == "input":
		p.advance()
		return p.inputs()
	case p.startsDeclaration(first):
		p.advance()
		return p.outputs()
	case !p.startsDefinition(first) || first.text == "=":
		return p.result()
	case first.kind == tokenName && scan(p.text, first.end()).text == "(":
		p.advance()
		if p.token.kind == tokenBreak {
			return p.errorf(first, "a definition starts on one line; join the name to its parameters")
		}
		return p.defineFunction(first)
	}
	return p.define(p.names())
}

// inputs reads what follows the word in "input x, y = -1:1, t = 0:2".
func (p *scriptParser) inputs() error {
	for more := true; more; more = p.accept(",") {
		names := p.names()
		if len(names) == 0 || !p.accept("=") {
			return p.errorf(p.token, "an input needs a name and a range, as in input x = -1:1")
		}
		first := p.token
		side, err := p.side()
		if err != nil {
			return err
		}
		if side.Name != "" || !side.Lo.constant || !side.Hi.constant {
			return p.errorf(first, "each end of a range must be one constant, defined earlier if it has a name")
		}
		if _, err := side.enclose(); err != nil {
			return p.failure(first, err)
		}
		for _, name := range names {
			if err := p.declare(name, true); err != nil {
				return err
			}
			if e := p.leaves[name.text]; e == nil || e.op != OpVar {
				p.leaves[name.text] = Var(name.text)
			}
			side.Name, p.scope.values[name.text] = name.text, p.leaves[name.text]
			p.sides = append(p.sides, side)
		}
	}
	return nil
}

// outputs reads what follows the word in "output a, b = values", or in "output a, b" for names that are defined.
func (p *scriptParser) outputs() error {
	names := p.names()
	if len(names) == 0 || p.token.text != "=" && !p.endsStatement() {
		return p.errorf(p.token, "an output needs a name, as in output y = sin(x)")
	}
	if !p.endsStatement() {
		if err := p.define(names); err != nil {
			return err
		}
	}
	for _, name := range names {
		e := p.scope.values[name.text]
		if e == nil { // an input, which may be declared elsewhere
			var err error
			if e, err = p.value(name); err != nil {
				return err
			}
		}
		switch {
		case e.op == opTuple:
			return p.errorf(name, "%s is a tuple of %d values; name each output, as in output a, b = ...", abbreviate(name.text), len(e.args))
		case len(p.Names) == maxMembers:
			return p.errorf(name, "there are more than %d outputs; split the program", maxMembers)
		case slices.Contains(p.Names, name.text):
			return p.errorf(name, "%s is already an output; give it once", abbreviate(name.text))
		default:
			p.Names, p.Outputs = append(p.Names, name.text), append(p.Outputs, e)
		}
	}
	return nil
}

// define reads what follows the names in "a, b = values".
func (p *scriptParser) define(names []token) error {
	equals := p.token
	if len(names) == 0 || !p.accept("=") {
		return p.errorf(equals, "a definition starts with its names on one line, as in a, b = ...")
	}
	if kind := p.token; len(names) == 1 && isOutside(kind.text) && p.scope.functions[kind.text] == nil && p.peek().text == "(" {
		return p.defineOutside(names[0])
	}
	// One name takes no list, so that a decimal comma cannot make a tuple.
	var values []*Expr
	for more := true; more; more = len(names) > 1 && p.accept(",") {
		e, err := p.expression(precSum)
		if err != nil {
			return err
		}
		values = append(values, e)
	}
	if len(names) > 1 {
		var err error
		if values, err = p.spread(equals, values...); err != nil {
			return err
		}
	}
	if len(values) != len(names) {
		return p.errorf(equals, "there are %d names for %s; give one name for each", len(names), count(len(values), "value"))
	}
	for i, name := range names {
		if err := p.declare(name, false); err != nil {
			return err
		}
		p.scope.values[name.text] = values[i]
	}
	return nil
}

// result reads a bare formula, which must end the text. Like any formula, it may take several lines.
func (p *scriptParser) result() error {
	first := p.token
	stray := func() error {
		return p.errorf(first, "a formula without a name can only be the one result, at the end; to continue a statement over lines, put it in parentheses")
	}
	if p.Outputs != nil || p.continuesDefinition() {
		return stray()
	}
	p.byLine = false
	e, err := p.expression(precSum)
	if err != nil {
		return err
	}
	next := p.token
	for next.text == ";" {
		next = scan(p.text, next.end())
	}
	if next.kind != tokenEnd && (next != p.token || breaksLine(p.text[p.previous.end():next.offset])) {
		return stray()
	}
	p.Outputs = members(e)
	return nil
}

// continuesDefinition reports whether the result seems meant as the rest of the definition on the line before:
// it starts with a sign, and nothing would read what that defines.
func (p *scriptParser) continuesDefinition() bool {
	if !isSign(p.token) || p.previous.kind != tokenBreak || p.definition < 0 {
		return false
	}
	for t := p.token; t.kind != tokenEnd; t = scan(p.text, t.end()) {
		if name, ok := p.scope.defined[t.text]; ok && name.offset >= p.definition {
			return false
		}
	}
	return true
}
