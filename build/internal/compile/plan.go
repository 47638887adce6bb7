package compile

import (
	"context"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/analysis/certificate"
	"github.com/relu2onnx/relu2onnx/internal/analysis/program"
)

// Plan is a program with what its front end knows of how to compute it. It holds for every
// tolerance, and is immutable.
type Plan struct {
	*program.Program
	Style
	// Exact returns the program as a certificate states it. It is nil for a model, whose source does that.
	Exact func() certificate.Program

	methods map[int]Method
	places  []place
	blocks  int // the nodes that approximate
}

// Style holds the choices that apply to a whole program.
type Style struct {
	// Unranged says that some nodes' ranges are not known, so that a survey must find them.
	Unranged bool
	// SurveyWork, unless 0, lowers the work of that survey.
	SurveyWork int
	// Textbook takes the blocks of package book for products. They are mostly larger, but often
	// exact where others round.
	Textbook bool
}

// Method says how to compute a function. The zero Method searches for a table of it, unless it is
// a broken line.
type Method struct {
	// Price may be left out for a table.
	Price Price
	// Estimate is about the nonzeros of the table, if that is known.
	Estimate float64
	// Rival is the size of a network that the table is of no use unless it beats, or 0.
	Rival int

	// Design takes the place of the search, for a function that is continuous on the whole line.
	Design func(context.Context, Order) (*Design, error)
	// Exact says that the design has no error, and Layers that it takes at least so many more than one.
	Exact  bool
	Layers int

	// Divides asks that the products which read a reciprocal divide by its argument instead, if all can.
	Divides bool
}

// place relates a node to the others.
type place struct {
	readers      int  // nodes and outputs; 0 if no output needs it
	unwired      bool // it is a part of its readers' quotients
	approximates bool // its own block has an error that a tolerance controls
	inexact      bool // it or a node before it approximates, or has a Distance
	after        int  // the last node that it reads, through affine ones, that is not affine; or -1

	layers        int // the fewest hidden layers that its block can take
	start, height int // the fewest from the inputs to its block, and to its result

	// Between it and the outputs lie at least this many layers, and at most this many
	// blocks that can put more layers to use.
	layersAfter, elasticAfter int

	round   int // the most approximating blocks in a row from the inputs to it, its own included
	abreast int // the blocks of its round
	carried int // its part of the values that wait while the blocks of its round run
}

// NewPlan keeps the program, and the methods of those of its functions that have one.
func NewPlan(prog *program.Program, style Style, methods map[int]Method) *Plan {
	p := &Plan{Program: prog, Style: style, methods: methods, places: make([]place, len(prog.Nodes))}
	p.countReaders()
	p.findQuotients()
	for v := range p.needed {
		p.measureFromInputs(v)
	}
	for v := range p.neededBackward {
		p.measureFromOutputs(v)
	}
	p.countCarried()
	return p
}

// Method returns that of a value.
func (p *Plan) Method(v int) Method { return p.methods[v] }

func (p *Plan) countReaders() {
	for _, v := range p.Outputs {
		p.places[v].readers++
	}
	lastReader := make([]int, len(p.Nodes))
	for v := range p.neededBackward {
		for arg := range p.Nodes[v].Reads() {
			if lastReader[arg] != v {
				lastReader[arg] = v
				p.places[arg].readers++
			}
		}
	}
}

// needed yields the nodes that an output needs, in order.
func (p *Plan) needed(yield func(int) bool) {
	for v := range p.places {
		if p.places[v].readers > 0 && !yield(v) {
			return
		}
	}
}

func (p *Plan) neededBackward(yield func(int) bool) {
	for v := range slices.Backward(p.places) {
		if p.places[v].readers > 0 && !yield(v) {
			return
		}
	}
}

