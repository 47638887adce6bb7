package compile

import (
	"math"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/analysis/gains"
	"github.com/relu2onnx/relu2onnx/internal/analysis/program"
	"github.com/relu2onnx/relu2onnx/internal/base/queue"
)

// Shares and gains are kept within these, so that no product of them is 0 times infinity.
const minShare, maxShare = 0x1p-1000, 0x1p1000

// These are empirical.
const (
	// The rounds of [budget.share] for many rows, from scratch; and for one row, or after a small change.
	firstRounds, laterRounds = 24, 3
	// A pool is shared again once this part of its free members has been spent, or at every step
	// if it has no more than so many.
	staleShare, fewMembers = 16, 64
)

// budget shares a tolerance among the nodes that approximate.
//
// Each row of gains limits the sum of gain times local error, where the gains to an output are divided
// by its looseness. The size is least when each node's
// tolerance is its marginal cost over its gain in a mixture of the rows, and the mixture holds only
// rows that are at their limit. So the mixture is moved towards the fullest rows, by turns with the
// tolerances. Sizes come in steps, so blocks leave some of their tolerance unused, and that is
// handed on to the rest.
type budget struct {
	*job
	pools       []*pool       // those of the outputs, and then those of the cuts' arguments, from the last cut
	poolEntries [][]poolEntry // by value

	upstream []float64 // by cut: the marginal cost of the blocks in its arguments' pools
	planned  []float64 // by value: its share before anything was spent
	spent    []float64 // by value; negative while it is free
}

// pool is a limit on the error of the outputs, or of one argument of a cut.
type pool struct {
	limit   float64
	cut     int // or -1
	members []int
	rows    [][]float64
	offsets []float64 // by row: what the nodes' distances take

	mixture, shares []float64
	free, changed   int     // members that are yet to spend, and that have since the last sharing
	load            float64 // of the fullest row, by what has been spent, over the limit
}

// poolEntry is the place of a node in a pool.
type poolEntry struct {
	*pool
	index int
}

// newBudget shares a tolerance by the gains of a survey, or else by those on the whole box.
func (j *job) newBudget(tolerance float64, survey *gains.Survey) *budget {
	count := len(j.Nodes)
	b := &budget{job: j, poolEntries: make([][]poolEntry, count), upstream: make([]float64, count), spent: slices.Repeat([]float64{-1}, count)}
	if survey != nil {
		b.addPool(tolerance, -1, slices.Collect(j.needed), survey)
	} else {
		for k, weight := range j.outputWeights() {
			b.addWholeBoxPool(tolerance, -1, j.Outputs[k], weight)
		}
	}
	for v := range j.neededBackward {
		for _, arg := range j.Nodes[v].Args {
			if j.isCut(v) && j.places[arg].inexact {
				b.addWholeBoxPool(tolerance, v, arg, 1)
			}
		}
	}
	// Marginal costs depend on the tolerances, so the pools of cuts and their readers take two passes.
	for pass := range 2 {
		b.sumUpstream()
		for _, p := range b.pools {
			if p.cut >= 0 {
				p.limit = b.argumentLimit(p)
			}
			if pass == 0 && len(p.rows) > 1 {
				b.share(p, firstRounds)
			}
			b.share(p, laterRounds)
		}
	}
	b.planned = make([]float64, count)
	for v := range b.planned {
		b.planned[v] = b.current(v)
	}
	return b
}

// addWholeBoxPool adds the pool of one value, whose one row multiplies the steepest slopes.
func (b *budget) addWholeBoxPool(limit float64, cut, root int, weight float64) {
	gain, open := map[int]float64{root: weight}, queue.New(func(u, v int) bool { return u > v })
	var values []int
	var row []float64
	for open.Push(root); open.Len() > 0; {
		v := open.Pop()
		values, row = append(values, v), append(row, gain[v])
		for arg, slope := range b.slopesOf(v) {
			if _, seen := gain[arg]; !seen {
				open.Push(arg)
			}
			gain[arg] = min(gain[arg]+float64(gain[v]*slope), maxShare)
		}
	}
	b.addPool(limit, cut, values, nil, row...)
}

