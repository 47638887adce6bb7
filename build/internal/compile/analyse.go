package compile

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/relu2onnx/relu2onnx/build/spec"
	"github.com/relu2onnx/relu2onnx/internal/analysis/certificate"
	"github.com/relu2onnx/relu2onnx/internal/analysis/gains"
	"github.com/relu2onnx/relu2onnx/internal/analysis/program"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// These are empirical.
const (
	// The work of a survey that must find the ranges, and of one that may only lower the gains, for
	// each block. The second is a small part of what designing a block takes.
	rangingWork, workPerBlock = 1 << 30, 1 << 18
	sampleCount               = 1 << 9

	// A block may be handed so many times its share, and may pass its design by a little.
	maxHandedOn, designSlack = 2, 1.125
	// A node that matters little at the samples may matter elsewhere, so its ceiling is at most so
	// many times a usual share.
	maxUnusual = 64
	// A formula keeps a survey that takes the effect of its errors below this share.
	worthwhile = 0.9
)

// survey is a cover of the box, and the caps on the local errors for which it holds.
type survey struct {
	gains.Survey
	caps     []float64
	ceilings []float64 // the largest tolerances that the caps leave room for
	work     int
}

func (j *job) isCut(v int) bool { return gains.Allowance{Cuts: j.cuts}.IsCut(j.Program, v) }

func (j *job) ceiling(v int) float64 {
	if j.survey == nil || j.survey.ceilings == nil {
		return maxShare
	}
	return max(j.survey.ceilings[v], minShare)
}

func (j *job) distance(v int) float64 {
	if j.ignoresDistances {
		return 0
	}
	return j.Nodes[v].Distance
}

// assess prices the nodes on the given ranges, and finds their slopes and the cuts.
func (j *job) assess(ctx context.Context, ranges []interval.Interval) {
	count := len(j.Nodes)
	j.ranges, j.prices, j.slopes, j.cuts = ranges, make([]Price, count), slices.Repeat([]float64{1}, count), make([]bool, count)
	for v := range j.needed {
		n := &j.Nodes[v]
		if j.places[v].approximates {
			if j.prices[v] = j.priceOf(v, ranges); j.IsFlat() {
				j.prices[v] = flatPrice(j.prices[v])
			}
		}
		if n.Op != program.Apply || ctx.Err() != nil {
			continue
		}
		switch x := ranges[n.Args[0]].Meet(n.Domain); {
		case n.Function.Line != nil:
			j.slopes[v] = n.Function.Line.Slope(x).Mag()
		case j.Unranged:
			j.slopes[v] = secant(n.Function, x, x.Width()/1024)
		case j.places[n.Args[0]].inexact:
			j.slopes[v], j.cuts[v] = j.steepness(ctx, n)
		}
	}
}

// knownRanges returns those that the front end has given.
func (p *Plan) knownRanges() []interval.Interval {
	ranges := make([]interval.Interval, len(p.Nodes))
	for v := range ranges {
		ranges[v] = p.Nodes[v].Range
	}
	return ranges
}

// surveyRanges finds the ranges of a program that approximates nothing, in exact arithmetic. A brief survey
// ends once more cells would hardly lower the rounding.
func (j *job) surveyRanges(ctx context.Context, brief bool) error {
	a := gains.New(j.Program, gains.Options{Work: cmp.Or(j.SurveyWork, rangingWork)})
	if brief {
		a.Cost = func(s gains.Survey) float64 {
			j.assess(ctx, s.Ranges)
			return j.outputRounding()
		}
	}
	for v := range j.needed {
		a.Caps[v] = j.fixedError(v, a.Rough)
	}
	samples, err := a.Sample(ctx, sampleCount)
	if err != nil {
		return err
	}
	return j.adopt(ctx, a, samples, nil)
}

