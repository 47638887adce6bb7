package build

import (
	"errors"
	"math"
	"slices"

	"github.com/relu2onnx/relu2onnx/build/internal/algebra"
	"github.com/relu2onnx/relu2onnx/build/internal/compile"
	"github.com/relu2onnx/relu2onnx/build/internal/unary"
	"github.com/relu2onnx/relu2onnx/build/spec"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/network"
)

// These are empirical.
const (
	// fewNonzeros is the size below which the textbook's simpler blocks can be the smaller.
	fewNonzeros = 100
	// With more tables than these, fewer other biases are tried, and then none: one table matters less.
	fewTables, manyTables = 8, 24
	// A table is not worth designing if it is estimated at so many times the best network.
	outsized = 16
	// float32 gets no further plans once it has missed eps so many times over: float64 is there to be had.
	farMiss = 8

	// The formulas are not compiled as typed if that is predicted at so many times a network that has been built.
	outclassed = 2.5
	// Drafts are compiled while they are predicted within this factor of the best that has been, and until they have had so
	// many tables, which take most of the time, or so many in a row have brought nothing.
	draftMargin, draftedTables, idleDrafts = 1.15, 18, 3
	// A draft with more than so many nodes must promise to bring the size down to this share.
	fewDraftNodes, promisedGain = 40, 0.9
)

// flattest is the strategy with the fewest layers.
var flattest = strategy{shallow: true, ridges: true}

// entry is a candidate, and its network or why it has none.
type entry struct {
	*candidate
	outcome *compile.Outcome
	err     error
}

// rivalOf returns the size that a table has to beat, or 0 if the entry, which may be nil, sets none.
func (e *entry) rivalOf(key tableKey) int {
	if e == nil || e.outcome == nil || slices.Contains(e.decisions, decision{key, byTable, 0}) {
		return 0
	}
	return e.outcome.Measures.Nonzeros
}

// contest keeps the smallest network, and the most useful reason why there is none.
type contest struct {
	*frontEnd
	compiler *compile.Compiler
	limits   spec.Shape

	entries []*entry
	best    *compile.Outcome
	err     error
}

// smallest compiles the programs that are worth comparing, and returns the smallest network.
func (f *frontEnd) smallest(compiler *compile.Compiler) (*compile.Outcome, error) {
	c := contest{frontEnd: f, compiler: compiler, limits: f.problem.Shape()}
	typed, drafts := f.drafts(compiler)
	if len(drafts) > 0 && outclassed*drafts[0].relus < typed { // the typed program may take long to fail
		c.tryDrafts(typed, drafts)
		drafts = nil
	}
	if compiler.IsFlat() { // each further block in a row would loosen a verifier's bounds
		c.try(strategy{shallow: true})
		if c.try(flattest); c.best != nil {
			return c.best, nil
		}
	}
	if c.limits.Depth != 2 && (c.best == nil || outclassed*float64(c.best.Measures.Relus) >= typed) {
		c.tryDeepStrategies()
	}
	c.tryDrafts(typed, drafts)
	if c.limits.Depth > 2 {
		c.try(strategy{shallow: true})
	}
	if c.limits.Depth > 0 {
		c.try(flattest)
	}
	if c.limits.Depth != 1 && c.limits.Depth != 2 && !c.isSettled() {
		c.tryOneLayer()
	}
	if c.best == nil {
		return nil, c.err
	}
	return c.best, nil
}

// isSettled reports whether the request wants no alternatives, and has a network or has found float32 too
// coarse for a large program.
func (c *contest) isSettled() bool {
	tooCoarse := c.isLarge && c.problem.Type == network.Float32 && !math.IsInf(bestBound(c.err), 0)
	return c.problem.Skip.Has(spec.Alternatives) && (c.best != nil || tooCoarse)
}

// usual returns the strategy that comes first for a spelling, or for the formulas as typed if that is nil.
func (f *frontEnd) usual(spelled []algebra.Form) strategy {
	return strategy{spelled: spelled, tableBias: 1, quotients: !f.problem.Skip.Has(spec.Quotients)}
}

// tryDrafts compiles the most promising spellings, and then the best of them by other strategies.
func (c *contest) tryDrafts(typed float64, drafts []*draft) {
	var best *draft
	least := math.Inf(1) // the best prediction of a network that was built
	tables, idle := 0, 0
	if c.best != nil {
		least = typed
	}
	for _, d := range drafts {
		// A prediction may be too low, and must not keep out one that is below the best network.
		isBehind := c.best != nil && d.relus > draftMargin*least && d.relus > float64(c.best.Measures.Relus)
		if isBehind || tables >= draftedTables || idle == idleDrafts || d.nodes > fewDraftNodes && d.relus > promisedGain*least {
			break
		}
		e := c.try(c.usual(d.outputs))
		if e == nil {
			continue
		}
		if tables, idle = tables+len(e.uses), idle+1; e.outcome != nil {
			least = min(least, d.relus)
			if e.outcome == c.best {
				best, idle = d, 0
			}
		}
	}
	if best == nil || tables >= draftedTables || best.nodes > fewDraftNodes {
		return
	}
	for _, bias := range []float64{0.5, 2} {
		biased := c.usual(best.outputs)
		biased.tableBias = bias
		c.try(biased)
	}
}

