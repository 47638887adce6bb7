package verify

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/relu2onnx/relu2onnx/claim"
	"github.com/relu2onnx/relu2onnx/internal/base/progress"
	"github.com/relu2onnx/relu2onnx/internal/base/queue"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/network"
)

// probe is an input with the target's enclosures and our own evaluator's outputs there.
type probe struct {
	x, y   []float64
	target []interval.Interval
	error  float64 // errorOf(y)
	score  float64 // what the search raises: the error, or with bands how near it is to breaking a limit
	// exact encloses the outputs in exact arithmetic, for a few of the probes.
	exact []interval.Interval
}

// errorOf returns a lower bound on the largest distance from an output to the target.
func (p probe) errorOf(y []float64) float64 {
	largest := 0.0
	for i, target := range p.target {
		largest = max(largest, distance(y[i], target))
	}
	return largest
}

// worstProbes returns at most limit of the probes, in order of falling score. It passes over each that is
// too like one that it has taken.
func worstProbes(probes []probe, limit int, alike func(a, b []float64) bool) (worst []probe) {
	// Only a few of thousands are wanted, so they are not all sorted.
	ranks := queue.New(func(i, j int) bool { return cmp.Or(cmp.Compare(probes[j].score, probes[i].score), i-j) < 0 })
	for i := range probes {
		ranks.Push(i)
	}
	for len(worst) < limit && ranks.Len() > 0 {
		next := probes[ranks.Pop()]
		if !slices.ContainsFunc(worst, func(taken probe) bool { return alike(next.x, taken.x) }) {
			worst = append(worst, next)
		}
	}
	return worst
}

// distance returns the distance from y to an interval, rounded down, or +Inf if y is not finite.
func distance(y float64, to interval.Interval) float64 {
	if math.IsNaN(y) || math.IsInf(y, 0) {
		return math.Inf(1)
	}
	return max(0, interval.SubDown(to.Lo, y), interval.SubDown(y, to.Hi))
}

// The shape of the local search.
const (
	climbers       = 16
	triesPerRound  = 8
	inputsPerRound = climbers * triesPerRound
)

// effort is how much work a check may spend.
type effort struct {
	inputs int   // sampled before the search
	rounds int   // of the search
	steps  int64 // of the walk for breakpoints
}

// effortFor aims at the same time for every network, between fixed numbers of inputs.
func effortFor(n *network.Network, target []string, source int64) effort {
	m := n.Measures()
	cost := 1 + int64(m.Nonzeros) + 4*int64(m.Relus) + 8*source // roughly the nanoseconds for one input
	for _, text := range target {
		cost += 16 * int64(len(text))
	}
	// A large source is enclosed one input at a time, far slower than the network runs.
	fewest := min(max(1<<28/(1+source), 32), 2048)
	inputs := int(min(max(1<<26/cost, fewest), 8192))
	rounds := min(inputs/2/inputsPerRound, 2+int(1<<30/(cost*inputsPerRound)))
	return effort{inputs, rounds, min(max(cost<<10, 1<<23), 1<<29)}
}

// searcher looks for the inputs at which a network is furthest from a target.
type searcher struct {
	network *network.Network
	target  claim.Target
	space   space
	effort  effort
	about   Statement
}

// run returns the sampled inputs followed by the best that the local search reached.
func (s searcher) run(ctx context.Context) ([]probe, error) {
	random := rand.New(rand.NewPCG(0, 0))
	progress.Start(ctx, "finding breakpoints", 0)
	breakpoints := s.space.breakpoints(ctx, s.network, random, s.effort.inputs/2, s.effort.steps)

	stage := progress.Start(ctx, "searching for the worst input", s.effort.inputs+s.effort.rounds*inputsPerRound)
	probes, err := s.measure(ctx, stage, s.space.sample(random, breakpoints, s.effort.inputs))
	if err != nil {
		return nil, err
	}
	winners, err := s.climb(ctx, stage, random, probes)
	return append(probes, winners...), err
}

func (s searcher) measure(ctx context.Context, stage *progress.Stage, inputs [][]float64) ([]probe, error) {
	probes := make([]probe, len(inputs))
	outputs := s.network.Outputs()
	work := func(first, end int) error {
		y, err := s.network.Evaluate(slices.Concat(inputs[first:end]...))
		if err != nil {
			return err
		}
		box, targets := make([]interval.Interval, s.network.Inputs()), make([]interval.Interval, len(y))
		for i, x := range inputs[first:end] {
			p := probe{x: x, y: y[i*outputs:][:outputs], target: targets[i*outputs:][:outputs]}
			for j, coordinate := range x {
				box[j] = interval.Point(coordinate)
			}
			// The target is defined on the whole box, so a failure only leaves its value unknown.
			if s.target.Enclose(box, p.target) != nil {
				p.target = slices.Repeat([]interval.Interval{interval.Entire()}, outputs)
			}
			p.error = p.errorOf(p.y)
			if p.score = p.error; !s.about.Tolerance.IsZero() {
				p.score = max(p.error/max(s.about.limit(false), math.SmallestNonzeroFloat64), p.strain(s.about.Tolerance))
			}
			probes[first+i] = p
		}
		stage.Add(end - first)
		return nil
	}
	batch := batchFor(s.network, inputsPerRound/2)
	return probes, inBatches(ctx, len(inputs), batch, func() func(int, int) error { return work })
}

// climber is one strand of the local search. Its reach is a fraction of each side.
type climber struct {
	probe
	reach float64
}

// climb improves the worst of the probes by random steps, which shrink when none helps.
func (s searcher) climb(ctx context.Context, stage *progress.Stage, random *rand.Rand, probes []probe) ([]probe, error) {
	perSide, _ := s.space.gridSize(len(probes) / 4)
	team := s.starts(probes, 1/float64(perSide))
	for range s.effort.rounds {
		tries := make([][]float64, inputsPerRound)
		for i := range tries {
			tries[i] = s.step(random, team[i%len(team)])
		}
		results, err := s.measure(ctx, stage, tries)
		if err != nil {
			return nil, err
		}
		before := slices.Clone(team)
		for i, result := range results {
			if c := &team[i%len(team)]; result.score > c.score {
				c.probe = result
			}
		}
		for i := range team {
			if team[i].score == before[i].score {
				team[i].reach /= 4
			}
		}
	}
	winners := make([]probe, len(team))
	for i, c := range team {
		winners[i] = c.probe
	}
	return winners, nil
}

// starts picks the worst probes that are out of each other's reach.
func (s searcher) starts(probes []probe, reach float64) []climber {
	inReach := func(a, b []float64) bool {
		for i, side := range s.space.sides {
			if math.Abs(a[i]-b[i]) > reach*side.Rad() {
				return false
			}
		}
		return true
	}
	var team []climber
	for _, p := range worstProbes(probes, climbers, inReach) {
		team = append(team, climber{p, reach})
	}
	return team
}

// step moves along one axis or along all, since a ridge may lie either way.
func (s searcher) step(random *rand.Rand, from climber) []float64 {
	axis := random.IntN(2 * len(from.x))
	reach := math.Ldexp(from.reach, -random.IntN(4))
	return s.space.point(func(i int, side interval.Interval) float64 {
		if axis < len(from.x) && axis != i {
			return from.x[i]
		}
		return math.FMA(reach*math.FMA(2, random.Float64(), -1), side.Rad(), from.x[i])
	})
}
