package verify

import (
	"cmp"
	"context"
	"errors"
	"reflect"
	"slices"

	"github.com/relu2onnx/relu2onnx/claim"
	"github.com/relu2onnx/relu2onnx/internal/analysis/certificate"
	"github.com/relu2onnx/relu2onnx/internal/analysis/composite"
	"github.com/relu2onnx/relu2onnx/internal/analysis/grid"
	"github.com/relu2onnx/relu2onnx/internal/analysis/program"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/network"
	"github.com/relu2onnx/relu2onnx/network/graph"
	"github.com/relu2onnx/relu2onnx/verify/internal/checker"
	"github.com/relu2onnx/relu2onnx/verify/internal/meaning"
	"github.com/relu2onnx/relu2onnx/verify/proof"
)

// Certified is what a certificate proves of one network, box and target.
type Certified struct {
	about  subject
	result checker.Result
	err    error
}

// subject is all that a certificate's bounds are about.
type subject struct {
	network     *network.Network
	certificate string

	variables, formulas []string
	source              claim.Source
	program             string
	digests             []string // of its sources
	box, clip           formula.Box
	tolerance           claim.Tolerance
	exact               bool
}

func (s subject) equal(t subject) bool {
	same := s.network.Equal(t.network)
	s.network, t.network = nil, nil
	return same && reflect.DeepEqual(s, t)
}

func (s Statement) subject(n *network.Network, text string, clip formula.Box) subject {
	about := subject{network: n, certificate: text, variables: slices.Clone(s.Variables), box: slices.Clone(s.Box), clip: clip, exact: s.For.IsExact()}
	about.tolerance = claim.Tolerance{Abs: slices.Clone(s.Tolerance.Abs), Rel: slices.Clone(s.Tolerance.Rel), Side: s.Tolerance.Side}
	if about.formulas = slices.Clone(s.Target); s.Source != nil {
		about.source = claim.Source{Kind: s.Source.Kind, SHA256: s.Source.SHA256, Interpolation: s.Source.Interpolation}
	}
	about.program = s.Program
	for _, file := range s.Sources {
		about.digests = append(about.digests, file.SHA256)
	}
	return about
}

// Bounds returns the proved approximation and rounding bounds, or names the step that gives none.
func (c *Certified) Bounds() (approximation, rounding float64, err error) {
	if c == nil || c.about.network == nil {
		return 0, 0, errNoCertificate
	}
	return c.result.Approximation, c.result.Rounding, c.err
}

// Used returns what [Report.Used] would be from the certificate alone, or nil.
func (c *Certified) Used() []interval.Interval {
	if c == nil || c.err != nil {
		return nil
	}
	return slices.Clone(c.result.Used)
}

var errNoCertificate = errors.New("there is no certificate")

// Certify checks the certificate of a claim that is about to be written, so that the claim can be made to
// cover its bounds. original is the claim's source, if it has one. [Options.Certified] spares the check
// of the file from doing it again.
func Certify(ctx context.Context, n *network.Network, c *claim.Claim, original claim.Original) (*Certified, error) {
	// Each part is worth tightening until it is within this share of the bound from the claim's. It is empirical.
	const closeEnough = 1.0 / 160
	ctx = cmp.Or(ctx, context.Background())
	if err := cmp.Or(c.Validate(), c.Fits(n)); err != nil {
		return nil, err
	}
	s, target, err := Options{Original: original}.resolve(ctx, n, c)
	if err != nil {
		return nil, err
	}
	var clip formula.Box
	if s.Clamped {
		clip = proof.Clip(n, s.Box)
	}
	goal := checker.Bounds{
		Approximation: c.ApproximationBound + float64(closeEnough*c.Covered()),
		Rounding:      c.RoundingBound + float64(closeEnough*c.Bound),
	}
	return certify(ctx, s.subject(n, c.Certificate, clip), target, finestEps(c), goal, 0), ctx.Err()
}

// finestEps returns the tolerance for which the builder read a model.
func finestEps(c *claim.Claim) float64 { return cmp.Or(c.Tolerance.LeastAbs(), c.Eps) }

func certify(ctx context.Context, about subject, target claim.Target, eps float64, goal checker.Bounds, budget int64) *Certified {
	c, n := &Certified{about: about, err: errNoCertificate}, about.network
	if about.certificate == "" {
		return c
	}
	p := checker.Problem{Network: n, Clip: about.clip, Tolerance: about.tolerance, Exact: about.exact, Goal: goal, Budget: cmp.Or(budget, proof.DefaultBudget)}
	if p.Hints, c.err = certificate.Decode(about.certificate, n.Inputs()+n.Measures().Relus+n.Outputs()); c.err != nil {
		return c
	}
	c.result, c.err = checkHints(ctx, about, target, eps, p)
	return c
}

// programOf returns a program whose outputs are proved to stand for the target on the box.
func programOf(ctx context.Context, target claim.Target, box formula.Box, eps float64, hints *certificate.Certificate) (*program.Program, error) {
	stated := hints.Program
	switch target := target.(type) {
	case *composite.Program:
		return programOfCalls(ctx, target, box, eps, hints)
	case *formula.Program:
		if meaning.IsSpline(stated) {
			return meaning.Spline(ctx, target, box, stated)
		}
		variables, formulas := target.Formulas()
		return meaning.Formulas(ctx, variables, formulas, box, stated)
	case *grid.Lookup:
		return meaning.Table(ctx, target, box, stated)
	case *graph.Graph:
		if _, err := target.Outline(); err != nil {
			return nil, err
		}
		own, err := target.Program(ctx, box, eps)
		if err != nil {
			return nil, err
		}
		return meaning.Model(ctx, own, stated)
	}
	return nil, errors.New("it cannot speak of a target of this kind")
}

// useCertificate takes the bounds of the file's certificate for the proof, and reports whether they meet
// the problem. If not, it keeps the reason.
func (r *Report) useCertificate(ctx context.Context, p proof.Problem, options Options) bool {
	own := r.File.Claim
	if own == nil || own.Certificate == "" {
		return false
	}
	c, about := options.Certified, r.subject(r.Network, own.Certificate, p.Clip)
	if c == nil || !c.about.equal(about) {
		share := 1.0
		if p.MostError == nil {
			share = p.Bound / max(own.Bound, p.Bound*0x1p-50)
		}
		goal := checker.Bounds{Approximation: share * own.ApproximationBound, Rounding: share * own.RoundingBound}
		if p.MostError != nil && p.MostRounding == nil { // only exact arithmetic is limited
			goal.Approximation = *p.MostError
		}
		c = certify(ctx, about, p.Target, finestEps(own), goal, p.Budget)
	}
	r.Used = c.Used()
	found := proof.Result{Error: interval.Interval{Hi: c.result.Approximation}, Rounding: c.result.Rounding, Cells: c.result.Cells}
	switch {
	case c.err != nil:
		r.Uncertified = c.err.Error()
	case found.Total() <= p.Bound && (p.MostError == nil || found.Error.Hi <= *p.MostError) && (p.MostRounding == nil || found.Rounding <= *p.MostRounding):
		r.Proof, r.ByCertificate = &found, true
	case c.result.Excess != "":
		r.Uncertified = c.result.Excess + " is not shown to err as little as it says"
	default:
		r.Uncertified = "its steps add up to more than is claimed"
	}
	return r.ByCertificate
}
