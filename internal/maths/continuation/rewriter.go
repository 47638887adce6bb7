package continuation

import (
	"context"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/internal/maths/ring"
)

type expr = *formula.Expr

// A rewriter works on formulas of one box.
//
// Each rule gives a formula that equals the old one wherever both are defined. What a rule drops, or takes
// to be defined, it lists as a need of the new formula. Needs follow their formula through every later
// substitution, and are proved to be defined on the box in the end.
//
// The ring counts the work of the rules too. Once it has failed no rule applies, and the results mean nothing.
type rewriter struct {
	*ring.Ring
	ctx   context.Context
	names []string
	box   formula.Box
	sides map[string]interval.Interval

	needs    map[expr][]expr
	ranges   map[expr]interval.Interval
	traits   map[expr]traits
	singular map[expr]bool
	polys    map[expr]poly
	inputs   map[string]poly
	squares  map[*ring.Atom]poly // of the atoms for which they are known
	uses     map[expr][]string

	takeLimits, joinSeams func(expr) expr
	taken                 [][2]expr // the formulas whose limits were taken, each with its result
}

func newRewriter(ctx context.Context, names []string, box formula.Box) *rewriter {
	r := &rewriter{
		Ring: ring.New(), ctx: ctx, names: names, box: box, sides: map[string]interval.Interval{},
		needs: map[expr][]expr{}, ranges: map[expr]interval.Interval{}, traits: map[expr]traits{},
		singular: map[expr]bool{}, polys: map[expr]poly{}, uses: map[expr][]string{},
		inputs: map[string]poly{}, squares: map[*ring.Atom]poly{},
	}
	for i, name := range names {
		r.sides[name] = box[i]
		r.poly(formula.Var(name)) // so that the variables are the first atoms
	}
	r.takeLimits, r.joinSeams = r.walk(nil, r.noteLimit), r.walk(nil, r.join)
	return r
}

// spend reports whether there is that much work left.
func (r *rewriter) spend(work int) bool { return r.Spend(work) && r.ctx.Err() == nil }

// variables is [formula.Expr.Variables], but visits each part once over all calls.
func (r *rewriter) variables(e expr) []string {
	names, known := r.uses[e]
	if known || e.IsConstant() {
		return names
	}
	if e.Op() == formula.OpVar {
		names = []string{e.Name()}
	}
	for _, arg := range e.Args() {
		names = append(names, r.variables(arg)...)
	}
	slices.Sort(names)
	r.uses[e] = slices.Compact(names)
	return r.uses[e]
}

// rewrite applies all the rules. A limit can leave a seam, as x/abs(x) does, and the other way round.
func (r *rewriter) rewrite(e expr) expr {
	for range 2 {
		e = r.joinSeams(r.takeLimits(e))
	}
	return e
}

func (r *rewriter) noteLimit(e expr, _ bool) expr {
	result := r.limit(e)
	if result != e {
		r.taken = append(r.taken, [2]expr{e, result})
	}
	return result
}

// origin returns the formula that a rule brought a part in for, or else the part. Errors name that.
func (r *rewriter) origin(part expr) expr {
	isPart := func(e expr) bool { return e == part }
	for _, pair := range r.taken {
		if r.spend(1) && hasPart(pair[1], isPart) && !hasPart(pair[0], isPart) {
			return pair[0]
		}
	}
	return part
}

// walk returns a function that rebuilds formulas and their needs, each part once. A part is replaced by
// what before gives, unless that is nil. Otherwise its arguments are rebuilt, and after gets the result.
func (r *rewriter) walk(before func(expr) expr, after func(e expr, changed bool) expr) func(expr) expr {
	done := map[expr]expr{}
	var visit func(expr) expr
	rebuild := func(e expr) expr {
		if before != nil {
			if replaced := before(e); replaced != nil {
				return replaced
			}
		}
		old, args := e.Args(), e.Args()
		for i := range args {
			args[i] = visit(args[i])
			if e.Op() == formula.OpWhere && i == 0 { // a branch that is never taken need not be defined
				if holds, known := args[0].Rat(); known {
					return r.given(visit(args[2-holds.Sign()*holds.Sign()]), args[0])
				}
			}
		}
		if slices.Equal(args, old) {
			return after(e, false)
		}
		return after(formula.Apply(e.Op(), args...), true)
	}
	visit = func(e expr) expr {
		if done[e] == nil {
			r.Work--
			result, needs := rebuild(e), slices.Clone(r.needs[e])
			for i, need := range needs {
				needs[i] = visit(need)
			}
			if result == e && !slices.Equal(needs, r.needs[e]) {
				result = copyOf(e)
			}
			if result != e {
				result = r.given(result, needs...)
			}
			done[e] = result
		}
		return done[e]
	}
	return visit
}

// given returns e with further needs. It is a copy, as e may be used elsewhere without them.
func (r *rewriter) given(e expr, needs ...expr) expr {
	needs = slices.DeleteFunc(slices.Clone(needs), func(need expr) bool { return !r.traitsOf(need).partial })
	if len(needs) == 0 {
		return e
	}
	fresh := copyOf(e)
	r.needs[fresh] = slices.Concat(r.needs[e], needs)
	return fresh
}

