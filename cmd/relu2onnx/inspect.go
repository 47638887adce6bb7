package main

import (
	"context"
	"fmt"
	"math/big"

	"github.com/spf13/cobra"

	"github.com/relu2onnx/relu2onnx"
	"github.com/relu2onnx/relu2onnx/interval"
	"github.com/relu2onnx/relu2onnx/verify"
	"github.com/relu2onnx/relu2onnx/verify/proof"
)

func (a *app) inspect() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "inspect FILE",
		Short: "Show a file's size, its claim and its linear pieces",
		Long: `Inspect shows a file's size and its claim, without checking the claim.

For a network with one input it also counts the linear pieces in the box, in
exact arithmetic, beside the most that its shape allows (Lemma 3.6). When there
are too many to count in about a second, it gives a lower bound.`,
		Example: `  relu2onnx inspect cos.onnx
  relu2onnx inspect --json cos.onnx`,
		Args:              wantArgs(1, 1),
		ValidArgsFunction: completeONNX,
		Run: func(cmd *cobra.Command, args []string) {
			if err := a.inspectFile(cmd.Context(), args[0]); err != nil {
				a.fail(args[0], err)
			}
		},
	}
	a.addJSON(cmd.Flags())
	return cmd
}

func (a *app) inspectFile(ctx context.Context, file string) error {
	model, err := relu2onnx.Load(file)
	if err != nil {
		return err
	}
	n := model.Network
	report := &relu2onnx.Report{Report: verify.Report{Network: n}}
	on, place := interval.Symmetric(n.Type().Max()), "in the range of "+n.Type().String()
	if model.Claim != nil {
		report.Statement = verify.Stated(model.Claim)
		on, place = model.Claim.Box[0], "in the box"
	}
	extra := []row{{"inputs", fmt.Sprint(n.Inputs())}, {"outputs", fmt.Sprint(n.Outputs())}}
	if n.Inputs() == 1 && !a.json {
		ctx, hide := a.showProgress(ctx)
		count, err := proof.CountPieces(ctx, n, on)
		hide()
		if err != nil {
			return err
		}
		text := fmt.Sprintf("%d %s; its shape allows at most %s", count.Pieces, place, largeCount(proof.MostPieces(n)))
		if !count.Exact {
			text = "at least " + text
		}
		extra = append(extra, row{"pieces", text})
	}
	a.report(file, report, extra...)
	return nil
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