// addPool takes the rows of a survey, which have a gain for every value, or else one row with a
// gain for each of the given values.
func (b *budget) addPool(limit float64, cut int, values []int, survey *gains.Survey, row ...float64) {
	p := &pool{limit: limit, cut: cut, rows: make([][]float64, 1)}
	if survey != nil {
		p.rows = make([][]float64, max(len(survey.Gains), 1))
	}
	p.offsets, p.mixture = make([]float64, len(p.rows)), slices.Repeat([]float64{1}, len(p.rows))
	for k, v := range values {
		isMember := b.places[v].approximates || b.isCut(v) && b.places[v].inexact
		if !isMember && b.distance(v) == 0 {
			continue
		}
		for r := range p.rows {
			var gain float64
			if survey != nil {
				gain = min(survey.Gains[r][v]*survey.Weight(r), maxShare)
			} else {
				gain = row[k]
			}
			p.offsets[r] += float64(gain * b.distance(v))
			if isMember {
				p.rows[r] = append(p.rows[r], gain)
			}
		}
		if isMember {
			b.poolEntries[v] = append(b.poolEntries[v], poolEntry{p, len(p.members)})
			p.members, p.shares = append(p.members, v), append(p.shares, limit)
		}
	}
	p.free = len(p.members)
	b.pools = append(b.pools, p)
}

// ownCost is the marginal cost of a node's own block.
func (b *budget) ownCost(v int, tolerance float64) float64 {
	if !b.places[v].approximates {
		return 0
	}
	return b.prices[v].marginal(tolerance)
}

// cost is the part of a member's marginal cost that one of its pools bears.
func (b *budget) cost(p *pool, k int) float64 {
	v := p.members[k]
	return (b.ownCost(v, p.shares[k]) + b.upstream[v]) / float64(len(b.poolEntries[v]))
}

func (b *budget) totalCost(p *pool) float64 {
	sum := 0.0
	for k := range p.members {
		sum += b.cost(p, k)
	}
	return sum
}

func (b *budget) sumUpstream() {
	clear(b.upstream)
	for _, p := range slices.Backward(b.pools) {
		if p.cut >= 0 {
			b.upstream[p.cut] += b.totalCost(p)
		}
	}
}

// argumentLimit returns the error in an argument that uses up its part of a cut's tolerance.
func (b *budget) argumentLimit(p *pool) float64 {
	n, tolerance := &b.Nodes[p.cut], b.current(p.cut)
	if n.Op == program.Max { // only the larger error passes
		return tolerance
	}
	part := max(tolerance*(b.totalCost(p)/(b.ownCost(p.cut, tolerance)+b.upstream[p.cut])), minShare)
	if n.Op == program.Hypot {
		return part
	}
	return inverseModulus(n.Function, n.Domain, part)
}

