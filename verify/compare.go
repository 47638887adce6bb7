package verify

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/relu2onnx/relu2onnx/claim"
	"github.com/relu2onnx/relu2onnx/internal/analysis/composite"
	"github.com/relu2onnx/relu2onnx/internal/base/progress"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/network"
)

// largestScale is the exponent of the largest inputs that [Compare] tries.
const largestScale = 20

// imprecise is the share of an output's size from which an error is no longer a matter of rounding.
const imprecise = 0x1p-7

// ImpreciseError reports a network that is the source's function in exact arithmetic, but that
// loses an output to cancellation or overflow in its type.
type ImpreciseError struct {
	Output int // counted from 1
	// Observed is the largest error of that output, and Size its largest true magnitude.
	Observed, Size float64
	Type           network.Type
	// Float64Helps is set if the network's type is narrower, and float64 would keep all outputs.
	Float64Helps bool
}

func (e *ImpreciseError) Error() string {
	if e == nil {
		return "<nil>"
	}
	cause := fmt.Sprintf("is off by %.2g where its size is %.2g, as large terms cancel", e.Observed, e.Size)
	if math.IsInf(e.Observed, 0) {
		cause = "overflows"
	}
	remedy := "export the model with smaller constants, such as a mask of -1e4, or convert the part before them"
	if e.Float64Helps {
		remedy = "convert it to float64"
	}
	return fmt.Sprintf("as a chain in %v, output %d of the model %s: %s", e.Type, e.Output, cause, remedy)
}

// Compare tests that a file is the same function as a source but for rounding. With no box there
// is no bound to prove, so the verdict is at best [Tested].
//
// Half of the inputs lie in [-1, 1], and the report's findings are about those. The rest are
// larger by powers of two, to reach the kinks of a model that scales its inputs.
//
// It returns an [ImpreciseError] if the rounding itself is of the size of an output.
func Compare(ctx context.Context, data []byte, source claim.Target) (*Report, error) {
	ctx = cmp.Or(ctx, context.Background())
	progress.Start(ctx, "decoding", 0)
	model, data, err := decodeChain(data)
	if err != nil {
		return nil, err
	}
	n := model.Network
	if err := checkShape(source, n); err != nil {
		return nil, err
	}
	second, err := confirmWeights(data, n)
	if err != nil {
		return nil, err
	}
	half := int(min(max(1<<24/(1+composite.Cost(source)+int64(n.Inputs())), 2), 512))
	inputs := scattered(n, half)
	probes, err := searcher{network: n, target: source}.measure(ctx, progress.Start(ctx, "comparing with the source", len(inputs)), inputs)
	if err != nil {
		return nil, err
	}
	runs, err := runAll(ctx, nil, data, second, slices.Concat(inputs...))
	if err != nil {
		return nil, err
	}
	r := &Report{File: model, Network: n, Bytes: model.Size, Statement: Statement{Variables: formula.DefaultNames(n.Inputs())}, Verdict: Tested, Inputs: half}
	r.Reason = fmt.Sprintf("the same as the source but for rounding, at %d inputs of sizes up to 2^%d", len(probes), largestScale)
	var worst extreme
	for i, p := range probes {
		y := runs[0].y[i*len(p.y):][:len(p.y)]
		if !p.withinRounding(n, y) {
			r.Verdict, r.Reason = Refuted, "the network differs from the source by more than rounding at "+r.Describe(p.x)
		}
		if i < half {
			worst.include(max(p.error, p.errorOf(y)), p.x)
		}
	}
	if r.Verdict != Refuted {
		if err := checkPrecision(n, source, probes, runs[0].y); err != nil {
			return nil, err
		}
	}
	r.ObservedError, r.WorstInput = worst.value, worst.at
	r.Runtimes = []Run{{Name: runs[0].name, Version: runs[0].version, ObservedError: worst.value}}
	r.measureGaps(probes[:half], []outputs{{y: runs[0].y[:half*n.Outputs()]}})
	return r, nil
}

