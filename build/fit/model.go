package fit

import (
	"context"
	"math"

	"github.com/relu2onnx/relu2onnx/internal/progress"
	"github.com/relu2onnx/relu2onnx/table"
)

// model is a table written in factors, and the plan for its network. How it shares out the
// tolerance is heuristic.
type model struct {
	fitter
	outputs []*output
	factors []*factor // in the order of their first use
}

// model divides the table and designs its factors. What then remains of the tolerance is
// for the products.
func (f fitter) model(ctx context.Context, tolerance float64) (*model, error) {
	m := &model{fitter: f}
	// What is small at the grid's points can be larger between them, most of all where a
	// spline's steps are uneven.
	const attempts = 6
	for attempt, aim := 1, tolerance/3; ; attempt++ {
		excess, err := m.divide(ctx, tolerance, aim)
		if err != nil {
			return nil, err
		}
		if excess <= 1 || attempt == attempts {
			return m, m.design(ctx)
		}
		aim /= 2 * min(excess, 0x1p20)
	}
}

// divide finds nodes that aim at a distance from the table's values. It returns the largest
// ratio of a residual to what it may be, among those that a closer aim could reduce.
func (m *model) divide(ctx context.Context, tolerance, aim float64) (excess float64, err error) {
	m.outputs = nil
	aims, least := make([]float64, len(m.Values)), math.Inf(1)
	for j, values := range m.Values {
		// No output can be trusted beyond its last few places.
		floor := max(float64(16*m.dtype.Roundoff()*largest(values)), m.dtype.Tiny(), 0x1p-300)
		aims[j] = max(aim, floor)
		o, err := m.separate(ctx, values, aims[j])
		if err != nil {
			return 0, err
		}
		o.left, least = max(tolerance, floor), min(least, aims[j])
		m.outputs = append(m.outputs, o)
	}
	if m.products() > 0 {
		byAxis := make([][]*form, len(m.Axes))
		for _, o := range m.outputs {
			for f := range o.forms {
				if f.parts != nil {
					byAxis[f.axis] = append(byAxis[f.axis], f)
				}
			}
		}
		for _, forms := range byAxis {
			share(ctx, forms, least/4)
		}
	}
	for j, o := range m.outputs {
		if err := m.prove(ctx, o); err != nil {
			return 0, err
		}
		if aims[j] == aim {
			excess = max(excess, 2*o.residual/o.left)
		}
		o.left = max(o.left-o.residual, o.left/4)
	}
	return excess, nil
}

func (m *model) products() (count int) {
	for _, o := range m.outputs {
		count += o.countProducts()
	}
	return count
}

// design gives each factor an equal part of what its outputs have left, and passes on what
// it does not use.
func (m *model) design(ctx context.Context) error {
	weights := map[*factor][]float64{}       // how much of its error reaches each output
	users := make([]float64, len(m.outputs)) // the parts that are yet to be given out
	siblings := make([]int, len(m.Axes))
	for j, o := range m.outputs {
		for f := range o.forms {
			for _, p := range f.parts {
				if weights[p.factor] == nil {
					weights[p.factor], m.factors = make([]float64, len(m.outputs)), append(m.factors, p.factor)
					siblings[f.axis]++
				}
				if weights[p.factor][j] == 0 {
					users[j]++
				}
				weights[p.factor][j] = math.FMA(f.weight, math.Abs(p.coefficient), weights[p.factor][j])
			}
		}
		// A product's size grows only with the logarithm of its accuracy, so each counts for
		// half a factor, and all together for no more than the factors.
		products := float64(o.countProducts())
		users[j] += min(users[j], float64(products/2))
	}
	stage := progress.Start(ctx, "fitting the table", len(m.factors))
	total, limit := 0, MaxWeights
	if m.Rule == table.Cubic {
		limit = MaxCubicWeights
	}
	for done, f := range m.factors {
		// The first few factors tell of a hopeless job long before the limit itself does.
		const few = 4
		if total > limit || done >= few && total/done > 2*limit/len(m.factors) {
			return tooManyWeights(limit)
		}
		tolerance := math.Inf(1)
		for j, weight := range weights[f] {
			if weight > 0 {
				tolerance = min(tolerance, m.outputs[j].left/(users[j]*weight))
			}
		}
		if err := f.design(ctx, m.fitter, tolerance, min(siblings[f.axis], batch)); err != nil {
			return err
		}
		for j, weight := range weights[f] {
			if weight > 0 {
				m.outputs[j].spend(float64(weight*f.spent()), users[j])
				users[j]--
			}
		}
		total += f.weights()
		stage.Add(1)
	}
	return ctx.Err()
}

// spend takes an error from what is left for so many users. If rounding has made it larger
// than all of that, it is no use for the others to be far more accurate, and it is slow.
func (o *output) spend(err, users float64) {
	if err > 2*o.left {
		o.left = max(o.left, float64(err*users)/4)
	} else {
		o.left = max(o.left-err, o.left/64)
	}
}
