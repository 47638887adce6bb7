package compile

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/relu2onnx/relu2onnx/build/internal/block"
	"github.com/relu2onnx/relu2onnx/build/spec"
	"github.com/relu2onnx/relu2onnx/claim"
	"github.com/relu2onnx/relu2onnx/internal/analysis/gains"
	"github.com/relu2onnx/relu2onnx/internal/limits"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/network"
)

// maxSearches limits the functions that a program may need a search for.
const maxSearches = 1 << 13

// CheckWork refuses a program that needs a search for so many functions, and a survey of so many
// products of a weight and an output.
func CheckWork(searches int, surveyed int64) error {
	switch {
	case searches > maxSearches:
		return &limits.TooLargeError{What: "functions that are not piecewise linear", Limit: maxSearches}
	case searches > 0 && surveyed > rangingWork:
		return &limits.TooLargeError{What: "products of a weight and an output", Limit: rangingWork, Remedy: limits.ErrConvertPart}
	}
	return nil
}

// Compiler compiles plans for one problem. They share only designs, so the result of one does not
// depend on which came before.
type Compiler struct {
	problem *block.Problem
	designs *designCache
	// maxHinges, unless 0, gives each block one layer, and is as many hinges as are worth trying.
	maxHinges float64
}

// NewCompiler returns a compiler that has no designs yet.
func NewCompiler(problem *block.Problem) *Compiler {
	return &Compiler{problem: problem, designs: &designCache{designs: map[designKey]func() (*Design, error){}}}
}

// Outcome is a plan's network.
type Outcome struct {
	block.Proved
	Measures network.Measures
	// Rewritten is for the front end to set, as in [spec.Result].
	Rewritten bool
	// Note is too, and describes the network.
	Note string

	records []record
	explain func() []spec.Step
	job     *job // nil unless it may be wired again
	layout  layout
}

// Design returns that of a function, or nil if it had none.
func (o *Outcome) Design(v int) *Design { return o.records[v].design }

// Run returns the network that a front end chooses with the compiler, and its claim. If its weights
// are larger than the problem allows, the front end chooses again among weights of at most 1.
func Run(ctx context.Context, problem *block.Problem, choose func(*Compiler) (*Outcome, error)) (*spec.Result, error) {
	if problem.Asked.IsRelative() {
		return nil, spec.ErrTolerance
	}
	own := *problem
	own.UnitWeights, own.Final, own.Hints = own.MaxWeight == 1, true, true
	c := NewCompiler(&own)
	found, err := c.suitPurpose(ctx, choose)
	if err == nil && own.MaxWeight > 1 && found.Measures.MaxWeight > own.MaxWeight {
		own.UnitWeights = true
		found, err = c.suitPurpose(ctx, choose)
	}
	if err == nil {
		found = found.nudged(ctx)
	}
	if err = cmp.Or(ctx.Err(), err); err != nil {
		return nil, err
	}
	result := own.Claim(found.Proved)
	result.Claim.Clamped, result.Hints = own.Clamp, found.Hints()
	result.Rewritten = found.Rewritten
	if found.Note != "" {
		result.Notes = []string{found.Note}
	}
	if own.For == claim.ForVerifier && !own.Flat {
		result.Notes = append(result.Notes, "blocks of one layer cannot meet the tolerance within the limits, so these are deep, and linear relaxations will be loose")
	}
	if own.Explain {
		result.Steps = found.explain()
	}
	return result, nil
}

// job is the compilation of one plan.
type job struct {
	*Compiler
	*Plan

	// By value. They are estimates, but for the ranges of a program that has them.
	ranges []interval.Interval
	prices []Price
	slopes []float64 // of a function
	cuts   []bool    // functions whose arguments have pools of their own

	survey  *survey // may be nil unless the program is unranged
	anchors []bool  // by value
	sharers []int   // by value
	start   float64 // the first tolerance

	ignoresDistances bool
}

