package surrogate

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/relu2onnx/relu2onnx/internal/analysis/grid"
	"github.com/relu2onnx/relu2onnx/internal/analysis/program"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// Work counts about multiplications, and 2^32 take some seconds. A proof may do the work of so many regions of its
// source, within these limits: compiling a large model as it stands takes long too.
const regionsAllowed, minAllowed, maxAllowed = 1 << 12, 1 << 33, 1 << 35

// These are empirical.
const (
	// remainderShare is how much of a goal the source's remainder may take.
	remainderShare = 1.0 / 24
	// maxNumbers limits the coefficients of a model's values on one cell.
	maxNumbers = 1 << 22
	// workPerNumber is charged for each that a region keeps, which limits the memory.
	workPerNumber = 1 << 7
)

// orders has the degree of a source's Taylor models, by its inputs. It is empirical.
var orders = [MaxInputs + 1]int{1: 8, 2: 7, 3: 6, 4: 5, 5: 4, 6: 4, 7: 3, 8: 3}

// Source is a model or a table on a box. It remembers its Taylor models, but no result depends on what it
// was asked before. It is safe for concurrent use.
type Source struct {
	*basis
	box     formula.Box
	outputs int
	knots   [MaxInputs][]float64 // at which it has no Taylor models
	work    int64                // of one region

	mutex sync.Mutex
	// expand returns the outputs on a cell with no knots inside, and how much each side adds to their remainders.
	expand func(c *cell) ([]taylor, [MaxInputs]float64)
	root   region
}

// region is a cell in the tree that divides a source's box.
type region struct {
	cell
	once    sync.Once
	outputs []taylor   // nil if it has knots inside
	parts   *[2]region // nil if it cannot be cut
	axis    int
}

var errTooLarge = errors.New("it takes more work than a proof may")

func newSource(box formula.Box, outputs, order int) (*Source, error) {
	if len(box) == 0 || len(box) > MaxInputs {
		return nil, fmt.Errorf("the source must have 1 to %d inputs", MaxInputs)
	}
	s := &Source{basis: newBasis(len(box), min(order, orders[len(box)])), box: box, outputs: outputs}
	for a, side := range box {
		if !(side.Lo <= side.Hi && side.Mag() < 0x1p500) {
			return nil, errors.New("a side of the box is empty or too large")
		}
		s.root.set(a, side)
	}
	s.work = workPerNumber * int64(outputs) * int64(len(s.monomials)+6*MaxInputs)
	return s, nil
}

// OfModel returns the source that has a program's outputs, on its box.
func OfModel(p *program.Program) (*Source, error) {
	s, err := newSource(p.Box, len(p.Outputs), maxOrder)
	if err != nil {
		return nil, err
	}
	if len(p.Nodes) > maxNumbers/len(s.monomials) {
		return nil, errTooLarge
	}
	e := newExpander(s.basis, s.order, p.Nodes, p.Outputs...)
	s.work += expansionWork(s.basis, p.Nodes, e.needed)
	s.expand = func(c *cell) (outputs []taylor, moves [MaxInputs]float64) {
		e.expand(c)
		for _, v := range p.Outputs {
			f := e.values[v]
			f.coefficients = slices.Clone(f.coefficients)
			outputs = append(outputs, f)
		}
		for _, v := range e.needed {
			for operand := range p.Nodes[v].Operands() {
				if z := &e.values[operand]; z.degree > 0 {
					for a, c := range z.coefficients[1 : 1+s.inputs] {
						moves[a] += float64(c * c)
					}
				}
			}
		}
		return outputs, moves
	}
	return s, nil
}

// OfTable returns the source that has a table's outputs.
func OfTable(l *grid.Lookup, box formula.Box) (*Source, error) {
	const workPerCoefficient = 400 // empirical
	if l.Inputs() != len(box) || l.Repeats != nil {
		return nil, errors.New("the table has other inputs than the box, or repeats that differ")
	}
	s, err := newSource(box, l.Outputs(), grid.Degree(l.Interpolant)*len(box))
	if err != nil {
		return nil, err
	}
	coefficients := int64(l.Outputs())
	for a := range box {
		s.knots[a], coefficients = l.Axes[a][1:len(l.Axes[a])-1], coefficients*int64(grid.Degree(l.Interpolant)+1)
	}
	s.work += workPerCoefficient * coefficients
	s.expand = func(c *cell) (outputs []taylor, widths [MaxInputs]float64) {
		for k := range s.outputs {
			outputs = append(outputs, s.patch(l.Interpolant, k, c))
		}
		for a, side := range box {
			widths[a] = c.rad[a] / max(side.Rad(), math.SmallestNonzeroFloat64)
		}
		return outputs, widths
	}
	return s, nil
}

