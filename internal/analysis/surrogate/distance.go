package surrogate

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/analysis/program"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// FarError names a point at which a surrogate is not shown to be as near its source as it says.
type FarError struct{ At []float64 }

func (e *FarError) Error() string {
	return fmt.Sprintf("it is not shown to be within its distance at %v", e.At)
}

// These are empirical.
const (
	// maxCuts limits those in a row after the source's own. Only a goal with no room to spare takes so many.
	maxCuts = 200
	// Terms that are no more than this share of the goal are dropped, to make the small cells quick.
	negligibleShare = 1.0 / 512
	// The work of a small cell, besides its coefficients and hinges, and of each of those.
	workPerCell, workPerTerm = 200, 8
)

// hinge is weight * relu(bias + slopes . x).
type hinge struct {
	weight, bias float64
	slopes       [MaxInputs]float64
}

// search bounds the distance for one output.
type search struct {
	*Source
	ctx    context.Context
	left   *int64 // the work that the proof may still do
	output int
	goal   float64

	// The surrogate is the last value of rest, which is a polynomial between the lines' knots, plus the hinges.
	rest      *expander
	restWork  int64
	lineKnots [MaxInputs][]float64
	hinges    []hinge
	// reach is the sum over the hinges of |weight| (|bias| + sum |slope| (|mid| + rad)), or more, on any cell.
	reach float64

	levels  [maxCuts + 2]level
	relaxed taylor
	largest float64 // of the bounds on the cells that are done
}

// level is the state of one cell in a line of ever smaller ones.
type level struct {
	difference taylor   // the source less the surrogate, but for these hinges
	undecided  []*hinge // whose kinks may cross the cell
}

// distance bounds that between an output of the source and the operation of a node, if it can do so within the goal.
// The nodes' weights are points.
func (s *Source) distance(ctx context.Context, nodes []program.Node, v, output int, goal float64, left *int64) (float64, error) {
	const restDegree = 2
	f := &search{Source: s, ctx: ctx, left: left, output: output, goal: goal, relaxed: s.newTaylor()}
	rest := nodes[v]
	rest.Terms = slices.DeleteFunc(slices.Clone(rest.Terms), func(t program.Term) bool { return f.takeHinge(nodes, t) })
	nodes = append(nodes[:v:v], rest)
	f.rest = newExpander(s.basis, min(restDegree, s.order), nodes, v)
	f.restWork = expansionWork(newBasis(s.inputs, f.rest.degree), nodes, f.rest.needed)
	for _, u := range f.rest.needed {
		if n := &nodes[u]; n.Op == program.Apply && n.Args[0] < s.inputs {
			for _, knot := range n.Function.Line.Knots {
				f.lineKnots[n.Args[0]] = append(f.lineKnots[n.Args[0]], knot.Lo)
			}
		}
	}
	for a, knots := range f.lineKnots {
		slices.Sort(knots)
		f.lineKnots[a] = slices.Compact(knots)
	}
	for i := range f.levels {
		f.levels[i].difference = s.newTaylor()
	}
	err := f.cover(&s.root)
	return f.largest, err
}

// takeHinge notes a term if it is a hinge, and reports whether it is.
func (f *search) takeHinge(nodes []program.Node, t program.Term) bool {
	n := &nodes[t.Value]
	if n.Function != relu {
		return false
	}
	z := &nodes[n.Args[0]]
	if z.Op != program.Sum || len(z.Products) > 0 || slices.ContainsFunc(z.Terms, func(t program.Term) bool { return t.Value >= f.inputs }) {
		return false
	}
	h := hinge{weight: t.Weight.Lo, bias: z.Bias.Lo}
	size := math.Abs(h.bias)
	for _, t := range z.Terms { // no two have the same value
		h.slopes[t.Value] = t.Weight.Lo
		size = interval.AddProductUp(size, t.Weight.Mag(), 3*f.box[t.Value].Mag())
	}
	// The least size covers underflow in the argument, which the weight may magnify.
	f.hinges, f.reach = append(f.hinges, h), interval.AddProductUp(f.reach, math.Abs(h.weight), max(size, 0x1p-500))
	return true
}

func (f *search) spend(work int64) error {
	const between = 22 // bits of work between looks at the context
	before := *f.left
	if *f.left -= work; *f.left < 0 {
		return errTooLarge
	}
	if before>>between != *f.left>>between {
		return f.ctx.Err()
	}
	return nil
}

func (f *search) far(c *cell) error { return &FarError{slices.Clone(c.mid[:f.inputs])} }

// cover descends to the regions on which the source's remainder is small.
func (f *search) cover(r *region) error {
	work := f.work
	if f.output > 0 { // the first has paid for most regions
		work /= int64(f.outputs)
	}
	if err := f.spend(work); err != nil {
		return err
	}
	switch f.open(r); {
	case r.isFine(f.output, f.goal):
		top := &f.levels[0].difference
		top.start(interval.Interval{})
		top.add(interval.Point(1), &r.outputs[f.output]) // which is exact
		return f.divide(&r.cell, 0)
	case r.parts == nil:
		return f.far(&r.cell)
	}
	if err := f.cover(&r.parts[0]); err != nil {
		return err
	}
	return f.cover(&r.parts[1])
}

