package fit

import (
	"context"
	"math"

	"github.com/relu2onnx/relu2onnx/internal/analysis/certificate"
	"github.com/relu2onnx/relu2onnx/internal/analysis/grid"
	"github.com/relu2onnx/relu2onnx/internal/analysis/program"
)

// division is a table written in factors. How it is divided is heuristic.
type division struct {
	fitter
	outputs []*node
	flat    bool // there are no products and no basis, so the outputs can read the hinges themselves

	stated  certificate.Program
	factors map[*factor]int // their values in it
	proved  *program.Program

	residual float64 // the largest that a closer aim could reduce, on the scale of the tightest output
}

// divide writes the table in factors, with residuals of about a third of the tolerance and at most half.
// What is small at the grid's points can be larger between them, most of all where a spline's steps
// are uneven, so that can take several attempts.
func (f fitter) divide(ctx context.Context, tolerance float64) (*division, error) {
	const attempts = 6
	d := &division{fitter: f}
	for attempt, aim := 1, tolerance/3; ; attempt++ {
		err := d.separateAll(ctx, aim, tolerance)
		excess := 2 * d.residual / tolerance
		if err != nil || excess <= 1 || attempt == attempts {
			return d, err
		}
		aim /= 2 * min(excess, 0x1p20)
	}
}

// separateAll finds nodes that aim at a distance from the table's values, and has them proved.
func (d *division) separateAll(ctx context.Context, aim, tolerance float64) error {
	d.outputs, d.residual = nil, 0
	aims, least := make([]float64, len(d.Values)), math.Inf(1)
	for j, values := range d.Values {
		aims[j] = max(aim*d.looseness(j), d.floor(values))
		o, err := d.separate(ctx, values, aims[j])
		if err != nil {
			return err
		}
		least = min(least, aims[j])
		d.outputs = append(d.outputs, o)
		// The first few outputs tell of a hopeless job long before the limit itself does.
		if products := d.products(); products > MaxAllProducts || j >= 3 && products/(j+1) > 2*MaxAllProducts/len(d.Values) {
			return tooDetailed("products in all", MaxAllProducts)
		}
	}
	d.share(ctx, least/4, tolerance)
	d.shorten(aims)
	if err := d.prove(ctx); err != nil {
		return err
	}
	for j, v := range d.proved.Outputs {
		if aims[j] > d.floor(d.Values[j]) {
			d.residual = max(d.residual, d.proved.Nodes[v].Distance/d.looseness(j))
		}
	}
	return nil
}

func (d *division) products() (count int) {
	for _, o := range d.outputs {
		count += o.countProducts()
	}
	return count
}

// share lets the forms of each axis use a common basis, where that seems to be smaller.
func (d *division) share(ctx context.Context, aim, tolerance float64) {
	d.flat = d.products() == 0
	byAxis := make([][]*form, len(d.Axes))
	for _, o := range d.outputs {
		for f := range o.forms {
			if f.parts != nil {
				byAxis[f.axis] = append(byAxis[f.axis], f)
			}
		}
	}
	for _, forms := range byAxis {
		if len(forms) > 1 && shareBasis(ctx, forms, aim, d.largestBasis(forms, tolerance)) {
			d.flat = false
		}
	}
}

// largestBasis returns the most factors that would be worth carrying in place of one for each form.
func (d *division) largestBasis(forms []*form, tolerance float64) int {
	most := len(forms) * 2 / 3
	if d.products() > 0 {
		return most
	}
	if d.Rule == grid.Linear {
		return 0
	}
	// Without products, broken lines share their hinges as it is. A basis is made of plans,
	// and pays only if those are smaller than the lines.
	const perKink, perPlan, perReader = 2, 150, 6 // nonzeros
	kinks := 0.0
	for _, f := range forms {
		if p, err := d.profile(f.parts[0].factor); err == nil {
			kinks += p.estimateKinks(tolerance)
		}
	}
	return int(min(float64(most), perKink*kinks/float64(perPlan+perReader*len(forms))))
}
