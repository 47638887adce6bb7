package unary

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/relu2onnx/relu2onnx/build/internal/curve"
)

// reflections returns v and the views that reflections fold it onto, the shortest first.
// It leaves out those that another beats in both length and overhead.
func reflections(ctx context.Context, v *view, tolerance float64, oddToo bool) ([]*view, error) {
	const mostFolds = 5
	views := []*view{v}
	for i := 0; i < len(views); i++ {
		parent := views[i]
		if len(parent.folds) >= mostFolds || parent.bulge() <= tolerance {
			continue
		}
		for _, odd := range []bool{false, true} {
			if odd && (parent.gated || !oddToo) {
				continue
			}
			m, found := findMirror(parent, odd, tolerance)
			if !found {
				continue
			}
			fold, err := m.fold(ctx, tolerance)
			if err != nil {
				return nil, err
			}
			next := parent.then(fold)
			beaten := slices.ContainsFunc(views, func(other *view) bool {
				return other.overhead <= next.overhead && other.x.Width() <= 1.01*next.x.Width()
			})
			if !beaten && fold.defect <= tolerance/8 {
				views = append(views, next)
			}
		}
	}
	slices.SortStableFunc(views, func(a, b *view) int { return cmp.Compare(a.x.Width(), b.x.Width()) })
	return views, nil
}

// findMirror returns the centre nearest the middle about which samples of f are odd, or even
// but for a line. It tries 0, the middle, and every zero of a difference that must vanish there.
func findMirror(v *view, odd bool, tolerance float64) (mirror, bool) {
	const steps = 24
	step := float64(v.x.Width() / 16)
	skew := func(f func(float64) float64) func(float64) float64 {
		return func(m float64) float64 {
			if odd {
				return math.FMA(-2, f(m), f(m+step)+f(m-step))
			}
			return math.FMA(-2, f(m+step)-f(m-step), f(min(m+(step+step), v.x.Hi))-f(max(m-(step+step), v.x.Lo)))
		}
	}
	rough, exact := skew(v.sketch.At), skew(func(x float64) float64 { return curve.Value(v.f, x) })
	first := math.FMA(2, step, v.x.Lo)
	at := func(i int) float64 { return math.FMA(float64(i)*(12.0/steps), step, first) }

	var best mirror
	consider := func(centre float64) {
		m := newMirror(v, centre, odd, tolerance)
		if (best.view == nil || m.short.Width() > 1.01*best.short.Width()) && m.sampledDefect() <= tolerance/8 {
			best = m
		}
	}
	if at(0) <= 0 && 0 <= at(steps) {
		consider(0)
	}
	consider(v.x.Mid())
	for i := range steps {
		if best.view != nil && best.short.Width() > 0.49*v.x.Width() {
			break
		}
		if lo, hi := at(i), at(i+1); rough(lo) < 0 != (rough(hi) < 0) &&
			newMirror(v, bisect(rough, lo, hi), odd, tolerance).sampledDefect() <= 16*tolerance {
			consider(bisect(exact, lo, hi))
		}
	}
	return best, best.view != nil
}

// bisect returns a place where f changes sign.
func bisect(f func(float64) float64, lo, hi float64) float64 {
	negative := f(lo) < 0
	for range 50 {
		if middle := (lo + hi) / 2; f(middle) < 0 == negative {
			lo = middle
		} else {
			hi = middle
		}
	}
	return lo
}