// fixedError bounds the part of a node's local error that neither a tolerance nor rounding explains.
func (j *job) fixedError(v int, ranges []interval.Interval) float64 {
	const margin = 0x1p20 // for errors to take an argument past its range; empirical
	n := &j.Nodes[v]
	if n.Op != program.Apply || n.Function.Line == nil {
		return n.Distance
	}
	reach := interval.Symmetric(margin * max(ranges[n.Args[0]].Mag(), j.problem.Eps, 1))
	return interval.AddProductUp(n.Distance, 2, n.Function.Line.Within(reach, 0).Blur())
}

// adopt covers the box for the caps of an analysis, and makes that the job's survey.
func (j *job) adopt(ctx context.Context, a *gains.Analysis, samples gains.Survey, ceilings []float64) error {
	if !samples.IsBounded() {
		return j.blame(a, samples)
	}
	cover, err := a.Cover(ctx, samples, a.Caps)
	if err != nil {
		return err
	}
	if !cover.IsBounded() {
		return j.blame(a, cover)
	}
	for v, r := range cover.Ranges[len(j.Box):] {
		size := r.Width()
		if j.blocks == 0 { // only rounding depends on the ranges
			size = r.Mag()
		}
		cover.Ranges[len(j.Box)+v] = certificate.ShortAround(r, size)
	}
	j.survey = &survey{cover, slices.Clone(a.Caps), ceilings, a.Work}
	if j.Unranged {
		j.assess(ctx, cover.Ranges)
	}
	return nil
}

// surveyGains finds the ranges and the gains, for local errors of up to so many times the estimate
// of rounding, besides the tolerances.
func (j *job) surveyGains(ctx context.Context, work int, caution float64) error {
	a := gains.New(j.Program, gains.Options{Gains: true, Work: work, Weights: j.outputWeights()})
	samples, err := a.Sample(ctx, sampleCount)
	switch {
	case err != nil:
		return err
	case !samples.IsBounded():
		return j.blame(a, samples)
	case j.ranges == nil:
		if err := j.findPole(ctx, samples, func(n *program.Node) bool { return n.Argument != "" }); err != nil {
			return err
		}
		j.assess(ctx, samples.Ranges)
	}
	copy(a.Cuts, j.cuts)
	if samples, err = j.resampleIfCut(ctx, a, samples); err != nil {
		return err
	}
	if err := j.checkRounding(ctx, samples); err != nil {
		return err
	}
	ceilings := j.chooseCeilings(samples)
	// Rounding is estimated from the ranges, which may come out far wider than the samples showed.
	for pass := 0; ; pass++ {
		rounding := j.ownRounding()
		if samples, err = j.setCaps(ctx, a, ceilings, rounding, caution); err != nil {
			return err
		}
		if err := j.adopt(ctx, a, samples, ceilings); err != nil || !j.Unranged || pass > 0 {
			return err
		}
		if found := j.ownRounding(); j.survey.Worst(found) <= caution*j.survey.Worst(rounding)/maxHandedOn || fitsSlack(found, ceilings, caution) {
			return nil
		}
	}
}

// fitsSlack reports whether each node's rounding is within the room that its cap leaves above its ceiling.
func fitsSlack(rounding, ceilings []float64, caution float64) bool {
	for v, own := range rounding {
		if caution*own > (designSlack-1)*ceilings[v] {
			return false
		}
	}
	return true
}

// outputWeights returns the factors that take each output's error to the scale of the tightest.
func (j *job) outputWeights() []float64 {
	weights := make([]float64, len(j.Outputs))
	for k := range weights {
		weights[k] = 1 / j.problem.Looseness(k)
	}
	return weights
}

func (j *job) resampleIfCut(ctx context.Context, a *gains.Analysis, samples gains.Survey) (gains.Survey, error) {
	if !slices.Contains(a.Cuts, true) {
		return samples, nil
	}
	return a.Sample(ctx, sampleCount)
}

