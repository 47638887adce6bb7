// Package certificate holds the hints with which a checker proves a claim block by block. They are
// untrusted: a wrong one can cost a proof, and can never give one. docs/theory/certificate.md is the format.
//
// A certificate states a program that equals the target, and then says which part of the network
// computes each of its nodes.
//
// A value is an index into the program: the inputs, and then its nodes. A neuron is an index into the
// network: the inputs, then the rows of each layer in order, and last those of the outputs.
package certificate

import (
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// Certificate is the hints for one network.
type Certificate struct {
	// Program is empty for a model, whose source gives it.
	Program Program
	// Survey is nil if ranges and errors can be followed on the whole box at once.
	Survey *Survey

	// Wires lists, in ascending order, the neurons that are only a copy, a product or a partial sum of
	// the rows that read them. No other hint names one.
	Wires []int
	// Shifts lists, in ascending order, neurons relu(1*v + b) with b <= 0 whose row is to be read as that
	// of v, plus b. Such a v is no wire, but serves as one.
	Shifts []int
	// Steps come in an order in which each reads only what earlier ones have described.
	Steps []Step
	// Tails is empty, or has for each output a block that passes its value on to the last layer. A block
	// with no Args stands for none.
	Tails []Block
	// Heads is nil unless the network ends in them.
	Heads *Heads
}

// Survey says how to enclose ranges and gains on cells: see package gains.
type Survey struct {
	Gains bool // ranges alone will not do
	Work  int  // at most 2^30

	Cuts   []int               // ascending values
	Ranges []interval.Interval // by value: what the network was designed for; the whole line if it does not matter
}

// HasRanges reports whether there is a survey, and it gives the range of some value.
func (s *Survey) HasRanges() bool {
	return s != nil && slices.ContainsFunc(s.Ranges, interval.Interval.IsFinite)
}

// Step describes some neurons. Exactly one of its fields is set.
type Step struct {
	Lane  *Lane
	Block *Block
	Total *Total
}

// Lane says that a neuron's sum is never negative, so that its relu does nothing.
type Lane struct {
	Neuron int
	// The sum is about these multiples of values and of earlier lanes, besides a constant and some
	// neurons of blocks. Both may be empty if the ranges of the neurons that it reads are enough.
	Values, Lanes []Term
}

// Block says that a part of the network computes a node, or one product of a sum. The part is all
// that Value depends on, back to the neurons that Args read.
type Block struct {
	Node int // a value
	// Args has a form for each argument of the node, or each factor; one if the two are the same. Each is
	// that argument but for a constant. With no Args, the node is taken for the constant in Value.
	Args []Form
	// The block's result is Value, plus these multiples of Args. Through may be empty.
	Value   Form
	Through []float64

	// Error is about the most by which the block misses its function, in exact arithmetic.
	Error float64
	// Clip, unless nil, is the interval to which the block clips its argument.
	Clip *interval.Interval

	// For a sum, the block stands for Weight times the product of two Factors, or the square of one.
	// Of three, the first two are equal and the last is a reciprocal, whose argument is the second of Args.
	// Their terms are on values. For max(a, b) it stands for relu(a - b) if Weight is positive, and else for
	// relu(b - a), and has one argument.
	Weight  float64
	Factors []Form

	// Folds come before the block of a periodic function, which then reads the last of them. Phase is about
	// that of the wave in half periods, as the first fold reads it.
	Folds []Fold
	Phase float64
}

// Fold is a block that gives the distance from Arg to the nearest even multiple of a whole Step.
type Fold struct {
	Arg, Value Form
	Step       float64
}

// Total says which form computes a sum with products or a maximum, after its blocks.
type Total struct {
	Node  int
	Value Form
}

// Form is an affine function of neurons: Bias, plus Terms, plus Row.
type Form struct {
	Bias  float64
	Terms []Term
	Row   *RowPart
}

// Term is a weight on a neuron, or on a value where that is said.
type Term struct {
	Index  int
	Weight float64
}

// RowPart is a multiple of the terms of a neuron's row, as they are once the wires are put into it.
// It spares a certificate from repeating the weights.
type RowPart struct {
	Neuron int
	Scale  float64
	Among  []int // the ascending neurons whose terms count; nil for all
}

// Heads says that each output comes from hinges on one argument: see package band. The program's
// outputs are then those arguments, and its steps end at the neurons that the hinges read.
type Heads struct {
	// Approximation and Rounding are about the arguments' bounds. They say when a search may stop.
	Approximation, Rounding float64
	Outputs                 []Head
}

// Head says how one output of the target is split into an outer and an inner function.
type Head struct {
	Route Route
	// The argument is Scale*(inner - Shift). With a Scale of 0 it is the inner function as it is, which is
	// an input or a constant.
	Scale, Shift float64
	// Between counts the layers between the hinges and the output, wires apart.
	Between int
}

// Route names an inner function. docs/theory/certificate.md defines each.
type Route int

// The routes.
const (
	Whole     Route = iota // the target itself
	Source                 // the smallest sub-formula of which it is a function, or a table's one input
	Logarithm              // log|target|, with products taken apart
	LogSumExp              // likewise, and sums too
)
