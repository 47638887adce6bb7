package proof

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/relu2onnx/relu2onnx/claim"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/network"
)

// ProveWithin is [Prove] for one output, whose error is to lie in an interval. That takes the place of the
// problem's bounds. It returns an enclosure of every runtime's output minus the target, or of the exact
// output's if that is asked for, and a result that is about the distance from the interval's middle.
func ProveWithin(ctx context.Context, p Problem, output int, wanted interval.Interval, exact bool) (interval.Interval, Result, error) {
	if err := p.check(); err != nil {
		return interval.Entire(), Result{}, err
	}
	if output < 0 || output >= p.Network.Outputs() || !wanted.IsFinite() {
		return interval.Entire(), Result{}, fmt.Errorf("proof: output %d must exist, and its errors %v must be finite", output, wanted)
	}
	middle := wanted.Mid()
	p.Bound = max(0, min(interval.SubDown(wanted.Hi, middle), interval.SubDown(middle, wanted.Lo)))
	p.MostError, p.MostRounding, p.Rounding = nil, nil, math.Min(p.Rounding, p.Bound/2)
	if exact {
		p.MostError, p.Bound = new(p.Bound), math.MaxFloat64/4
	}
	var err error
	if p.Network, err = onlyOutput(p.Network, output); err != nil {
		return interval.Entire(), Result{}, err
	}
	if p.Target, err = movedOutput(p.Target, output, middle); err != nil {
		return interval.Entire(), Result{}, err
	}
	result, err := Prove(ctx, p)
	if err != nil {
		return interval.Entire(), result, err
	}
	if exact {
		return interval.Point(middle).Widen(result.Error.Hi), result, nil
	}
	return interval.Point(middle).Widen(result.Total()), result, nil
}

// onlyOutput returns a network with all the hidden layers of n, and one row of its last.
func onlyOutput(n *network.Network, output int) (*network.Network, error) {
	var layers []network.Layer
	for _, layer := range n.Layers() {
		layers = append(layers, layer)
	}
	last := &layers[len(layers)-1]
	row := network.Row{Bias: last.Bias(output)}
	for input, weight := range last.Terms(output) {
		row.Terms = append(row.Terms, network.Term{Input: input, Weight: weight})
	}
	*last = network.NewLayer(last.Inputs(), row)
	return network.New(n.Type(), layers...)
}

// movedOutput returns one output of a target, plus a constant. A formula stays one, so that its terms
// can still be separated and absorbed.
func movedOutput(target claim.Target, output int, by float64) (claim.Target, error) {
	switch whole := target.(type) {
	case *formula.Program:
		variables, formulas := whole.Formulas()
		if by != 0 {
			formulas[output] = formula.Apply(formula.OpAdd, formulas[output], formula.Float(by))
		}
		return formula.Compile(variables, formulas[output])
	case Smooth:
		return smoothOutput{oneOutput{whole, output, by}}, nil
	}
	return oneOutput{target, output, by}, nil
}

// oneOutput is one output of a target, plus a constant.
type oneOutput struct {
	whole  claim.Target
	output int
	by     float64
}

func (p oneOutput) Inputs() int  { return p.whole.Inputs() }
func (p oneOutput) Outputs() int { return 1 }

func (p oneOutput) Enclose(box formula.Box, out []interval.Interval) error {
	all := slices.Repeat([]interval.Interval{interval.Entire()}, p.whole.Outputs())
	err := p.whole.Enclose(box, all)
	out[0] = all[p.output].Shift(p.by)
	return err
}

func (p oneOutput) Eval(x, out []float64) error {
	all := make([]float64, p.whole.Outputs())
	err := p.whole.Eval(x, all)
	out[0] = all[p.output] + p.by
	return err
}

func (p oneOutput) Knots(input int) []float64 {
	if whole, ok := p.whole.(Knotted); ok {
		return whole.Knots(input)
	}
	return nil
}

// smoothOutput is one output of a [Smooth] target.
type smoothOutput struct{ oneOutput }

func (p smoothOutput) Series(inputs []interval.Series) []interval.Series {
	return []interval.Series{p.whole.(Smooth).Series(inputs)[p.output].Shift(interval.Point(p.by))}
}
