package curve

import (
	"math"

	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

const lastNode = 20

// Samples are a function's values at the [Nodes] of a cell.
type Samples [lastNode + 1]float64

// Nodes are the Chebyshev points of [-1, 1], in ascending order.
var Nodes = func() (nodes Samples) {
	for j := range nodes {
		nodes[j] = -interval.CosPi(interval.Point(float64(j) / lastNode)).Mid()
	}
	return nodes
}()

// Quartic is a polynomial of degree at most 4 on [-1, 1], the constant first.
type Quartic [5]float64

// At returns the polynomial's value.
func (p *Quartic) At(t float64) float64 {
	return math.FMA(math.FMA(math.FMA(math.FMA(p[4], t, p[3]), t, p[2]), t, p[1]), t, p[0])
}

// Minus returns the samples less the polynomial.
func (y *Samples) Minus(p Quartic) (rest Samples) {
	for j, node := range Nodes {
		rest[j] = y[j] - p.At(node)
	}
	return rest
}

// Chebyshev returns the coefficient of T_k in the samples' interpolant, for k > 0.
func (y *Samples) Chebyshev(k int) float64 {
	sum := 0.0
	for j := range lastNode { // the trapezoidal rule in the angle, where T_k is a cosine
		angle := k * (lastNode - j) % (2 * lastNode)
		sum = math.FMA(-Nodes[min(angle, 2*lastNode-angle)], y[j]-y[0], sum)
	}
	return math.FMA(2, sum, y[lastNode]-y[0]) / lastNode
}

// Peak estimates the function's largest size, which may lie between two samples.
func (y *Samples) Peak() float64 {
	peak := max(math.Abs(y[0]), math.Abs(y[lastNode]))
	for j := 1; j < lastNode; j++ {
		size := math.Abs(y[j])
		if up, down := y[j]-y[j-1], y[j]-y[j+1]; up*down > 0 && up*y[j] > 0 {
			size += float64((up - down) * ((up - down) / math.Abs(up+down)) / 8) // the parabola's vertex
		}
		peak = max(peak, size)
	}
	return peak
}

// Pin is a value that a polynomial must take at one end. The zero Pin leaves the end free.
type Pin struct {
	Value float64
	Fixed bool
}

// Minimax returns the polynomial of the given degree that is closest to the samples, by
// Remez's exchange. The degree must be at least the number of fixed ends.
func Minimax(y *Samples, degree int, start, end Pin) Quartic {
	values, first, last := *y, 0, lastNode
	var reference [len(Quartic{}) + 1]int
	nodes := reference[:degree+2]
	for i := range nodes {
		nodes[i] = (2*i*lastNode + degree + 1) / (2*degree + 2)
	}
	free := nodes
	if start.Fixed {
		values[0], first, free = start.Value, 1, free[1:]
	}
	if end.Fixed {
		values[lastNode], last, free = end.Value, lastNode-1, free[:len(free)-1]
	}
	const maxExchanges, nearEnough = 12, 1 + 0x1p-7 // empirical: they trade time against knots
	for exchange := 0; ; exchange++ {
		p, level := equioscillate(&values, nodes, first, last)
		worst, miss := first, 0.0
		for j := first; j <= last; j++ {
			if e := values[j] - p.At(Nodes[j]); math.Abs(e) > math.Abs(miss) {
				worst, miss = j, e
			}
		}
		if !(math.Abs(miss) > math.Abs(level)*nearEnough) || exchange == maxExchanges {
			return p
		}
		if start.Fixed { // the first free node is then the second
			level = -level
		}
		if !admit(free, worst, miss > 0 == (level >= 0)) {
			return p
		}
	}
}

// equioscillate returns the polynomial that misses the values by level, -level, ... at the
// nodes, except at those outside first..last, where it meets them.
func equioscillate(values *Samples, nodes []int, first, last int) (p Quartic, level float64) {
	var y, sign [len(p) + 1]float64
	for i, j := range nodes {
		y[i] = values[j]
		if first <= j && j <= last {
			sign[i] = float64(1 - 2*(i&1))
		}
	}
	n := len(nodes) - 1
	for order := 1; order <= n; order++ { // divided differences
		for i := n; i >= order; i-- {
			scale := 1 / (Nodes[nodes[i]] - Nodes[nodes[i-order]])
			y[i], sign[i] = float64((y[i]-y[i-1])*scale), float64((sign[i]-sign[i-1])*scale)
		}
	}
	level = y[n] / sign[n]
	for i := n - 1; i >= 0; i-- { // from Newton's form to powers
		node := Nodes[nodes[i]]
		for k := n - 1; k > 0; k-- {
			p[k] = math.FMA(-node, p[k], p[k-1])
		}
		p[0] = math.FMA(-node, p[0], math.FMA(-level, sign[i], y[i]))
	}
	return p, level
}

// admit puts a node into the reference so that the errors still alternate, and reports
// whether it was new. like says that its error has the sign of the first node's.
func admit(reference []int, node int, like bool) bool {
	after := 0
	for after < len(reference) && reference[after] < node {
		after++
	}
	last := len(reference) - 1
	switch likeNext := like == (after%2 == 0); {
	case after <= last && reference[after] == node:
		return false
	case after <= last && likeNext:
		reference[after] = node
	case after > 0 && !likeNext:
		reference[after-1] = node
	case after == 0:
		copy(reference[1:], reference)
		reference[0] = node
	default:
		copy(reference, reference[1:])
		reference[last] = node
	}
	return true
}
