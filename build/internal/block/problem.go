package block

import (
	"cmp"
	"context"
	"errors"
	"math"

	"github.com/relu2onnx/relu2onnx/build/spec"
	"github.com/relu2onnx/relu2onnx/claim"
	"github.com/relu2onnx/relu2onnx/internal/limits"
	"github.com/relu2onnx/relu2onnx/internal/maths/continuation"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/internal/runtimes/densetime"
	"github.com/relu2onnx/relu2onnx/network"
)

// boundMargin is how far a claim's bound lies above what was proved, so that an
// independent proof can finish.
const boundMargin = 1.02

// Problem is a target on a box, to be met within Eps by a network of one type.
type Problem struct {
	Options
	spec.Preferences
	// Asked and Spare are those of the request. Where one number cannot say them, Eps is what the tightest
	// output may err by either way, apart from any relative tolerance. See [Problem.Looseness].
	Asked     claim.Tolerance
	Spare     float64
	Eps       float64
	Explain   bool
	Variables []string
	Box       formula.Box // rounded outward to the type

	// The target is either formulas or a source.
	Targets []*formula.Expr
	Program *formula.Program // the targets in a form that is shown to meet the requirement on Box
	Source  *claim.Source
}

// Prefers reports whether a is the smaller of two networks.
func (p *Problem) Prefers(a, b Proved) bool {
	if p.Minimize == spec.Binaries && a.Switching != b.Switching {
		return a.Switching < b.Switching
	}
	return p.PrefersNetwork(a.Network, b.Network)
}

// PrefersNetwork is [Problem.Prefers] where it is not known which neurons can switch.
func (p *Problem) PrefersNetwork(a, b *network.Network) bool {
	if p.Minimize == spec.Time {
		return densetime.Faster(a, b)
	}
	return p.Minimize.Less(a.Measures(), b.Measures())
}

// ProblemOn returns the problem of a valid request on a box. It has yet to be given a target.
func ProblemOn(r spec.Request, variables []string, box formula.Box) *Problem {
	options := Options{Type: r.Type, For: r.For.Stated(), RoomyLanes: r.RoomyLanes, MaxWeights: min(cmp.Or(r.MaxNonzeros, limits.Weights), limits.Weights)}
	p := &Problem{Options: options, Preferences: r.Preferences, Asked: r.Asked(), Spare: r.Spare, Explain: r.Explain, Variables: variables, Box: box}
	p.Eps = p.tightest()
	return p
}

// NewProblem checks a request and the targets, and rounds the domain to the type.
func NewProblem(ctx context.Context, r spec.Request, domain formula.Domain, requirement formula.Requirement, targets ...*formula.Expr) (*Problem, error) {
	if err := cmp.Or(r.Validate(), r.Tolerance.Fits(len(targets))); err != nil {
		return nil, err
	}
	program, err := formula.Compile(domain.Names(), targets...)
	if err != nil {
		return nil, err
	}
	settle := continuation.OnDomain
	if requirement == formula.Defined {
		settle = continuation.OrDefinedOnDomain
	}
	program, box, err := settle(cmp.Or(ctx, context.Background()), program, domain, r.Type.Bits())
	if err != nil {
		return nil, err
	}
	p := ProblemOn(r, domain.Names(), box)
	p.Targets, p.Program = targets, program
	return p, nil
}

// CheckDirect refuses what a construction that is wired directly cannot honour. It has no passes to skip.
func CheckDirect(r spec.Request) error {
	switch {
	case r.Preferences != spec.Preferences{Skip: r.Skip}:
		return errors.New("a theorem fixes this network's shape: to limit it, or to clamp its inputs, compile its formula instead")
	case !r.Tolerance.IsZero():
		return spec.ErrTolerance
	}
	return nil
}

// Wiring adds a construction to a circuit and returns one signal for each of the
// problem's outputs. It aims to keep their Error within the tolerance, and does its
// best where it cannot: only the guarantees decide what is claimed. It may give up
// with a [*spec.UnreachableError].
type Wiring func(c *Circuit, inputs []Signal, tolerance float64) ([]Signal, error)

// Limit returns the largest total error that a claim can cover within Eps. It
// stays below the float Eps, which may lie just above the decimal that was meant.
func (p *Problem) Limit() float64 { return interval.DivDown(math.Nextafter(p.Eps, 0), boundMargin) }

// Solve is [Problem.Find] and then [Problem.Claim], for a construction that is wired directly.
// The wiring is to state its program: see [Circuit.StateSum].
func (p *Problem) Solve(ctx context.Context, wire Wiring) (*spec.Result, error) {
	final := *p
	final.Final, final.Hints = true, true
	proved, err := final.Find(cmp.Or(ctx, context.Background()), wire, Search{DryRun: true})
	if err != nil {
		return nil, err
	}
	result := p.Claim(proved)
	result.Hints = proved.Hints()
	result.Hints.Program = proved.Stated
	return result, nil
}

func (p *Problem) try(wire Wiring, tolerance float64, dryRun bool) (Proved, error) {
	c, inputs := NewCircuit(p.Box, p.Options)
	c.dryRun = dryRun
	outputs, err := wire(c, inputs, tolerance)
	if err != nil {
		return Proved{}, err
	}
	if p.hasBands() {
		return p.finish(c, outputs)
	}
	return c.Finish(outputs...)
}

// Claim returns a network for the problem together with its claim, which is valid
// if the network's total error is within [Problem.Limit].
func (p *Problem) Claim(proved Proved) *spec.Result {
	var targets []string
	for _, target := range p.Targets {
		targets = append(targets, target.String())
	}
	c := &claim.Claim{
		Variables:          p.Variables,
		Box:                p.Box,
		Target:             targets,
		Source:             p.Source,
		Type:               p.Type,
		For:                p.For,
		Eps:                p.Eps,
		Bound:              interval.MulUp(interval.AddUp(proved.Approximation, proved.Rounding), boundMargin),
		ApproximationBound: proved.Approximation,
		RoundingBound:      proved.Rounding,
	}
	if !p.Asked.IsPlain() {
		p.state(c)
	}
	return &spec.Result{Network: proved.Network, Claim: c, Used: proved.Used}
}
