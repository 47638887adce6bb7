package unary

import (
	"math"
	"slices"
)

// residuals are those of one cell.
type residuals [10]float64

// minimaxSolver makes the largest residual of a row of cells small by Pólya's algorithm: it takes
// Gauss-Newton steps on the p-norm of the residuals, and raises p as it goes.
type minimaxSolver struct {
	cells     int
	residuals func(v []float64, cell int) residuals
	reads     func(cell int) (first, end int) // the unknowns that they depend on
	scales    []float64                       // a small change in each unknown; 0 if it is fixed
}

// maxRead limits how many unknowns one cell reads.
const maxRead = 4 * unknowns

// equations are symmetric and banded. A row holds its entries from the diagonal on.
type equations []struct {
	entries [maxRead]float64
	right   float64
}

// minimise returns better unknowns. Those that solve a problem like this one start at a higher p.
func (l minimaxSolver) minimise(v []float64, isNear bool) []float64 {
	// Empirical: each trades time against how near the result comes to the minimax.
	const (
		maxSquarings = 6 // p ends at 64
		maxSteps     = 8 // for each p
		shortestStep = 0x1p-5
		stalled      = 0.998 // a step that leaves this much of the norm is the last
	)
	squarings := 2
	if isNear {
		squarings = 4
	}
	for ; squarings <= maxSquarings; squarings += 2 {
		norm := l.norm(v, squarings)
		for range maxSteps {
			step, before := l.linearise(v, squarings, norm).solve(), norm
			next := slices.Clone(v)
			for length := 2.0; length > shortestStep && norm == before; length /= 2 { // backtracking
				for i := range v {
					next[i] = math.FMA(length*l.scales[i], step[i], v[i])
				}
				if found := l.norm(next, squarings); found < norm {
					v, norm = next, found
				}
			}
			if !(norm < stalled*before) {
				break
			}
		}
	}
	return v
}

// power squares x a number of times.
func power(x float64, squarings int) float64 {
	for range squarings {
		x = float64(x * x)
	}
	return x
}

// norm returns that of the residuals, for the exponent 2^squarings.
func (l minimaxSolver) norm(v []float64, squarings int) float64 {
	sum := 0.0
	for cell := range l.cells {
		for _, r := range l.residuals(v, cell) {
			sum += power(r, squarings)
		}
	}
	for range squarings {
		sum = math.Sqrt(sum)
	}
	return sum
}

// linearise returns the equations of a step, in units of the scales. For the exponent p they
// are (p-1) J'WJ step = -J'Wr, with the weights r^(p-2). A floor under the weights on the left
// keeps the step short where only small residuals would hold it back.
func (l minimaxSolver) linearise(v []float64, squarings int, norm float64) equations {
	const nudge, floor = 0x1p-10, 0x1p-12 // empirical: the finite difference, and the damping
	system := make(equations, len(v))
	for cell := range l.cells {
		first, end := l.reads(cell)
		here := l.residuals(v, cell)
		var pull, stiffness residuals
		for j, r := range here {
			weight := power(r/norm, squarings) / max(power(r/norm, 1), floor)
			pull[j], stiffness[j] = -weight*r, math.FMA(float64(int(1)<<squarings-1), weight, floor)
		}
		var slopes [maxRead]residuals
		for i := end - 1; i >= first; i-- {
			was, slope := v[i], &slopes[i-first]
			if l.scales[i] == 0 {
				continue
			}
			v[i] = math.FMA(nudge, l.scales[i], was)
			stiffened := l.residuals(v, cell)
			v[i] = was
			for j, r := range stiffened {
				slope[j] = (r - here[j]) / nudge
				stiffened[j] = stiffness[j] * slope[j]
			}
			system[i].right += pull.dot(slope)
			for k := i; k < end; k++ {
				if l.scales[k] != 0 {
					system[i].entries[k-i] += stiffened.dot(&slopes[k-first])
				}
			}
		}
	}
	return system
}

func (r *residuals) dot(s *residuals) (sum float64) {
	for j := range r {
		sum += float64(r[j] * s[j])
	}
	return sum
}

// solve is banded Gaussian elimination, in place. An unknown that no equation holds is 0.
func (e equations) solve() []float64 {
	for i := range e {
		row := &e[i]
		if row.entries[0] == 0 {
			row.entries[0] = 1
		}
		for j := 1; j < min(maxRead, len(e)-i); j++ {
			factor, below := -row.entries[j]/row.entries[0], &e[i+j]
			below.right = math.FMA(factor, row.right, below.right)
			for k := j; k < maxRead; k++ {
				below.entries[k-j] = math.FMA(factor, row.entries[k], below.entries[k-j])
			}
		}
	}
	x := make([]float64, len(e))
	for i, row := range slices.Backward(e) {
		for j := 1; j < min(maxRead, len(e)-i); j++ {
			row.right = math.FMA(-row.entries[j], x[i+j], row.right)
		}
		x[i] = row.right / row.entries[0]
	}
	return x
}
