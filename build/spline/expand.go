package spline

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/base/progress"
	"github.com/relu2onnx/relu2onnx/internal/maths/dyadic"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/network"
)

// Adaptive returns the approximation of at most the given number of terms that the
// N-term lemma describes. It keeps the coarse levels whole, and of each finer one
// only the largest terms; if P >= R it keeps whole levels only. The box is the
// domain, rounded to the type of the network to come.
func (f Function) Adaptive(ctx context.Context, t network.Type, space Space, terms int) (*Spline, error) {
	ctx = cmp.Or(ctx, context.Background())
	e, err := f.expand(ctx, t, space, AnyEps)
	if err != nil {
		return nil, err
	}
	return e.adaptive(ctx, terms)
}

// Uniform returns the quasi-interpolant on the finest level that has at most the
// given number of terms.
func (f Function) Uniform(ctx context.Context, t network.Type, space Space, terms int) (*Spline, error) {
	ctx = cmp.Or(ctx, context.Background())
	e, err := f.expand(ctx, t, space, AnyEps)
	if err != nil {
		return nil, err
	}
	if err := checkTerms(terms, func(n int) bool { return n >= space.levelSize(e.Dims, 0) }); err != nil {
		return nil, err
	}
	level := 0
	for space.levelSize(e.Dims, level+1) <= terms {
		level++
	}
	ranked, err := e.rank(ctx, level, e.all(level), e.coefficient)
	if err != nil {
		return nil, err
	}
	return e.newSpline(append(make([][]Term, level), ranked.terms), level), nil
}

// checkTerms refuses a count that is too large or not enough.
func checkTerms(terms int, enough func(int) bool) error {
	if terms > MaxTerms {
		return fmt.Errorf("%d terms are too many: give at most %d", terms, MaxTerms)
	}
	least := max(terms, 1)
	for !enough(least) {
		least++
	}
	if least != terms {
		return fmt.Errorf("%d terms are too few for these parameters: give %d or more", terms, least)
	}
	return nil
}

// expansion computes the quasi-interpolants of a function, as far as they are needed.
type expansion struct {
	*sampler
	space  Space
	nodes  []interval.Interval
	fit    dyadic.Matrix // takes samples at the nodes to local coefficients
	halves dyadic.Halves

	levels [dyadic.MaxLevel + 1]level
	size   float64 // of the largest sample
	err    error   // the first fault in a sample
}

func (f Function) expand(ctx context.Context, t network.Type, space Space, eps float64) (*expansion, error) {
	s, err := f.source(ctx, t, eps)
	if err != nil {
		return nil, err
	}
	if err := space.check(s.Dims); err != nil {
		return nil, err
	}
	m := space.Degree
	r := dyadic.Equispaced(m)
	if !space.hasPointValues(s.Dims) {
		extraNodes := [...]int{1: 12, 2: 4, 3: 1} // by dimension; empirical: more locate a jump better, and take longer
		r = gauss(m + 1 + extraNodes[s.Dims])
	}
	e := &expansion{
		sampler: &sampler{source: s}, space: space, nodes: dyadic.Enclosures(r.Nodes), fit: r.Fit(m, dyadic.BSplines), halves: dyadic.HalvesOf(m),
	}
	gain := 0.0
	for _, entry := range e.fit[m-m/2] {
		gain += entry.Mag()
	}
	const maxNoise = 1e-5 // empirical: with more, the ranking of terms follows rounding
	if noise := interval.PowInt(interval.Point(gain), s.Dims).Hi * network.Float64.Roundoff(); noise > maxNoise {
		return nil, fmt.Errorf("degree %d in %d dimensions would magnify the rounding of the samples to %.1g of the function's size: lower the degree",
			m, s.Dims, noise)
	}
	return e, nil
}

// coefficient returns coefficient j of a level's quasi-interpolant. It comes from the
// polynomial that fits the function on the middle cell of the B-spline's support.
func (e *expansion) coefficient(level int, j Index) interval.Interval {
	wanted := e.levels[level].at(j, e.Dims)
	if wanted.hasValue {
		return wanted.value
	}
	// A cell at an end of an axis also serves the B-splines whose middle lies beyond it.
	m, middle := int64(e.space.Degree), dyadic.Cell{Level: level}
	var first, served Index
	for axis := range e.Dims {
		at := min(max(j[axis]+m/2, 0), 1<<level-1)
		lo, hi := at-m/2, at-m/2
		if at == 0 {
			lo = -m
		}
		if at == 1<<level-1 {
			hi = at
		}
		middle.At[axis], first[axis], served[axis] = at, lo, hi-lo+1
	}
	samples, err := e.samples(middle, e.nodes)
	e.size, e.err = max(e.size, samples.Hull().Mag()), cmp.Or(e.err, err)
	fitted := samples.Times(e.Dims, func(axis int) dyadic.Matrix { return e.fit[first[axis]-middle.At[axis]+m:][:served[axis]] })
	for offset := range dyadic.Grid(e.Dims, served) {
		c := e.levels[level].at(first.Plus(offset, 0, e.Dims), e.Dims)
		c.value, c.hasValue, fitted = fitted[0], true, fitted[1:]
	}
	return wanted.value
}

