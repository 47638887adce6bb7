package formula

import (
	"slices"
	"strconv"
	"strings"
)

// A scope holds what the statements of a program have defined and computed.
type scope struct {
	values    map[string]*Expr
	functions map[string]*function
	locals    map[string]*Expr // the parameters of the function that is being read
	defined   map[string]token // where each value and function got its name
	called    map[string]token // a use of each function that the program had not defined
	free      []token          // the first use of each name that had no definition then

	nodes  map[string]*Expr // by operation and arguments
	ids    map[*Expr]uint64
	places map[*Expr]int // the offset at which each operation first appears
	work   int

	resolve  Resolver
	loops    loops
	defining string // the function whose definition is being checked
}

// maxWork limits what a program may expand to. The prices are empirical: it takes under a second to
// reach, and is some 20 times what can be built.
const (
	maxWork                        = 1 << 23
	workPerToken, workPerOperation = 4, 24
)

func (p *parser) spend(at token, work int) error {
	if p.scope.work += work; p.scope.work > maxWork {
		return p.errorf(at, "the program expands to far more operations than can be built; take fewer steps, or split it")
	}
	return nil
}

// key is equal for two lists of formulas if they are the very same ones.
func (s *scope) key(op Op, args []*Expr) string {
	key := []byte{byte(op)}
	for _, arg := range args {
		if s.ids[arg] == 0 {
			s.ids[arg] = uint64(len(s.ids) + 1)
		}
		key = append(strconv.AppendUint(key, s.ids[arg], 36), ',')
	}
	return string(key)
}

// share returns op applied to args, and the same formula each time.
func (p *parser) share(at token, op Op, args []*Expr) (*Expr, error) {
	if slices.Contains(args, unknown) {
		return unknown, p.spend(at, 0)
	}
	s, work := p.scope, workPerOperation
	key := s.key(op, args)
	e := s.nodes[key]
	if e == nil {
		if e = (&Expr{op: op, args: args}); op != opTuple {
			e = Apply(op, args...)
		}
		s.nodes[key], s.places[e] = e, at.offset
		for _, operand := range append([]*Expr{e}, args...) {
			if e.constant && operand.rat != nil {
				work += ratBits(operand.rat) / 2
			}
		}
	}
	return e, p.spend(at, work)
}

// value returns what a name stands for in a program.
func (p *parser) value(name token) (*Expr, error) {
	s := p.scope
	if e := s.locals[name.text]; e != nil {
		return e, nil
	}
	if e := s.values[name.text]; e != nil {
		return e, nil
	}
	if s.functions[name.text] != nil || name.text == s.defining {
		return nil, p.errorf(name, "%s is a function, and takes its arguments in parentheses", abbreviate(name.text))
	}
	if p.leaves[name.text] == nil {
		s.free = append(s.free, name)
	}
	if err := p.checkName(name); err != nil && name.text != OpPi.String() {
		return nil, err
	}
	return p.leaf(name)
}

// checkName refuses a name that a program cannot give to anything.
func (p *parser) checkName(name token) error {
	if op, _ := lookup(name.text); op.isReserved() {
		return p.errorf(name, "the name %v is built in; choose another", op)
	}
	if strings.HasPrefix(name.text, "__") {
		return p.errorf(name, "names that start with __ are reserved; choose another")
	}
	return nil
}

// declare records a new name. Only an input may have been used already, since it then meant the same.
func (p *parser) declare(name token, isInput bool) error {
	s := p.scope
	if first, ok := s.defined[name.text]; ok {
		line, _ := position(p.text, first.offset)
		return p.errorf(name, "%s is already defined on line %d; a name is defined once, so choose another", abbreviate(name.text), line)
	}
	if p.leaves[name.text] != nil && !isInput && name.text != OpPi.String() {
		use := s.free[slices.IndexFunc(s.free, func(t token) bool { return t.text == name.text })]
		return p.errorf(use, "%s is used before it is defined; define it earlier, or give the new value a name of its own", abbreviate(name.text))
	}
	s.defined[name.text] = name
	return p.checkName(name)
}
