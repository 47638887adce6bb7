package relu2onnx

import (
	"context"
	"errors"
	"fmt"
	"math"
	"reflect"

	"github.com/relu2onnx/relu2onnx/build/block"
	"github.com/relu2onnx/relu2onnx/build/reproducible"
	"github.com/relu2onnx/relu2onnx/claim"
	"github.com/relu2onnx/relu2onnx/export"
	"github.com/relu2onnx/relu2onnx/internal/progress"
	"github.com/relu2onnx/relu2onnx/network"
	"github.com/relu2onnx/relu2onnx/verify"
)

// Builder constructs a network with a proved claim. It may be called for both types at once.
type Builder = block.Builder

// UnreachableError reports a tolerance that no network can be proved to meet.
type UnreachableError = block.UnreachableError

// The types in which a network is stored and run.
const (
	Float32 = network.Float32
	Float64 = network.Float64
)

// Options say what to build.
type Options struct {
	// Eps is the largest absolute error allowed. It must be positive.
	Eps float64
	// Type is Float32 or Float64. The zero value takes Float32, which more tools read, if
	// the claim can be proved in it with at most three times the nonzeros of Float64.
	Type network.Type
	// RequireProof refuses a network that the independent check has only tested.
	RequireProof bool
	// Reproducible rewrites the network so that every runtime gives the same bits.
	Reproducible bool
}

// Model is a network that has passed its check.
type Model struct {
	Network *network.Network
	Claim   *claim.Claim
	Bytes   []byte // the ONNX file
	Report  *Report
}

// Report is what the builder and the independent check say of a network.
type Report struct {
	verify.Report
	// TypeChoice says why the type was chosen, if [Options] left it open.
	TypeChoice string
	// Reference holds the sizes that the builder's theorem states, or is nil.
	Reference *block.Reference
	// Notes are the builder's remarks.
	Notes []string
}

// RejectedError reports a network that was built but did not earn the verdict it needed.
// If the verdict is [verify.Refuted], the builder has a bug.
type RejectedError struct{ Report *Report }

func (e *RejectedError) Error() string {
	if e.Report.Verdict == verify.Refuted {
		return "the network breaks its own claim, which is a bug in its builder: " + e.Report.Reason
	}
	return "the bound is proved by construction, but the independent check only tested it: do not require a proof"
}

// ErrSelfCheck marks a fault of relu2onnx itself: it could not read back what it exported.
var ErrSelfCheck = errors.New("self-check failed")

// Build builds a network, exports it, imports it again and checks it in gorgonia.
func Build(ctx context.Context, builder Builder, options Options) (*Model, error) {
	switch {
	case !(options.Eps > 0 && options.Eps <= math.MaxFloat64):
		return nil, fmt.Errorf("eps is %v, and must be positive and finite", options.Eps)
	case options.Type != 0 && !options.Type.Valid():
		return nil, fmt.Errorf("there is no type %v: use Float32 or Float64, or leave it out", options.Type)
	}
	if options.Reproducible {
		builder = reproducible.Builder{Original: builder}
	}
	progress.Start(ctx, "building", 0)
	built, choice, err := construct(ctx, builder, options)
	if err != nil {
		return nil, err
	}
	progress.Start(ctx, "exporting", 0)
	data, err := export.Marshal(built.Network, built.Claim)
	if err != nil {
		return nil, err
	}
	checked, err := check(ctx, data, built)
	if err != nil {
		return nil, err
	}
	report := &Report{*checked, choice, built.Reference, built.Notes}
	report.BoundSource = verify.FromConstruction
	if report.Verdict == verify.Refuted || options.RequireProof && report.Verdict == verify.Tested {
		return nil, &RejectedError{report}
	}
	return &Model{built.Network, built.Claim, data, report}, nil
}

// check verifies an exported file, and that it holds what was built.
func check(ctx context.Context, data []byte, built *block.Result) (*verify.Report, error) {
	report, err := verify.Bytes(ctx, data, verify.Options{})
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err != nil:
		return nil, fmt.Errorf("%w: %w", ErrSelfCheck, err)
	case !report.Network.Equal(built.Network):
		return nil, fmt.Errorf("%w: the weights changed between export and import", ErrSelfCheck)
	case !reflect.DeepEqual(report.Statement, verify.Stated(built.Claim)):
		return nil, fmt.Errorf("%w: the claim changed between export and import", ErrSelfCheck)
	}
	return report, nil
}

// Write is [Build], after which it writes the file, whole or not at all. After any error,
// that of a cancelled context included, whatever was at path is as it was.
func Write(ctx context.Context, path string, builder Builder, options Options) (*Report, error) {
	// Building can take long, so a bad path is refused first.
	if err := export.CheckWritable(path); err != nil {
		return nil, err
	}
	model, err := Build(ctx, builder, options)
	if err != nil {
		return nil, err
	}
	if err := export.WriteFile(path, model.Bytes); err != nil {
		return nil, err
	}
	return model.Report, nil
}