func (c *Compiler) newJob(ctx context.Context, p *Plan) *job {
	j := &job{Compiler: c, Plan: p, cuts: make([]bool, len(p.Nodes))}
	if !p.Unranged {
		j.assess(ctx, p.knownRanges())
	}
	return j
}

// Allowances returns the error that the budget would allow each value of a plan with known ranges,
// with what its arguments bring, were no node at a distance from its target.
func (c *Compiler) Allowances(ctx context.Context, p *Plan) []float64 {
	j := c.newJob(ctx, p)
	j.ignoresDistances = true
	return j.newBudget(c.problem.Eps, nil).totals()
}

// The caps of a survey allow for so many times the estimate of rounding at first, and for so many
// times more after each that is passed. They are empirical.
const firstCaution, moreCaution, maxSurveys = 2.5, 6, 4

// Compile returns the plan's network within the given limits.
func (c *Compiler) Compile(ctx context.Context, p *Plan, shape spec.Shape) (*Outcome, error) {
	if !shape.Allows(1, max(len(p.Box), len(p.Outputs))) {
		return nil, &spec.LimitError{Asked: shape}
	}
	searches := len(slices.DeleteFunc(slices.Collect(p.needed), func(v int) bool { return !p.isTable(v) }))
	if err := CheckWork(searches, p.surveyed()); err != nil {
		return nil, err
	}
	j := c.newJob(ctx, p)
	if j.isTooDeep(shape) && !j.mayGetShallower() {
		return nil, &spec.LimitError{Asked: shape}
	}
	j.sharers = j.countSharers()
	if p.Unranged {
		found, err := j.compileUnranged(ctx, shape)
		return found, j.withNearPole(err)
	}
	j.surveyIfItPays(ctx)
	found, err := j.attempt(ctx, shape)
	if errors.Is(err, errOverCap) {
		j.survey = nil
		return j.attempt(ctx, shape)
	}
	return found, err
}

// Rounding that is estimated at up to so many times eps may yet be proved below it. It is empirical.
const hopeful = 2

// compileWithoutGains is for a program that approximates nothing. It takes a brief survey, and a full one only if that
// may turn a refusal. It returns neither a network nor an error if gains are to be tried.
func (j *job) compileWithoutGains(ctx context.Context, shape spec.Shape) (found *Outcome, err error) {
	const farOff = 16 // times eps; empirical
	tooLargeForGains := j.surveyed() > rangingWork
	for _, brief := range []bool{true, false} {
		if err := j.surveyRanges(ctx, brief); err != nil {
			return nil, err
		}
		for k, v := range j.Outputs { // no gains lower the rounding of the last row
			if last := j.rowRounding(v) / j.problem.Looseness(k); last > farOff*j.problem.Eps && !j.problem.For.IsExact() {
				return nil, &spec.UnreachableError{Eps: j.problem.Eps, Best: last, Type: j.problem.Type, Estimated: true}
			}
		}
		if tooLargeForGains || j.outputRounding() < hopeful*j.problem.Eps {
			if found, err = j.attempt(ctx, shape); !errors.As(err, new(*spec.UnreachableError)) {
				return found, err
			}
		}
		if !j.survey.CutShort || j.outputRounding() > farOff*j.problem.Eps {
			break
		}
	}
	if tooLargeForGains {
		return nil, err
	}
	return nil, nil
}