// share sets the shares of a pool's free members, so that with what is spent they use up its limit.
func (b *budget) share(p *pool, rounds int) {
	const minRoom, minWeight = 1.0 / 1024, 0x1p-30
	var free []int
	room := slices.Clone(p.offsets)
	for k, v := range p.members {
		if b.spent[v] < 0 {
			free = append(free, k)
			continue
		}
		for r, row := range p.rows {
			room[r] += float64(row[k] * b.spent[v])
		}
	}
	p.load, p.changed = slices.Max(room)/p.limit, 0
	for r, used := range room {
		room[r] = max(p.limit-used, minRoom*p.limit, minShare)
	}
	mixed, costs, loads := make([]float64, len(free)), make([]float64, len(free)), make([]float64, len(p.rows))
	set := func(k int, share float64) { p.shares[k] = min(max(share, minShare), b.ceiling(p.members[k])) }
	for range rounds {
		clear(mixed)
		weight, total := 0.0, 0.0
		for r, row := range p.rows {
			weight += p.mixture[r]
			for i, k := range free {
				mixed[i] += float64(p.mixture[r] / room[r] * row[k])
			}
		}
		for i, k := range free {
			costs[i] = max(b.cost(p, k), minShare)
			total += costs[i]
		}
		for i, k := range free {
			set(k, costs[i]/total*weight/mixed[i])
		}
		for r, row := range p.rows {
			loads[r] = 0
			for _, k := range free {
				loads[r] += float64(row[k]*p.shares[k]) / room[r]
			}
		}
		fullest := slices.Max(loads)
		if !(fullest > 0 && fullest < math.MaxFloat64) {
			return
		}
		for _, k := range free {
			set(k, p.shares[k]/fullest)
		}
		for r, load := range loads {
			p.mixture[r] *= float64(load / fullest * (load / fullest))
		}
		heaviest := slices.Max(p.mixture)
		for r := range p.mixture {
			p.mixture[r] = max(p.mixture[r]/heaviest, minWeight)
		}
	}
}

// current returns the strictest of a node's shares, or 0 if it has none.
func (b *budget) current(v int) float64 {
	share := 0.0
	for i, s := range b.poolEntries[v] {
		if i == 0 || s.shares[s.index] < share {
			share = s.shares[s.index]
		}
	}
	return share
}

// tolerance returns what a node's own block may err by, given what its arguments bring to a cut.
func (b *budget) tolerance(v int, brought float64) float64 {
	if !b.places[v].approximates {
		return 0
	}
	for _, s := range b.poolEntries[v] {
		if s.changed > 0 && (s.free <= fewMembers || s.changed*staleShare >= s.free) {
			b.share(s.pool, laterRounds)
		}
	}
	// Where the others have overspent, accuracy here would be wasted.
	own := b.ownCost(v, b.planned[v])
	least := max(b.planned[v]*(own/(own+b.upstream[v]))/2, brought/16)
	return max(b.current(v)-brought, least, Resolution(b.problem.Type, b.ranges[v].Rad()))
}

// spend records a node's local error. It may be called again with a better figure.
func (b *budget) spend(v int, amount float64) {
	for _, s := range b.poolEntries[v] {
		if b.spent[v] < 0 {
			s.free--
		}
		s.changed++
	}
	b.spent[v] = min(amount, maxShare)
}

// gain estimates the most of a node's local error that reaches an output.
func (b *budget) gain(v int) float64 {
	largest := 0.0
	for _, s := range b.poolEntries[v] {
		through := 1.0
		if s.cut >= 0 {
			through = b.gain(s.cut) * (b.planned[s.cut] / s.limit)
		}
		for _, row := range s.rows {
			largest = max(largest, float64(through*row[s.index]))
		}
	}
	return largest
}

// useful returns an error in a node's block past which the plan has no hope.
func (b *budget) useful(v int) float64 {
	const beyond = 2 // times a limit
	most := math.Inf(1)
	for _, s := range b.poolEntries[v] {
		for _, row := range s.rows {
			most = min(most, beyond*s.limit/row[s.index])
		}
	}
	return max(most, float64(beyond*b.blocks-1)*b.planned[v])
}

// overspent returns how many times its limit the fullest pool of the outputs had spent, when last shared.
func (b *budget) overspent(v int) float64 {
	most := 0.0
	for _, s := range b.poolEntries[v] {
		if s.cut < 0 {
			most = max(most, s.load)
		}
	}
	return most
}

// totals returns the error that is planned for each value, with what its arguments bring.
func (b *budget) totals() []float64 {
	totals := slices.Clone(b.planned)
	for v := range b.needed {
		totals[v] += b.distance(v)
		for arg, slope := range b.slopesOf(v) {
			totals[v] += float64(slope * totals[arg])
		}
	}
	return totals
}
