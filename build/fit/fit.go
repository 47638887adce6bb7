package fit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/relu2onnx/relu2onnx/build/internal/block"
	"github.com/relu2onnx/relu2onnx/build/internal/compile"
	"github.com/relu2onnx/relu2onnx/build/internal/dense"
	"github.com/relu2onnx/relu2onnx/build/internal/distil"
	"github.com/relu2onnx/relu2onnx/build/internal/relative"
	"github.com/relu2onnx/relu2onnx/build/spec"
	"github.com/relu2onnx/relu2onnx/internal/analysis/grid"
	"github.com/relu2onnx/relu2onnx/internal/analysis/surrogate"
	"github.com/relu2onnx/relu2onnx/internal/limits"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/network"
)

// The limits on the work of a fit.
const (
	MaxKnots    = 1 << 18 // in one function of one input
	MaxProducts = 1 << 12 // for one output
	// MaxAllProducts limits those of all outputs. At fine tolerances so many take near 2 GB as ONNX.
	MaxAllProducts = 1 << 15
	// MaxWork limits the number of products that span a table, times its number of points.
	MaxWork = 1 << 27
	// maxCubicWeights limits a network under a cubic rule, whose functions take far longer to design.
	maxCubicWeights = 1 << 22
)

var errThinOut = errors.New("raise eps above the table's noise, or thin it out")

func tooDetailed(what string, limit int) error {
	return &limits.TooLargeError{What: what, Limit: int64(limit), Remedy: errThinOut}
}

// Table builds the network of a lookup table. The claim's box is the span of the grid,
// rounded outward to the network's type.
type Table struct{ Lookup *grid.Lookup }

// Goal implements [spec.Builder].
func (t Table) Goal() (spec.Goal, error) {
	if t.Lookup == nil || t.Lookup.Grid == nil || t.Lookup.Interpolant == nil {
		return spec.Goal{}, errors.New("the table is missing: read one with table.Load, or make one with table.NewLookup")
	}
	var sides []formula.Side
	for _, span := range t.Lookup.Box() {
		sides = append(sides, formula.Side{Lo: formula.Float(span.Lo), Hi: formula.Float(span.Hi)})
	}
	domain, err := formula.NewDomain(sides...)
	return spec.Goal{Domain: domain, Original: t.Lookup}, err
}

// Solve implements [spec.Builder].
func (t Table) Solve(ctx context.Context, r spec.Request) (*spec.Result, error) {
	ctx = cmp.Or(ctx, context.Background())
	if _, err := t.Goal(); err != nil {
		return nil, err
	}
	if err := cmp.Or(r.Validate(), r.Tolerance.Fits(t.Lookup.Outputs())); err != nil {
		return nil, err
	}
	f := fitter{Lookup: t.Lookup, dtype: r.Type}
	for _, side := range t.Lookup.Box() {
		f.box = append(f.box, interval.Interval{Lo: r.Type.RoundDown(side.Lo), Hi: r.Type.RoundUp(side.Hi)})
	}
	problem := block.ProblemOn(r, f.Variables, f.box)
	f.looseness, problem.Source = problem.Looseness, t.Lookup.Source()
	if !interval.AllFinite(f.box) {
		return nil, &spec.UnreachableError{Eps: problem.Eps, Best: math.Inf(1), Type: r.Type}
	}
	if err := f.refuseJumps(func(r grid.Repeat) float64 {
		band := problem.Asked.Band(r.Output)
		return band.Width(r.Range).Lo * band.Allowed().Rad()
	}); err != nil {
		return nil, err
	}
	if problem.Asked.IsRelative() {
		return relative.Job{Request: r, Problem: problem, Target: t.Lookup, Absolute: t}.Solve(ctx)
	}
	if err := f.checkResolution(problem.Eps); err != nil {
		return nil, err
	}
	for k, values := range f.Values {
		if len(f.Axes) == 1 && inflections(f.Axes[0], values, max(problem.Eps*f.looseness(k), f.floor(values))) > MaxKnots {
			return nil, errTooManyKnots
		}
	}
	if f.Rule == grid.Cubic {
		problem.MaxWeights = min(problem.MaxWeights, maxCubicWeights)
	}
	var forecast forecast
	if len(f.Axes) == 1 { // its one design is as near the table as any surrogate
		problem.Skip |= spec.Distillation
	} else {
		forecast = f.forecast(problem.Limit())
		problem.Skip |= forecast.useless(problem)
	}
	divide := sync.OnceValues(func() (*division, error) { return f.divide(ctx, problem.Limit()) })
	result, err := distil.Contest{
		Problem: problem, Original: t.Lookup, Box: t.Lookup.Box(),
		Open:   func(box formula.Box) (*surrogate.Source, error) { return surrogate.OfTable(t.Lookup, box) },
		Direct: func(c *compile.Compiler) (*compile.Outcome, error) { return f.compile(ctx, c, problem, divide) },
		Least: func(*compile.Compiler) (direct, mesh int) {
			products := 0
			if d, err := divide(); err == nil {
				products = d.products()
			}
			return forecast.least(problem.Minimize, len(f.Values), products)
		},
	}.Run(ctx)
	if err != nil {
		return nil, err
	}
	result.Notes = slices.Insert(result.Notes, 0, f.describe())
	return result, nil
}

