package importer

import (
	"bytes"
	"maps"
	"math/big"
	"regexp"

	"github.com/relu2onnx/relu2onnx/internal/formats/chainfile"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
)

// Limits on a property.
const (
	maxInputs  = 1 << 18
	maxNesting = 32
)

// A number's text is kept short, and its exponent small, as it is read exactly.
const maxNumberLength = 1 << 10

var smtDecimal = regexp.MustCompile(`^[-+]?(\d+(\.\d*)?|\.\d+)([eE][-+]?\d\d?\d?)?$`)

var knownVersion = regexp.MustCompile(`^<?[12]\.\d`).MatchString

// isProperty looks for the first command of a property. No ONNX file starts so.
var isProperty = regexp.MustCompile(`^` + chainfile.ByteOrderMark + `?(\s|;.*\n)*\(\s*(declare-|vnnlib-version)`).Match

// A property reads the conditions on the inputs from a VNN-LIB file.
type property struct {
	rest     []byte
	line     int
	declared map[string]variable
	inputs   int
	isUnion  bool
}

// An end is the lower or upper end of one input's range.
type end struct {
	input int
	upper bool
}

// extremes holds the tightest value so far for each end.
type extremes map[end]*big.Rat

func (l extremes) tighten(e end, value *big.Rat) {
	if old := l[e]; old == nil || (value.Cmp(old) < 0) == e.upper {
		l[e] = value
	}
}

// loosen makes the extremes those of the least box that holds them and the others.
func (l extremes) loosen(others extremes) {
	for e, old := range l {
		if value := others[e]; value == nil {
			delete(l, e)
		} else if (value.Cmp(old) > 0) == e.upper {
			l[e] = value
		}
	}
}

// propertySides returns a box that holds every input that the property allows, and whether those are a union of boxes.
func propertySides(data []byte) ([]formula.Side, bool) {
	p := &property{rest: bytes.TrimPrefix(data, []byte(chainfile.ByteOrderMark)), line: 1, declared: map[string]variable{}}
	box := extremes{}
	for token := p.next(); token != ""; token = p.next() {
		if token != "(" {
			p.refuse(token, `"(", so this is no .vnnlib, .nnet or OMLT bounds file`)
		}
		switch command := p.next(); command {
		case "vnnlib-version":
			if version := p.next(); !knownVersion(version) {
				p.refuse(version, "<2.0>, the newest version that is read")
			}
			p.expect(")")
		case "declare-const":
			p.declareNumber()
		case "declare-network":
			p.declareNetwork()
		case "assert":
			p.expect("(")
			p.condition(box, 0)
			p.expect(")")
		default:
			p.refuse(command, "declare-const, declare-network or assert")
		}
	}
	if p.inputs == 0 {
		refuse("the file declares no input X_0")
	}
	sides := make([]formula.Side, p.inputs)
	for i := range sides {
		low, high := box[end{i, false}], box[end{i, true}]
		if low == nil || high == nil {
			refuse("%s needs both a lower and an upper bound: %w", p.nameOf(i), ErrNoBox)
		}
		if low.Cmp(high) > 0 {
			refuse("the lower bound of %s is above its upper bound", p.nameOf(i))
		}
		sides[i] = formula.Side{Lo: formula.Number(low), Hi: formula.Number(high)}
	}
	return sides, p.isUnion
}

// next returns the next parenthesis, word or list in brackets, or "" at the end.
func (p *property) next() string {
	for len(p.rest) > 0 {
		ends, closer := " \t\r\n\f();[", 0
		switch p.rest[0] {
		case ';':
			ends = "\r\n"
		case '[':
			ends, closer = "]", 1
		}
		length := bytes.IndexAny(p.rest, ends) + closer
		if length < closer {
			length = len(p.rest)
		}
		token := p.rest[:max(length, 1)]
		if p.rest = p.rest[len(token):]; token[0] == '\n' {
			p.line++
		}
		if token[0] != ';' && len(bytes.TrimSpace(token)) > 0 {
			return string(token)
		}
	}
	return ""
}

func (p *property) refuse(token, want string) {
	if token == "" {
		refuse("the file ends early, so it is truncated: copy it again")
	}
	refuse("line %d: %s stands in place of %s", p.line, quote(token), want)
}

func (p *property) expect(want string) {
	if token := p.next(); token != want {
		p.refuse(token, quote(want))
	}
}

// condition reads a condition after its "(", and adds what it says of the inputs to box.
func (p *property) condition(box extremes, depth int) {
	if depth > maxNesting {
		refuse("line %d: conditions are nested over %d deep", p.line, maxNesting)
	}
	switch operator := p.next(); operator {
	case "and":
		for p.another() {
			p.condition(box, depth+1)
		}
	case "or":
		var hull extremes
		for p.another() {
			branch := extremes{}
			if p.condition(branch, depth+1); hull == nil {
				hull = branch
			} else if !maps.EqualFunc(hull, branch, func(a, b *big.Rat) bool { return a.Cmp(b) == 0 }) {
				p.isUnion = true
				hull.loosen(branch)
			}
		}
		for e, value := range hull {
			box.tighten(e, value)
		}
	case "<=", "<", ">=", ">", "=", "==", "!=":
		p.comparison(box, operator[0])
	default:
		p.refuse(operator, "and, or, <= or >=")
	}
}

// another reports whether a list goes on with one more condition.
func (p *property) another() bool {
	token := p.next()
	if token != "(" && token != ")" {
		p.refuse(token, "a condition")
	}
	return token == "("
}

// comparison closes a strict inequality, so the box holds every input that the property allows.
func (p *property) comparison(box extremes, relation byte) {
	left, right := p.term(0), p.term(0)
	p.expect(")")
	below, above := relation != '>', relation != '<'
	if left.value != nil {
		left, right, below, above = right, left, above, below
	}
	if !left.hasInput && !right.hasInput || relation == '!' {
		return
	}
	if !left.isInput || right.value == nil {
		refuse("line %d: an input is compared with something other than a number, so the inputs form no box: %w", p.line, ErrNoBox)
	}
	if below {
		box.tighten(end{left.input, true}, right.value)
	}
	if above {
		box.tighten(end{left.input, false}, right.value)
	}
}

// An smtTerm is a variable, a number, or arithmetic of which only this matters: whether an input occurs.
type smtTerm struct {
	value             *big.Rat
	input             int
	isInput, hasInput bool
}

func (p *property) term(depth int) smtTerm { return p.termFrom(p.next(), depth) }

func (p *property) termFrom(token string, depth int) smtTerm {
	switch v, isDeclared := p.declared[token]; {
	case isDeclared:
		input := p.element(v)
		return smtTerm{input: input, isInput: input >= 0, hasInput: input >= 0}
	case len(token) <= maxNumberLength && smtDecimal.MatchString(token):
		value, _ := new(big.Rat).SetString(token) // cannot fail on such text
		return smtTerm{value: value}
	case token != "(" || depth > maxNesting:
		p.refuse(token, "a number or a declared variable")
	}
	operator := p.next()
	if operator != "+" && operator != "-" && operator != "*" {
		p.refuse(operator, "+, - or *")
	}
	first := p.term(depth + 1)
	result, alone := smtTerm{hasInput: first.hasInput}, true
	for token := p.next(); token != ")"; token, alone = p.next(), false {
		result.hasInput = p.termFrom(token, depth+1).hasInput || result.hasInput
	}
	if operator == "-" && alone && first.value != nil {
		result.value = first.value.Neg(first.value)
	}
	return result
}
