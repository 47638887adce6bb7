package relu2onnx

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"github.com/relu2onnx/relu2onnx/build/convert"
	"github.com/relu2onnx/relu2onnx/export"
	"github.com/relu2onnx/relu2onnx/network"
	"github.com/relu2onnx/relu2onnx/verify"
)

// The types in which a network is stored and run.
const (
	Float32 = network.Float32
	Float64 = network.Float64
)

// Options say what to build.
type Options struct {
	// Eps is the largest absolute error allowed. It must be positive, but for a
	// conversion without a box, which takes none.
	Eps float64
	// Type is Float32 or Float64. The zero value takes Float32, which more tools read, if
	// the claim can be proved in it with at most three times the nonzeros of Float64.
	Type network.Type
	// RequireProof also runs the prover on the weights, and refuses a network that it cannot prove.
	RequireProof bool
	// Reproducible rewrites the network so that every runtime gives the same bits.
	Reproducible bool
	// Format is the kind of file. [Write] also takes .nnet from the end of its path.
	Format export.Format
	// Bounds makes [Write] add the files that solvers need, those of [Model.SolverFiles].
	Bounds bool
}

// suitedTo returns the options with which to run a builder, or says why they do not suit it.
func (o Options) suitedTo(builder Builder) (Options, error) {
	exact, ok := builder.(convert.Exact)
	switch {
	case !ok && !(o.Eps > 0 && o.Eps <= math.MaxFloat64):
		return o, fmt.Errorf("eps is %v, and must be positive and finite", o.Eps)
	case o.Type != 0 && !o.Type.Valid():
		return o, fmt.Errorf("there is no type %v: use Float32 or Float64, or leave it out", o.Type)
	case ok && (o.Eps != 0 || o.RequireProof):
		return o, errors.New("without a box there is no bound to meet or to prove: give one with --domain")
	case ok && exact.Source != nil:
		o.Type = cmp.Or(o.Type, exact.Source.Type)
	}
	if model, ok := builder.(convert.Model); ok && model.Graph != nil {
		if err := verify.CheckDimensions(model.Graph.Inputs(), model.Graph.Outputs()); err != nil {
			return o, fmt.Errorf("%w: convert a part of the model, with --cut", err)
		}
	}
	return o, o.Format.Validate()
}
