package checker

import (
	"errors"
	"math"

	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/network"
)

// This file limits the work, and so affects how tight a bound is and not whether it is true. Its
// constants are empirical.
const (
	// Beyond its budget, a check may take so many cells for each weight, and so many other operations.
	cellsPerWeight, workPerWeight, freeWork = 64, 1 << 10, 1 << 24
	// A block's proof ends once it is this share above the error that the hint expects.
	errorSlack = 0x1p-9
	// On top of that it is allowed this share of what its own rounding may be.
	noiseShare = 0.25
	// Rounding that is this share of a block's error is not worth more cells, nor is an error of this
	// share of the rounding.
	negligibleShare = 0x1p-9
	// The proof's own arithmetic cannot show an exact block to be within so many roundings of its result.
	// It does not try, while that is under this share of the whole bound.
	ownRoundings, harmlessShare = 1 << 12, 0x1p-16
	// A block is read as a broken line while its sums hold so many kinks in all, and dip below 0 by at
	// most this share of their height.
	freeKinks, kinksPerRow, slightDip = 1 << 21, 16, 0x1p-32
	// A sum of so many kinks is extended in place.
	longSumKinks = 64
	// A modulus of continuity is found to within this factor. A function counts as steep where that is
	// below the second share of its slope times the distance.
	sharpness, steepShare = 1.001, 0.75
	// A multiplier has at most so many steps and rows. Its next row is sought among so many, and may differ by
	// this share of its range.
	maxSteps, maxMultiplierRows, matchWindow, nearMatch = 64, 512, 64, 0x1p-6
	// It is taken for misread if its rows differ by so many times their rounding, and by this share of its miss.
	misreadRoundings, misreadShare = 16, 0x1p-8
	// An envelope keeps so many pieces. Outside its function's support, a block's proof ends at this share
	// of its miss.
	maxPieces, outsideShare = 40, 0x1p-12
	// A spline's series tells the two sides of a knot apart from this share of its argument's size on.
	knotBlur = 0x1p-49
	// The order of the Taylor forms on a linear piece.
	pieceOrder = 3
	// A neuron that so many rows without a bias read is taken for a table's divisor. Its pieces are at least this
	// share of the box, and are halved at most so often, while they may yet come within this multiple of the goal.
	manyDividends, shortestPiece, sectionHalvings, sectionExcess = 7, 0x1p-40, 7, 1.01
	// On a piece, a neuron before the divisor is taken for straight if it crosses 0 by this share of its terms.
	sliverShare = 0x1p-38
	// A square's slope is followed on so many cells, if what rounding moves it by is this share of its error.
	slopeCells, worthCells = 64, 0x1p-7
)

var errWork = errors.New("the steps take more work than a network of this size can need")

// isRoundoff reports whether a sum is no more than the rounding of its terms, whose sizes add up to size.
func isRoundoff(t network.Type, sum interval.Interval, size float64) bool {
	const roundings = 64
	return sum.Mag() <= float64(roundings*t.Roundoff())*size
}

// spend counts operations, and reports whether there are any left.
func (c *checker) spend(work int) bool {
	c.workLeft -= int64(work)
	return c.workLeft >= 0
}

// extentOptions say how closely to enclose a function, for a block that errs by so much.
func extentOptions(miss float64) interval.ExtentOptions {
	return interval.ExtentOptions{Abs: float64(miss * errorSlack), Rel: 0x1p-14, MaxCells: 1 << 10, Order: 3}
}

// expected returns the hint's error, as a number that can steer the work.
func (b *block) expected() float64 {
	if !(b.hint.Error > 0) {
		return 0
	}
	return min(b.hint.Error, math.MaxFloat64/2)
}

// goal returns the miss at which a block's proof may stop.
func (b *block) goal() float64 {
	floor := min(float64(ownRoundings*network.Float64.Roundoff())*b.span().Mag(), float64(harmlessShare*(b.Goal.Approximation+b.Goal.Rounding)))
	share := max(negligibleShare, network.Float64.Roundoff()/b.netlist.Type().Roundoff()) // it rounds about as a run in float64 does
	noise := float64(share * (b.Residue + b.Rounding))
	return max(math.FMA(1+errorSlack, b.expected(), float64(noiseShare*noise)), noise, floor)
}
