package meaning

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/analysis/certificate"
	"github.com/relu2onnx/relu2onnx/internal/analysis/program"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// buildProgram returns the stated program with the ranges that interval arithmetic gives, and with each
// node's operation for its target. It reads no hint of a range or a target.
//
// function gives that of the Apply at a value, whose one argument is known to be an earlier value.
// The caller vouches that it is continuous on that argument's range.
func buildProgram(box formula.Box, stated certificate.Program, function func(v int, n certificate.Node) (*program.Function, error)) (*program.Program, error) {
	if err := validate(box, stated); err != nil {
		return nil, err
	}
	p := program.New(box)
	p.Outputs = slices.Clone(stated.Outputs)
	for _, s := range stated.Nodes {
		n, err := enclosed(s)
		if err == nil && n.Op == program.Apply {
			n.Domain = p.Nodes[n.Args[0]].Range
			n.Function, err = function(len(p.Nodes), s)
		}
		if err != nil {
			return nil, atValue(len(p.Nodes), err)
		}
		n.Range = p.Enclose(&n)
		p.Add(n)
	}
	return p, nil
}

func atValue(v int, err error) error { return fmt.Errorf("value %d of the program: %w", v, err) }

// validate checks that the nodes are well formed, and read only earlier values.
func validate(box formula.Box, stated certificate.Program) error {
	if !interval.IsBox(box) {
		return errors.New("a side of the box is empty or unbounded")
	}
	for i, n := range stated.Nodes {
		if err := validateNode(len(box)+i, n); err != nil {
			return atValue(len(box)+i, err)
		}
	}
	if !areBelow(stated.Outputs, len(box)+len(stated.Nodes)) {
		return errors.New("an output of the program is no value of it")
	}
	return nil
}

func validateNode(v int, n certificate.Node) error {
	arities := [...]int{program.Sum: 0, program.Apply: 1, program.Max: 2, program.Hypot: 2}
	var reads []int
	for _, t := range n.Terms {
		reads = append(reads, t.Value)
	}
	slices.Sort(reads)
	reads = slices.Compact(reads)
	repeats := len(reads) < len(n.Terms)
	for _, q := range n.Products {
		reads = append(reads, q.A, q.B)
	}
	isEmpty := func(hint *interval.Interval) bool { return hint != nil && !(hint.Lo <= hint.Hi) }
	switch {
	case n.Op == program.Input || int(n.Op) >= len(arities):
		return errors.New("its operation is unknown")
	case len(n.Args) != arities[n.Op]:
		return fmt.Errorf("it has %d arguments, and its operation takes %d", len(n.Args), arities[n.Op])
	case n.Op != program.Sum && (len(reads) > 0 || n.Bias != certificate.Number{} || n.Target != ""):
		return errors.New("it has parts that only a sum can have")
	case repeats:
		return errors.New("two of its terms have the same value")
	case !areBelow(reads, v) || !areBelow(n.Args, v):
		return errors.New("it reads a value that does not come before it")
	case isEmpty(n.Range) || isEmpty(n.Domain):
		return errors.New("its range or its domain is empty")
	}
	return nil
}

func areBelow(values []int, end int) bool {
	return !slices.ContainsFunc(values, func(v int) bool { return v < 0 || v >= end })
}

// enclosed returns a node with enclosures for its exact numbers. It has yet to get a function and ranges.
func enclosed(stated certificate.Node) (program.Node, error) {
	var failed error
	enclose := func(x certificate.Number) (value interval.Interval) {
		if x.Formula == "" && math.Abs(x.Float) <= math.MaxFloat64 {
			return interval.Point(x.Float)
		}
		e, err := formula.ParsePrinted(x.Formula)
		if err == nil {
			value, err = formula.Constant(e)
		}
		if err != nil && failed == nil {
			failed = fmt.Errorf("a weight is no finite constant: %w", err)
		}
		return value
	}
	n := stated.Enclose(enclose)
	n.Args = slices.Clone(stated.Args)
	return n, failed
}
