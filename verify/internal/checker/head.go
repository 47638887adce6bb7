package checker

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/relu2onnx/relu2onnx/claim"
	"github.com/relu2onnx/relu2onnx/internal/analysis/band"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/network"
)

// CheckHeads is [Check] for a network that ends in heads, whose hints must say so. The target of each output
// is its outer function. The program has an output for each of those that is not constant: its argument,
// whose target lies in the function's domain.
//
// The steps bound the row of the neuron that a head reads, as they would an output's. If its target is never
// negative, the relu takes it no further from that, nor from the other execution's.
func CheckHeads(ctx context.Context, p Problem, outers []band.Outer) (Result, error) {
	tolerance := p.Tolerance
	p.Tolerance, p.Goal = claim.Tolerance{}, Bounds{p.Hints.Heads.Approximation, p.Hints.Heads.Rounding}
	if err := tolerance.Fits(len(outers)); err != nil || len(outers) != p.Network.Outputs() || len(outers) != len(p.Hints.Heads.Outputs) {
		return Result{}, errors.New("there are other heads than outputs")
	}
	c, err := newChecker(ctx, p)
	if err != nil {
		return Result{}, err
	}
	heads := make([]band.Head, len(outers))
	for k, f := range outers {
		if heads[k], err = c.head(k, f); err != nil {
			return Result{}, fmt.Errorf("the head of output %d: %w", k+1, err)
		}
	}
	inner, err := c.run()
	if err != nil {
		return inner, err
	}
	result := Result{Cells: inner.Cells, Excess: inner.Excess}
	for k, head := range heads {
		goal := band.Goal{Band: claim.Band{Abs: 1}, Used: interval.Entire(), Exact: p.Exact}
		if !tolerance.IsZero() {
			goal.Band, goal.Used = tolerance.Band(k), tolerance.Band(k).Allowed()
		}
		proof, err := head.Prove(ctx, outers[k], band.Bounds(inner.Bounds), goal)
		if err != nil {
			return result, fmt.Errorf("the head of output %d: %w", k+1, err)
		}
		result.Bounds = Bounds{max(result.Approximation, proof.Approximation), max(result.Rounding, proof.Rounding)}
		if result.Cells += proof.Cells; !tolerance.IsZero() {
			result.Used = append(result.Used, proof.Used)
		}
	}
	return result, nil
}

// head reads that of an output from the netlist, and adds its argument's row to the ends.
func (c *checker) head(output int, f band.Outer) (band.Head, error) {
	const maxBetween = 8
	head, between := band.Head{Type: c.netlist.Type()}, c.Hints.Heads.Outputs[output].Between
	if between < 0 || between > maxBetween {
		return head, fmt.Errorf("it may have at most %d layers", maxBetween)
	}
	neurons := []int{c.netlist.Output(output)}
	for range 1 + between {
		var layer []network.Row
		if layer, neurons = c.layerOf(neurons); c.workLeft < 0 {
			return head, errWork
		}
		if len(neurons) > 0 && neurons[0] < c.netlist.Inputs() || len(neurons) == 0 && between > 0 {
			return head, errors.New("it has fewer layers than it says")
		}
		head.Layers = slices.Insert(head.Layers, 0, layer)
	}
	var arguments []int
	for _, neuron := range neurons {
		row := c.netlist.Row(neuron)
		if len(row.Terms) != 1 || math.Abs(row.Terms[0].Weight) != 1 {
			return head, fmt.Errorf("neuron %d is no hinge", neuron)
		}
		sign := row.Terms[0].Weight
		head.Hinges, arguments = append(head.Hinges, band.Hinge{Knot: -sign * row.Bias, Left: sign < 0}), append(arguments, row.Terms[0].Input)
	}
	arguments = slices.Compact(arguments)
	switch isConstant := f.Domain.IsPoint(); {
	case isConstant && len(arguments) == 0:
	case isConstant || len(arguments) != 1:
		return head, errors.New("its hinges do not read one argument")
	case arguments[0] < c.netlist.Inputs():
		c.ends = append(c.ends, network.Row{Terms: termOn(arguments[0])})
	case f.Domain.Lo >= 0:
		c.ends = append(c.ends, c.netlist.Row(arguments[0]))
	default:
		return head, errors.New("a neuron holds its argument, which may be negative")
	}
	return head, nil
}

// layerOf returns the rows of some neurons, as terms on the list of those that they read.
func (c *checker) layerOf(neurons []int) (rows []network.Row, read []int) {
	for _, neuron := range neurons {
		row := c.netlist.Row(neuron)
		if !c.spend(1 + len(row.Terms)) {
			return nil, nil
		}
		for _, t := range row.Terms {
			read = append(read, t.Input)
		}
		rows = append(rows, network.Row{Terms: slices.Clone(row.Terms), Bias: row.Bias})
	}
	read = slices.Compact(slices.Sorted(slices.Values(read)))
	for _, row := range rows {
		for i, t := range row.Terms {
			row.Terms[i].Input, _ = slices.BinarySearch(read, t.Input)
		}
	}
	return rows, read
}
