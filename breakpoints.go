package relu2onnx

import (
	"context"
	"fmt"

	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/verify"
	"github.com/relu2onnx/relu2onnx/verify/proof"
)

// breakpoints returns the network as a table. That has no room for a claim, and is not run as the network is, so
// the report's bounds become those of straight lines between its rows, in exact arithmetic.
func (e *exporter) breakpoints(ctx context.Context) ([]byte, error) {
	if inputs := e.Network.Inputs(); inputs != 1 {
		return nil, fmt.Errorf("only a network with one input has breakpoints, and this has %d: choose another form", inputs)
	}
	table, err := proof.Breakpoints(ctx, e.Network, e.box[0])
	if err != nil {
		return nil, err
	}
	e.Report.Breakpoints = len(table.Rows)
	e.note("%d rows, to be read as float64; the file holds no claim", len(table.Rows))
	if s := &e.Report.Statement; s.ApproximationBound != nil {
		s.Box, s.Clamped = e.box, false
		if e.Report.Verdict == verify.Proved {
			s.ApproximationBound, s.BoundSource = &e.Report.Proof.Error.Hi, verify.FromWeights
			e.Report.Reason = "from the weights, for every input in the box, in exact arithmetic"
		}
		s.RoundingBound, s.Bound = &table.Error, new(interval.AddUp(*s.ApproximationBound, table.Error))
		s.Eps = max(s.Eps, *s.Bound)
		e.note("the bound is for straight lines between the rows, in exact arithmetic; the rest is about the network")
		if !s.Tolerance.IsZero() && table.Error > 0 {
			e.note("the table may pass the tolerance (%v) by the rounding of its numbers", s.Tolerance)
			s.Tolerance, e.Report.ObservedUse = Tolerance{}, nil
		}
	}
	inputs, outputs := columnNames(e.Network, e.Claim)
	return encodeCSV(append(inputs, outputs...), table.Rows)
}
