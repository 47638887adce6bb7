package spec

import (
	"context"

	"github.com/relu2onnx/relu2onnx/claim"
	"github.com/relu2onnx/relu2onnx/internal/analysis/certificate"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/network"
)

// Builder is a construction with all its parameters but those of a [Request].
type Builder interface {
	// Goal returns what Solve approximates, or says what is wrong with the parameters.
	Goal() (Goal, error)
	// Solve returns a network that meets the request, with a claim whose bound is at most its eps.
	// If rounding stands in the way the error is an [*UnreachableError], if the limits on shape do a
	// [*LimitError], and if size does a [*TooLargeError]. It may be called for both types at once.
	Solve(ctx context.Context, request Request) (*Result, error)
}

// Result is a network with its proved claim.
type Result struct {
	Network *network.Network
	Claim   *claim.Claim
	// Hints become the claim's certificate. They are nil if the builder has none.
	Hints *certificate.Certificate
	// Rewritten says that the program is not the target's own, but one that the pass [Rewrites] or [Distillation] found.
	Rewritten bool
	// Used is there if the claim has a Tolerance. For each output it encloses every runtime's output minus
	// the target, in units of the band's width at that input, and lies in [claim.Band.Allowed].
	Used []interval.Interval

	Reference *Reference // nil if no theorem gives sizes
	Notes     []string   // what else a report should say, a line each
	Steps     []Step     // of a compiled program, if the request asked to explain it
}

// Reference holds the sizes that a theorem promises. A zero means that it names none.
type Reference struct {
	Name                   string
	Depth, Width, Nonzeros int
	MaxWeight              float64
}

// Step is one node of the program that was compiled, and what became of it.
type Step struct {
	Name      string // of its value
	Operation string // on earlier values
	Method    string // how the network computes it; empty if it is fused into its readers
	Range     interval.Interval

	// Error is about the most that its own error and rounding add to an output.
	Error float64
	// Relus and Weights count its own neurons and what they read, not the lanes that carry its value.
	Relus, Weights int
}
