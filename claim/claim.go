package claim

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/network"
)

// Claim states how close a network is to a target. Its bounds are absolute, and
// hold for every output.
type Claim struct {
	Variables []string     // the names of the inputs, in order
	Box       formula.Box  // the range of each input
	Target    []string     // one formula for each output, unless there is a Source
	Program   string       // if there is one, it gives the outputs, and Target only names them
	Sources   []SourceFile // the models and tables that Program calls
	Source    *Source      // the model or table that is the target, or nil
	Type      network.Type // the format in which the network is stored and run

	// For is zero unless Eps and Tolerance cover only exact arithmetic. A runtime is then promised Bound alone.
	For Purpose
	// Eps is the tolerance that was asked for. With a Tolerance it is an absolute one that every
	// output meets too: the largest absolute part, or [Claim.Covered] if a relative part makes that larger.
	Eps float64
	// Tolerance is what was asked for, where Eps cannot say it, and is zero otherwise.
	Tolerance Tolerance
	// Bound limits the distance from a runtime's output to the target. It is at
	// least the sum of the next two, and at most Eps unless For is set.
	Bound float64
	// ApproximationBound limits the distance from the target to the network in
	// exact arithmetic, at every real input in the box.
	ApproximationBound float64
	// RoundingBound limits the distance from that exact value to the output of
	// any runtime that rounds to nearest in Type or a wider format, at every
	// input in the box that Type can hold.
	RoundingBound float64

	// Clamped says that the network itself clips its inputs to the box.
	Clamped bool

	// Certificate is the text of the hints that help to prove the claim, or is empty. It is no part of
	// what is claimed, and a file holds it under a key of its own.
	Certificate string
}

var errMissing = errors.New("claim: there is none: only a file that relu2onnx built with a box has one")

// Validate reports the first way in which the claim is malformed. It leaves the
// formulas and their variables to [Claim.Compile].
func (c *Claim) Validate() error {
	switch {
	case c == nil:
		return errMissing
	case len(c.Variables) == 0:
		return errors.New("claim: there must be at least one variable")
	case len(c.Box) != len(c.Variables):
		return fmt.Errorf("claim: the box has %d ranges for %d variables: give one for each", len(c.Box), len(c.Variables))
	case len(c.Target) == 0 && c.Source == nil:
		return errors.New("claim: the target must have one formula for each output")
	case len(c.Target) > 0 && c.Source != nil:
		return errors.New("claim: the target must be either formulas or a source")
	case c.Program != "" && c.Source != nil:
		return errors.New("claim: the target must be either a program or a source")
	case c.Program != "" && slices.ContainsFunc(c.Target, func(name string) bool { return !formula.IsName(name) }):
		return errors.New("claim: with a program, the target must list the names of its outputs")
	case !c.Type.Valid():
		return errors.New("claim: dtype must be float32 or float64")
	}
	for i, side := range c.Box {
		if !(-math.MaxFloat64 <= side.Lo && side.Lo <= side.Hi && side.Hi <= math.MaxFloat64) {
			return fmt.Errorf("claim: the range %v of %q must be finite, with its lower end first", side, c.Variables[i])
		}
	}
	if c.Source != nil {
		if err := c.Source.validate(); err != nil {
			return err
		}
	}
	if err := c.validateSources(); err != nil {
		return err
	}
	if err := c.For.Validate(); err != nil {
		return fmt.Errorf("claim: %w", err)
	}
	if !c.Tolerance.IsZero() {
		if err := c.Tolerance.Validate(); err != nil {
			return fmt.Errorf("claim: %w", err)
		}
	}
	return c.validateBounds()
}

// Band returns the tolerance of one output, whether Eps or Tolerance states it.
func (c *Claim) Band(output int) Band {
	if c == nil {
		return Band{}
	}
	if c.Tolerance.IsZero() {
		return Band{Abs: c.Eps}
	}
	return c.Tolerance.Band(output)
}

// Covered returns the bound that Eps limits: ApproximationBound if the tolerance covers only exact
// arithmetic, and otherwise Bound.
func (c *Claim) Covered() float64 {
	switch {
	case c == nil:
		return math.Inf(1)
	case c.For.IsExact():
		return c.ApproximationBound
	}
	return c.Bound
}

func (c *Claim) validateBounds() error {
	switch {
	case !(c.Eps > 0 && c.Eps <= math.MaxFloat64):
		return fmt.Errorf("claim: eps is %v, and must be positive and finite", c.Eps)
	case !(c.ApproximationBound >= 0 && c.RoundingBound >= 0):
		return fmt.Errorf("claim: approximation_bound %v and rounding_bound %v must both be at least 0",
			c.ApproximationBound, c.RoundingBound)
	case !(interval.AddUp(c.ApproximationBound, c.RoundingBound) <= c.Bound):
		return fmt.Errorf("claim: bound %v must be at least approximation_bound %v plus rounding_bound %v",
			c.Bound, c.ApproximationBound, c.RoundingBound)
	case c.Bound > math.MaxFloat64:
		return errors.New("claim: bound must be finite")
	case c.For.IsExact() && c.ApproximationBound > c.Eps:
		return fmt.Errorf("claim: approximation_bound %v must be at most eps %v", c.ApproximationBound, c.Eps)
	case c.Covered() > c.Eps:
		return fmt.Errorf("claim: bound %v must be at most eps %v", c.Bound, c.Eps)
	}
	return nil
}

// Fits reports whether the claim could be about n: their inputs, outputs and
// type must agree. A source does not tell how many outputs it has.
func (c *Claim) Fits(n *network.Network) error {
	switch {
	case c == nil:
		return errMissing
	case n.Depth() == 0:
		return network.ErrMissing
	case len(c.Variables) != n.Inputs():
		return fmt.Errorf("claim: it has %d variables but the network has %d inputs", len(c.Variables), n.Inputs())
	case c.Source == nil && len(c.Target) != n.Outputs():
		return fmt.Errorf("claim: its target has %d formulas but the network has %d outputs", len(c.Target), n.Outputs())
	case c.Type != n.Type():
		return fmt.Errorf("claim: it is about %v but the network is %v", c.Type, n.Type())
	}
	if err := c.Tolerance.Fits(n.Outputs()); err != nil {
		return fmt.Errorf("claim: %w", err)
	}
	return nil
}