// scattered returns so many inputs in [-1, 1], and as many more of larger sizes.
func scattered(n *network.Network, half int) [][]float64 {
	random := rand.New(rand.NewPCG(0, 0))
	unit := space{n.Type(), slices.Repeat(formula.Box{interval.Symmetric(1)}, n.Inputs())}
	inputs := make([][]float64, 2*half)
	for i := range inputs {
		if inputs[i] = unit.uniform(random); i >= half {
			top := largestScale - (i-half)%largestScale
			for j, x := range inputs[i] {
				inputs[i][j] = math.Ldexp(x, top-i%2*random.IntN(top))
			}
		}
	}
	return inputs
}

// checkPrecision judges each output by itself: by its error on the first half of the probes, and by
// overflow on all. y holds a runtime's outputs. It goes by the source's values, as the enclosures
// of a deep model are too wide to tell.
func checkPrecision(n *network.Network, source claim.Target, probes []probe, y []float64) error {
	outputs := n.Outputs()
	sizes, observed := make([]float64, outputs), make([]float64, outputs)
	values := make([]float64, outputs)
	for k, p := range probes {
		if err := source.Eval(p.x, values); err != nil {
			return err
		}
		small := k < len(probes)/2
		for i, value := range values {
			if !(math.Abs(value) <= n.Type().Max()) { // the source overflows in this type too
				continue
			}
			miss := max(distance(y[k*outputs+i], interval.Point(value)), distance(p.y[i], interval.Point(value)))
			if small {
				sizes[i] = max(sizes[i], math.Abs(value))
			}
			if small || math.IsInf(miss, 0) {
				observed[i] = max(observed[i], miss)
			}
		}
	}
	allowed := make([]float64, outputs)
	for i, size := range sizes {
		allowed[i] = imprecise * cmp.Or(size, 1) // an output that stays 0 has only the inputs' size
	}
	for i, size := range sizes {
		if observed[i] > allowed[i] {
			helps := n.Type() != network.Float64 && float64Keeps(n, probes, allowed)
			return &ImpreciseError{Output: i + 1, Observed: observed[i], Size: size, Type: n.Type(), Float64Helps: helps}
		}
	}
	return nil
}

// float64Keeps reports whether in float64 no probe would overflow, and none of the first half err by more than is allowed.
func float64Keeps(n *network.Network, probes []probe, allowed []float64) bool {
	for k, p := range probes {
		doubts := p.doubts(n, network.Float64)
		if doubts == nil {
			return false
		}
		for i, doubt := range doubts {
			if k < len(probes)/2 && !(doubt+p.target[i].Width() <= allowed[i]) {
				return false
			}
		}
	}
	return true
}

// withinRounding reports whether y and the probe's own outputs are as near the target as the
// rounding of weights and sums explains.
func (p probe) withinRounding(n *network.Network, y []float64) bool {
	doubts := p.doubts(n, n.Type())
	// Where constants cancel as they are multiplied out, the target's enclosure is as wide.
	for i, doubt := range doubts {
		if target := p.target[i]; max(distance(y[i], target), distance(p.y[i], target)) > 2*(doubt+target.Width()) {
			return false
		}
	}
	return true
}

// doubts returns the rounding error that each output may have in a type, or nil if a sum may overflow.
// It follows that error through the layers at this one input, so a neuron that is surely off passes none on.
func (p probe) doubts(n *network.Network, t network.Type) []float64 {
	values, doubts := p.x, make([]float64, len(p.x))
	for k, layer := range n.Layers() {
		sums, next := make([]float64, layer.Outputs()), make([]float64, layer.Outputs())
		for i := range sums {
			sum, size, doubt, terms := layer.Bias(i), math.Abs(layer.Bias(i)), 0.0, 4.0
			for j, w := range layer.Terms(i) {
				sum, size, doubt = math.FMA(w, values[j], sum), size+math.Abs(float64(w*values[j])), math.FMA(math.Abs(w), doubts[j], doubt)
				terms++
			}
			if size > t.Max()/2 {
				return nil
			}
			doubt = math.FMA(terms, math.FMA(t.Roundoff(), size, t.Tiny()), doubt)
			if sum > -doubt || k == n.Depth()-1 {
				sums[i], next[i] = max(sum, 0), doubt
			}
		}
		values, doubts = sums, next
	}
	return doubts
}
