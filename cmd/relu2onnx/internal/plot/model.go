package plot

import (
	"context"
	"fmt"
	"math"
	"strings"

	"gonum.org/v1/plot"

	"github.com/relu2onnx/relu2onnx/claim"
	"github.com/relu2onnx/relu2onnx/internal/base/progress"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/network"
)

// Model is a network beside what it is claimed to approximate.
type Model struct {
	Network *network.Network
	Claim   *claim.Claim
	Target  claim.Target
}

// Draw returns the target, the network and the error against the bound for one
// input, and a heat map of the error for two. Inputs that the box fixes do not count.
func (m Model) Draw(ctx context.Context) (Picture, error) {
	var free []int
	for i, side := range m.Claim.Box {
		if !side.IsPoint() {
			free = append(free, i)
		}
	}
	switch len(free) {
	case 1:
		return m.curves(ctx, free[0])
	case 2:
		return m.heatMap(ctx, free[0], free[1])
	}
	return Picture{}, fmt.Errorf("%d inputs vary in the box, and a picture can show 1 or 2", len(free))
}

// titledPanel returns empty axes under the name of the target.
func (m Model) titledPanel(x, y string) *plot.Plot {
	if m.Claim.Source == nil {
		return newPanel(strings.Join(m.Claim.Target, ",  "), x, y)
	}
	source := *m.Claim.Source
	source.Reading = "" // it needs a line of its own
	panel := newPanel(source.String(), x, y)
	if reading := m.Claim.Source.Reading; reading != "" {
		panel.Title.Text += "\n" + shorten("read "+reading)
	}
	return panel
}

// sample holds points and, for each, one value of the target and of the network for
// each output, row by row.
type sample struct{ x, target, network []float64 }

// sample evaluates at count points. place gives the position of a point along a side
// of the box, from 0 to 1.
func (m Model) sample(ctx context.Context, count int, place func(point, side int) float64) (sample, error) {
	const batch = 1024
	t, inputs, outputs := m.Network.Type(), m.Network.Inputs(), m.Network.Outputs()
	s := sample{x: make([]float64, count*inputs), target: make([]float64, count*outputs)}
	stage := progress.Start(ctx, "sampling", count)
	for first := 0; first < count; first += batch {
		last := min(first+batch, count)
		for point := first; point < last; point++ {
			if err := ctx.Err(); err != nil {
				return sample{}, err
			}
			x := s.x[point*inputs:][:inputs]
			for i, side := range m.Claim.Box {
				at := place(point, i)
				x[i] = min(max(t.Round(side.Lo*(1-at)+side.Hi*at), t.RoundUp(side.Lo)), t.RoundDown(side.Hi))
			}
			if err := m.Target.Eval(x, s.target[point*outputs:][:outputs]); err != nil {
				return sample{}, err
			}
		}
		y, err := m.Network.Evaluate(s.x[first*inputs : last*inputs])
		if err != nil {
			return sample{}, err
		}
		s.network = append(s.network, y...)
		stage.Add(last - first)
	}
	for i, y := range s.network {
		if !(math.Abs(y) < largest && math.Abs(s.target[i]) < largest) {
			return sample{}, fmt.Errorf("at %v the network gives %g and the target %g, which a picture cannot show",
				s.x[i/outputs*inputs:][:inputs], y, s.target[i])
		}
	}
	return s, nil
}

// hasBands reports whether the claim has a tolerance that holds for a runtime, whose outputs are what is drawn.
func (m Model) hasBands() bool { return !m.Claim.Tolerance.IsZero() && !m.Claim.For.IsExact() }

// miss returns the i-th difference of network and target in a sample. With a tolerance it is in units of that
// output's band at that point, so that all share one scale.
func (m Model) miss(s sample, i int) float64 {
	miss := s.network[i] - s.target[i]
	if !m.hasBands() || miss == 0 {
		return miss
	}
	width := m.Claim.Band(i % m.Network.Outputs()).Width(interval.Point(s.target[i])).Hi
	return min(max(miss/width, -largest), largest)
}

// limits returns the label of the misses, the interval in which they are claimed to lie, and its label.
func (m Model) limits() (quantity string, allowed interval.Interval, name string) {
	if m.hasBands() {
		return "(network − target) / tolerance", m.Claim.Band(0).Allowed(), shorten("band: " + m.Claim.Tolerance.String())
	}
	return "network − target", interval.Symmetric(min(m.Claim.Bound, largest)), fmt.Sprintf("bound, about %.3g", m.Claim.Bound)
}

// largest keeps the axes' own arithmetic finite.
const largest = 1e300

// jitter returns a fraction that is spread evenly over the points. A regular grid
// would keep meeting a sawtooth at the same phase, and hide its error.
func jitter(point, side int) float64 {
	_, fraction := math.Modf(float64(point) * math.Sqrt(float64(2+side)+0.5))
	return fraction
}
