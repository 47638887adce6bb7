package verify

import (
	"github.com/relu2onnx/relu2onnx/importer"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/network"
	"github.com/relu2onnx/relu2onnx/verify/proof"
)

// Verdict is the outcome of the independent check.
type Verdict string

// The verdicts.
const (
	Proved  Verdict = "proved"  // the weights alone show that the statement holds
	Tested  Verdict = "tested"  // no violation was found, and no proof was finished
	Refuted Verdict = "refuted" // an input breaks the statement
)

// Source says on whose word a bound stands.
type Source string

// The sources of bounds.
const (
	FromConstruction Source = "construction" // a builder has just proved it
	FromWeights      Source = "weights"      // the prover has derived it
	FromFile         Source = "file"         // the file states it, and it is unconfirmed
)

// Report is what a check found.
type Report struct {
	File    *importer.Model  // as the importer read it
	Network *network.Network // that of File
	Bytes   int64            // the size of the file
	// Statement has the prover's bounds if the verdict is [Proved], and Checked never has.
	Statement
	Checked Statement

	Verdict Verdict
	// Reason says what was violated, or why no proof was finished.
	Reason string
	// Inputs is the number of inputs that each runtime ran.
	Inputs int
	// ObservedError is a rigorous lower bound on the largest distance from an output to
	// the target, in a runtime or in [network.Network.Evaluate]. It is +Inf if an output
	// was not finite.
	ObservedError float64
	// WorstInput is where ObservedError occurred.
	WorstInput []float64
	Runtimes   []Run

	// These are by output, and nil unless the statement has a Tolerance. ObservedUse is a lower bound on the
	// largest error over the band's width. Used encloses every runtime's output minus the target in those
	// units, as far as that was proved, and is nil if the prover did not run. Both are about the exact output if
	// the tolerance is.
	ObservedUse []float64
	Used        []interval.Interval

	// Proof is how far the prover got, or nil if it did not run.
	Proof *proof.Result
	// ByCertificate says that Proof comes from the file's certificate. Uncertified says why it does not,
	// if the file has one and it was tried.
	ByCertificate bool
	Uncertified   string
	// Census is the outcome of [Options.Exhaustive], or nil.
	Census *proof.Census

	// If the statement is Clamped: whether the weights show that, and an input that refutes it, or nil.
	clips  bool
	escape []float64
	// unprovedBand says which output's tolerance is not proved, and why.
	unprovedBand string
}

// Run is how one runtime fared.
type Run struct {
	Name    string
	Version string // empty if it is not known
	// ObservedError is [Report.ObservedError] for this runtime alone.
	ObservedError float64
	// Distance is the largest distance from its outputs to those of the other runtimes
	// and of [network.Network.Evaluate], rounded down.
	Distance float64
	// Fault says how its arithmetic falls short of the file's type, and Cure what setting mends that.
	// They are looked for only if the verdict is not [Proved], and may be empty.
	Fault, Cure string
}