// difference returns coefficient j of what a level adds to the one before.
func (e *expansion) difference(level int, j Index) interval.Interval {
	if level == 0 {
		return e.coefficient(0, j)
	}
	c := e.levels[level].at(j, e.Dims)
	if !c.hasDifference {
		coarse := func(i Index) interval.Interval { return e.coefficient(level-1, i) }
		c.difference, c.hasDifference = e.coefficient(level, j).Sub(e.halves.Refined(e.Dims, j, coarse)), true
	}
	return c.difference
}

// rank returns the terms with the given indices, which ascend. It leaves out those
// that rounding cannot tell from 0.
func (e *expansion) rank(ctx context.Context, level int, indices []Index, value func(int, Index) interval.Interval) (*ranking, error) {
	stage := progress.Start(ctx, fmt.Sprintf("sampling level %d", level), len(indices))
	terms := make([]Term, 0, len(indices))
	for _, j := range indices {
		if alpha := value(level, j); !alpha.Contains(0) {
			terms = append(terms, Term{Level: level, Index: j, Coefficient: alpha.Mid()})
		}
		if err := cmp.Or(e.err, ctx.Err()); err != nil {
			return nil, err
		}
		stage.Add(1)
	}
	return newRanking(terms, e.space.P), nil
}

// indices yields the indices of a level, in ascending order.
func indices(dims, degree, level int) iter.Seq[Index] {
	return func(yield func(Index) bool) {
		for i := range dyadic.Cube(dims, 1<<level+degree) {
			if !yield(i.Plus(Index{}, -degree, dims)) {
				return
			}
		}
	}
}

func (e *expansion) all(level int) []Index {
	return slices.Collect(indices(e.Dims, e.space.Degree, level))
}

// under returns the indices of a level into which terms of the one before refine. Both ascend.
func (e *expansion) under(level int, parents []Term) []Index {
	m, found := int64(e.space.Degree), make([]Index, len(parents))
	for i, parent := range parents {
		found[i] = parent.Index
	}
	for axis := e.Dims - 1; axis >= 0; axis-- {
		refined := make([]Index, 0, len(found)*int(m+2))
		for i, j := range found {
			first, last := max(2*j[axis], -m), min(2*j[axis]+m+1, 1<<level-1)
			if axis == e.Dims-1 && i > 0 && slices.Equal(j[:axis], found[i-1][:axis]) { // the order spares a sort
				first = max(first, 2*found[i-1][axis]+m+2)
			}
			for j[axis] = first; j[axis] <= last; j[axis]++ {
				refined = append(refined, j)
			}
		}
		slices.SortFunc(refined, Index.Compare)
		found = slices.Compact(refined)
	}
	return found
}

func (e *expansion) suffice(terms int) bool {
	_, ok := e.space.plan(e.Dims, terms, e.Finest)
	return ok
}

func (e *expansion) adaptive(ctx context.Context, terms int) (*Spline, error) {
	if err := checkTerms(terms, e.suffice); err != nil {
		return nil, err
	}
	p, _ := e.space.plan(e.Dims, terms, e.Finest)
	norms, kept, searchedFrom := make([]float64, len(p.counts)), make([][]Term, len(p.counts)), 0
	var ranked *ranking
	for level, count := range p.counts {
		var err error
		if level <= p.complete || e.space.levelSize(e.Dims, level) <= fullRanking {
			ranked, err = e.whole(ctx, level)
		} else {
			// Heuristic: twice the parents needed, and enough to surround two singular points.
			parents := ranked.largest(2 * max(count, dyadic.Volume(e.Dims, e.space.Degree+2)))
			ranked, err = e.rank(ctx, level, e.under(level, parents), e.difference)
			searchedFrom = cmp.Or(searchedFrom, level)
		}
		if err != nil {
			return nil, err
		}
		kept[level], norms[level] = ranked.largest(count), ranked.norm
	}
	s := e.newSpline(kept, p.complete)
	s.QuasiNorm, s.SearchedFrom, s.Cut = e.space.quasiNorm(e.Dims, norms), searchedFrom, p.cut
	return s, nil
}

// whole ranks all the differences of a level, once.
func (e *expansion) whole(ctx context.Context, level int) (_ *ranking, err error) {
	l := &e.levels[level]
	if l.whole == nil {
		l.whole, err = e.rank(ctx, level, e.all(level), e.difference)
	}
	return l.whole, err
}
