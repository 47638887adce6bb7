package build

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/relu2onnx/relu2onnx/build/internal/compile"
	"github.com/relu2onnx/relu2onnx/internal/analysis/program"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// Rough costs in ReLUs, and what else a prediction takes. They are empirical.
const (
	squareRelus, hypotRelus = 1.08, 1.5 // for each halving of the tolerance
	cellRelus               = 1.6
	waitRelus               = 2.5 // for a value that is carried past a block
	divisionRelus           = 3

	roundings = 12 // that a block's result suffers, at the size of its range

	cornerBits, innerPoints = 6, 24
)

// predictor predicts the ReLUs of a whole program from its gains at some points, a hundred times more quickly than
// it can be compiled.
type predictor struct {
	*frontEnd
	points [][]float64 // by input
	slopes map[evaluation][2]float64
	prices map[pricing]compile.Price
}

type evaluation struct {
	*program.Function
	at float64
}

type pricing struct {
	*program.Function
	over interval.Interval
}

// newPredictor takes corners, where products have their largest gains, and points inside the box.
func newPredictor(f *frontEnd) *predictor {
	p := &predictor{frontEnd: f, slopes: map[evaluation][2]float64{}, prices: map[pricing]compile.Price{}}
	random := rand.New(rand.NewPCG(0, 0))
	corners := 1 << min(len(f.problem.Box), cornerBits)
	for i, side := range f.problem.Box {
		column := make([]float64, corners+innerPoints)
		for k := range column {
			column[k] = min(math.FMA(2*random.Float64(), side.Rad(), side.Lo), side.Hi)
			if k < corners {
				column[k] = side.Lo
				if k>>i&1 == 1 || i >= cornerBits && random.IntN(2) == 1 {
					column[k] = side.Hi
				}
			}
		}
		p.points = append(p.points, column)
	}
	return p
}

// relus returns the prediction, which is infinite if rounding alone would use up the tolerance.
func (p *predictor) relus(c *candidate) float64 {
	rows, eps := p.gains(c), p.problem.Eps
	worst := func(errors []float64) (most float64) {
		for _, row := range rows {
			sum := 0.0
			for v, gain := range row {
				sum = math.FMA(gain, errors[v], sum)
			}
			most = max(most, sum)
		}
		return most
	}
	count := len(c.Nodes)
	noise, gains, shares := make([]float64, count), make([]float64, count), make([]float64, count)
	for v := range c.Nodes {
		if n := &c.Nodes[v]; !n.IsAffine() && !c.methods[v].Divides {
			noise[v], shares[v] = roundings*compile.Resolution(p.problem.Type, n.Range.Mag()), eps
		}
		for _, row := range rows {
			gains[v] = max(gains[v], row[v], 0x1p-200)
		}
	}
	if eps -= worst(noise); !(eps > 0) {
		return math.Inf(1)
	}
	// As in the compiler's budget, a block's share goes with what more tolerance would save it.
	for v := range shares {
		shares[v] /= gains[v] * float64(count)
	}
	for range 2 {
		for v, share := range shares {
			if share > 0 {
				shares[v] = (p.block(c, v, share/2) - p.block(c, v, share) + 0x1p-6) / gains[v]
			}
		}
		scale := eps / worst(shares)
		for v := range shares {
			shares[v] *= scale
		}
	}
	total := float64(waitRelus * c.waits())
	for v, share := range shares {
		if share > 0 {
			total += p.block(c, v, share)
		}
	}
	if math.IsNaN(total) {
		return math.Inf(1)
	}
	return total
}

// block predicts the ReLUs of one node.
func (p *predictor) block(c *candidate, v int, tolerance float64) float64 {
	n := &c.Nodes[v]
	switch {
	case n.Op == program.Max:
		return 2
	case n.Op == program.Hypot:
		return float64(hypotRelus * log2(n.Range.Hi/tolerance))
	case c.methods[v].Divides:
		return 0
	case n.Op == program.Sum:
		sum := 0.0
		for _, q := range n.Products {
			if over, divides := c.divisor(q); divides { // the error of a square over it grows with the ratio of its ends
				if sum += math.FMA(2*squareRelus, log2(over.Mag()/over.Mig()), divisionRelus); c.isFused(q) {
					continue
				}
			}
			height := q.Weight.Mag() * c.Nodes[q.A].Range.Rad() * c.Nodes[q.B].Range.Rad() * float64(len(n.Products))
			if sum += float64(squareRelus * log2(height/tolerance)); q.A != q.B {
				sum += float64(squareRelus * log2(height/tolerance))
			}
		}
		return sum
	case n.Function.Line != nil:
		return float64(len(n.Function.Line.Knots))
	}
	price := p.price(c, v)
	hinges, cells := price.Hinges/math.Sqrt(tolerance), price.Cells/compile.FourthRoot(tolerance)
	halvings := log2(n.Range.Width() / tolerance)
	squares := math.FMA(0.55, halvings, 2)
	if use, ok := c.uses[v]; !ok || use.node.Via != use.quantity || use.node.Op != formula.OpLog && use.node.Op != formula.OpExp {
		squares = max(squares, math.FMA(2, halvings, -17))
	}
	return min(hinges+1, math.FMA(cellRelus, cells, squares))
}

// divisor returns the range of the value by which a product divides, if it does.
func (c *candidate) divisor(q program.Product) (interval.Interval, bool) {
	if c.methods[q.A].Divides {
		return c.Nodes[q.A].Domain, true
	}
	return c.Nodes[q.B].Domain, c.methods[q.B].Divides
}

