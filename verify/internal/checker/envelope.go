package checker

import (
	"math"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/analysis/certificate"
	"github.com/relu2onnx/relu2onnx/internal/analysis/program"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// Of a sum of hats or B-splines, each times something, only a few terms are alive at any input. An
// envelope follows that, so that their errors and ranges need not all be added up.

// envelope bounds a value as a function of one input. Its pieces ascend, and cover that input's side.
type envelope struct {
	input  int
	pieces []piece
}

// piece says that a share s of the way across it, a value is in the stripe (1 - s)*start + s*end.
type piece struct {
	interval.Interval
	start, end stripe
}

// stripe holds a value's target, and bounds its error.
type stripe struct {
	target interval.Interval
	error  distance
}

func (a stripe) plus(weight interval.Interval, b stripe) stripe {
	return stripe{a.target.Add(b.target.Mul(weight)), a.error.plus(b.error.times(weight.Mag()))}
}

func (a stripe) hull(b stripe) stripe {
	return stripe{a.target.Hull(b.target), distance{max(a.error.stored, b.error.stored), max(a.error.run, b.error.run)}}
}

func (x *value) stripe() stripe { return stripe{x.target, x.error} }

// at returns a stripe that holds the piece's at a point of it.
func (p piece) at(x float64) stripe {
	switch {
	case x == p.Hi && x > p.Lo || p.start == p.end:
		return p.end
	case x == p.Lo:
		return p.start
	}
	share := interval.Point(x).Shift(-p.Lo).Div(interval.Point(p.Hi).Shift(-p.Lo))
	return stripe{}.plus(share.Neg().Shift(1), p.start).plus(share, p.end)
}

// plus returns e + weight*f, for two envelopes along one input. Past a limit it joins the first pieces,
// which a running sum has left behind.
func (e *envelope) plus(weight interval.Interval, f *envelope) *envelope {
	sum := &envelope{input: e.input}
	for a, b := e.pieces, f.pieces; len(a) > 0 && len(b) > 0; {
		on := interval.Interval{Lo: max(a[0].Lo, b[0].Lo), Hi: min(a[0].Hi, b[0].Hi)}
		sum.pieces = append(sum.pieces, piece{on, a[0].at(on.Lo).plus(weight, b[0].at(on.Lo)), a[0].at(on.Hi).plus(weight, b[0].at(on.Hi))})
		if a[0].Hi == on.Hi {
			a = a[1:]
		}
		if b[0].Hi == on.Hi {
			b = b[1:]
		}
	}
	if extra := len(sum.pieces) - maxPieces; extra > 0 {
		all := hullOf(sum.pieces[:extra+1])
		sum.pieces[extra] = piece{sum.pieces[0].Hull(sum.pieces[extra].Interval), all, all}
		sum.pieces = sum.pieces[extra:]
	}
	return sum
}

func hullOf(pieces []piece) stripe {
	all := pieces[0].start
	for _, p := range pieces {
		all = all.hull(p.start).hull(p.end)
	}
	return all
}

// confine gives a value an envelope, and the bounds that follow from it.
func (x *value) confine(e *envelope) {
	all := hullOf(e.pieces)
	x.envelope, x.target, x.error = e, x.target.Meet(all.target), least(x.error, all.error)
}

// confineSum gives the value of an affine node an envelope along the input of its last term that has
// one. The value is within its local error of the node's sum.
func (c *checker) confineSum(n *program.Node, x *value) {
	if !n.IsAffine() {
		return
	}
	input := -1
	for _, t := range n.Terms {
		if e := c.values[t.Value].envelope; e != nil {
			input = e.input
		}
	}
	if input < 0 || !c.spend(maxPieces*len(n.Terms)) {
		return
	}
	level := func(b stripe) *envelope { return &envelope{input, []piece{{c.Program.Box[input], b, b}}} }
	sum := level(stripe{n.Bias, x.local})
	for _, t := range n.Terms {
		e := c.values[t.Value].envelope
		if e == nil || e.input != input {
			e = level(c.values[t.Value].stripe())
		}
		sum = sum.plus(t.Weight, e)
	}
	x.confine(sum)
}

// confineProduct does so for a node that is one multiplier's product w*a*b, where a has an envelope.
// With A for the target of a, |ab - AB| <= |A| |b - B| + |b| |a - A|, which is convex along a piece. The
// block's miss is part of the local error, and is smaller where its argument for a is near 0.
func (c *checker) confineProduct(n *program.Node, x *value, parts []part) {
	if len(parts) != 1 || parts[0].nearZero == nil || len(n.Products) != 1 || len(n.Terms) > 0 {
		return
	}
	p, q := parts[0], n.Products[0]
	k := slices.IndexFunc(p.factors[:], func(o operand) bool {
		return len(o.Terms) == 1 && o.Bias == 0 && c.values[o.Terms[0].Index].envelope != nil
	})
	if k < 0 {
		return
	}
	factor := p.factors[k].Terms[0]
	if factor.Index == q.B {
		q.A, q.B = q.B, q.A
	}
	if factor.Index != q.A {
		return
	}
	a, b := c.values[q.A], c.values[q.B]
	e := &envelope{input: a.envelope.input}
	for _, on := range a.envelope.pieces {
		all := on.start.hull(on.end)
		given := all.error.plus(both(all.target.Mag())).times(math.Abs(factor.Weight)).plus(p.slips[k])
		local := x.local.through(func(d float64) float64 { return interval.SubUp(d, p.miss) }).plus(least(both(p.miss), given.through(p.nearZero)))
		times := func(a stripe) stripe {
			product := stripe{a.target.Mul(b.target), b.error.times(a.target.Mag()).plus(a.error.times(b.span.Mag()))}
			return stripe{n.Bias, local}.plus(q.Weight, product)
		}
		e.pieces = append(e.pieces, piece{on.Interval, times(on.start), times(on.end)})
	}
	x.confine(e)
}

// confineFunction does so for a function of an input, which the block has been compared with on the
// interval x. The error y has the block's miss for a part. Outside the function's support that is bounded
// again, for all that the block may be given there. Between its knots a broken line is its chord.
func (b *block) confineFunction(f *program.Function, x interval.Interval, miss float64, y *value) error {
	a := b.args[0]
	if f.Support == nil || len(a.besides.Terms) > 0 || len(a.Terms) != 1 || a.Terms[0] != operandOf(a.Terms[0].Index).Terms[0] ||
		a.Bias != 0 || a.Terms[0].Index >= len(b.Program.Box) {
		return nil
	}
	side := b.Program.Box[a.Terms[0].Index]
	cuts, knots := []float64{side.Lo, side.Hi, f.Support.Lo, f.Support.Hi}, []interval.Interval(nil)
	if f.Line != nil && len(f.Line.Knots) < maxPieces {
		knots = f.Line.Knots
	}
	for _, knot := range knots {
		cuts = append(cuts, knot.Lo, knot.Hi)
	}
	slices.Sort(cuts)
	cuts = slices.DeleteFunc(slices.Compact(cuts), func(cut float64) bool { return !side.Contains(cut) })
	e := &envelope{input: a.Terms[0].Index}
	for i := range len(cuts) - 1 {
		on := interval.Interval{Lo: cuts[i], Hi: cuts[i+1]}
		start := stripe{f.Series(interval.Variable(on, 0))[0].Meet(y.target), y.error}
		if box, reached := a.preimage(on.Widen(a.slip.run)).Intersect(b.inputs[0].box); reached && !f.Support.Encloses(on) {
			outer := *b
			outer.hint = &certificate.Block{Node: b.hint.Node, Error: float64(outsideShare * miss)}
			less, err := outer.missOf(f, x, box)
			if err != nil {
				return err
			}
			start.error = y.error.through(func(d float64) float64 { return interval.AddUp(interval.SubUp(d, miss), min(less, miss)) })
		}
		end := start
		if knots != nil && !slices.ContainsFunc(knots, func(k interval.Interval) bool { return k.Lo < on.Hi && k.Hi > on.Lo }) {
			start.target, end.target = f.Line.At(on.Lo), f.Line.At(on.Hi)
		}
		e.pieces = append(e.pieces, piece{on, start, end})
	}
	if len(e.pieces) > 0 {
		y.confine(e)
	}
	return nil
}
