package block

import (
	"cmp"
	"math"
	"slices"

	"github.com/relu2onnx/relu2onnx/claim"
	"github.com/relu2onnx/relu2onnx/internal/analysis/certificate"
	"github.com/relu2onnx/relu2onnx/internal/limits"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/network"
)

// Circuit is a ReLU network under construction: neurons that may read any
// earlier neuron. It is not safe for concurrent use.
type Circuit struct {
	options Options
	inputs  int
	floor   int

	neurons []*neuron // by id, the inputs first; nil once no network will come of them
	wired   int32     // the next id
	waiting []*neuron // for a [Schedule] to settle their levels
	placing bool      // new neurons are to wait

	sizeCounter sizeCounter
	dryRun      bool // see [Search.DryRun]
	err         error

	stated []certificate.Node // see state.go
	noted  []certificate.Step
	folds  certificate.Block // holds those of the block in hand
	folded Signal            // by them
	opaque int               // how many calls of [Circuit.Opaque] are under way

	scratch []term
}

// neuron is an input, or the relu of a row as it will be stored. It reads only lower ids.
type neuron struct {
	id, level int32
	held      int32 // the last level that the size counter has carried it to
	overflows bool  // no bound holds for its row, or for one that it depends on
	isLane    bool  // a hint says so
	switches  bool  // its ideal row may take both signs
	row       row
	reach     interval.Interval // encloses the ideal, the stored and the run value
}

// Options say how a circuit stores its weights, and how large it may grow.
type Options struct {
	Type network.Type

	// For says whether rounding counts towards [Proved.Total]. It is bounded either way.
	For claim.Purpose

	// Flat asks for blocks of one layer, and keeps the neurons that need not switch far from 0.
	Flat bool
	// RoomyLanes asks only for the latter, of lanes.
	RoomyLanes bool
	// Negligible is how far a tiny weight may move its row, and still be dropped. That is charged as rounding is.
	Negligible float64

	// UnitWeights keeps every weight and bias within [-1, 1] (Proposition 3.4).
	// Each row is divided by a power of two, and the outputs are doubled back.
	UnitWeights bool

	// MaxWeights limits the nonzero weights, and so the memory that the circuit takes.
	// Zero means [limits.Weights].
	MaxWeights int

	// Final says that the network is to be written as it is, so that it must also fit an
	// ONNX file, which stores zeros too. Leave it out to measure one block.
	Final bool

	// Hints asks for those of a certificate. Every neuron must then be a lane, or in a block that is noted.
	Hints bool
}

// NewCircuit returns an empty circuit and its inputs, one for each side of the box.
func NewCircuit(box []interval.Interval, options Options) (*Circuit, []Signal) {
	options.MaxWeights = cmp.Or(options.MaxWeights, limits.Weights)
	c := &Circuit{
		options: options, inputs: len(box), wired: int32(len(box)),
		neurons: make([]*neuron, len(box)), sizeCounter: sizeCounter{widths: []int32{int32(len(box))}},
	}
	inputs := make([]Signal, len(box))
	for i, side := range box {
		c.neurons[i] = &neuron{id: int32(i), reach: side}
		inputs[i] = Signal{terms: []term{{c.neurons[i], interval.Point(1)}}, bounds: side, value: int32(i)}
	}
	return c, inputs
}

// Type returns the type in which the circuit's weights are stored.
func (c *Circuit) Type() network.Type { return c.options.Type }

// NotBefore places the neurons that follow in the given layer or a later one,
// until the next call. Neurons otherwise go as early as they can, so this is how
// blocks are made to run one after another. It affects no guarantee.
func (c *Circuit) NotBefore(level int) { c.floor = level }

// Floor returns the level last given to [Circuit.NotBefore].
func (c *Circuit) Floor() int { return c.floor }

// Relu adds a neuron and returns relu(s). As relu is 1-Lipschitz, the error stays,
// and the drift grows by the row's own.
func (c *Circuit) Relu(s Signal) Signal {
	t, own := c.addNeuron(s, rounds)
	return Signal{terms: []term{t}, bounds: s.bounds.Relu(), err: s.err, drift: s.drift.plus(1, own)}
}

// addNeuron stores relu(s). It returns the term that equals it, and the drift
// that this row adds to what reaches it.
func (c *Circuit) addNeuron(s Signal, a arithmetic) (term, drift) {
	if !c.Reserve(1, s) {
		s.terms = nil // the ranges stay true, so wiring can go on at little cost
	}
	c.sizeCounter.Weights += len(s.terms)
	// relu(s) = 2^e relu(s/2^e), in the ideal circuit and in every other.
	unit := 1.0
	if e := c.excess(s); e > 0 {
		unit = math.Ldexp(1, e)
		s = c.briefly(s, 1/unit)
	}
	// A sum that relu will erase need only keep its sign, and rounding does that.
	reach := s.Reach()
	r, own, overflows := c.storeRow(s, max(reach.Hi, 0), a)
	n := &neuron{
		id: c.wired, level: int32(min(max(s.Level()+1, c.floor), limits.Layers)),
		overflows: overflows, switches: s.bounds.Lo < 0 && s.bounds.Hi > 0, row: r, reach: reach.Widen(own.run).Relu(),
	}
	if c.wired++; c.placing {
		c.waiting = append(c.waiting, n)
	} else {
		c.admit(n)
	}
	return term{n, interval.Point(unit)}, drift{}.plus(unit, own)
}

// briefly returns factor*s, in storage that the next call reuses.
func (c *Circuit) briefly(s Signal, factor float64) Signal {
	c.scratch = slices.Grow(c.scratch[:0], len(s.terms))
	return s.timesIn(c.scratch[:len(s.terms)], interval.Point(factor))
}

// excess returns the least e for which the circuit may store s/2^e.
func (c *Circuit) excess(s Signal) int {
	if !c.options.UnitWeights {
		return 0
	}
	largest := math.Abs(s.bias.Mid())
	for _, t := range s.terms {
		largest = max(largest, math.Abs(t.coefficient.Mid()))
	}
	return interval.ShrinkExponent(min(largest, 0x1p1023)) // storeRow refuses what is larger
}
