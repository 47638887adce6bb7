package formula

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// A function is one that a program defines. Its body is read again at each call, so that a parameter
// may be a tuple. It can call only earlier functions, so nothing recurs.
type function struct {
	parameters []string
	body       token    // the first one
	outside    Function // in place of those two
	results    map[string]*Expr
}

func (f *function) inputs() int {
	if f.outside != nil {
		return f.outside.Inputs()
	}
	return len(f.parameters)
}

// declareFunction lets a program define a name such as sinc, unless that would change what it has said.
func (p *parser) declareFunction(name token) error {
	err := p.declare(name, false)
	if use, ok := p.scope.called[name.text]; ok && err == nil {
		return p.errorf(use, "%s is used before it is defined; a function can call only earlier ones", abbreviate(name.text))
	}
	return err
}

// defineFunction reads what follows the name in f(x, y) = body.
func (p *parser) defineFunction(name token) error {
	s, f := p.scope, &function{results: map[string]*Expr{}}
	if err := p.declareFunction(name); err != nil {
		return err
	}
	s.locals, s.defining = map[string]*Expr{}, name.text
	defer func() { s.locals, s.defining = nil, "" }()
	for _, parameter := range p.names() {
		if s.locals[parameter.text] != nil {
			return p.errorf(parameter, "%s names two parameters; give each its own name", abbreviate(parameter.text))
		}
		if err := p.checkName(parameter); err != nil {
			return err
		}
		s.locals[parameter.text], f.parameters = unknown, append(f.parameters, parameter.text)
	}
	p.accept("=")
	f.body = p.token
	_, err := p.expression(precSum)
	s.functions[name.text] = f
	return err
}

func isOutside(name string) bool { return name == "model" || name == "table" }

// defineOutside reads the right-hand side of name = model("path", option="text").
func (p *parser) defineOutside(name token) error {
	if err := p.declareFunction(name); err != nil {
		return err
	}
	kind, open := p.advance(), p.advance()
	path, err := p.quoted("a path")
	if err != nil {
		return err
	}
	external := External{Kind: kind.text, Path: path, Options: map[string]string{}}
	for p.accept(",") && p.token.text != ")" {
		option := p.advance()
		if option.kind != tokenName || !p.accept("=") {
			return p.errorf(option, `expected an option, written as in values="CL"`)
		}
		if _, given := external.Options[option.text]; given {
			return p.errorf(option, "%s is given twice; give it once", abbreviate(option.text))
		}
		if external.Options[option.text], err = p.option(); err != nil {
			return err
		}
	}
	if err := p.closing(open); err != nil {
		return err
	}
	if p.scope.resolve == nil {
		return p.errorf(kind, "no %s can be read here; build the text as a program", kind.text)
	}
	outside, err := p.scope.resolve(external)
	if err != nil {
		return p.failure(kind, err)
	}
	p.scope.functions[name.text] = &function{outside: outside, results: map[string]*Expr{}}
	return nil
}

// option reads a number, a quoted text, or a list of those, which it joins with commas.
func (p *parser) option() (string, error) {
	var items []string
	open := p.token
	isList := p.accept("(")
	for more := true; more; more = isList && p.accept(",") {
		if p.token.kind == tokenNumber {
			items = append(items, p.advance().text)
			continue
		}
		item, err := p.quoted("a value")
		if err != nil {
			return "", err
		}
		items = append(items, item)
	}
	if isList {
		return strings.Join(items, ","), p.closing(open)
	}
	return items[0], nil
}

func (p *parser) quoted(what string) (string, error) {
	t := p.advance()
	switch {
	case t.kind != tokenString:
		return "", p.errorf(t, `expected %s in straight quotes on one line, as in "name"`, what)
	case !utf8.ValidString(t.text):
		return "", p.errorf(t, "this text is not UTF-8; save the file in that encoding")
	}
	return t.text[1 : len(t.text)-1], nil
}

// callInScope applies the function that a name stands for in a program.
func (p *parser) callInScope(name token, args []*Expr) (*Expr, error) {
	s := p.scope
	f := s.functions[name.text]
	op, _ := lookup(name.text)
	switch {
	case !op.isFunction() && (s.locals[name.text] != nil || s.values[name.text] != nil && spelt(name.text, members(args...)) == nil):
		return nil, p.errorf(name, "%s is a value, not a function; a product needs *", abbreviate(name.text))
	case name.text == s.defining:
		return nil, p.errorf(name, "%s calls itself; a function cannot recur, so repeat it with iterate", abbreviate(name.text))
	case f != nil:
		return p.invoke(name, f, args)
	}
	s.called[name.text] = name
	spread, err := p.spread(name, args...)
	switch {
	case err != nil:
		return nil, err
	case op.isFunction() && (slices.Contains(spread, unknown) || op.takes(len(spread))):
		return p.share(name, op, spread)
	case !op.isFunction() && p.isDefinedLater(name):
		return nil, p.errorf(name, "%s is used before it is defined; a function can call only earlier ones", abbreviate(name.text))
	}
	// A tuple may yet make up the number of arguments of another language's function.
	for n := len(spread); n <= 3 && slices.Contains(spread, unknown); n++ {
		if spelt(name.text, slices.Repeat([]*Expr{missing}, n)) != nil {
			return unknown, nil
		}
	}
	e, err := p.builtIn(name, spread)
	if err != nil {
		return nil, err
	}
	return p.share(name, e.op, e.args)
}

