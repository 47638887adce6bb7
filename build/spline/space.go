package spline

import (
	"fmt"
	"math"

	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// Space names the Besov space B^S_(P,Q) in which a function is taken to lie, the
// norm L^R in which it is to be approximated, and the degree m of the splines.
// P, Q and R may be infinite, and a Q of 0 stands for infinity. In d dimensions
//
//	d max(0, 1/P - 1/R) < S < min(m, m - 1 + 1/P)
//
// must hold. The error of N terms then falls like N^(-S/d).
type Space struct {
	Degree     int
	S, P, Q, R float64
}

// below reports whether a < b by more than the rounding of the parameters, so that
// 1/(1/1.8) - 1 is not below 0.8.
func below(a, b float64) bool { return a+parameterRounding < b }

const parameterRounding = 0x1p-40

func (s Space) delta(dims int) float64 { return float64(float64(dims) * max(0, 1/s.P-1/s.R)) }

// hasPointValues reports whether the space holds only continuous functions.
func (s Space) hasPointValues(dims int) bool { return below(float64(dims)/s.P, s.S) }

func (s Space) check(dims int) error {
	m := float64(s.Degree)
	switch {
	case s.Degree < 1 || s.Degree > MaxDegree:
		return fmt.Errorf("the degree is %d: give one from 1 to %d", s.Degree, MaxDegree)
	case !(s.P > 0 && s.Q >= 0 && s.R > 0):
		return fmt.Errorf("0 < p, q, r fails for p = %.6g, q = %.6g, r = %.6g: give positive numbers or inf", s.P, s.q(), s.R)
	case !below(s.delta(dims), s.S):
		return fmt.Errorf("d*max(0, 1/p - 1/r) < s fails, as %.6g is not below %.6g: raise s or p, or lower r", s.delta(dims), s.S)
	case !below(s.S, min(m, m-1+1/s.P)):
		return fmt.Errorf("s < min(m, m - 1 + 1/p) fails, as %.6g is not below %.6g: lower s or raise the degree m", s.S, min(m, m-1+1/s.P))
	}
	// Only then are the functions integrable, as least squares needs.
	if least := (Space{P: s.P, R: 1}).delta(dims); !below(least, s.S) {
		return fmt.Errorf("d*(1/p - 1) < s fails, as %.6g is not below %.6g: raise s or p", least, s.S)
	}
	return nil
}

func (s Space) q() float64 {
	if s.Q == 0 {
		return math.Inf(1)
	}
	return s.Q
}

// levelSize returns the number (2^k + m)^d of B-splines at level k, or 2^30 if that is less.
func (s Space) levelSize(dims, level int) int {
	side, size := math.Ldexp(1, level)+float64(s.Degree), 1.0
	for range dims {
		size *= side
	}
	return int(min(size, 1<<30))
}

// plan says how many terms each level keeps.
type plan struct {
	counts   []int
	complete int  // the last level that keeps all its terms by right
	cut      bool // the theorem goes on past the finest level
}

// plan follows the N-term lemma, and reports whether the terms suffice for it.
func (s Space) plan(dims, terms, finest int) (p plan, ok bool) {
	delta, budget, total := s.delta(dims), terms, 0
	adaptive := below(0, delta)
	if adaptive {
		budget /= 2
	}
	for size := s.levelSize(dims, 0); total+size <= budget; size = s.levelSize(dims, len(p.counts)) {
		p.counts, total = append(p.counts, size), total+size
	}
	p.complete = len(p.counts) - 1
	if p.complete < 0 || !adaptive {
		return p, p.complete >= 0
	}
	// With nu = (s - delta)/(2 delta), level K+i keeps ceil(lambda N 2^(-nu i)) terms, where
	// lambda = (2^nu - 1)/4. The last level is the one after the first where that is 1.
	nu := (s.S - delta) / (2 * delta)
	ratio := interval.Pow(interval.Point(2), interval.Point(-nu)).Mid()
	share := float64(terms) / 4 * (1 - ratio)
	for more := true; more; share *= ratio {
		if len(p.counts) > finest {
			p.cut = true
			break
		}
		const slack = 1 - parameterRounding // keeps a whole number from being rounded up
		count := min(s.levelSize(dims, len(p.counts)), max(1, int(math.Ceil(share*slack))))
		p.counts, total = append(p.counts, count), total+count
		more = share*slack > ratio
	}
	return p, total <= terms
}

// quasiNorm returns the sequence quasi-norm of the levels' coefficients:
//
//	( sum_k [ 2^(k(s - d/p)) (sum_j |alpha_(k,j)|^p)^(1/p) ]^q )^(1/q)
//
// It is given the inner norm of each level.
func (s Space) quasiNorm(dims int, norms []float64) float64 {
	weighted := make([]float64, len(norms))
	for k, inner := range norms {
		weighted[k] = math.Exp2(float64(k)*(s.S-float64(dims)/s.P)) * inner
	}
	return norm(weighted, s.q())
}

// norm returns (sum sizes^p)^(1/p), also for an infinite p. It serves estimates only.
func norm(sizes []float64, p float64) float64 {
	var largest, sum float64
	for _, size := range sizes {
		largest = max(largest, size)
	}
	if largest == 0 {
		return 0
	}
	for _, size := range sizes {
		sum += math.Pow(size/largest, p)
	}
	return largest * math.Pow(sum, 1/p)
}
