package compile

import (
	"math"

	"github.com/relu2onnx/relu2onnx/internal/analysis/program"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/network"
)

// Rough costs in nonzeros. They are empirical, fitted to the blocks' measured sizes.
const (
	HingeCost     = 3
	CellCost      = 7
	TableHalving  = 6 // for each halving of the tolerance
	SquareHalving = 3.5
	HypotHalving  = 4.5
)

// Price estimates what a block's accuracy costs.
type Price struct {
	// Steps is the growth in nonzeros when the tolerance shrinks by a factor e, as far
	// as size goes with its logarithm.
	Steps float64
	// Cells and Hinges are the sizes of a table, and of a single layer, at a tolerance of 1.
	// They go with its fourth root and its square root.
	Cells, Hinges float64
}

// marginal estimates the nonzeros that a tolerance e times as large would save. A function that
// bends little takes a few hinges and no squares.
func (p Price) marginal(tolerance float64) float64 {
	const least = HingeCost / 4.0
	table := p.Steps + float64(CellCost/4.0*p.Cells)/FourthRoot(tolerance)
	if p.Hinges == 0 {
		return table
	}
	return max(least, min(table, HingeCost/2.0*p.Hinges/math.Sqrt(tolerance)))
}

// FourthRoot is the same on every machine.
func FourthRoot(x float64) float64 { return math.Sqrt(math.Sqrt(x)) }

// Resolution is the tolerance below which rounding is sure to outweigh any gain, in values of a size.
func Resolution(t network.Type, size float64) float64 { return max(size*t.Roundoff(), t.Tiny()) }

// ProductsPrice is that of a block that takes so many products.
func ProductsPrice(products float64) Price {
	return Price{Steps: float64(products * (2 * SquareHalving / math.Ln2))}
}

// priceOf returns that of a node that approximates, given ranges for all values.
func (p *Plan) priceOf(v int, ranges []interval.Interval) Price {
	var price Price
	switch n := &p.Nodes[v]; {
	case p.methods[v].Price != price:
		return p.methods[v].Price
	case n.Op == program.Hypot:
		return Price{Steps: HypotHalving / math.Ln2, Hinges: float64(math.Pi / 4 * math.Sqrt(ranges[v].Hi))}
	case n.Op == program.Apply:
		x := ranges[n.Args[0]].Meet(n.Domain)
		samples := SamplePoints(x)
		for i, t := range samples {
			samples[i] = n.Function.Series(t)
		}
		price, _ = TablePrice(samples, x.Width())
	default:
		for _, q := range n.Products {
			squares, height := squaresOf(q, ranges)
			price.Hinges += math.Sqrt(squares * height / 2)
			price.Steps += float64(float64(p.countSquares(q)) * (SquareHalving / math.Ln2))
		}
	}
	return price
}

// squaresOf returns how many squares a product takes, and the height of each. One layer
// needs sqrt(height/(2 tolerance)) hinges for a square.
func squaresOf(q program.Product, ranges []interval.Interval) (count, height float64) {
	count = 2
	if q.A == q.B {
		count = 1
	}
	return count, q.Weight.Scale(ranges[q.A].Rad()).Scale(ranges[q.B].Rad()).Mag()
}

const samplePoints = 32

// SamplePoints returns the variable, to order 4, at points of x, one in each of equal cells. Their
// places in the cells vary, so that no period can hide between them.
func SamplePoints(x interval.Interval) []interval.Series {
	points := make([]interval.Series, samplePoints)
	for i := range points {
		_, place := math.Modf(float64(float64(i+1) * math.Phi))
		at := math.FMA(x.Width(), (float64(i)+place)/samplePoints, x.Lo)
		points[i] = interval.Variable(interval.Point(min(at, x.Hi)), 4)
	}
	return points
}

// TablePrice prices a function from its Taylor coefficients c at the [SamplePoints] of an interval,
// and returns the values seen. On a cell of width h the best line errs by c2 h^2/8, and the best
// cubic by c4 h^4/128.
func TablePrice(series []interval.Series, width float64) (p Price, values interval.Interval) {
	const wild = 1e9 // stands for a function whose derivatives are mostly unknown
	p.Steps = TableHalving / math.Ln2
	seen := 0
	for _, c := range series {
		if !c[4].IsFinite() {
			continue
		}
		if seen == 0 {
			values = c[0]
		}
		seen++
		values = values.Hull(c[0])
		p.Hinges += float64(math.Sqrt(c[2].Mag()/8) * (width / samplePoints))
		p.Cells += float64(FourthRoot(c[4].Mag()/128) * (width / samplePoints))
	}
	if seen < samplePoints/2 || !(p.Cells < wild && p.Hinges < wild) {
		p.Cells, p.Hinges = wild, wild
	}
	return p, values
}
