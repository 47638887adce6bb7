package fit

import (
	"context"
	"errors"
	"math"
	"sync"

	"github.com/relu2onnx/relu2onnx/build/internal/block"
	"github.com/relu2onnx/relu2onnx/build/internal/compile"
	"github.com/relu2onnx/relu2onnx/build/internal/curve"
	"github.com/relu2onnx/relu2onnx/build/internal/dense"
	"github.com/relu2onnx/relu2onnx/build/internal/unary"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/internal/maths/polyline"
	"github.com/relu2onnx/relu2onnx/network"
)

// factor is the interpolant of values along one axis.
type factor struct {
	axis   int
	values []float64

	// A certificate states the samples, from which the values come, or else an output of the table.
	samples []float64
	column  int
}

// These are empirical.
const (
	// factorSteps is about the nonzeros that a factor saves for a tolerance e times as large.
	factorSteps = 20
	// A table of package unary takes so many nonzeros, and ReLUs, at the very least.
	minTableNonzeros, minTableRelus = 40, 12
	// carrying is about the nonzeros that it takes to carry another output past such a table.
	carrying = 4
)

// method designs a factor as a broken line or as a table of package unary, whichever is smaller.
func (d *division) method(p *profile) compile.Method {
	carried := 0
	if d.flat { // with lines alone there is one hidden layer
		carried = carrying * max(len(d.outputs)-compile.MostSiblings, 0)
	}
	return compile.Method{Price: compile.Price{Steps: factorSteps}, Design: func(ctx context.Context, order compile.Order) (*compile.Design, error) {
		size := dense.Largest(p.values)
		order.Tolerance = min(max(order.Tolerance, order.Type.Roundoff()*size), 0x1p20*size)
		return choice{p.on(order.X), order, carried, d.isNoisy(p, order.Tolerance)}.design(ctx)
	}}
}

// isNoisy reports whether a factor turns at every few points, and has so many like it that a full search for
// each would take long. Noise turns at two points in three.
func (d *division) isNoisy(p *profile, tolerance float64) bool {
	const few, many, pointsPerTurn = 8, 200, 3 // empirical
	turns := inflections(p.axis, p.values, tolerance)
	return len(d.factors) > 1 && turns >= few && turns*pointsPerTurn >= len(p.axis) && turns*len(d.factors) >= many
}

// choice is that between the two designs of a profile.
type choice struct {
	*profile
	order   compile.Order
	carried int
	noisy   bool
}

// lineCost returns what a broken line adds: for each kink a weight, and its part of a hinge.
func (c choice) lineCost(kinks float64) float64 {
	if c.order.Goal.Relus {
		return kinks / float64(c.order.Siblings)
	}
	return kinks * (1 + 2/float64(c.order.Siblings))
}

func (c choice) tableCost(size network.Measures) float64 {
	if c.order.Goal.Relus {
		return float64(size.Relus + c.carried)
	}
	return float64(size.Nonzeros + c.carried)
}

// design returns the smaller way to come within the tolerance, or else the closer. Drawing a spline
// takes samples, and a table takes a search, so each waits until it is known to have a chance.
func (c choice) design(ctx context.Context) (*compile.Design, error) {
	tolerance, kinks := c.order.Tolerance, c.estimateKinks(c.order.Tolerance)
	draw := sync.OnceValues(func() (*compile.Design, error) { return c.line(ctx) })
	isGood := func(line *compile.Design, rival float64) bool {
		return line.Spent-line.Error <= tolerance && c.lineCost(float64(line.Size.Nonzeros)) <= rival
	}
	if least := c.tableCost(network.Measures{Nonzeros: minTableNonzeros, Relus: minTableRelus}); c.lineCost(kinks) <= least {
		line, err := draw()
		if err == nil && isGood(line, least) {
			return line, nil
		}
		if err == nil {
			kinks = float64(line.Size.Nonzeros)
		}
	}
	rival := 0.0
	if c.noisy {
		// Empirical, in tolerances: a table rounds some ten times as much as a line, and the factors are all alike.
		const ruinsTables, ruinsAll = 1.0 / 12, 16
		switch noise := c.leastRounding(kinks); {
		case noise > ruinsAll*tolerance && !c.order.For.IsExact():
			return nil, &unary.UnreachableError{Tolerance: tolerance, Best: noise}
		case noise > ruinsTables*tolerance:
			if line, err := draw(); err == nil {
				return line, nil
			}
		}
		const unshared = 1.15 // empirical: the lines of noise have fewer hinges in common
		rival = unshared * c.lineCost(kinks)
	}
	table, err := c.table(ctx, rival)
	missed, isMissed := errors.AsType[*unary.UnreachableError](err)
	if err != nil && !isMissed && !errors.Is(err, block.ErrOverflow) {
		return nil, err
	}
	meets := table != nil && table.Spent <= tolerance
	if meets && c.tableCost(table.Size) < c.lineCost(kinks) {
		return table, nil
	}
	line, err := draw()
	switch {
	case isMissed && !missed.Limited && errors.Is(err, errTooManyKnots): // the profile is smooth, so rounding is the cause
		return nil, missed
	case table == nil:
		return line, err
	case err == nil && (meets && isGood(line, c.tableCost(table.Size)) || !meets && tolerance+line.Spent-line.Error < table.Spent):
		return line, nil
	}
	return table, ctx.Err()
}

