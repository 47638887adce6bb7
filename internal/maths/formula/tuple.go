package formula

// opTuple is the operation of several formulas in parentheses. A tuple is flat, has at least two
// members, and never leaves the parser.
const opTuple = opCount

// unknown is the value of a parameter, and of all that reads one, while a function's definition is
// checked. It may stand for a tuple, and never leaves the parser either.
var unknown = new(Expr)

// maxMembers limits a tuple, which can double in each statement.
const maxMembers = 1 << 13

// members returns the formulas that the values stand for, with each tuple spread.
func members(values ...*Expr) (all []*Expr) {
	for _, e := range values {
		switch {
		case len(all) > maxMembers:
		case e.op == opTuple:
			all = append(all, e.args...)
		default:
			all = append(all, e)
		}
	}
	return all
}

// spread is [members] within the limits.
func (p *parser) spread(at token, values ...*Expr) ([]*Expr, error) {
	all := members(values...)
	if len(all) > maxMembers {
		return nil, p.errorf(at, "there are more than %d values here; split the program", maxMembers)
	}
	return all, p.spend(at, len(all))
}

// tuple returns the one value that holds all of the given ones.
func (p *parser) tuple(at token, values ...*Expr) (*Expr, error) {
	all, err := p.spread(at, values...)
	switch {
	case err != nil:
		return nil, err
	case len(all) == 1:
		return all[0], nil
	}
	return p.share(at, opTuple, all)
}

// operate applies a sign or an infix operation. Tuples add and scale.
func (p *parser) operate(at token, op Op, args ...*Expr) (*Expr, error) {
	if p.scope == nil {
		return Apply(op, args...), nil
	}
	a, b := args[0], args[len(args)-1]
	if a == unknown || b == unknown || a.op != opTuple && b.op != opTuple {
		return p.share(at, op, args)
	}
	left, right := members(a), members(b)
	switch {
	case op == OpAdd || op == OpSub:
		if len(left) != len(right) {
			return nil, p.errorf(at, "%v has %s on its left and %d on its right; a tuple adds only to one of its length", op, count(len(left), "value"), len(right))
		}
	case op == OpNeg, op == OpMul && len(left) == 1, (op == OpMul || op == OpDiv) && len(right) == 1:
	default:
		return nil, p.errorf(at, "tuples only add and scale; for this %v, unpack the tuple, as in a, b = s", op)
	}
	results := make([]*Expr, max(len(left), len(right)))
	for i := range results {
		var err error
		if results[i], err = p.share(at, op, []*Expr{left[i%len(left)], right[i%len(right)]}[:len(args)]); err != nil {
			return nil, err
		}
	}
	return p.tuple(at, results...)
}
