package checker

import (
	"fmt"
	"math"
	"sync"

	"github.com/relu2onnx/relu2onnx/internal/analysis/certificate"
	"github.com/relu2onnx/relu2onnx/internal/analysis/program"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// function checks the block of a node that applies a function to one value, or takes a length.
func (c *checker) function(hint *certificate.Block) error {
	n := &c.Program.Nodes[hint.Node]
	var operands []certificate.Form
	for _, arg := range n.Args {
		operands = append(operands, operandOf(arg))
	}
	b, err := c.newBlock(hint, operands...)
	if err != nil {
		return err
	}
	var x *value
	if n.Op == program.Apply {
		arg := c.values[n.Args[0]]
		x, err = b.apply(n.Function, arg, arg.target.Meet(n.Domain))
	} else {
		x, err = b.length(n)
	}
	if err == nil {
		c.enter(hint.Node, x)
	}
	return err
}

// apply returns the value of a block for f at an operand, whose target lies in the domain.
//
// The block G is compared with f(clip(z)), where z is clipped to an interval that holds the domain and on
// which f is continuous. Clipping takes z no further from the operand's target z*. With m for the miss and
// w for the modulus of f there,
//
//	|G(z) - f(z*)| <= m + w(|z - z*|).
//
// Near a root that makes much of a little rounding. But if m also holds from the operand p to z, then
//
//	|G(z) - f(z*)| <= |G(z) - G(p)| + m + w(|p - z*|),   and likewise with z* for p.
func (b *block) apply(f *program.Function, arg *value, domain interval.Interval) (*value, error) {
	a, in := b.args[0], &b.inputs[0]
	reach := a.at(in.box).Hull(a.span).Hull(domain)
	x, err := b.continuity(f, domain, reach)
	if err != nil {
		return nil, err
	}
	moved := arg.error.plus(a.slip)
	modulus, steep := modulusOf(f, x, moved.run)
	if steep = steep && a.scale != 0; steep {
		in.box = in.box.Hull(a.preimage(reach))
	} else if f.Line == nil { // the slope then carries only the input's rounding
		b.gentle = float64(negligibleShare*b.expected()) / max(b.moved(0), math.SmallestNonzeroFloat64)
	}
	if err := b.analyse(nil); err != nil {
		return nil, err
	}
	miss, err := b.missOf(f, x, in.box)
	if err != nil {
		return nil, err
	}
	brought, slipped := moved.through(modulus), a.slip.through(modulus)
	if steep {
		slope := interval.DivUp(b.Slopes[0], math.Abs(a.scale))
		slipped = least(slipped, a.slip.times(slope))
		brought = least(least(brought, moved.times(slope)), slipped.plus(arg.error.through(modulus)))
	}
	own := b.ownError(miss)
	whole := own.plus(brought)
	if t := a.preimage(domain); miss > b.goal() && f.Line != nil && in.box.Encloses(t) {
		// A line may have been wired for the domain alone. It is enough that m holds at z*.
		inDomain, err := b.missOf(f, x, t)
		if err != nil {
			return nil, err
		}
		whole = least(whole, b.ownError(inDomain).plus(moved.times(interval.DivUp(b.Slopes[0], math.Abs(a.scale)))))
	}
	y := &value{form: &b.result, error: own.plus(brought), local: own.plus(slipped), between: b.between()}
	if y.target, err = b.extent(f, domain, miss); err != nil {
		return nil, err
	}
	if err := b.confineFunction(f, x, miss, y); err != nil {
		return nil, err
	}
	y.error = least(y.error, whole)
	given, err := b.extent(f, a.at(in.box).Max(interval.Point(x.Lo)).Min(interval.Point(x.Hi)), miss)
	y.span = b.span().Meet(given.Widen(own.run))
	if len(b.Hints.Tails) > 0 { // a tail may clip at 0, which a broken line just reaches
		if line, moved, ok := b.asLine(in.box); ok {
			y.span = y.span.Meet(line.Range(in.box).Widen(b.ownError(moved).run))
		}
	}
	y.differ = interval.AddUp(y.between, modulus(arg.between))
	if !x.Encloses(a.span) { // gains know nothing of clipping
		y.local, y.differ = both(math.Inf(1)), math.Inf(1)
	}
	return y, err
}

func least(d, e distance) distance { return distance{min(d.stored, e.stored), min(d.run, e.run)} }

// continuity returns an interval that holds the domain, and on which f is continuous: all that the
// argument reaches if it can, unless the block clips.
func (b *block) continuity(f *program.Function, domain, reach interval.Interval) (interval.Interval, error) {
	if !reach.IsFinite() {
		return reach, errOverflow
	}
	x := reach
	if clip := b.hint.Clip; clip != nil {
		x = domain.Hull(*clip).Meet(reach)
	}
	for _, x := range []interval.Interval{x, {Lo: domain.Lo, Hi: x.Hi}, {Lo: x.Lo, Hi: domain.Hi}, domain} {
		if x.IsFinite() && x.Encloses(domain) && (f.Line != nil || f.CheckContinuous(b.ctx, x) == nil) {
			return x, nil
		}
	}
	return x, fmt.Errorf("its function is not shown to be continuous on %v", domain)
}

// modulusOf returns one of f on x, and whether f is steep at the given distance. If f moves by at most
// w over a short step, it moves by at most w(1 + d/step) over any distance d.
func modulusOf(f *program.Function, x interval.Interval, at float64) (modulus func(float64) float64, steep bool) {
	exact := func(d float64) float64 { return f.SharpModulus(x, d, sharpness) }
	if f.Line != nil {
		return exact, false
	}
	step := max(float64(x.Width()*0x1p-80), 0x1p-1000)
	slope := sync.OnceValue(func() float64 { return interval.DivUp(exact(step), step) })
	if at > 0 && !(f.Modulus(x, at) >= steepShare*slope()*at) {
		return exact, true
	}
	return func(d float64) float64 {
		if d == 0 {
			return 0
		}
		return interval.MulUp(slope(), interval.AddUp(d, step))
	}, false
}

// extent encloses f on an interval where it is continuous.
func (c *checker) extent(f *program.Function, x interval.Interval, miss float64) (interval.Interval, error) {
	if f.Line != nil {
		return f.Line.Range(x), nil
	}
	found, err := interval.Extent(c.ctx, f.Series, x, extentOptions(miss))
	return found.Proved, err
}

// missOf bounds the block's distance to f, clipped to x, on a part of its box.
func (b *block) missOf(f *program.Function, x, box interval.Interval) (float64, error) {
	isInside, target := x.Encloses(b.args[0].at(box)), b.target(clipped(f, x))
	if isInside && b.isRelu(f.Line) {
		return 0, nil
	}
	own, moved, isLine := b.asLine(box)
	switch e := f.Formula; {
	case isInside && f.Line != nil && isLine:
		return b.noted(b.missOfLine(f.Line, own, moved, box)), nil
	case f.Line == nil && isLine:
		return b.missOfPieces(target, own, moved, box), nil
	case isInside && !isLine && e != nil && hasKinks(e, map[*formula.Expr]bool{}) && len(e.Variables()) == 1:
		written, err := b.written(func(z ...*formula.Expr) *formula.Expr {
			return e.Substitute(map[string]*formula.Expr{e.Variables()[0]: z[0]})
		})
		if err != nil {
			return 0, err
		}
		return b.miss(written, formula.Box{box})
	}
	target.knots = knotsOf(f, b.args[0], x)
	return b.miss(target, formula.Box{box})
}

// computed returns the value of a node other than an Apply, whose form is within a local error of
// its operation. The form moves as the operation does, but for how the local error differs, so a bound on
// either gives one on the other.
func (c *checker) computed(v int, f form, local distance, span interval.Interval, between, differ float64) *value {
	x := c.operation(v)
	x.form, x.span, x.error = &f, x.span.Widen(local.run).Meet(span), x.error.plus(local)
	x.local, x.differ = local, min(differ, local.apart(), interval.AddUp(between, x.between))
	x.between = min(between, interval.AddUp(x.between, x.differ))
	return x
}
