package curve

import (
	"context"
	"math"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// Polynomial is the sum of Coefficients[i] t^i, where t = (x - Centre)/Radius lies
// in [-1, 1] on the interval that it was fitted on.
type Polynomial struct {
	Centre, Radius float64
	Coefficients   []interval.Interval // points

	// Error bounds the distance to the function on that interval.
	Error float64
	// Noise estimates how much of Error is owed to the rounding of float64 samples.
	Noise float64
}

// Empirical: they trade time against the degree.
const (
	polynomialSlack = 1.0 / 128 // the part of the tolerance by which the enclosure may be loose
	polynomialCells = 1 << 12   // the most that it takes
	droppable       = 31.0 / 32 // the part of the tolerance that dropped terms may add up to
	significant     = 4         // a coefficient below so many times the samples' rounding is not worth a degree
	noisePerTerm    = 16        // about the error that each term then adds, in the same unit
)

// FitPolynomial interpolates f at the Chebyshev points of x with the given degree
// (Lemma 3.7), and drops the highest terms as far as the tolerance allows. The
// error exceeds the tolerance if that degree is not enough.
func FitPolynomial(ctx context.Context, f interval.Func, x interval.Interval, degree int, tolerance float64) (Polynomial, error) {
	p := Polynomial{Centre: x.Mid(), Radius: x.Rad()}
	if p.Radius == 0 {
		p.Radius, degree = 1, 0
	}
	series, noise := chebyshev(f, x, degree)
	p.Noise = float64(noisePerTerm*(degree+1)) * noise
	tolerance = max(tolerance, significant*noise)
	closely := interval.ExtentOptions{Abs: max(tolerance*polynomialSlack, noise), Rel: polynomialSlack, MaxCells: polynomialCells}
	full, best := truncate(series, 0, noise), Polynomial{Error: math.Inf(1)}
	// The dropped terms' sum only estimates the error, so a failed proof restores some.
	kept := truncate(series, tolerance, noise)
	for {
		p.Coefficients = monomials(kept)
		difference := func(s interval.Series) interval.Series { return f(s).Sub(p.series(s)) }
		extent, err := interval.Extent(ctx, difference, x, closely)
		if err != nil {
			return Polynomial{}, err
		}
		p.Error = extent.Proved.Mag()
		if p.Error <= best.Error {
			best = p
		}
		if p.Error <= tolerance || len(kept) == len(full) {
			return best, nil
		}
		restored := max(2, len(kept)/4)
		kept = full[:min(len(kept)+restored, len(full))]
	}
}

// series returns the Taylor enclosure of p at x.
func (p Polynomial) series(x interval.Series) interval.Series {
	t := x.Shift(interval.Point(-p.Centre)).Scale(interval.Point(1).Div(interval.Point(p.Radius)))
	sum := interval.Constant(interval.Interval{}, len(x)-1)
	for _, a := range slices.Backward(p.Coefficients) {
		sum = sum.Mul(t).Shift(a)
	}
	return sum
}
