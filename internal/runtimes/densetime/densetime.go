// Package densetime predicts how long a runtime takes for a network if it multiplies every matrix densely, zeros
// included. The prediction is a fixed function of the layers' sizes, so a choice by it is the same on every machine.
package densetime

import (
	"math"

	"github.com/relu2onnx/relu2onnx/network"
)

// Work counts what a network's time is proportional to.
type Work struct {
	Layers, Outputs float64
	// Products counts a layer's outputs in whole vectors of 64 bytes.
	Products float64
}

// prices holds the nanoseconds for each unit of work, in a large batch on one thread. They are empirical:
// BenchmarkDenseTime fits them to onnxruntime.
var prices = map[network.Type]Work{
	network.Float32: {Layers: 1.62, Outputs: 0.144, Products: 0.0087},
	network.Float64: {Layers: 1.56, Outputs: 0.28, Products: 0.019},
}

// LayerInNeurons is about how many more neurons cost a narrow network what one more layer does.
const LayerInNeurons = 6

// WorkOf returns that of a network.
func WorkOf(n *network.Network) (w Work) {
	lanes := 512 / n.Type().Bits()
	for _, layer := range n.Layers() {
		w.Layers++
		w.Outputs += float64(layer.Outputs())
		w.Products += float64(int64(layer.Inputs()) * int64((layer.Outputs()+lanes-1)/lanes*lanes))
	}
	return w
}

// Row returns the nanoseconds that one row takes.
func Row(n *network.Network) float64 {
	w, price := WorkOf(n), prices[n.Type()]
	return math.FMA(w.Layers, price.Layers, math.FMA(w.Outputs, price.Outputs, w.Products*price.Products))
}

// Hinges returns how many neurons one hidden layer can have, and take no longer than a network.
func Hinges(n *network.Network) float64 {
	price := prices[n.Type()]
	return Row(n) / math.FMA(float64(512/n.Type().Bits()), price.Products, price.Outputs)
}

// Faster reports whether a is to be preferred to b. More than one hidden layer must win by more than the
// prediction tends to err, as each layer also costs a call, which small batches feel.
func Faster(a, b *network.Network) bool {
	const doubt = 1.15 // empirical
	cautious := func(n *network.Network) float64 {
		if n.Depth() > 2 {
			return doubt * Row(n)
		}
		return Row(n)
	}
	return cautious(a) < cautious(b)
}
