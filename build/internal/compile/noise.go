package compile

import (
	"math"

	"github.com/relu2onnx/relu2onnx/internal/analysis/program"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/network"
)

// These are empirical.
const (
	// A table passes on a disturbance of its argument by about so many times its function's slope,
	// and the rounding of the rows that read the argument by about so many times.
	tableSteepness, tableRows = 4, 6
	// A block rounds its result about so many times.
	blockRoundings = 8
	// Half an ulp is on average this share of the roundoff times the size.
	halfUlp = 0.72
)

// rowRounding estimates what storing and running one row that reads a value would add.
func (j *job) rowRounding(v int) float64 {
	n, t := &j.Nodes[v], j.problem.Type
	if n.Op != program.Sum {
		return 2 * Resolution(t, j.ranges[v].Mag())
	}
	if j.Unranged && len(n.Terms) == 0 && n.Products != nil { // a row reads the neurons of its squares
		return blockRoundings * Resolution(t, j.ranges[v].Mag())
	}
	// Each product is rounded once, and each partial sum, which is at most the larger of the two sides.
	above, below, stored := max(n.Bias.Hi, 0), max(-n.Bias.Lo, 0), 0.0
	for _, term := range n.Terms {
		w, held := term.Weight.Lo, j.ranges[term.Value]
		if j.places[term.Value].approximates {
			held = held.Hull(interval.Interval{Hi: held.Width()}) // as a neuron holds it
		}
		lo, hi := float64(w*held.Lo), float64(w*held.Hi)
		if hi < lo {
			lo, hi = hi, lo
		}
		if hi > 0 {
			above += hi
		}
		if lo < 0 {
			below -= lo
		}
		if j.problem.Drops(w, held.Mag()) {
			stored += float64(math.Abs(w) * held.Mag())
		} else if t == network.Float32 {
			stored += float64(math.Abs(w-float64(float32(w))) * held.Mag())
		}
	}
	sizes := math.FMA(float64(len(n.Terms)), max(above, below), above+below)
	return Resolution(t, float64(halfUlp*sizes)) + stored + Resolution(t, n.Bias.Mag())
}

// ownRounding estimates, for each node that is not affine, what rounding adds to its local error.
func (j *job) ownRounding() []float64 {
	own := make([]float64, len(j.Nodes))
	for v := range j.needed {
		n := &j.Nodes[v]
		if n.IsAffine() {
			continue
		}
		rows := 1.0
		switch {
		case j.places[v].approximates:
			rows = tableRows
			own[v] = blockRoundings * Resolution(j.problem.Type, j.ranges[v].Mag())
		case n.Op == program.Apply && n.Function.Line != nil:
			rows = float64(len(n.Function.Line.Hinges(0)))
		}
		for arg, slope := range j.allSlopesOf(v) {
			own[v] += float64(rows * slope * j.rowRounding(arg))
		}
	}
	return own
}

// forwardRounding estimates how far apart the stored and the run value of each node are, when that is
// followed from the inputs by the sizes of the weights.
func (j *job) forwardRounding(own []float64) (incoming, total []float64) {
	incoming, total = make([]float64, len(own)), make([]float64, len(own))
	for v := range j.needed {
		for arg, slope := range j.allSlopesOf(v) {
			incoming[v] = min(incoming[v]+float64(slope*total[arg]), maxShare)
		}
		if j.places[v].approximates && j.Nodes[v].Op == program.Apply {
			incoming[v] *= tableSteepness
		}
		total[v] = incoming[v] + own[v]
	}
	return incoming, total
}

// outputRounding estimates the rounding of the outputs without gains.
func (j *job) outputRounding() float64 {
	_, total := j.forwardRounding(j.ownRounding())
	largest := 0.0
	for k, v := range j.Outputs {
		largest = max(largest, (total[v]+j.rowRounding(v))/j.problem.Looseness(k))
	}
	return largest
}

// firstTolerance returns what leaves room for the rounding that blocks pass on, where there are so
// many that a second wiring would be dear. The ledger bounds that by twice a block's error at most.
func (j *job) firstTolerance() float64 {
	const fewBlocks, steps = 8, 4
	limit := j.problem.Limit() * (1 - 0x1p-10)
	if j.blocks <= fewBlocks || j.problem.For.IsExact() {
		return limit
	}
	b := j.newBudget(limit, j.gainRows())
	incoming, _ := j.forwardRounding(j.ownRounding())
	share, passed := 1.0, make([]float64, len(incoming))
	for range steps {
		for v := range j.needed {
			passed[v] = min(incoming[v], 2*share*b.planned[v])
		}
		share /= share + min(b.load(passed), j.outputRounding())/limit
	}
	return float64(share * limit)
}

// load returns the largest effect on an output of the given local errors.
func (b *budget) load(errors []float64) float64 {
	largest := 0.0
	for _, p := range b.pools {
		for _, row := range p.rows {
			sum := 0.0
			for k, v := range p.members {
				sum += float64(row[k] * errors[v])
			}
			if p.cut < 0 {
				largest = max(largest, sum)
			}
		}
	}
	return largest
}
