// Package unary designs the smallest network it can for a function of one variable.
package unary

import (
	"context"
	"errors"
	"fmt"

	"github.com/relu2onnx/relu2onnx/build/block"
	"github.com/relu2onnx/relu2onnx/build/curve"
	"github.com/relu2onnx/relu2onnx/build/square"
	"github.com/relu2onnx/relu2onnx/formula"
	"github.com/relu2onnx/relu2onnx/interval"
	"github.com/relu2onnx/relu2onnx/network"
)

// Options say what [Design] must achieve.
type Options struct {
	Type        network.Type
	UnitWeights bool

	// Tolerance bounds the plan's Error plus its Noise.
	Tolerance float64
	Goal      square.Goal

	// InputTerms is the number of neurons in the signal that the plan will read.
	// Zero means one.
	InputTerms int
}

// Plan is a way to compute one function on one interval. It is immutable.
type Plan struct {
	// Error bounds the distance from the function to the ideal circuit.
	Error float64
	// Noise is what rounding added to that when the plan was wired on a plain input.
	Noise float64
	// Size was measured on that network. Its Depth counts the output layer.
	Size network.Measures
	// Description names the method in one line.
	Description string

	wire func(c *block.Circuit, z block.Signal) block.Signal
}

// Wire returns the function at the ideal value of z, which must lie in the plan's interval.
func (p *Plan) Wire(c *block.Circuit, z block.Signal) block.Signal {
	return p.wire(c, z.Retarget(0)).Retarget(p.Error)
}

// UnreachableError says that no plan meets the tolerance in the type and the limits.
type UnreachableError struct {
	Tolerance float64
	Best      float64 // the least Error plus Noise of any plan tried; infinite if there was none
	Limited   bool    // the limits on depth, width or knots stood in the way, rather than rounding
}

func (e *UnreachableError) Error() string {
	return fmt.Sprintf("no network within %g was found: raise the tolerance", e.Tolerance)
}

// Design returns the smallest plan that it finds for f on x. The formula has one
// variable and has been checked to be continuous on x.
func Design(ctx context.Context, f *formula.Expr, x interval.Interval, options Options) (*Plan, error) {
	program, err := formula.Compile(f.Variables(), f)
	if err != nil {
		return nil, err
	}
	line, err := curve.FitLine(ctx, program.Func(), x, curve.LineOptions{Tolerance: options.Tolerance * 0.9, MaxKnots: 100_000, Knots: network.Float64})
	if errors.Is(err, curve.ErrTooManyKnots) {
		return nil, &UnreachableError{options.Tolerance, interval.Entire().Hi, true}
	}
	if err != nil {
		return nil, err
	}
	p := &Plan{Error: line.Error, Description: fmt.Sprintf("a broken line of %d pieces", len(line.Points)-1)}
	p.wire = func(c *block.Circuit, z block.Signal) block.Signal { return c.BrokenLine(z, line, len(line.Points)) }
	c, in := block.NewCircuit([]interval.Interval{x}, block.Options{Type: options.Type, UnitWeights: options.UnitWeights})
	proved, err := c.Finish(p.Wire(c, in[0]))
	if err != nil {
		return nil, err
	}
	if proved.Total() > options.Tolerance {
		return nil, &UnreachableError{options.Tolerance, proved.Total(), false}
	}
	p.Noise, p.Size = proved.Total()-p.Error, proved.Network.Measures()
	return p, nil
}