// patch returns an output of a table on a cell with no knots inside, where it is one polynomial.
func (s *Source) patch(table *grid.Interpolant, output int, c *cell) taylor {
	f := s.newTaylor()
	f.raise(s.order)
	terms := grid.Degree(table) + 1
	for i, coefficient := range grid.Polynomial(table, output, c.sides[:s.inputs], c.mid[:s.inputs]) {
		monomial, degree := 0, 0
		for a := s.inputs - 1; a >= 0; a, i = a-1, i/terms {
			for range i % terms {
				if coefficient, degree = coefficient.Scale(c.rad[a]), degree+1; degree <= s.order {
					monomial = int(s.products[monomial][1+a])
				}
			}
		}
		if degree > s.order || !coefficient.IsFinite() {
			f.remainder = interval.AddUp(f.remainder, coefficient.Mag())
		} else {
			f.coefficients[monomial], f.remainder = coefficient.Mid(), interval.AddUp(f.remainder, coefficient.Rad())
		}
	}
	f.settle(0)
	return f
}

// Box returns the source's box, which must not be changed.
func (s *Source) Box() formula.Box { return s.box }

// Outputs returns the number of the source's outputs.
func (s *Source) Outputs() int { return s.outputs }

// MaxWork returns the most that a proof may do.
func (s *Source) MaxWork() int64 {
	return max(min(s.work, maxAllowed/regionsAllowed)*regionsAllowed, minAllowed)
}

// open gives a region its Taylor models and its parts.
func (s *Source) open(r *region) {
	r.once.Do(func() {
		axis, at, isKnot := middleKnot(&s.knots, &r.cell)
		if !isKnot {
			s.mutex.Lock()
			defer s.mutex.Unlock()
			var moves [MaxInputs]float64
			r.outputs, moves = s.expand(&r.cell)
			if axis = r.widest(moves[:s.inputs]); axis < 0 {
				return
			}
			at = r.mid[axis]
		}
		parts := r.cut(axis, at)
		r.axis, r.parts = axis, &[2]region{{cell: parts[0]}, {cell: parts[1]}}
	})
}

// isFine reports whether an open region's remainder for an output is small beside a goal.
func (r *region) isFine(output int, goal float64) bool {
	return r.outputs != nil && r.outputs[output].remainder <= remainderShare*goal
}

// widest returns the side with the largest measure, of those that can be halved and have one, or else -1.
func (c *cell) widest(measures []float64) int {
	axis, most := -1, 0.0
	for a, measure := range measures {
		if measure > most && c.canHalve(a) {
			axis, most = a, measure
		}
	}
	return axis
}

// middleKnot returns the middle one of the knots inside a side, for the side that has the most, if any has one.
func middleKnot(knots *[MaxInputs][]float64, c *cell) (axis int, at float64, found bool) {
	most := 0
	for a, all := range knots {
		first, touches := slices.BinarySearch(all, c.sides[a].Lo)
		if touches {
			first++
		}
		if end, _ := slices.BinarySearch(all, c.sides[a].Hi); end-first > most {
			axis, at, most = a, all[(first+end)/2], end-first
		}
	}
	return axis, at, most > 0
}

// Estimate sets out to the outputs at a point of the box, each within a small share of its goal. It returns
// the work that a proof would spend on the source, were all of the box like that point. If that is far
// past [Source.MaxWork] it returns +Inf, and no outputs. Nothing here proves anything.
func (s *Source) Estimate(x, goals, out []float64) (work float64) {
	const farPast = 64
	r := &s.root
	work = 2 * float64(s.work)
	for k := 0; k < s.outputs; {
		if work > farPast*float64(s.MaxWork()) {
			return math.Inf(1)
		}
		switch s.open(r); {
		case r.isFine(k, goals[k]):
			out[k] = r.outputs[k].at(&r.cell, x)
			k++
		case r.parts == nil:
			return math.Inf(1)
		case x[r.axis] <= r.parts[0].sides[r.axis].Hi:
			r, work = &r.parts[0], 2*work
		default:
			r, work = &r.parts[1], 2*work
		}
	}
	return work
}

// at estimates the polynomial at a point of its cell.
func (f *taylor) at(c *cell, x []float64) (sum float64) {
	var powers [MaxInputs][maxOrder + 1]float64
	for a := range x {
		powers[a][0] = 1
		for e := 0; e < f.degree && c.rad[a] > 0; e++ {
			powers[a][e+1] = powers[a][e] * ((x[a] - c.mid[a]) / c.rad[a])
		}
	}
	for i, term := range f.coefficients {
		for a, e := range f.monomials[i][:len(x)] {
			term = float64(term * powers[a][e])
		}
		sum += term
	}
	return sum
}
