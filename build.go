package relu2onnx

import (
	"context"
	"errors"
	"fmt"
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

// Model is a network that has passed its check.
type Model struct {
	Network *network.Network
	Claim   *claim.Claim // nil for a model that was converted without a box
	Bytes   []byte       // the file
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
	return "the bound is proved by construction, but the independent check only tested it (" + e.Report.Reason + "): do not require a proof"
}

// ErrSelfCheck marks a fault of relu2onnx itself: it could not read back what it exported.
var ErrSelfCheck = errors.New("self-check failed")

// Build builds a network, exports it, imports it again and checks it in gorgonia.
func Build(ctx context.Context, builder Builder, options Options) (*Model, error) {
	options, err := options.fit(builder)
	if err != nil {
		return nil, err
	}
	plain := builder
	if options.Reproducible {
		builder = reproducible.Builder{Original: builder}
	}
	progress.Start(ctx, "building", 0)
	built, choice, err := construct(ctx, builder, options)
	if err != nil {
		return nil, err
	}
	progress.Start(ctx, "exporting", 0)
	data, err := options.Format.Marshal(built.Network, built.Claim)
	if err != nil {
		return nil, err
	}
	checked, err := check(ctx, data, built, verify.Options{Original: originalOf(plain), SkipProof: !options.RequireProof})
	if err != nil {
		return nil, err
	}
	report := &Report{*checked, choice, built.Reference, built.Notes}
	if built.Claim != nil {
		report.Statement = report.Checked // the bounds that the file holds
		report.BoundSource = verify.FromConstruction
	}
	if report.Verdict == verify.Refuted || options.RequireProof && report.Verdict == verify.Tested {
		return nil, &RejectedError{report}
	}
	return &Model{built.Network, built.Claim, data, report}, nil
}

// check verifies an exported file, and that it holds what was built.
func check(ctx context.Context, data []byte, built *block.Result, options verify.Options) (*verify.Report, error) {
	run := func() (*verify.Report, error) { return verify.Bytes(ctx, data, options) }
	if built.Claim == nil {
		run = func() (*verify.Report, error) { return verify.Compare(ctx, data, options.Original) }
	}
	report, err := run()
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err != nil:
		return nil, fmt.Errorf("%w: %w", ErrSelfCheck, err)
	case !report.Network.Equal(built.Network):
		return nil, fmt.Errorf("%w: the weights changed between export and import", ErrSelfCheck)
	case built.Claim == nil && report.Verdict == verify.Refuted:
		return nil, fmt.Errorf("%w: %s", ErrSelfCheck, report.Reason)
	case built.Claim != nil && !reflect.DeepEqual(report.Checked, verify.Stated(built.Claim)):
		return nil, fmt.Errorf("%w: the claim changed between export and import", ErrSelfCheck)
	}
	return report, nil
}

// Write is [Build], after which it writes the file, whole or not at all. After any error,
// that of a cancelled context included, whatever was at path is as it was.
func Write(ctx context.Context, path string, builder Builder, options Options) (*Report, error) {
	// Building can take long, so a bad path is refused first.
	if err := options.checkWritable(path); err != nil {
		return nil, err
	}
	options.Format = options.Format.For(path)
	model, err := Build(ctx, builder, options)
	if err != nil {
		return nil, err
	}
	var files []export.File
	if options.Bounds {
		if files, err = model.SolverFiles(ctx, path); err != nil {
			return nil, err
		}
	}
	if err := export.WriteFiles(append(files, export.File{Path: path, Data: model.Bytes})...); err != nil {
		return nil, err
	}
	return model.Report, nil
}