// compile returns the table's network, with a note of what it is made of. If rounding leaves the first
// division too little, it tries one with smaller residuals.
func (f fitter) compile(ctx context.Context, c *compile.Compiler, problem *block.Problem, first func() (*division, error)) (*compile.Outcome, error) {
	const finer, nearMiss = 8, 2 // empirical
	d, err := first()
	if err != nil {
		return nil, err
	}
	found, err := d.compile(ctx, c, problem.Shape())
	unreachable, ok := errors.AsType[*spec.UnreachableError](err)
	if !ok || len(f.Axes) == 1 || unreachable.Best > nearMiss*problem.Eps || d.residual <= problem.Limit()/finer/2 {
		return found, err
	}
	if d, err = f.divide(ctx, problem.Limit()/finer); err != nil {
		return nil, err
	}
	return d.compile(ctx, c, problem.Shape())
}

func (d *division) compile(ctx context.Context, c *compile.Compiler, shape spec.Shape) (*compile.Outcome, error) {
	plan, err := d.plan()
	if err != nil {
		return nil, err
	}
	found, err := c.Compile(ctx, plan, shape)
	if err == nil {
		found.Note = d.describe(found)
	}
	return found, err
}

// fitter is a table that is to be fitted in one type.
type fitter struct {
	*grid.Lookup
	dtype network.Type
	box   formula.Box

	looseness func(output int) float64 // that of the problem
}

// floor returns the least tolerance worth trying: no output can be trusted beyond its last few places.
func (f fitter) floor(values []float64) float64 {
	return max(float64(16*f.dtype.Roundoff()*dense.Largest(values)), f.dtype.Tiny(), 0x1p-300)
}

// refuseJumps refuses repeats that would leave the network too little of their tolerance.
func (f fitter) refuseJumps(tolerance func(grid.Repeat) float64) error {
	const share = 0.5 // that their range may span; the residual takes in half of that
	if f.Repeats == nil {
		return nil
	}
	gain := grid.Gain(f.Lookup, f.Box())
	return grid.RefuseJumps(f.Grid, func(r grid.Repeat) float64 { return share * tolerance(r) / gain })
}

// checkResolution refuses an eps that the last rounding of an output would use up. Only a constant
// or a broken line can go without that rounding.
func (f fitter) checkResolution(eps float64) error {
	resolution := 0.0
	for k, values := range f.Values {
		if slices.Min(values) < slices.Max(values) {
			resolution = max(resolution, f.dtype.Roundoff()*dense.Largest(values)/f.looseness(k))
		}
	}
	if eps >= resolution/2 || len(f.Axes) == 1 && f.Rule == grid.Linear {
		return nil
	}
	return &spec.UnreachableError{Eps: eps, Best: f.usualRoundings() * resolution, Type: f.dtype, Estimated: true}
}

// usualRoundings returns about how many add up in a network that is quick to find. The numbers are empirical.
func (f fitter) usualRoundings() float64 {
	switch {
	case len(f.Axes) == 1:
		return 64
	case f.Rule == grid.Linear:
		return 256
	case f.dtype == network.Float32:
		return 1024
	}
	return 1 << 17 // with fewer, cubic pieces round too much, and each factor takes thousands of quadratic ones
}

func (f fitter) describe() string {
	counts := make([]string, len(f.Axes))
	for a, axis := range f.Axes {
		counts[a] = strconv.Itoa(len(axis))
	}
	text := fmt.Sprintf("%s interpolation of %s points", f.Rule, strings.Join(counts, " x "))
	if f.Filled > 0 {
		text += fmt.Sprintf("; values filled by the rule %s: %d", f.Fill, f.Filled)
	}
	if f.Repeats != nil {
		text += fmt.Sprintf("; values whose repeats differ, all within the bound: %d", len(f.Repeats))
	}
	if f.Columns != nil {
		text += fmt.Sprintf("; outputs: %.200s", strings.Join(f.Columns, ", "))
	}
	return text
}

// describe says what the network is made of.
func (d *division) describe(found *compile.Outcome) string {
	if values := slices.Collect(maps.Values(d.factors)); len(values) == 1 && d.products() == 0 && found.Design(values[0]) != nil {
		return "method: " + found.Design(values[0]).Description
	}
	return fmt.Sprintf("functions of one input: %d; products: %d", len(d.factors), d.products())
}
