package curve

import (
	"math"

	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// chebyshev returns the coefficients of f's interpolant in the Chebyshev basis, and
// the size below which a coefficient is only the samples' rounding. Such ones are
// set to 0: monomials would magnify them, and parity often makes them 0 exactly.
func chebyshev(f interval.Func, x interval.Interval, degree int) (series []float64, noise float64) {
	points := degree + 1
	cosines := make([]float64, 4*points) // of the multiples of pi/(2 points)
	for i := range cosines {
		cosines[i] = interval.CosPi(interval.Point(float64(i) / float64(2*points))).Mid()
	}
	series = make([]float64, points)
	for i := range points {
		at := min(max(math.FMA(x.Rad(), cosines[2*i+1], x.Mid()), x.Lo), x.Hi)
		value := Value(f, at)
		noise = max(noise, math.Abs(value)*0x1p-51)
		for j := range series {
			series[j] = math.FMA(value/float64(points), 2*cosines[j*(2*i+1)%len(cosines)], series[j])
		}
	}
	series[0] /= 2
	if degree > 0 {
		// Far from 0, rounding the points moves the samples more than rounding the values.
		noise = max(noise, max(math.Abs(series[1]), math.Abs(series[min(2, degree)]))*0x1p-52*(x.Mag()/x.Rad()))
	}
	for j, c := range series {
		if math.Abs(c) <= noise {
			series[j] = 0
		}
	}
	return series, noise
}

// truncate drops the last coefficients while their sizes add up to less than the
// tolerance, and those that stand too close to the noise to be worth a degree.
func truncate(series []float64, tolerance, noise float64) []float64 {
	dropped := 0.0
	for len(series) > 1 {
		last := math.Abs(series[len(series)-1])
		dropped += last
		if dropped > tolerance*droppable && last > significant*noise {
			break
		}
		series = series[:len(series)-1]
	}
	return series
}

// monomials expands a Chebyshev series, with T_(j+1) = 2t T_j - T_(j-1).
func monomials(series []float64) []interval.Interval {
	sums := make([]float64, len(series))
	previous, current := make([]float64, len(series)+1), make([]float64, len(series)+1)
	current[0], previous[1] = 1, 1 // T_0, and T_(-1) = T_1
	for j, c := range series {
		for i := range j + 1 {
			sums[i] = math.FMA(c, current[i], sums[i])
		}
		previous[0] = -previous[0]
		for i := 1; i < len(previous); i++ {
			previous[i] = math.FMA(2, current[i-1], -previous[i])
		}
		previous, current = current, previous
	}
	return interval.Points(sums)
}