// tryDeepStrategies tries the usual one, and then others that learn from it alone.
func (c *contest) tryDeepStrategies() {
	usual := c.usual(nil)
	first := c.try(usual)
	if first != nil {
		if hard, ok := errors.AsType[*compile.TooHardError](first.err); ok {
			usual.tooHard = append(usual.tooHard, first.uses[hard.Node].tableKey)
			first = c.try(usual)
		}
	}
	usual.first = first
	for _, bias := range c.biases(first) {
		biased := usual
		biased.tableBias = bias
		c.try(biased)
	}
	if usual.quotients && (first == nil || first.outcome == nil || !c.problem.Minimize.CountsRelus()) {
		usual.quotients = false
		c.try(usual)
	}
	ridged, textbook := usual, usual
	ridged.ridges, textbook.textbook, textbook.quotients = true, true, false
	c.try(ridged)
	if !c.compiler.IsFlat() && (c.best == nil || c.best.Measures.Nonzeros < fewNonzeros) {
		c.try(textbook)
	}
}

// biases returns those worth trying after the first plan, whose tables show how far the
// estimates are off. They lean to either side by that much, and then far enough to cover the
// symmetries that estimates do not see. The factors are empirical.
func (c *contest) biases(first *entry) []float64 {
	const againstAnyTable = 1000
	if first == nil || first.outcome == nil {
		return []float64{0.8, 1.25, 0.4, 2, againstAnyTable}
	}
	misjudged := interval.Point(1)
	for v, table := range first.uses {
		if design := first.outcome.Design(v); design != nil && table.estimate > 0 {
			misjudged = misjudged.Hull(interval.Point(float64(design.Size.Nonzeros) / table.estimate))
		}
	}
	biases := []float64{0.8 * misjudged.Lo, 1.25 * misjudged.Hi, 0.4 * misjudged.Lo, 2 * misjudged.Hi}
	switch {
	case len(first.uses) > manyTables:
		return nil
	case len(first.uses) > fewTables:
		return biases[:2]
	}
	return biases
}

// try enters the program of a strategy, and returns nil if it is no new one or has no chance.
func (c *contest) try(s strategy) *entry {
	if c.isSettled() || c.isHopeless() && !s.textbook && s.spelled == nil {
		return nil
	}
	p, err := c.lower(c.compiler, s)
	if err != nil {
		c.enter(nil, err)
		return nil
	}
	isSame := func(e *entry) bool { return e.Style == p.Style && slices.Equal(e.decisions, p.decisions) }
	if slices.ContainsFunc(c.entries, isSame) {
		return nil
	}
	e := &entry{candidate: p, err: c.checkTables(p)}
	if e.err == nil {
		e.outcome, e.err = c.compiler.Compile(c.ctx, p.Plan, c.limits)
	}
	if e.outcome != nil {
		e.outcome.Rewritten = s.spelled != nil
	}
	c.entries = append(c.entries, e)
	c.enter(e.outcome, e.err)
	return e
}

// checkTables refuses a program with a table that is far beyond what can be designed, or beyond the
// whole of the best network. Either takes long to find out.
func (c *contest) checkTables(p *candidate) error {
	const alwaysWorthIt = 1000
	most := float64(min(outsized*unary.MaxKnots, c.problem.MaxWeights))
	if c.best != nil {
		most = float64(outsized * c.best.Measures.Nonzeros)
	}
	for v := range p.Nodes {
		if p.uses[v].estimate > max(most, alwaysWorthIt) {
			return &compile.TooHardError{Node: v}
		}
	}
	return nil
}

// tryOneLayer enters the very network that a depth of 2 would give, where it has a chance
// and leaves an exact formula exact.
func (c *contest) tryOneLayer() {
	flat, err := c.lower(c.compiler, flattest)
	allExact := !slices.ContainsFunc(c.entries, func(e *entry) bool { return !e.IsExact() })
	if err != nil || c.compiler.LeastDepth(flat.Plan) > 2 || allExact && !flat.IsExact() || !c.mightLoseTo(flat.Plan) {
		return
	}
	if found, err := c.compiler.Compile(c.ctx, flat.Plan, spec.Shape{Depth: 2, Width: c.limits.Width}); err == nil {
		c.enter(found, nil)
	}
}

// mightLoseTo reports whether a plan of one hidden layer could be the smallest.
func (c *contest) mightLoseTo(flat *compile.Plan) bool {
	const maxHinges, margin, spare = 10_000, 1.5, 8 // empirical
	hinges := c.compiler.Hinges(c.ctx, flat)
	switch {
	case c.best == nil: // the sum of one layer rounds once for each hinge
		rounding := hinges * compile.Resolution(c.problem.Type, flat.Nodes[flat.Outputs[0]].Range.Rad())
		return hinges < maxHinges && rounding < farMiss*c.problem.Eps && !c.isHopeless()
	case c.problem.Minimize.CountsRelus():
		return hinges < margin*float64(c.best.Measures.Relus+spare)
	}
	return compile.HingeCost*hinges < margin*float64(c.best.Measures.Nonzeros+spare)
}

func (c *contest) enter(found *compile.Outcome, err error) {
	switch {
	case err != nil && (c.err == nil || bestBound(err) < bestBound(c.err)):
		c.err = err
	case err == nil && (c.best == nil || c.problem.Prefers(found.Proved, c.best.Proved)):
		c.best = found
	}
}

// bestBound returns the bound that an error says can be had.
func bestBound(err error) float64 {
	if unreachable, ok := errors.AsType[*spec.UnreachableError](err); ok {
		return unreachable.Best
	}
	return math.Inf(1)
}

func (c *contest) isHopeless() bool {
	best := bestBound(c.err)
	return c.best == nil && c.problem.Type == network.Float32 && best > farMiss*c.problem.Eps && !math.IsInf(best, 0)
}
