package main

import (
	"math"

	"github.com/spf13/cobra"

	"github.com/relu2onnx/relu2onnx"
	"github.com/relu2onnx/relu2onnx/formula"
	"github.com/relu2onnx/relu2onnx/verify"
)

func (a *app) verify() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "verify FILE...",
		Short: "Check files against their claims, in gorgonia",
		Long: `Verify decodes each file twice, runs its weights in gorgonia and in our own
evaluator, and searches the box for the input furthest from the target. The
verdict is refuted, with an input that shows it, or tested.

--target, --domain and --eps each replace that part of the file's claim. A file
with no claim needs all three.`,
		Example: `  relu2onnx verify cos.onnx
  relu2onnx verify --json models/*.onnx
  relu2onnx verify cos.onnx --domain x=0:pi/4 --eps 1e-7
  relu2onnx verify other.onnx --target 'x*y' --domain x=-1:1,y=0:2 --eps 1e-3`,
		Args:              wantArgs(1, math.MaxInt),
		ValidArgsFunction: completeONNX,
	}
	targets := cmd.Flags().StringArray("target", nil, "the `FORMULA` to compare with; give it once for each output")
	cmd.Flags().String("domain", "", "the `BOX` of inputs, such as x=-pi:pi,y=0:1; one unnamed range stands for all")
	cmd.Flags().String("eps", "", "the largest absolute error `E` allowed, in place of the claim's bound")
	requireProof := cmd.Flags().Bool("require-proof", false, "exit with 3 if a verdict is only tested")
	a.addJSON(cmd.Flags())

	cmd.RunE = func(cmd *cobra.Command, files []string) error {
		flags := &flagReader{flags: cmd.Flags()}
		options := verify.Options{Target: readEach(flags, "target", *targets, formula.Parse), Domain: flags.domain(), Eps: flags.eps()}
		if flags.err != nil {
			return flags.err
		}
		for _, file := range files {
			ctx, hide := a.showProgress(cmd.Context())
			report, err := verify.File(ctx, file, options)
			hide()
			if err != nil {
				if a.fail(file, err); ctx.Err() != nil {
					break
				}
				continue
			}
			a.report(file, &relu2onnx.Report{Report: *report})
			a.judge(report.Verdict, *requireProof)
		}
		return nil
	}
	return cmd
}