func copyOf(e expr) expr {
	switch e.Op() {
	case formula.OpVar:
		return formula.Var(e.Name())
	case formula.OpNumber:
		value, _ := e.Rat()
		return formula.Number(value)
	}
	return formula.Apply(e.Op(), e.Args()...)
}

// allNeeds returns those of every part of some formulas, and of the needs themselves.
func (r *rewriter) allNeeds(formulas []expr) (all []expr) {
	visitParts(formulas, func(e expr) []expr {
		all = append(all, r.needs[e]...)
		return append(e.Args(), r.needs[e]...)
	})
	return all
}

// visitParts calls visit once on each formula, and then on each that it returns, depth first.
func visitParts(formulas []expr, visit func(expr) []expr) {
	seen, pending := map[expr]bool{}, slices.Clone(formulas)
	for slices.Reverse(pending); len(pending) > 0; {
		e := pending[len(pending)-1]
		if pending = pending[:len(pending)-1]; !seen[e] {
			seen[e] = true
			for _, next := range slices.Backward(visit(e)) {
				pending = append(pending, next)
			}
		}
	}
}

// traits are what a formula inherits from its parts.
type traits struct {
	partial bool   // it may be undefined somewhere, or has needs
	offset  bool   // it reads [offset]
	jumps   []expr // the first few of its steps, signs and comparisons
}

const maxJumps = 8

// totalOps are defined for all arguments.
var totalOps = []formula.Op{
	formula.OpVar, formula.OpPi, formula.OpE, formula.OpNeg, formula.OpAdd, formula.OpSub, formula.OpMul,
	formula.OpAbs, formula.OpMin, formula.OpMax, formula.OpRelu, formula.OpClip, formula.OpHypot,
	formula.OpExp, formula.OpSin, formula.OpCos, formula.OpTanh, formula.OpAtan, formula.OpWhere,
}

// isTotal reports whether e is defined wherever its arguments are.
func isTotal(e expr) bool {
	if op := e.Op(); op == formula.OpDiv || op == formula.OpPow {
		c, ok := e.Args()[1].Rat()
		return ok && c.Sign() != 0 && (op == formula.OpDiv || c.IsInt() && c.Sign() > 0)
	}
	return slices.Contains(totalOps, e.Op()) || isJump(e)
}

func (r *rewriter) traitsOf(e expr) traits {
	t, known := r.traits[e]
	if known {
		return t
	}
	_, rational := e.Rat()
	t = traits{partial: !rational && !isTotal(e) || r.needs[e] != nil, offset: e.Name() == offset.Name()}
	if isJump(e) && !rational {
		t.jumps = []expr{e}
	}
	for _, arg := range e.Args() {
		part := r.traitsOf(arg)
		t.partial, t.offset = t.partial || part.partial, t.offset || part.offset
		for _, jump := range part.jumps {
			if len(t.jumps) < maxJumps && !slices.Contains(t.jumps, jump) {
				t.jumps = append(t.jumps, jump)
			}
		}
	}
	r.traits[e] = t
	return t
}

// enclose holds the values of e wherever it is defined on the box, by plain interval arithmetic.
func (r *rewriter) enclose(e expr) interval.Interval {
	value, known := r.ranges[e]
	if known {
		return value
	}
	value = interval.Entire()
	switch args := e.Args(); {
	case e.Op() == formula.OpVar:
		if side, ok := r.sides[e.Name()]; ok {
			value = side
		}
	case e.Op() == formula.OpWhere:
		value = r.enclose(args[1]).Hull(r.enclose(args[2]))
	case e.IsConstant():
		if c, err := formula.Constant(e); err == nil {
			value = c
		}
	default:
		value = r.encloseCall(e.Op(), args)
	}
	r.ranges[e] = value
	return value
}

func (r *rewriter) encloseCall(op formula.Op, args []expr) interval.Interval {
	r.Work -= 8
	var box formula.Box
	names, operands := formula.DefaultNames(len(args)), slices.Clone(args)
	for i, arg := range args {
		if box = append(box, r.enclose(arg)); !arg.IsConstant() {
			operands[i] = formula.Var(names[slices.Index(args, arg)])
		}
	}
	p, _ := formula.Compile(names, formula.Apply(op, operands...))
	return p.Value(box)
}

func (r *rewriter) mayVanish(e expr) bool { return r.enclose(e).Contains(0) }

// compile returns the program of one formula, to be searched, or nil.
func (r *rewriter) compile(e expr) *formula.Program {
	const searchWork = 1 << 11 // empirical
	if !r.spend(searchWork) {
		return nil
	}
	p, _ := formula.Compile(r.names, e) // nil if a constant in it is undefined
	return p
}

// isContinuous reports whether e is proved to be so as it stands.
func (r *rewriter) isContinuous(e expr) bool {
	p := r.compile(e)
	return p != nil && p.Check(r.ctx, r.box, formula.Continuous) == nil
}