// isFused reports whether a product is a quotient of products, which one block computes.
func (c *candidate) isFused(q program.Product) bool {
	if c.methods[q.A].Divides {
		q.A, q.B = q.B, q.A
	}
	if numerator := &c.Nodes[q.A]; !c.methods[q.B].Divides || len(numerator.Products) == 0 || len(numerator.Terms) > 0 {
		return false
	}
	readers := 0
	for v := range c.Nodes {
		if slices.Contains(slices.Collect(c.Nodes[v].Reads()), q.A) {
			readers++
		}
	}
	return readers == 1
}

func (p *predictor) price(c *candidate, v int) compile.Price {
	if use, ok := c.uses[v]; ok {
		return p.estimates.table(use.node, use.quantity).price
	}
	n := &c.Nodes[v]
	key := pricing{n.Function, n.Domain}
	if _, known := p.prices[key]; !known {
		samples := compile.SamplePoints(n.Domain)
		for i, t := range samples {
			samples[i] = n.Function.Series(t)
		}
		p.prices[key], _ = compile.TablePrice(samples, n.Domain.Width())
	}
	return p.prices[key]
}

// waits counts the times that a value is carried past a block.
func (c *candidate) waits() float64 {
	p := c.Program
	ready, until := make([]int, len(p.Nodes)), make([]int, len(p.Nodes))
	count := 0
	for v := range p.Nodes {
		n := &p.Nodes[v]
		for arg := range n.Operands() {
			ready[v] = max(ready[v], ready[arg]+1)
		}
		if c.methods[v].Divides || len(n.Products) == 1 && c.isFused(n.Products[0]) {
			ready[v]--
		}
		for arg := range n.Operands() {
			until[arg] = max(until[arg], ready[v]-1)
		}
		for _, t := range n.Terms {
			ready[v] = max(ready[v], ready[t.Value])
		}
		first := ready[v]
		for _, t := range n.Terms {
			first = min(first, ready[t.Value])
		}
		count += ready[v] - first // the terms of a sum wait together
	}
	for v := range p.Nodes {
		count += max(until[v]-ready[v], 0)
	}
	return float64(count)
}

// gains returns a row for each point and output, with the size of each value's gain to it.
func (p *predictor) gains(c *candidate) (rows [][]float64) {
	values, slopes := make([]float64, len(c.Nodes)), make([]float64, len(c.Nodes))
	for k := range p.points[0] {
		for v := range c.Nodes {
			if v < len(p.points) {
				values[v] = p.points[v][k]
			} else {
				values[v], slopes[v] = p.evaluate(&c.Nodes[v], values)
			}
		}
		for i, output := range c.Outputs {
			row := make([]float64, len(c.Nodes))
			row[output] = 1 / p.problem.Looseness(i)
			for v := range slices.Backward(row) {
				if row[v] != 0 {
					passBack(&c.Nodes[v], row[v], slopes[v], values[v], values, row)
					row[v] = math.Abs(row[v])
				}
			}
			rows = append(rows, row)
		}
	}
	return rows
}

// evaluate returns a node's value, and its slope if it is a function.
func (p *predictor) evaluate(n *program.Node, values []float64) (value, slope float64) {
	switch n.Op {
	case program.Max:
		return max(values[n.Args[0]], values[n.Args[1]]), 0
	case program.Hypot:
		a, b := values[n.Args[0]], values[n.Args[1]]
		return math.Sqrt(math.FMA(a, a, float64(b*b))), 0
	case program.Apply:
		key := evaluation{n.Function, min(max(values[n.Args[0]], n.Domain.Lo), n.Domain.Hi)}
		if math.IsNaN(key.at) || math.IsInf(key.at, 0) {
			return math.NaN(), math.NaN()
		}
		found, known := p.slopes[key]
		if !known {
			series := n.Function.Series(interval.Variable(interval.Point(key.at), 1))
			found = [2]float64{series[0].Mid(), series[1].Mid()}
			if !series[1].IsFinite() { // a root moves by eps when its argument does by about the square of that
				found[1] = n.Range.Width() / n.Domain.Width() * max(n.Range.Width()/p.problem.Eps, 1)
			}
			p.slopes[key] = found
		}
		return found[0], found[1]
	default:
	}
	value = n.Bias.Mid()
	for _, t := range n.Terms {
		value = math.FMA(t.Weight.Mid(), values[t.Value], value)
	}
	for _, q := range n.Products {
		value = math.FMA(q.Weight.Mid(), float64(values[q.A]*values[q.B]), value)
	}
	return value, 0
}

// passBack adds a node's gain, times its slopes, to the gains of what it reads.
func passBack(n *program.Node, gain, slope, value float64, values, gains []float64) {
	pass := func(arg int, slope float64) { gains[arg] = math.FMA(gain, slope, gains[arg]) }
	for _, t := range n.Terms {
		pass(t.Value, t.Weight.Mid())
	}
	for _, q := range n.Products {
		pass(q.A, q.Weight.Mid()*values[q.B])
		pass(q.B, q.Weight.Mid()*values[q.A])
	}
	for _, arg := range n.Args {
		switch {
		case n.Op == program.Apply:
			pass(arg, slope)
		case n.Op == program.Hypot && value > 0:
			pass(arg, values[arg]/value)
		case values[arg] == value:
			pass(arg, 1)
		}
	}
}
