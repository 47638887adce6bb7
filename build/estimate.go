package build

import (
	"math"
	"slices"

	"github.com/relu2onnx/relu2onnx/build/internal/algebra"
	"github.com/relu2onnx/relu2onnx/build/internal/compile"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/network"
)

// Rough costs in nonzeros, beside those of package compile. They are empirical too.
const (
	maxCost        = 12 // with the lane that carries one argument
	kinkCost       = 8
	foldingHalving = 8 // for each halving of the interval
)

// estimator predicts sizes from samples, far more quickly than a block can be designed.
type estimator struct {
	graph    *algebra.Graph
	dtype    network.Type
	eps      float64
	profiles map[tableKey]*profile
	tables   map[tableKey]tableEstimate
}

// tableEstimate is a table's price, and the parts of its cost that do and do not depend on
// how wild the function is.
type tableEstimate struct {
	price           compile.Price
	variable, fixed float64
}

func (t tableEstimate) cost() float64 { return t.variable + t.fixed }

// profile describes a node as a function of a quantity.
type profile struct {
	samples   []interval.Series // nil if it has no derivatives
	kinks     float64
	frequency float64 // 2 pi over the period; 0 if there is none
}

func newEstimator(g *algebra.Graph, t network.Type, eps float64) *estimator {
	return &estimator{g, t, eps, map[tableKey]*profile{}, map[tableKey]tableEstimate{}}
}

// tolerance returns eps, or the least that the type can resolve in values of a size.
func (e *estimator) tolerance(size float64) float64 {
	return max(e.eps, compile.Resolution(e.dtype, size))
}

// halvings returns how often a size must be halved to meet the tolerance.
func (e *estimator) halvings(size float64) float64 { return log2(size / e.tolerance(size)) }

// log2 approximates the binary logarithm, or 0 below 1, alike on every machine.
func log2(x float64) float64 {
	fraction, e := math.Frexp(min(max(x, 1), math.MaxFloat64))
	return math.FMA(fraction, 2, float64(e-2))
}

// table estimates a table for n over the quantity.
func (e *estimator) table(n, quantity *algebra.Node) tableEstimate {
	key := tableKey{n, quantity}
	if _, ok := e.tables[key]; !ok {
		sampler := e
		if n.Links > longChain && quantity != n.Source { // no other link will read these samples
			sampler = newEstimator(e.graph, e.dtype, e.eps)
		}
		e.tables[key] = sampler.sampleTable(n, quantity)
	}
	return e.tables[key]
}

func (e *estimator) sampleTable(n, quantity *algebra.Node) tableEstimate {
	shape, width := e.profile(n, quantity), e.graph.Range(quantity.Form()).Width()
	p, values := compile.TablePrice(shape.samples, width)
	// A table is proved by enclosures, which along a loop can widen at each step, as those of points show.
	const maxBlur, hopeless = 0x1p-40, 1e20 // empirical
	if n.IsLooped() && slices.ContainsFunc(shape.samples, func(s interval.Series) bool { return s[0].Width() > maxBlur*values.Mag() }) {
		return tableEstimate{p, hopeless, 0}
	}
	p.Hinges += float64(shape.kinks * math.Sqrt(e.eps))
	fixed := float64(compile.TableHalving * e.halvings(values.Width()))
	if periods := shape.frequency * width / (2 * math.Pi); periods > 1 {
		p.Cells /= periods
		fixed += float64(foldingHalving * log2(periods))
	}
	// Quartic cells take one more square, and number about the 3/4 power of the cubic ones.
	cubic := p.Cells / compile.FourthRoot(e.tolerance(values.Mag()))
	cells := min(cubic, math.FMA(1.25, cubic/compile.FourthRoot(cubic+1), float64(e.halvings(values.Width())/2)))
	return tableEstimate{p, math.FMA(compile.CellCost, cells, float64(kinkCost*shape.kinks)), fixed}
}

func (e *estimator) profile(n, quantity *algebra.Node) *profile {
	key := tableKey{n, quantity}
	if p, ok := e.profiles[key]; ok {
		return p
	}
	p := &profile{}
	e.profiles[key] = p
	if n == quantity {
		p.samples = compile.SamplePoints(e.graph.Range(n.Form()))
		return p
	}
	p.samples = n.Series(func(operand *algebra.Node) []interval.Series { return e.profile(operand, quantity).samples })
	var last *algebra.Node
	for operand := range n.Operands() {
		inner := e.profile(operand, quantity)
		if last == nil {
			p.frequency = inner.frequency
		}
		if operand != last {
			p.kinks, p.frequency = p.kinks+inner.kinks, commonFrequency(p.frequency, inner.frequency)
		}
		last = operand
	}
	switch {
	case n.Kind == algebra.Max:
		p.kinks++
	case n.Op == formula.OpSawtooth:
		p.kinks += math.Ldexp(1, int(min(n.Parameters[0].Value().Hi, 60)))
	case n.Op == formula.OpBSpline:
		p.kinks += n.Parameters[0].Value().Hi + 2
	case last == quantity && (n.Op == formula.OpSin || n.Op == formula.OpCos || n.Op == formula.OpTan):
		p.frequency = n.Args[0].Terms[0].Coefficient.Value().Mag()
	}
	return p
}

// commonFrequency returns a frequency of which a and b are small multiples, or 0.
func commonFrequency(a, b float64) float64 {
	if a == 0 || b == 0 {
		return 0
	}
	for k := 1.0; k <= 8; k++ {
		if ratio := float64(k*max(a, b)) / min(a, b); math.Abs(ratio-math.Round(ratio)) < 1e-12 {
			return min(a, b) / k
		}
	}
	return 0
}