// isDefinedLater reports whether the rest of the text defines a function that is not built in.
func (p *parser) isDefinedLater(name token) bool {
	if _, ok := synonyms[name.text]; ok || strings.Contains(name.text, ".") {
		return false
	}
	for t := scan(p.text, name.end()); t.kind != tokenEnd; t = scan(p.text, t.end()) {
		if t.text == name.text && p.startsDefinition(t) {
			return true
		}
	}
	return false
}

// invoke calls a function of the program. Tuples are spread, unless only the arguments as they are
// written match the parameters.
func (p *parser) invoke(name token, f *function, args []*Expr) (*Expr, error) {
	spread, err := p.spread(name, args...)
	switch wanted := f.inputs(); {
	case err != nil:
		return nil, err
	case slices.Contains(args, unknown) && len(args) <= wanted:
		return unknown, nil
	case len(spread) == wanted:
		args = spread
	case len(args) != wanted || f.outside != nil:
		return nil, p.errorf(name, "%s takes %s, not %d", abbreviate(name.text), count(wanted, "argument"), len(spread))
	}
	if p.scope.defining != "" {
		return unknown, nil // the function may never be called
	}
	key := p.scope.key(opTuple, args)
	if f.results[key] == nil {
		if f.results[key], err = p.evaluate(name, f, args); err != nil {
			return nil, err
		}
	}
	return f.results[key], nil
}

func (p *parser) evaluate(name token, f *function, args []*Expr) (*Expr, error) {
	if f.outside != nil {
		results, err := f.outside.Call(slices.Clone(args))
		if err != nil {
			return nil, p.failure(name, err)
		}
		return p.tuple(name, results...)
	}
	s, resume, outer := p.scope, p.cursor, p.scope.locals
	defer func() { p.cursor, s.locals = resume, outer }()
	p.cursor, s.locals = cursor{token: f.body, byLine: true}, make(map[string]*Expr, len(args))
	for i, parameter := range f.parameters {
		s.locals[parameter] = args[i]
	}
	e, err := p.expression(precSum)
	if fault, ok := errors.AsType[*SyntaxError](err); ok && outer == nil {
		line, _ := position(p.text, name.offset)
		fault.Message += fmt.Sprintf(" (in the call of %s on line %d)", abbreviate(name.text), line)
	}
	return e, err
}

// loops describes a program's uses of iterate.
type loops struct {
	starts, ends  []int // the offsets of each number of steps
	offset, steps int   // of the longest
}

// iterate reads the arguments of iterate(f, steps, state...), and applies f so many times.
func (p *parser) iterate(word, open token) (*Expr, error) {
	const form = "iterate(f, steps, x, y)"
	p.scope.called[word.text] = word
	name := p.advance()
	if name.kind != tokenName || !p.accept(",") {
		return nil, p.errorf(name, "expected the name of a function, as in %s", form)
	}
	first := p.token
	number, err := p.expression(precSum)
	if err != nil {
		return nil, err
	}
	s := p.scope
	if s.locals == nil || s.defining != "" { // this is the first reading
		s.loops.starts, s.loops.ends = append(s.loops.starts, first.offset), append(s.loops.ends, p.previous.end())
	}
	if !p.accept(",") || p.token.text == ")" {
		return nil, p.errorf(word, "iterate needs a number of steps and a first state, as in %s", form)
	}
	steps, ok := smallInt(number.rat)
	if (!ok || steps < 0) && number != unknown {
		return nil, p.errorf(first, "the number of steps must be a constant whole number, from 0 to 2^31-1")
	}
	args, err := p.arguments(word, open)
	if err != nil {
		return nil, err
	}
	state, err := p.tuple(word, args...)
	if err != nil {
		return nil, err
	}
	if s.defining != "" || steps == 0 { // only the name is checked
		if _, err := p.callInScope(name, []*Expr{unknown}); err != nil || s.defining != "" {
			return unknown, err
		}
	}
	if steps > s.loops.steps {
		s.loops.offset, s.loops.steps = word.offset, steps
	}
	for range steps {
		if state, err = p.step(name, state, args); err != nil {
			return nil, err
		}
	}
	return state, nil
}

// step applies a function to a state, which it groups as the first one was written.
func (p *parser) step(name token, state *Expr, first []*Expr) (*Expr, error) {
	args, rest := make([]*Expr, len(first)), members(state)
	size := len(rest)
	for i, like := range first {
		n := len(members(like))
		var err error
		if args[i], err = p.tuple(name, rest[:n]...); err != nil {
			return nil, err
		}
		rest = rest[n:]
	}
	if f := p.scope.functions[name.text]; f != nil && f.inputs() == 1 {
		args = []*Expr{state}
	}
	next, err := p.callInScope(name, args)
	if err != nil {
		return nil, err
	}
	if n := len(members(next)); n != size {
		return nil, p.errorf(name, "%s gives %s for a state of %d; to be iterated it must give as many as it takes", abbreviate(name.text), count(n, "value"), size)
	}
	return next, p.spend(name, workPerOperation)
}
