package formula

import (
	"math"
	"math/big"
	"slices"
	"sync"

	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// MaxBSplineDegree is the highest degree of bspline.
const MaxBSplineDegree = 100

func bindBSpline(parameters []parameter) (rule, error) {
	m, err := parameters[0].integer("degree", MaxBSplineDegree)
	return unary(
		func(x interval.Interval) interval.Interval { return BSpline(m, x) },
		func(x interval.Series) interval.Series { return bsplineSeries(m, x) },
	), err
}

// BSpline encloses the cardinal B-spline of degree m,
//
//	N(x) = Σ_{j=0..m+1} (-1)^j C(m+1,j) relu(x-j)^m / m!,
//
// to within about 1e-15 of its range on x. It is exactly 0 outside (0,m+1).
// The degree must be from 1 to [MaxBSplineDegree].
func BSpline(m int, x interval.Interval) interval.Interval {
	end := float64(m + 1)
	if x.Hi <= 0 || x.Lo >= end {
		return interval.Interval{}
	}
	// N is symmetric and rises up to the middle of its support. Reflecting a
	// point of the upper half is exact, by Sterbenz's lemma.
	middle := end / 2
	x = clamp(x, 0, end)
	far, near := min(x.Lo, end-x.Hi), min(x.Hi, end-x.Lo, middle)
	pieces := bsplinePieces(m)
	at := func(x float64) interval.Interval {
		knot := math.Floor(x)
		return horner(pieces[int(knot)], interval.Point(x-knot))
	}
	y := at(far)
	if near != far {
		y.Hi = at(near).Hi
	}
	return clamp(y, 0, 1)
}

// bsplineSeries is [BSpline] for Taylor enclosures. If x touches a knot,
// coefficient m holds the values on both sides, and later ones are the whole line.
func bsplineSeries(m int, x interval.Series) interval.Series {
	at, end := x[0], float64(m+1)
	outer := interval.Constant(BSpline(m, at), x.Order())
	if len(x) == 1 || at.Hi < 0 || at.Lo > end {
		return x.Compose(outer)
	}
	// Pieces -1 and m+1 are the zero function on either side of the support.
	span := clamp(at, -0.5, end+0.5)
	first, last := int(math.Ceil(span.Lo))-1, int(math.Floor(span.Hi))
	pieces := bsplinePieces(m)
	shifted := make([]interval.Interval, m+1)
	for i := first; i <= last; i++ {
		clear(shifted)
		if 0 <= i && i <= m {
			copy(shifted, pieces[i])
			taylorShift(shifted, clamp(span.Shift(float64(-i)), 0, 1), len(x))
		}
		for k := 1; k < min(len(x), m+1); k++ {
			if i == first {
				outer[k] = shifted[k]
			}
			outer[k] = outer[k].Hull(shifted[k])
		}
	}
	if first != last && len(x) > m {
		forget(outer[m+1:])
	}
	return x.Compose(outer)
}

// BSplinePiece encloses the coefficients of N(i+t) as a polynomial in t on [0,1],
// lowest power first, for the B-spline N of degree m and i from 0 to m.
func BSplinePiece(m, i int) []interval.Interval {
	if m < 0 || m > MaxBSplineDegree || i < 0 || i > m {
		return nil
	}
	return slices.Clone(bsplinePieces(m)[i])
}

func horner(c []interval.Interval, t interval.Interval) interval.Interval {
	y := c[len(c)-1]
	for k := len(c) - 2; k >= 0; k-- {
		y = y.Mul(t).Add(c[k])
	}
	return y
}

// taylorShift replaces the first n coefficients of a polynomial by its Taylor
// coefficients at t.
func taylorShift(c []interval.Interval, t interval.Interval, n int) {
	for done := range min(n, len(c)) {
		for k := len(c) - 2; k >= done; k-- {
			c[k] = c[k].Add(c[k+1].Mul(t))
		}
	}
}

var bsplineCache [MaxBSplineDegree + 1]struct {
	once   sync.Once
	pieces [][]interval.Interval
}

// bsplinePieces returns, for i = 0..m, the coefficients of N(i+t) as a
// polynomial in t on [0,1]:
//
//	c_k = C(m,k)/m! * Σ_{j=0..i} (-1)^j C(m+1,j) (i-j)^(m-k).
//
// That sum cancels badly, so it is done in integers. The polynomial does not:
// the k-th derivative of N is a k-th difference of B-splines, each at most 1, so
// |c_k| <= 2^k/k! and Σ|c_k| < e^2 for every degree.
func bsplinePieces(m int) [][]interval.Interval {
	cache := &bsplineCache[m]
	cache.once.Do(func() {
		binomial := func(n, k int) *big.Int { return new(big.Int).Binomial(int64(n), int64(k)) }
		factorial := new(big.Int).MulRange(1, int64(m))
		for i := range m + 1 {
			sums := make([]big.Int, m+1)
			for j := range i + 1 {
				term := binomial(m+1, j)
				if j%2 == 1 {
					term.Neg(term)
				}
				for k, base := m, big.NewInt(int64(i-j)); k >= 0; k-- {
					sums[k].Add(&sums[k], term)
					term.Mul(term, base)
				}
			}
			piece := make([]interval.Interval, m+1)
			for k := range piece {
				piece[k] = interval.FromRat(new(big.Rat).SetFrac(sums[k].Mul(&sums[k], binomial(m, k)), factorial))
			}
			cache.pieces = append(cache.pieces, piece)
		}
	})
	return cache.pieces
}
