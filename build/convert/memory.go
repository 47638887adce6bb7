package convert

import (
	"context"
	"runtime"

	"github.com/relu2onnx/relu2onnx/export"
	"github.com/relu2onnx/relu2onnx/internal/headroom"
	"github.com/relu2onnx/relu2onnx/network"
	"github.com/relu2onnx/relu2onnx/network/graph"
)

// What a conversion takes, in bytes, as measured on the heap.
const (
	perChainWeight   = 48  // while a layer is laid out with no box
	perChainValue    = 256 // likewise
	perCircuitWeight = 64  // of the model, beyond its normal form
	perBlockWeight   = 160 // of the blocks that stand for activations
	perProbeValue    = 256 // for each worker
	perCheckedWeight = 64  // of the result, while it is checked
	perCheckedNeuron = 1024

	// layoutRoom is what must be left once a circuit is wired.
	layoutRoom = 32 << 20
)

// takeTurn keeps the conversions to two types from running at once where memory is short.
func takeTurn(ctx context.Context, o graph.Outline) (done func(), err error) {
	const survey = 16 * surveyNumbers
	return headroom.Wait(ctx, survey+o.Weights*2*perCircuitWeight)
}

// checkRoom refuses a chain that could not be written and checked. Its file is then in memory up to four
// times, beside one dense matrix in float64. Later it is there once, beside the
// samples and a dense matrix for each thread.
func checkRoom(n *network.Network) error {
	const mostThreads = 8 // that a check of a wide network keeps busy
	samples := min(int64(n.Inputs()+n.Outputs())<<15, 56<<20)
	var largest int64
	for _, l := range n.Layers() {
		largest = max(largest, int64(l.Inputs())*int64(l.Outputs()))
	}
	size, m := export.Size(n), n.Measures()
	threads := int64(min(runtime.GOMAXPROCS(0), mostThreads))
	dense := max(4*size+8*largest, size+samples+threads*largest*int64(n.Type().Bits()/8))
	return headroom.Check(dense + perCheckedWeight*int64(m.Nonzeros) + perCheckedNeuron*int64(m.Width))
}