func (p *Plan) measureFromInputs(v int) {
	n, at := &p.Nodes[v], &p.places[v]
	switch {
	case at.unwired:
	case n.Op == program.Apply:
		at.approximates = n.Function.Line == nil && !p.methods[v].Exact
		at.layers = 1 + p.methods[v].Layers
	case !n.IsAffine():
		at.approximates, at.layers = n.Op != program.Max, 1
	}
	at.inexact, at.after = at.approximates || n.Distance > 0, -1
	for arg := range n.Reads() {
		from := &p.places[arg]
		at.inexact, at.round = at.inexact || from.inexact, max(at.round, from.round)
		at.height = max(at.height, from.height)
		if at.after = max(at.after, from.after); !p.Nodes[arg].IsAffine() {
			at.after = max(at.after, arg)
		}
	}
	// A term is only added to the block's result, so the two can be computed side by side.
	for arg := range n.Operands() {
		at.start = max(at.start, p.places[arg].height)
	}
	at.height = max(at.height, at.start+at.layers)
	if at.approximates {
		at.round++
		p.blocks++
	}
}

func (p *Plan) measureFromOutputs(v int) {
	n, at := &p.Nodes[v], p.places[v]
	raise := func(arg, layers, elastic int) {
		to := &p.places[arg]
		to.layersAfter, to.elasticAfter = max(to.layersAfter, layers), max(to.elasticAfter, elastic)
	}
	for _, t := range n.Terms {
		raise(t.Value, at.layersAfter, at.elasticAfter)
	}
	if at.approximates {
		at.elasticAfter++
	}
	for arg := range n.Operands() {
		raise(arg, at.layersAfter+at.layers, at.elasticAfter)
	}
}

// countCarried estimates the lanes that pass the blocks of each round. A value takes one from
// the round after its own until it is last read, unless a sum gathers several in one.
func (p *Plan) countCarried() {
	last := p.countRounds()
	// Both are held as differences from the round before.
	values, readers := make([]int, last+2), make([]int, last+2)
	blocks, until := make([]int, last+1), make([]int, len(p.Nodes))
	for _, v := range p.Outputs {
		until[v] = last
		readers[p.places[v].round+1]++
	}
	for v := range p.neededBackward {
		round := p.places[v].round
		start := round
		if p.places[v].approximates {
			blocks[round]++
			start--
		}
		first := start
		for arg := range p.Nodes[v].Reads() {
			until[arg], first = max(until[arg], start), min(first, p.places[arg].round)
		}
		readers[first+1]++
		readers[start+1]--
		values[round+1]++
		values[until[v]+1]--
	}
	for round := 1; round <= last; round++ {
		values[round] += values[round-1]
		readers[round] += readers[round-1]
	}
	for v := range p.needed {
		if at := &p.places[v]; at.approximates {
			at.abreast = blocks[at.round]
			at.carried = min(values[at.round], readers[at.round]) / blocks[at.round]
		}
	}
}

func (p *Plan) maxOverOutputs(of func(place) int) int {
	most := 0
	for _, v := range p.Outputs {
		most = max(most, of(p.places[v]))
	}
	return most
}

// leastLayers returns the fewest hidden layers that the plan can take.
func (p *Plan) leastLayers() int { return p.maxOverOutputs(func(at place) int { return at.height }) }

// countRounds returns the most approximating blocks in a row.
func (p *Plan) countRounds() int { return p.maxOverOutputs(func(at place) int { return at.round }) }

// IsExact reports whether the network will have no error but rounding.
func (p *Plan) IsExact() bool {
	return !slices.ContainsFunc(p.Outputs, func(v int) bool { return p.places[v].inexact })
}

// largestEstimate returns the most nonzeros at which a table is estimated.
func (p *Plan) largestEstimate() float64 {
	largest := 0.0
	for _, m := range p.methods {
		largest = max(largest, m.Estimate)
	}
	return largest
}

// isTable reports whether a node's block is found by the search of package unary.
func (p *Plan) isTable(v int) bool {
	return p.Nodes[v].Op == program.Apply && p.places[v].approximates && p.methods[v].Design == nil
}
