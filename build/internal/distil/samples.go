package distil

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"sort"

	"github.com/relu2onnx/relu2onnx/build/internal/dense"
)

// sample is a point with the teacher's outputs there.
type sample struct{ point, values []float64 }

func (t *teacher) sampleAt(point []float64) sample {
	s := sample{point, make([]float64, len(t.goals))}
	t.ask(point, s.values)
	return s
}

// sequence yields samples that fill the box evenly, and have more than their share on and near its faces, where
// a fit errs most. It is a Kronecker sequence with the square roots of primes for steps.
type sequence struct {
	*teacher
	samples []sample
}

// first returns so many samples.
func (q *sequence) first(count int) []sample {
	const overhang, crowding = 1.06, 0.4 // empirical
	primes := []float64{2, 3, 7, 13, 23, 43, 61, 89}
	for len(q.samples) < count {
		point := make([]float64, len(q.axes))
		for i := range point {
			_, place := math.Modf(math.FMA(float64(len(q.samples)), math.Sqrt(primes[i]), 0.5))
			u := clip(overhang * math.FMA(2, place, -1))
			point[i] = clip(u * math.FMA(crowding, 1-float64(u*u), 1))
		}
		q.samples = append(q.samples, q.sampleAt(point))
	}
	return q.samples[:count:count]
}

func clip(coordinate float64) float64 { return min(max(coordinate, -1), 1) }

// centred returns a random number between -1 and 1.
func centred(random *rand.Rand) float64 { return math.FMA(2, random.Float64(), -1) }

// peak is a sample with a layer's error there.
type peak struct {
	sample
	miss float64
}

// peaks returns up to so many places where a layer errs most, the worst first. Each is found by a random climb
// from one of the worst samples, with steps that start at their spacing.
func (t *teacher) peaks(l *layer, samples []sample, count int, random *rand.Rand) []peak {
	const stepsPerAxis, shorter, longer = 12, 0.87, 1.3 // empirical
	scratch := make([]float64, len(t.goals))
	var found []peak
	b := newBatch(samples)
	residuals := b.residuals(l)
	for i, s := range b.samples {
		for k, column := range residuals {
			scratch[k] = column[i]
		}
		if miss := dense.Largest(scratch); len(found) < count || miss > found[count-1].miss {
			at := sort.Search(len(found), func(i int) bool { return found[i].miss < miss })
			found = slices.Insert(found[:min(len(found), count-1)], at, peak{s, miss})
		}
	}
	spacing := 1.0
	for cells := 1; cells < len(samples); cells <<= len(t.axes) {
		spacing /= 2
	}
	for i := range found {
		step := 2 * spacing
		for range stepsPerAxis * len(t.axes) {
			point := slices.Clone(found[i].point)
			for a := range point {
				point[a] = clip(math.FMA(step, centred(random), point[a]))
			}
			s := t.sampleAt(point)
			if miss := l.miss(s, scratch); miss > found[i].miss {
				found[i], step = peak{s, miss}, step*longer
			} else {
				step *= shorter
			}
		}
	}
	slices.SortStableFunc(found, func(a, b peak) int { return cmp.Compare(b.miss, a.miss) })
	return found
}
