// Package arithmetic finds out in what precision a runtime computes, and knows the settings that change it.
package arithmetic

import (
	"math"
	"slices"

	"github.com/relu2onnx/relu2onnx/network"
)

// Probe is a set of exact products that need one ability of the arithmetic and no other.
type Probe struct {
	Name    string
	factors [][2]float64
}

// The names of the probes.
const (
	integers   = "integers"
	digits11   = "11_digits"
	digits24   = "24_digits"
	digits53   = "53_digits"
	exponents  = "exponents"
	subnormals = "subnormals"
)

// Probes returns those for files of a type.
func Probes(t network.Type) []Probe {
	digits := func(count int) [][2]float64 {
		last := math.Ldexp(1, 1-count)
		return [][2]float64{{1 + last, 1}, {2 - last, 2}, {1.5 + last, 0.25}}
	}
	probes := []Probe{
		{integers, [][2]float64{{1, 1}, {3, 5}, {7, 2}}},
		{digits11, digits(11)},
		{digits24, digits(24)},
		// These are normal numbers in every format but float16.
		{exponents, [][2]float64{{0x1p40, 1}, {0x1p-40, 1}, {0x1p40, 0x1p-40}}},
		// These have one digit each, so a short significand keeps them.
		{subnormals, [][2]float64{{t.Tiny() / 2, 1}, {t.Tiny() / 4, 8}, {t.Tiny(), 0.25}}},
	}
	if t == network.Float64 {
		probes = append(probes, Probe{digits53, digits(53)})
	}
	return probes
}

// Network returns layers and batches of inputs that form the products, with each factor once as
// the weight, and copy them. It is wide enough for a matrix unit to be worth using.
func (p Probe) Network() (layers []network.Layer, batches [][]float64) {
	const width, rows = 32, 64
	var x []float64
	var products, copies []network.Row
	for lane := range width {
		pair := p.factors[lane/2%len(p.factors)]
		products = append(products, network.Row{Terms: []network.Term{{Input: lane, Weight: pair[lane%2]}}})
		copies = append(copies, network.Row{Terms: []network.Term{{Input: lane, Weight: 1}}})
		x = append(x, pair[1-lane%2])
	}
	return []network.Layer{network.NewLayer(width, products...), network.NewLayer(width, copies...)}, [][]float64{x, slices.Repeat(x, rows)}
}
