package relu2onnx

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"

	"github.com/relu2onnx/relu2onnx/build/reproducible"
	"github.com/relu2onnx/relu2onnx/build/spec"
	"github.com/relu2onnx/relu2onnx/claim"
	"github.com/relu2onnx/relu2onnx/importer"
	"github.com/relu2onnx/relu2onnx/internal/base/memo"
	"github.com/relu2onnx/relu2onnx/internal/base/progress"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/verify"
	"github.com/relu2onnx/relu2onnx/verify/proof"
)

// Builder constructs a network with a proved claim. It may be called for both types at once.
type Builder = spec.Builder

// Request is what a [Builder] is asked for.
type Request = spec.Request

// Preferences say which of the networks that meet a tolerance is wanted.
type Preferences = spec.Preferences

// The three refusals of a request that is well formed.
type (
	// UnreachableError reports a tolerance that no network can be proved to meet.
	UnreachableError = spec.UnreachableError
	// LimitError reports limits on depth and width within which no network was found.
	LimitError = spec.LimitError
	// TooLargeError reports a job that is past a limit on its size.
	TooLargeError = spec.TooLargeError
)

// Report is what the builder and the independent check say of a network.
type Report struct {
	verify.Report
	// TypeChoice says why the type was chosen, if [Options] left it open.
	TypeChoice string
	// InputBound is the claim's bound for every float64 input in the domain as it was written, once
	// that input is rounded to the type. It is at most eps if [Options] left the type open and are for a
	// runtime, and may be +Inf if not. It is nil unless a builder has just proved the claim.
	InputBound *float64
	// InputUsed is [verify.Report.Used] for those inputs, if there is a Tolerance too. Its bands hold it if
	// [Options] left the type open.
	InputUsed []interval.Interval
	// Reference holds the sizes that the builder's theorem states, or is nil.
	Reference *spec.Reference
	// Notes are the builder's remarks.
	Notes []string
	// Steps describe the program that was compiled, if [Options] asked for that.
	Steps []spec.Step
	// Binaries bounds the number of ReLUs that can switch in the box. [Write] gives it with solver files, for a solver
	// or a verifier, or where it is the size to make small; and [Model.Export] with a formulation. It is nil otherwise.
	Binaries *int
	// Formulation describes a .lp or .mps file that was exported.
	Formulation *Formulation
	// Breakpoints counts the rows of a .csv file that was exported. The bounds are then those of straight lines
	// between the rows, in exact arithmetic, and say nothing of a runtime.
	Breakpoints int
}

// RejectedError reports a network that was built but did not earn the verdict it needed.
// If the verdict is [verify.Refuted], the builder has a bug, or a converted model had a false claim.
type RejectedError struct{ Report *Report }

func (e *RejectedError) Error() string {
	if e == nil || e.Report == nil {
		return "the network was rejected"
	}
	refuted, copied := e.Report.Verdict == verify.Refuted, e.Report.BoundSource == verify.FromFile
	switch {
	case refuted && copied:
		return "the model breaks the claim that it carries: " + e.Report.Reason
	case refuted:
		return "the network breaks its own claim, which is a bug in its builder: " + e.Report.Reason
	case copied:
		return "the model's claim was only tested (" + e.Report.Reason + "): do not require a proof"
	}
	return "the bound is proved by construction, but the independent check only tested it (" + e.Report.Reason + "): do not require a proof"
}

// ErrSelfCheck marks a fault of relu2onnx itself: it could not read back what it exported.
var ErrSelfCheck = errors.New("self-check failed")

// ErrNoBox refuses an eps, a proof or solver files for a model that has no box.
var ErrNoBox = errors.New("without a box there is no bound to meet or to prove, and no bounds to write: give one")