// descend cuts a cell, and goes on with each part.
func (f *search) descend(c *cell, depth, axis int, at float64, next func(*search, *cell, int) error) error {
	if depth == maxCuts {
		return f.far(c)
	}
	parts := c.cut(axis, at)
	for i := range parts {
		difference := &f.levels[depth+1].difference
		difference.restrict(&f.levels[depth].difference, c, &parts[i], axis)
		difference.shorten(negligibleShare * f.goal)
		if err := f.spend(workPerCell + workPerTerm*int64(len(difference.coefficients))); err != nil {
			return err
		}
		if err := next(f, &parts[i], depth+1); err != nil {
			return err
		}
	}
	return nil
}

// divide cuts a cell at the lines' knots, and subtracts all of the surrogate but its hinges.
func (f *search) divide(c *cell, depth int) error {
	if axis, at, found := middleKnot(&f.lineKnots, c); found {
		return f.descend(c, depth, axis, at, (*search).divide)
	}
	if err := f.spend(f.restWork); err != nil {
		return err
	}
	f.rest.expand(c)
	own := &f.levels[depth]
	own.difference.add(interval.Point(-1), &f.rest.values[len(f.rest.values)-1])
	own.difference.raise(1)
	own.difference.settle(4)
	own.undecided = own.undecided[:0]
	for i := range f.hinges {
		own.undecided = append(own.undecided, &f.hinges[i])
	}
	return f.bound(c, depth, own.undecided)
}

// refine is bound for a part of the cell before.
func (f *search) refine(c *cell, depth int) error {
	return f.bound(c, depth, f.levels[depth-1].undecided)
}

// bound halves a cell until the difference meets the goal. It has yet to take in the given hinges.
//
// A hinge's argument is z = m + s, where s is linear in the coordinates and |s| <= r. If m >= r its relu is z,
// and if m <= -r it is 0. Otherwise the chord has the slope k = (m + r)/(2r), and
//
//	relu(z) - k z  lies in  [0, g],   g = k (r - m).
//
// All this is rounded to nearest. A relu has slopes of at most 1, so an error in m, s or r moves it no
// further, and one in k or g costs as large a share of |m| + r. The sizes of all that is added are thus
// within twice the reach, and lost covers their rounding.
func (f *search) bound(c *cell, depth int, hinges []*hinge) error {
	if err := f.spend(workPerTerm * int64(len(hinges)*(f.inputs+1))); err != nil {
		return err
	}
	var (
		own        = &f.levels[depth]
		difference = &own.difference
		linear     = difference.coefficients[:1+f.inputs]
		chords     [1 + MaxInputs]float64
		widths     [MaxInputs]float64 // what each side adds to the overestimate
		gaps       float64
		atMiddle   float64 // of the undecided hinges
	)
	undecided := own.undecided[:0]
	for _, h := range hinges {
		var s [MaxInputs]float64
		m, r := h.bias, 0.0
		for a := range f.inputs {
			s[a] = h.slopes[a] * c.rad[a]
			m, r = m+float64(h.slopes[a]*c.mid[a]), r+math.Abs(s[a])
		}
		switch {
		case m <= -r:
		case m >= r:
			linear[0] -= float64(h.weight * m)
			for a := range f.inputs {
				linear[1+a] -= float64(h.weight * s[a])
			}
		default:
			share := h.weight * ((m + r) / (2 * r))
			halfGap := float64(share * (r - m) / 2)
			chords[0] += float64(share*m) + halfGap
			for a := range f.inputs {
				chords[1+a] += float64(share * s[a])
				widths[a] += float64(math.Abs(halfGap*s[a]) / r)
			}
			gaps, atMiddle = gaps+math.Abs(halfGap), atMiddle+float64(h.weight*max(m, 0))
			undecided = append(undecided, h)
		}
	}
	own.undecided = undecided
	difference.size += float64(2 * f.reach)
	difference.settle(len(hinges) + 4*MaxInputs + 16)

	relaxed := &f.relaxed
	relaxed.start(interval.Interval{})
	relaxed.add(interval.Point(1), difference)
	for i := range min(len(linear), len(relaxed.coefficients)) {
		relaxed.coefficients[i] -= chords[i]
	}
	relaxed.remainder, relaxed.size = relaxed.remainder+gaps, relaxed.size+float64(2*f.reach)
	relaxed.settle(len(hinges) + 4*MaxInputs + 16)
	if most := relaxed.bounds().Mag(); most <= f.goal {
		f.largest = max(f.largest, most)
		return nil
	}

	for i := len(linear); i < len(difference.coefficients); i++ {
		for a, e := range f.monomials[i][:f.inputs] {
			widths[a] += float64(math.Abs(difference.coefficients[i]) * float64(e) / 2)
		}
	}
	for a := range f.inputs { // so that the middle comes near a point that is too far
		widths[a] += float64(math.Abs(relaxed.slope(a)) / 16)
	}
	axis := c.widest(widths[:f.inputs])
	if axis < 0 || !(math.Abs(difference.coefficients[0]-atMiddle)+difference.remainder < f.goal) { // no part has a smaller remainder
		return f.far(c)
	}
	return f.descend(c, depth, axis, c.mid[axis], (*search).refine)
}

// slope returns the coefficient of a coordinate.
func (f *taylor) slope(axis int) float64 {
	if f.degree == 0 {
		return 0
	}
	return f.coefficients[1+axis]
}
