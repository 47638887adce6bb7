package relu2onnx

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/relu2onnx/relu2onnx/build/convert"
	"github.com/relu2onnx/relu2onnx/claim"
	"github.com/relu2onnx/relu2onnx/formula"
	"github.com/relu2onnx/relu2onnx/verify"
)

// Convert builds and checks a network for the model at path, on a domain that is written as on
// the command line. A piecewise-linear model may go without a domain and Eps, and then gets no
// claim. To cut the model, pass a [convert.Model] or a [convert.Exact] to [Build].
func Convert(ctx context.Context, options Options, path, domain string) (*Model, error) {
	source, err := Load(path)
	if err != nil {
		return nil, err
	}
	if domain == "" {
		return Build(ctx, convert.Exact{Source: source}, options)
	}
	box, err := formula.ParseDomain(domain)
	if err != nil {
		return nil, err
	}
	return Build(ctx, convert.Model{Graph: source.Graph, Domain: box}, options)
}

// originalOf returns the source of a builder that has one, and otherwise nil.
func originalOf(builder Builder) claim.Original {
	if sourced, ok := builder.(interface{ Original() claim.Original }); ok {
		return sourced.Original()
	}
	return nil
}

// fit returns the options with which to run a builder, or says why they do not suit it.
func (o Options) fit(builder Builder) (Options, error) {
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