// leastRounding estimates that of a line with so many kinks, summed in the best groups. It errs low, since a
// spline bends more than its chords.
func (c choice) leastRounding(kinks float64) float64 {
	var chords curve.Line
	for _, j := range c.joints {
		chords.Points = append(chords.Points, j.point())
	}
	return 2 * math.Sqrt(kinks) * oneRounding(chords, c.order.Type)
}

// line returns the design of a broken line. Its Nonzeros are its kinks.
func (c choice) line(ctx context.Context) (*compile.Design, error) {
	drawn, err := c.brokenLine(ctx, c.order.Tolerance, c.order.Siblings == 1)
	if err != nil {
		return nil, err
	}
	kinks, line := len(drawn.Points)-2, polyline.Through(drawn.Points)
	group, noise := grouping(drawn, c.order.Type, c.order.Tolerance/2)
	d := &compile.Design{Spent: drawn.Error + noise, Error: drawn.Error, Size: network.Measures{Nonzeros: kinks}, Description: "a broken line with " + compile.CountOf(kinks, "kink")}
	if kinks > 0 {
		d.Line, d.Group = &line, group
		return d, nil
	}
	d.Wire = func(_ *block.Circuit, z block.Signal) (block.Signal, error) {
		return z.Plus(line.Knots[0].Neg()).Times(line.Slopes[0]).Plus(line.Values[0]).Retarget(drawn.Error), nil
	}
	return d, nil
}

// table returns a design if the profile is near enough to a smooth function. Where rounding
// puts the tolerance out of reach, it settles for what can be had, unless it has a rival to beat.
func (c choice) table(ctx context.Context, rival float64) (*compile.Design, error) {
	const furthest = 1 << 8 // times the tolerance; empirical
	smooth, miss := c.standIn(c.order.Tolerance)
	if smooth == nil {
		return nil, nil
	}
	options := c.order.Options
	options.Tolerance, options.Effort = interval.SubDown(options.Tolerance, miss), 0
	useful := furthest * c.order.Tolerance
	if options.Rival = rival; rival > 0 {
		useful = 0
	}
	return compile.Loosen(options, useful, func(options unary.Options) (*compile.Design, error) {
		plan, err := unary.DesignFunc(ctx, smooth, c.side(), options)
		if err != nil {
			return nil, err
		}
		return compile.TableDesign(plan, miss), nil
	})
}

// grouping returns how many of a line's hinges to sum at a time, for rounding to stay near
// what is allowed, and an estimate of that rounding. A sum of n terms rounds n times, each
// time by a part of its terms' total size, and so does the sum of the groups.
func grouping(line curve.Line, dtype network.Type, allowed float64) (group int, noise float64) {
	const longest = 1 << 12
	unit, count := oneRounding(line, dtype), float64(len(line.Points))
	size := min(math.Floor(max(allowed/unit, 1+math.Sqrt(count))), longest)
	return int(size), float64(unit * (min(size, count) + count/size))
}

// oneRounding estimates that of a sum as large as all the line's hinges.
func oneRounding(line curve.Line, dtype network.Type) float64 {
	first, last := line.Points[0], line.Points[len(line.Points)-1]
	total := 0.0
	for i, p := range line.Points[1 : len(line.Points)-1] {
		total = math.FMA(line.Slope(i+1).Sub(line.Slope(i)).Mag(), min(p.X-first.X, last.X-p.X), total)
	}
	return max(total*dtype.Roundoff()/2, 0x1p-1000)
}
