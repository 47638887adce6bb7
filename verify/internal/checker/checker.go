package checker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/relu2onnx/relu2onnx/claim"
	"github.com/relu2onnx/relu2onnx/internal/analysis/certificate"
	"github.com/relu2onnx/relu2onnx/internal/analysis/netlist"
	"github.com/relu2onnx/relu2onnx/internal/analysis/program"
	"github.com/relu2onnx/relu2onnx/internal/base/progress"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/network"
)

// Problem asks how far a network is from the targets of a program's outputs, on the program's box.
type Problem struct {
	Network *network.Network
	Program *program.Program
	Hints   *certificate.Certificate
	// Clip is nil, or a box to which the network is known to clip its inputs. The rounding then also
	// covers the step from the program's box to it.
	Clip formula.Box
	// Tolerance may be zero. Otherwise the result says how much of it is used.
	Tolerance claim.Tolerance
	// Exact says that the tolerance is about the stored network, in place of every runtime.
	Exact bool

	// Goal says when the bounds are tight enough, and Budget limits the cells of one block.
	Goal   Bounds
	Budget int64
}

// Bounds are those of a claim, each the largest over the outputs.
type Bounds struct{ Approximation, Rounding float64 }

// Result is what was proved, whether or not it meets the goal.
type Result struct {
	Bounds
	// Used encloses, for each output, what the tolerance is about minus the target, in units of the band's width
	// at that input. It is nil without a tolerance.
	Used  []interval.Interval
	Cells int64
	// Excess names the first block that errs by more than its hint says, or is empty.
	Excess string
}

// checker is the state of one check.
type checker struct {
	Problem
	ctx     context.Context
	netlist *netlist.Netlist
	ends    []network.Row // those that stand for the program's outputs

	neurons []neuron
	values  []*value            // nil until the node's step, or for an affine node its first reader
	parts   map[int][]part      // by node, until its total
	trusted []interval.Interval // by value: the hinted range, if it has been used
	sealed  []bool              // by value: it may have no further step
	sum     sum

	result              Result
	cellsLeft, workLeft int64
}

// Check returns true bounds, or says which hint gives none. Its result is the same on every machine.
func Check(ctx context.Context, p Problem) (Result, error) {
	c, err := newChecker(ctx, p)
	if err != nil {
		return Result{}, err
	}
	for k := range c.netlist.Outputs() {
		c.ends = append(c.ends, c.netlist.Row(c.netlist.Output(k)))
	}
	return c.run()
}

// run takes the steps, and bounds the ends.
func (c *checker) run() (Result, error) {
	ctx := c.ctx
	if len(c.Program.Outputs) != len(c.ends) {
		return Result{}, errors.New("the program has other outputs than the network")
	}
	stage := progress.Start(ctx, "checking the certificate", len(c.Hints.Steps))
	for i, step := range c.Hints.Steps {
		if err := c.step(step); err != nil {
			return c.result, cmp.Or(ctx.Err(), fmt.Errorf("step %d, %s: %w", i+1, c.describe(step), err))
		}
		stage.Add(1)
	}
	err := c.conclude()
	return c.result, cmp.Or(ctx.Err(), err)
}

func newChecker(ctx context.Context, p Problem) (*checker, error) {
	n, box := p.Network, p.Program.Box
	if len(box) != n.Inputs() {
		return nil, errors.New("the program has other inputs than the network")
	}
	if err := p.Tolerance.Fits(n.Outputs()); err != nil {
		return nil, err
	}
	if s := p.Hints.Survey; s != nil && len(s.Ranges) != len(p.Program.Nodes) {
		return nil, errors.New("the survey is of another program")
	}
	reach := box
	if p.Clip != nil {
		reach = p.Clip
	}
	list, err := netlist.New(n, reach, p.Hints.Wires, p.Hints.Shifts...)
	if err != nil {
		return nil, err
	}
	weights := int64(n.Measures().Nonzeros + len(p.Program.Nodes))
	c := &checker{
		Problem: p, ctx: ctx, netlist: list, parts: map[int][]part{},
		neurons: make([]neuron, list.Neurons()), values: make([]*value, len(p.Program.Nodes)),
		cellsLeft: p.Budget + cellsPerWeight*weights, workLeft: freeWork + workPerWeight*weights,
	}
	c.sealed = make([]bool, len(c.values))
	c.sum, c.trusted = newSum(c), slices.Repeat([]interval.Interval{interval.Entire()}, len(c.values))
	for i, side := range box {
		c.enterInput(i, side, reach[i])
	}
	return c, nil
}

func (c *checker) step(s certificate.Step) (err error) {
	switch {
	case s.Lane != nil:
		err = c.lane(s.Lane)
	case s.Total != nil:
		err = c.total(s.Total)
	case s.Block == nil:
		err = errors.New("it is empty")
	case !c.awaitsStep(s.Block.Node):
		err = errors.New("there is no such node, or it has a step already")
	case len(s.Block.Args) == 0:
		err = c.constant(s.Block)
	case c.Program.Nodes[s.Block.Node].Op == program.Sum:
		err = c.product(s.Block)
	case c.Program.Nodes[s.Block.Node].Op == program.Max:
		err = c.excess(s.Block)
	case len(s.Block.Folds) > 0:
		err = c.periodic(s.Block)
	default:
		err = c.function(s.Block)
	}
	if c.workLeft < 0 {
		return errWork
	}
	return cmp.Or(err, c.ctx.Err())
}

func (c *checker) isValue(v int) bool { return 0 <= v && v < len(c.values) }

func (c *checker) awaitsStep(v int) bool { return c.isValue(v) && c.values[v] == nil && !c.sealed[v] }

// describe names a step for a report.
func (c *checker) describe(s certificate.Step) string {
	switch {
	case s.Lane != nil:
		return fmt.Sprint("the lane in neuron ", s.Lane.Neuron)
	case s.Total != nil:
		return fmt.Sprint("the form of value ", s.Total.Node)
	case s.Block != nil:
		return c.describeBlock(s.Block.Node)
	}
	return "of no kind"
}

func (c *checker) describeBlock(v int) string {
	if c.isValue(v) && c.Program.Nodes[v].Op == program.Apply {
		return fmt.Sprintf("the block for %v at value %d", c.Program.Nodes[v].Function, v)
	}
	return fmt.Sprint("a block for value ", v)
}
