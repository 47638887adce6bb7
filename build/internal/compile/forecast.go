package compile

import (
	"context"
	"math"
	"slices"

	"github.com/relu2onnx/relu2onnx/build/internal/curve"
	"github.com/relu2onnx/relu2onnx/build/internal/unary"
	"github.com/relu2onnx/relu2onnx/internal/analysis/program"
	"github.com/relu2onnx/relu2onnx/internal/limits"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// forecaster predicts a plan's size within a limit on depth, so that one that is past the limits
// costs neither time nor memory. It counts only the blocks that are left a single layer. They
// grow like 1/sqrt(tolerance), and each of their neurons reads all those of the block before.
type forecaster struct {
	*wirer
	terms []float64 // the neurons that each value's signal reads

	weights float64
	widths  []float64 // of the inputs, and of each hidden layer
	tooWide int       // a node that needs a longer row of hinges than it may have, or 0
}

// forecast returns the error that the wiring would end in for its size, if that is clear beforehand.
func (w *wirer) forecast() error {
	if w.layers == 0 {
		return nil
	}
	f := forecaster{wirer: w, terms: make([]float64, len(w.Nodes)), widths: make([]float64, w.leastLayers()+1)}
	f.widths[0] = float64(len(w.inputs))
	for v, wanted := range w.wanted {
		if wanted && !w.constant[v] {
			f.count(v)
		}
	}
	if f.tooWide > 0 {
		return &TooHardError{f.tooWide}
	}
	for _, v := range w.Outputs {
		f.weights += f.terms[v]
	}
	entries := 0.0
	if w.layers == w.leastLayers() { // otherwise blocks need not lie where they were counted
		for k, width := range f.widths[1:] {
			entries = math.FMA(f.widths[k], width, entries)
		}
	}
	const margin = 0.75 // empirical: tolerance that one block hands on can save a sixth of the weights
	size := limits.Size{Weights: int(min(margin*f.weights, math.MaxInt32)), Entries: int64(min(entries, 1<<60))}
	return size.Check(w.problem.Type, w.problem.MaxWeights)
}

// count adds a node's neurons, and finds its terms.
func (f *forecaster) count(v int) {
	n, at := &f.Nodes[v], f.places[v]
	termsAt := func(arg, height int) float64 {
		if f.places[arg].height < height { // it waits in one lane
			return min(f.terms[arg], 1)
		}
		return f.terms[arg]
	}
	for _, t := range n.Terms {
		f.terms[v] += termsAt(t.Value, at.height)
	}
	if at.layers > 0 && f.goal(v, at.start).MaxDepth == 1 {
		tolerance, reads := max(f.budget.planned[v], minShare), 0.0
		for _, arg := range n.Args {
			reads += termsAt(arg, at.start)
		}
		for _, q := range n.Products {
			squares, height := squaresOf(q, f.ranges)
			share := tolerance / squares / float64(len(n.Products))
			for range int(squares) {
				f.row(v, math.Sqrt(height/(2*share)), max(termsAt(q.A, at.start), termsAt(q.B, at.start)))
			}
		}
		switch {
		case f.isTable(v):
			f.row(v, leastHinges(n.Function.Series, f.ranges[n.Args[0]].Meet(n.Domain), tolerance), reads)
		case n.Op == program.Apply && n.Function.Line != nil:
			f.row(v, float64(len(n.Function.Line.Knots)), reads)
		case n.Op != program.Sum:
			f.row(v, f.prices[v].Hinges/math.Sqrt(tolerance), reads)
		}
	}
	f.terms[v] = max(f.terms[v], 1)
}

func (f *forecaster) row(v int, hinges, reads float64) {
	at := f.places[v]
	f.widths[at.start+1] += hinges
	if at.start+1 == at.height {
		f.terms[v] += hinges
	}
	f.weights = math.FMA(hinges, reads, f.weights)
	if hinges > unary.MaxKnots {
		f.tooWide = v
	}
}

// leastHinges estimates the knots of a broken line for a function, and errs low.
//
// Where the second Taylor coefficient is c, a piece has the length h = sqrt(8 tolerance/c), and f lies
// 8 tolerances off the chord over two pieces. A sample counts only if its values bear out half
// of that: a ripple that is lower than the tolerance needs no knots, however sharply it bends.
func leastHinges(f interval.Func, over interval.Interval, tolerance float64) float64 {
	const spikes = 2 // a sample that lands on a narrow one says little about the rest of its cell
	hinges := make([]float64, samplePoints)
	for i, x := range SamplePoints(over) {
		c := f(x[:3])
		h := math.Sqrt(8 * tolerance / c[2].Mag())
		span := x[0].Widen(h)
		if !(h > 0) || !over.Encloses(span) {
			continue
		}
		if chord := curve.Enclosure(f, span.Lo).Add(curve.Enclosure(f, span.Hi)).Scale(0.5); chord.Sub(c[0]).Mig() > 4*tolerance {
			hinges[i] = over.Width() / samplePoints / h
		}
	}
	slices.Sort(hinges)
	sum := 0.0
	for _, h := range hinges[:samplePoints-spikes] {
		sum += h
	}
	return sum
}

// Hinges estimates the neurons that a plan with known ranges takes if each block is a broken line.
func (c *Compiler) Hinges(ctx context.Context, p *Plan) float64 { return c.newJob(ctx, p).hinges() }

func (j *job) hinges() float64 {
	total := 0.0
	for v, share := range j.newBudget(j.problem.Eps, j.gainRows()).planned {
		if share > 0 {
			total += j.prices[v].Hinges / math.Sqrt(share)
		}
	}
	return total
}