// Build builds a network, exports it, imports it again and checks it in gorgonia.
func Build(ctx context.Context, builder Builder, options Options) (*Model, error) {
	ctx = cmp.Or(ctx, context.Background())
	j, built, err := produceLoop(memo.With(ctx), builder, options)
	if err != nil {
		return nil, err
	}
	goal := j.goal
	if options.RequireProof && goal.IsCopy() && (built.Claim == nil || needsSource(built.Claim)) {
		return nil, ErrNoBox
	}
	progress.Start(ctx, "exporting", 0)
	data, err := options.Format.Marshal(built.Network, built.Claim)
	if err != nil {
		return nil, err
	}
	checked, err := check(ctx, data, built, goal, options.RequireProof)
	if err != nil {
		return nil, err
	}
	report := &Report{Report: *checked, TypeChoice: built.typeChoice, Reference: built.Reference, Notes: built.Notes, Steps: built.Steps}
	if built.Claim != nil {
		report.Statement = report.Checked // the bounds that the file holds
	}
	if !goal.IsCopy() {
		report.BoundSource, report.InputBound, report.InputUsed = verify.FromConstruction, &built.inputBound, built.inputUsed
	}
	if report.Verdict == verify.Refuted || options.RequireProof && report.Verdict == verify.Tested {
		return nil, &RejectedError{report}
	}
	return &Model{Model: *report.File, Bytes: data, Report: report}, nil
}

// produce returns a network with its certificate. A refusal comes with advice if that is wanted.
func produce(ctx context.Context, builder Builder, options Options, advises bool) (job, candidate, error) {
	goal, err := goalOf(builder)
	if err == nil {
		options, err = options.suitedTo(goal)
	}
	if err == nil {
		err = checkZeros(ctx, goal, options.Tolerance)
	}
	if err != nil {
		return job{}, candidate{}, err
	}
	if options.Reproducible {
		builder = reproducible.Builder{Original: builder}
	}
	progress.Start(ctx, "building", 0)
	j := job{builder, goal, advises}
	first, err := j.run(ctx, options.request())
	if err != nil {
		return j, first, err
	}
	built, err := j.certify(ctx, options.request(), first)
	if err == nil {
		built, err = j.reconsider(ctx, options.request(), first, built)
	}
	return j, built, err
}

// quickBudget is what the prover gets where there is no certificate and no proof is required: about a
// second of one core.
const quickBudget = proof.DefaultBudget / 10

// check verifies an exported file, and that it holds what was built.
func check(ctx context.Context, data []byte, built candidate, goal spec.Goal, requireProof bool) (*verify.Report, error) {
	options := verify.Options{Certified: built.certified}
	if !requireProof {
		options.Budget = quickBudget
	}
	report, err := examine(ctx, data, built.Claim, goal, options)
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case errors.As(err, new(*verify.ImpreciseError)):
		return nil, err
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

// examine runs the strongest check that can be had of a file that was given the claim.
func examine(ctx context.Context, data []byte, c *claim.Claim, goal spec.Goal, options verify.Options) (*verify.Report, error) {
	switch {
	case c == nil:
		return verify.Compare(ctx, data, goal.Original)
	case !goal.IsCopy():
		options.Original = goal.Original
		return verify.Bytes(ctx, data, options)
	case !needsSource(c):
		return verify.Bytes(ctx, data, options)
	}
	// A copied claim names a source that is not at hand, so the file can only be read back.
	model, err := importer.Decode(data)
	if err != nil {
		return nil, err
	}
	if model.Claim == nil {
		return nil, errors.New("the claim was lost between export and import")
	}
	return &verify.Report{File: model, Network: model.Network, Checked: verify.Stated(model.Claim), Bytes: model.Size}, nil
}

func needsSource(c *claim.Claim) bool { return c.Source != nil || len(c.Sources) > 0 }

// goalOf is [Builder.Goal] for a builder that may be nil, or a nil pointer.
func goalOf(builder Builder) (spec.Goal, error) {
	if v := reflect.ValueOf(builder); builder == nil || v.Kind() == reflect.Pointer && v.IsNil() {
		return spec.Goal{}, errors.New("the builder is missing: give one, such as a build.Formula")
	}
	return builder.Goal()
}
