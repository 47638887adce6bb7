package convert

import (
	"math"
	"slices"

	"github.com/relu2onnx/relu2onnx/formula"
	"github.com/relu2onnx/relu2onnx/interval"
)

// cell is what holds on a part of the box, for all errors within the caps.
type cell struct {
	box formula.Box
	// ranges encloses the argument of each neuron, and then each output.
	ranges []interval.Interval
	// gains bounds |g_i| of the package comment, for each output and each smooth neuron.
	gains [][]float64

	axis int // along which to halve the cell, or -1
}

// probe analyses cells, one at a time.
type probe struct {
	*source
	axes   []int     // the inputs that forms follow; the rest are plain intervals
	finest []int     // by neuron, for the cache
	caps   []float64 // by neuron
	cache  lineCache

	values, sums, slopes []form // by value, by row and by neuron
	pulls                []form // by row: what an output gains from a change in its sum
	gain                 *form
}

func newProbe(s *source, axes, finest []int, caps []float64) *probe {
	forms := func(count int) []form { return newForms(count, len(axes)) }
	return &probe{
		source: s, axes: axes, finest: finest, caps: caps,
		values: forms(s.Inputs + len(s.neurons)), sums: forms(len(s.rows)), slopes: forms(len(s.neurons)),
		pulls: forms(len(s.rows)), gain: &forms(1)[0],
	}
}

func (p *probe) analyse(box formula.Box) cell {
	c := cell{box: box, ranges: p.forward(box)}
	for output := range p.passes() - 1 {
		c.gains = append(c.gains, p.backward(output))
	}
	c.axis = p.widest(box)
	return c
}

// forward encloses the sums. At one input a form allows an interval, so it holds whatever lies
// between z_i and z'_i, and the line of the derivative at that form holds their mean slope s_i.
func (p *probe) forward(box formula.Box) []interval.Interval {
	for v, side := range box {
		p.values[v].start(factorOf(side))
		p.values[v].measure()
	}
	for k, v := range p.axes {
		x := &p.values[v]
		x.axes[k], x.slack = x.slack, 0
	}
	ranges := make([]interval.Interval, len(p.rows))
	for i, r := range p.rows {
		z := &p.sums[i]
		z.sum(r.bias, r.links, p.values)
		if ranges[i] = z.bounds(); i < len(p.neurons) {
			l := p.cache.enclose(p.neurons[i].Activation.Program, ranges[i], p.finest[i])
			p.values[p.Inputs+i].through(&l[0], z, p.caps[i])
			p.slopes[i].through(&l[1], z, 0)
		}
	}
	return ranges
}

// backward bounds the gains of one output.
func (p *probe) backward(output int) []float64 {
	for i := len(p.neurons); i < len(p.rows); i++ {
		if p.pulls[i].start(factor{}); i == len(p.neurons)+output {
			p.pulls[i].start(factor{value: 1})
		}
	}
	gains := make([]float64, len(p.smooth))
	for i, k := len(p.neurons)-1, len(gains)-1; k >= 0; i-- {
		if p.gain.sum(factor{}, p.readers[i], p.pulls); i == p.smooth[k] {
			gains[k], k = p.gain.bounds().Mag(), k-1
		}
		p.pulls[i].multiply(p.gain, &p.slopes[i])
	}
	return gains
}

// sum sets f to a constant plus the linked forms, each times its weight.
func (f *form) sum(constant factor, links []link, forms []form) {
	f.start(constant)
	for _, l := range links {
		f.add(l.weight, &forms[l.other])
	}
	f.settle(len(links))
}

// widest returns the input that moves the neurons most, of those whose side can be halved.
func (p *probe) widest(box formula.Box) int {
	moves := make([]float64, len(p.axes))
	for _, z := range p.sums[:len(p.neurons)] {
		for k, a := range z.axes {
			if a = math.Abs(a); a < math.MaxFloat64 && box[p.axes[k]].Width() > 0x1p-40*box[p.axes[k]].Mag() {
				moves[k] += a
			}
		}
	}
	if len(moves) == 0 || slices.Max(moves) == 0 {
		return -1
	}
	return p.axes[slices.Index(moves, slices.Max(moves))]
}