// checkRounding gives up on a type whose rounding alone is far above eps.
func (j *job) checkRounding(ctx context.Context, samples gains.Survey) error {
	const far = 16
	noise := samples.Worst(j.ownRounding())
	if !j.Unranged || noise < far*j.problem.Eps || j.problem.For.IsExact() {
		return nil
	}
	if err := j.findPole(ctx, samples, func(*program.Node) bool { return true }); err != nil {
		return err // the truer cause
	}
	return &spec.UnreachableError{Eps: j.problem.Eps, Best: noise, Type: j.problem.Type, Estimated: true}
}

// chooseCeilings returns the largest tolerance for each node: some way above its share by the samples.
func (j *job) chooseCeilings(samples gains.Survey) []float64 {
	j.survey = nil
	limit := j.problem.Limit()
	shares := j.newBudget(limit, &samples).planned
	var usual []float64
	if j.Unranged { // activations are all of one scale
		positive := slices.DeleteFunc(slices.Sorted(slices.Values(shares)), func(share float64) bool { return share == 0 })
		usual = slices.Repeat([]float64{append(positive, 0)[len(positive)/2]}, len(shares))
	} else {
		usual = j.newBudget(limit, nil).planned
	}
	for v, share := range shares {
		shares[v] = min(maxHandedOn*share, maxUnusual*usual[v], max(j.ranges[v].Width(), limit), 0x1p100)
	}
	return shares
}

// setCaps lowers the ceilings until they no longer loosen the gains by much. It returns the samples
// as they are with those caps.
func (j *job) setCaps(ctx context.Context, a *gains.Analysis, ceilings, rounding []float64, caution float64) (gains.Survey, error) {
	const lastRound, fewSamples = 12, sampleCount / 32
	for round := 0; ; round++ {
		for v := range j.needed {
			a.Caps[v] = j.fixedError(v, a.Rough) + float64(designSlack*ceilings[v]) + float64(caution*rounding[v])
		}
		for _, count := range []int{fewSamples, sampleCount} { // a few are enough to reject most caps
			samples, err := a.Sample(ctx, count)
			tight := round == lastRound || j.blocks == 0 || samples.IsBounded() && samples.Worst(ceilings) <= 2*maxHandedOn*j.problem.Limit()
			if err != nil || tight && count == sampleCount {
				return samples, err
			}
			if !tight {
				break
			}
		}
		for v := range ceilings {
			ceilings[v] /= float64(2 + round)
		}
	}
}

// surveyIfItPays looks at the cells of a program whose ranges are known, and keeps the survey if its
// gains are lower than those on the whole box.
func (j *job) surveyIfItPays(ctx context.Context) {
	const maxWork = rangingWork / 16
	if j.problem.Skip.Has(spec.CellGains) || j.countRounds() < 2 {
		return
	}
	wholeBox, work := j.newBudget(j.problem.Limit(), nil), min(workPerBlock*j.blocks, maxWork)
	if slices.Contains(j.negligible(wholeBox), true) || work < fewMembers*(1+len(j.Outputs))*workPerNode*len(j.Nodes) {
		return
	}
	err := j.surveyGains(ctx, work, firstCaution)
	if err != nil || j.survey.Worst(wholeBox.planned) > worthwhile*j.problem.Limit() {
		j.survey = nil
	}
}

// workPerNode is about the multiplications that a pass over a cell spends on a node.
const workPerNode = 100

// negligible marks the nodes for which a constant is close enough.
func (j *job) negligible(b *budget) []bool {
	marks := make([]bool, len(j.Nodes))
	if j.survey != nil {
		return marks // a constant would pass the node's cap
	}
	for v, total := range b.totals() {
		marks[v] = j.places[v].inexact && !j.places[v].unwired && j.ranges[v].Rad() <= total && !math.IsInf(total, 0)
	}
	return marks
}

// mayGetShallower reports whether some node may need no layer, because a constant or a straight line is
// close enough to it.
func (j *job) mayGetShallower() bool {
	if j.Unranged {
		return false
	}
	b := j.newBudget(j.problem.Limit(), nil)
	for v, share := range b.planned {
		if j.isTable(v) && j.prices[v].Hinges < math.Sqrt(share) {
			return true
		}
	}
	return slices.Contains(j.negligible(b), true)
}
