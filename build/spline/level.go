package spline

import (
	"math"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// level holds the coefficients of one quasi-interpolant. They are wanted in runs along the last axis, so they
// lie in pages of such neighbours.
type level struct {
	pages  map[Index]*page
	latest *page
	whole  *ranking // of all its differences, once they are needed
}

const pageSize = 8 // a power of two; empirical

type page struct {
	first        Index
	coefficients [pageSize]coefficient
}

// coefficient is one of a quasi-interpolant, and its difference from that of the level before.
type coefficient struct {
	value, difference       interval.Interval
	hasValue, hasDifference bool
}

// at returns where a coefficient is kept.
func (l *level) at(j Index, dims int) *coefficient {
	place := j[dims-1] & (pageSize - 1)
	j[dims-1] -= place
	if l.latest == nil || l.latest.first.Compare(j) != 0 {
		l.latest = l.pages[j]
	}
	if l.latest == nil {
		if l.pages == nil {
			l.pages = map[Index]*page{}
		}
		l.latest = &page{first: j}
		l.pages[j] = l.latest
	}
	return &l.latest.coefficients[place]
}

// ranking is some terms of a level, by ascending index.
type ranking struct {
	terms []Term
	sizes []float64 // of their coefficients, ascending
	norm  float64   // in l^p
}

func newRanking(terms []Term, p float64) *ranking {
	sizes := make([]float64, len(terms))
	for i, term := range terms {
		sizes[i] = math.Abs(term.Coefficient)
	}
	slices.Sort(sizes)
	return &ranking{terms, sizes, norm(sizes, p)}
}

// largest returns so many of the terms, still by index. Of equals it takes the first.
func (r *ranking) largest(count int) []Term {
	if count >= len(r.terms) {
		return slices.Clone(r.terms)
	}
	sizes := r.sizes[len(r.sizes)-count:]
	least := sizes[0]
	equals, _ := slices.BinarySearch(sizes, math.Nextafter(least, math.Inf(1)))
	kept := make([]Term, 0, count)
	for _, term := range r.terms {
		switch size := math.Abs(term.Coefficient); {
		case size > least:
			kept = append(kept, term)
		case size == least && equals > 0:
			kept, equals = append(kept, term), equals-1
		}
	}
	return kept
}
