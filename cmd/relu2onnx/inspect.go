package main

import (
	"context"
	"fmt"
	"math/big"

	"github.com/spf13/cobra"

	"github.com/relu2onnx/relu2onnx"
	"github.com/relu2onnx/relu2onnx/claim"
	"github.com/relu2onnx/relu2onnx/importer"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/network"
	"github.com/relu2onnx/relu2onnx/verify"
	"github.com/relu2onnx/relu2onnx/verify/proof"
)

func (a *app) inspect() *cobra.Command {
	var reading importer.Options
	cmd := &cobra.Command{
		Use:   "inspect FILE",
		Short: "Show a file's size, its claim and its linear pieces",
		Long: `Inspect shows a file's size and its claim, without checking the claim. It
counts the ReLUs that can switch in the box: those a solver must branch on.

For a network with one input it also counts the linear pieces in the box, in
exact arithmetic, beside the most that its shape allows (Lemma 3.6). When there
are too many to count in about a second, it gives a lower bound.

It also reads other people's ONNX and .nnet models, and shows their operators and
activations. Of one that it cannot read, it lists every node at fault.`,
		Example: `  relu2onnx inspect cos.onnx
  relu2onnx inspect --json cos.onnx`,
		Args:              wantArgs(1, 1),
		ValidArgsFunction: completeONNX,
		Run: func(cmd *cobra.Command, args []string) {
			if err := a.inspectFile(cmd.Context(), args[0], reading); err != nil {
				a.fail(args[0], err)
			}
		},
	}
	addCut(cmd, &reading)
	a.addJSON(cmd)
	return cmd
}

func (a *app) inspectFile(ctx context.Context, file string, reading importer.Options) error {
	model, err := importer.Load(file, reading)
	if err != nil {
		return err
	}
	n := model.Network
	if n == nil {
		a.reportModel(file, model)
		return nil
	}
	report := &relu2onnx.Report{Report: verify.Report{Network: n, Bytes: model.Size}}
	if model.Claim != nil {
		report.Statement = verify.Stated(model.Claim)
	}
	analysis, err := a.analyse(ctx, report, model.Claim)
	if err == nil {
		a.report(file, report, append(graphRows(model.Graph), analysis...)...)
	}
	return err
}

// analyse counts the ReLUs that can switch, if there is a claim, and the pieces, if there is one input.
func (a *app) analyse(ctx context.Context, report *relu2onnx.Report, c *claim.Claim) (rows []row, _ error) {
	n := report.Network
	on, place := interval.Symmetric(n.Type().Max()), "in the range of "+n.Type().String()
	if c != nil {
		on, place = c.Box[0], "in the box"
		ranges, err := proof.Ranges(ctx, n, c.Box)
		if err != nil {
			return nil, err
		}
		report.Binaries = new(proof.Switching(ranges))
	}
	if n.Inputs() > 1 || a.json { // which has no key for the pieces
		return rows, nil
	}
	count, err := proof.CountPieces(ctx, n, on)
	if err != nil {
		return nil, err
	}
	text := fmt.Sprintf("%d %s; its shape allows at most %s", count.Pieces, place, largeCount(maxPieces(n)))
	if !count.Exact {
		text = "at least " + text
	}
	return append(rows, row{"pieces", text}), nil
}

// maxPieces returns the most linear pieces that a network of this shape can have along
// a line (Lemma 3.6). Inside one piece each neuron of the next layer switches at most
// once, so a hidden layer of N neurons multiplies the count by at most N+1.
func maxPieces(n *network.Network) *big.Int {
	// Halving keeps the factors alike in size, and so the work below quadratic in depth.
	var product func(first, end int) *big.Int
	product = func(first, end int) *big.Int {
		switch end - first {
		case 0:
			return big.NewInt(1)
		case 1:
			return big.NewInt(int64(n.Layer(first).Outputs()) + 1)
		}
		middle := (first + end) / 2
		return new(big.Int).Mul(product(first, middle), product(middle, end))
	}
	return product(0, max(n.Depth()-1, 0))
}

// largeCount writes a positive count in full, or when it is long with three digits, rounded up.
func largeCount(count *big.Int) string {
	digits := len(count.String())
	if digits <= 15 {
		return count.String()
	}
	unit := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(digits-3)), nil)
	leading := new(big.Int).Quo(new(big.Int).Sub(count, big.NewInt(1)), unit).Int64() + 1
	if leading == 1000 {
		leading, digits = 100, digits+1
	}
	return fmt.Sprintf("%d.%02de+%d", leading/100, leading%100, digits-1)
}
