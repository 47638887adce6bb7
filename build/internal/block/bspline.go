package block

import (
	"math"
	"math/bits"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// BSpline returns the cardinal B-spline N(x) within tolerance, besides the error
// that x brings. The degree m runs from 1 to [formula.MaxBSplineDegree].
//
// If x is an input, then outside (0, m+1) the result is exactly 0 in every runtime,
// however far x lies beyond the box. N is symmetric about R = (m+1)/2, so the block
// reads x only through the neuron t = relu(R - |x - R|). Rounding is monotone and
// keeps |x - R| >= R, so t is 0 there, and t gates the result.
func (c *Circuit) BSpline(x Signal, degree int, tolerance float64) Signal {
	radius := float64(degree+1) / 2
	t := c.Relu(c.Abs(x.Retarget(0).Shift(-radius)).Neg().Shift(radius))
	n := t
	if degree > 1 {
		coefficients := make([]interval.Interval, int(math.Ceil(radius))+degree)
		coefficients[degree] = interval.Point(1)
		// The slope of N is at most 1, so N(t) <= t and the gate leaves the target alone.
		n = c.gate(c.Splines(t, degree, tolerance, coefficients)[0], t)
		n = n.Narrow(formula.BSpline(degree, t.bounds).Widen(n.err))
	}
	return n.Retarget(interval.AddUp(n.err, x.err))
}

// Splines returns one spline of degree m with knots at the integers for each list
// of coefficients a, within tolerance:
//
//	sum_i a[i] N(z - i + m)
//
// The lists have one length, cells+m. The target of z is its ideal value, which must
// lie in [0, cells]. In the ideal circuit a spline is exactly 0 at a distance of 1/2
// or more from the supports of its B-splines whose coefficients are not 0.
//
// Let u be the distance from z to the nearest even integer. On each cell a spline
// is its chord plus multiples of the bubbles u - u^k, k = 2..m, which vanish at the
// knots. So m-1 multiplications serve all cells and all the splines, and a cell
// costs only the neurons that pick out its bubbles.
func (c *Circuit) Splines(z Signal, degree int, tolerance float64, lists ...[]interval.Interval) []Signal {
	cells := len(lists[0]) - degree
	if z.bounds.Lo < 0 || z.bounds.Hi > float64(cells) {
		panic("block: Splines of a signal that may leave the cells")
	}
	// Heuristic: two cells can err at once, and u^k gathers the errors of k-1 products.
	splines, weight := make([]chords, len(lists)), 0.0
	for i, list := range lists {
		splines[i] = newChords(degree, list)
		weight = max(weight, splines[i].weight())
	}
	negligible := tolerance / float64(16*degree)
	needed := func(cell, k int) bool {
		return slices.ContainsFunc(splines, func(s chords) bool { return s.has(cell, k, negligible) })
	}
	g := c.newGrid(c.rectified(z.Retarget(0)), cells, degree, tolerance*7/16/weight, needed)
	signals := make([]Signal, len(lists))
	for i, list := range lists {
		// B-splines are not negative and add up to 1.
		s := g.spline(splines[i], negligible)
		signals[i] = s.Narrow(interval.Hull(list).Widen(s.err))
	}
	return signals
}

// chords is a spline as its values at the knots and what it adds to their chords.
type chords struct {
	knots   []interval.Interval
	bubbles [][]interval.Interval // by cell, the coefficients of u - u^2, ..., u - u^m
}

func newChords(degree int, coefficients []interval.Interval) chords {
	pieces := make([][]interval.Interval, degree+1)
	for i := range pieces {
		pieces[i] = formula.BSplinePiece(degree, i)
	}
	cells := len(coefficients) - degree
	s := chords{make([]interval.Interval, cells+1), make([][]interval.Interval, cells)}
	for cell := range cells {
		s.bubbles[cell] = make([]interval.Interval, degree-1)
		for i, a := range coefficients[cell : cell+degree+1] {
			if a.Mag() == 0 {
				continue
			}
			// This B-spline is piece m-i of z - cell, and by symmetry piece i of cell+1 - z.
			piece := pieces[degree-i]
			if cell == 0 {
				s.knots[0] = s.knots[0].Add(a.Mul(piece[0]))
			}
			s.knots[cell+1] = s.knots[cell+1].Add(a.Mul(pieces[i][0]))
			if cell%2 == 1 {
				piece = pieces[i]
			}
			for k, power := range piece[2:] {
				s.bubbles[cell][k] = s.bubbles[cell][k].Sub(a.Mul(power))
			}
		}
	}
	return s
}

// has reports whether the coefficient of a cell's bubble is more than negligible.
func (s chords) has(cell, k int, negligible float64) bool {
	return s.bubbles[cell][k].Mag() > negligible
}

// weight returns about the most that a cell makes of one product's error.
func (s chords) weight() float64 {
	largest := 0.0
	for _, cell := range s.bubbles {
		sum := 0.0
		for k, a := range cell {
			sum = interval.AddProductUp(sum, float64(k+1), a.Mag())
		}
		largest = max(largest, sum)
	}
	return largest
}

// grid holds the neurons that all splines of one signal z share.
type grid struct {
	circuit *Circuit
	right   Hinges     // relu(z - cell), by cell
	bubbles [][]Signal // by cell, if needed: u - u^k there, and 0 on the other cells
}

// newGrid leaves out the bubbles that are not needed, which would count towards the limits.
func (c *Circuit) newGrid(z Signal, cells, degree int, tolerance float64, needed func(cell, k int) bool) grid {
	bubbles := c.bubbles(c.zigzag(z, cells), degree, tolerance)
	// Hinges that came earlier would have to be carried beside the multiplications.
	defer c.NotBefore(c.floor)
	c.NotBefore(max(c.floor, Sum(bubbles...).Level()))
	hinges := make([]Hinge, cells)
	for cell := range hinges {
		hinges[cell].Knot = float64(cell)
	}
	// For a neuron z below 2^precision, z - cell is exact, or negative and erased.
	a := rounds
	if z.isNeuron() && z.Reach().Hi < 1/c.Type().Roundoff() {
		a = exact
	}
	g := grid{c, c.hinges(z, a, hinges), make([][]Signal, cells)}
	for cell := range cells {
		g.bubbles[cell] = make([]Signal, len(bubbles))
		var picked []int
		for k := range bubbles {
			if needed(cell, k) {
				picked = append(picked, k)
			}
		}
		var distance Signal // from z to the cell
		if cell > 0 && len(picked) > 0 {
			distance = c.Relu(z.Neg().Shift(float64(cell)))
		}
		if cell+1 < cells {
			distance = distance.Add(Hinges{z: z, hinges: g.right.hinges[cell+1:][:1]}.Combine(1))
		}
		// Off the cell, u - u^k <= min(u, (k-1)(1-u)) <= (k-1) distance, so the target is
		// 0. The ideal bubble is at most 1, so the ideal neuron is 0 at distance 1/2.
		for _, i := range picked {
			g.bubbles[cell][i] = c.Relu(bubbles[i].Sub(distance.Scale(float64(max(2, i+1)))))
		}
	}
	return g
}

// zigzag returns the distance from z, which lies in [0, cells], to the nearest even
// integer. Each fold reflects the upper half of the range in a power of two.
func (c *Circuit) zigzag(z Signal, cells int) Signal {
	for fold := bits.Len(uint(cells-1)) - 1; fold >= 0; fold-- {
		z = c.Hinges(z, Hinge{}, Hinge{Knot: math.Ldexp(1, fold)}).Combine(1, -2)
	}
	return c.rectified(z)
}

// bubbles returns the neurons u - u^k for k = 2..degree, each ideally at most u.
func (c *Circuit) bubbles(u Signal, degree int, tolerance float64) []Signal {
	powers := []Signal{1: u}
	var bubbles []Signal
	for k := 2; k <= degree; k++ {
		var power Signal
		if k%2 == 0 {
			power = c.Square(powers[k/2], tolerance)
		} else {
			power = c.Multiply(powers[k/2], powers[k/2+1], tolerance)
		}
		powers = append(powers, c.Relu(power))
		bubbles = append(bubbles, c.Relu(u.Sub(powers[k])))
	}
	return bubbles
}

// spline returns s, less the bubbles whose coefficients are negligible.
func (g grid) spline(s chords, negligible float64) Signal {
	bends := make([]interval.Interval, len(s.bubbles))
	var slope interval.Interval
	for cell := range bends {
		next := s.knots[cell+1].Sub(s.knots[cell])
		bends[cell], slope = next.Sub(slope), next
	}
	line := g.right.CombineEnclosed(bends...).Plus(s.knots[0]).Narrow(interval.Hull(s.knots))
	if len(g.bubbles[0]) == 0 {
		return line
	}
	// At most two cells lie within 1/2 of z. The others add 0 to target and ideal alike.
	parts := []Signal{g.circuit.Store(line)}
	var err, previous float64
	for cell, coefficients := range s.bubbles {
		own := 0.0
		for k, a := range coefficients {
			if !s.has(cell, k, negligible) {
				own = interval.AddUp(own, a.Mag()) // a bubble is at most 1
				continue
			}
			parts = append(parts, g.bubbles[cell][k].Times(a))
			own = interval.AddProductUp(own, a.Mag(), g.bubbles[cell][k].err)
		}
		err, previous = max(err, interval.AddUp(previous, own)), own
	}
	return Sum(parts...).Retarget(err)
}