// compileUnranged surveys until the caps hold. Gains take longer than ranges, so a program that
// approximates nothing goes without them if its rounding is small enough as it is.
func (j *job) compileUnranged(ctx context.Context, shape spec.Shape) (*Outcome, error) {
	withoutGains := math.Inf(1) // about the eps that can be met
	if j.blocks == 0 {
		if found, err := j.compileWithoutGains(ctx, shape); found != nil || err != nil {
			return found, err
		}
		withoutGains = max(j.outputRounding(), j.problem.Eps)
	}
	caution := firstCaution
	for range maxSurveys {
		if err := j.surveyGains(ctx, cmp.Or(j.SurveyWork, rangingWork), caution); err != nil {
			return nil, err
		}
		if found, err := j.attempt(ctx, shape); !errors.Is(err, errOverCap) {
			return found, err
		}
		// Each cap that is passed shows the estimate to be that much too low.
		if noise := caution / firstCaution * j.survey.Worst(j.ownRounding()); noise > hopeful*j.problem.Eps && !j.problem.For.IsExact() { // wider caps would only loosen the gains
			return nil, &spec.UnreachableError{Eps: j.problem.Eps, Best: min(moreCaution*noise, withoutGains), Type: j.problem.Type, Estimated: true}
		}
		caution *= moreCaution
	}
	return nil, &spec.UnreachableError{Eps: j.problem.Eps, Best: moreCaution * j.problem.Eps, Type: j.problem.Type, Estimated: true}
}

// surveyed counts the products of a weight and an output, if the plan cannot go without a survey.
func (p *Plan) surveyed() int64 {
	if !p.Unranged {
		return 0
	}
	return int64(len(p.Outputs)) * int64(p.Weights())
}

func (j *job) hasGains() bool { return j.survey != nil && j.survey.Gains != nil }

func (j *job) gainRows() *gains.Survey {
	if !j.hasGains() {
		return nil
	}
	return &j.survey.Survey
}

// attempt builds the plan with the survey that it has.
func (j *job) attempt(ctx context.Context, shape spec.Shape) (*Outcome, error) {
	if err := j.checkFlat(); err != nil {
		return nil, err
	}
	j.anchors, j.start = j.chooseAnchors(), j.firstTolerance()
	return j.layOut(ctx, shape)
}

// chooseAnchors marks the nodes whose rounding joins their error, to pass through gains and true slopes.
// That would cost an exact formula its exact ranges. It would also cost more than it gains a few blocks
// before a root, which makes far more of a small error than a table of that root does of a small drift.
func (j *job) chooseAnchors() []bool {
	const fewRounds = 4 // empirical
	anchors, beforeRoot := make([]bool, len(j.Nodes)), make([]bool, len(j.Nodes))
	for v := range j.neededBackward {
		n := &j.Nodes[v]
		for arg := range n.Reads() {
			beforeRoot[arg] = beforeRoot[arg] || beforeRoot[v] || j.cuts[v] && j.places[v].round <= fewRounds
		}
		anchors[v] = !n.IsAffine() && !j.places[v].unwired && !beforeRoot[v] && (j.places[v].inexact || j.Unranged && j.hasGains())
	}
	return anchors
}

// solve looks for the tolerance at which the plan meets the problem in one layout.
func (j *job) solve(ctx context.Context, l layout, start float64) (*Outcome, error) {
	wirings := map[float64]*Outcome{}
	wire := func(c *block.Circuit, inputs []block.Signal, tolerance float64) ([]block.Signal, error) {
		w, outputs, err := j.wire(ctx, l, c, inputs, tolerance)
		if err == nil {
			wirings[tolerance] = w.outcome()
		}
		return outputs, err
	}
	search := block.Search{Start: start, Exact: j.blocks == 0, Stretch: !j.problem.Skip.Has(spec.Stretching)}
	proved, err := j.problem.Find(ctx, wire, search)
	if err != nil {
		return nil, err
	}
	found := wirings[proved.Tolerance]
	found.Proved, found.Measures = proved, proved.Network.Measures()
	found.Hints = j.hints(proved)
	if j.mayNudge() || j.problem.Minimize == spec.Time {
		found.job, found.layout = j, l
	}
	return found, nil
}

// IsRefusal reports whether an error is about the network, and not about the source.
func IsRefusal(err error) bool {
	return errors.As(err, new(*spec.UnreachableError)) || errors.As(err, new(*spec.LimitError)) || limits.IsTooLarge(err)
}
