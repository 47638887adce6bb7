package main

import (
	"math"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/relu2onnx/relu2onnx"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/verify"
	"github.com/relu2onnx/relu2onnx/verify/proof"
)

func (a *app) verify() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "verify FILE...",
		Short: "Prove or refute the claims of files, from their weights",
		Long: `Verify decodes each file twice, runs its weights in gorgonia and in our own
evaluator, and searches the box for the input furthest from the target. It then
tries to prove the bound from the weights alone. The verdict is proved; refuted,
with an input that shows it; or tested, with how far the proof got.

--target, --domain and --eps each replace that part of the file's claim. A file
with no claim needs all three. A claim about a model names it by its digest, so
pass that model with --against; for a program, pass each of its sources so.

--eps, --rel, --side and --for together replace the claim's whole tolerance. The
last two alone keep the rest of it.`,
		Example: `  relu2onnx verify cos.onnx
  relu2onnx verify cos.onnx --runtime gorgonia,onnxruntime,torch
  relu2onnx verify cos.onnx --budget 1e7 --require-proof
  relu2onnx verify chain.onnx --against examples/models/tanh.onnx --budget 1000
  relu2onnx verify --json sin.onnx cos.onnx
  relu2onnx verify cos.onnx --domain x=0:pi/4 --eps 1e-5
  relu2onnx verify sin.onnx --target 'x-x^3/6' --domain x=-0.5:0.5 --eps 1e-3`,
		Args:              wantArgs(1, math.MaxInt),
		ValidArgsFunction: completeONNX,
	}
	targets := cmd.Flags().StringArray("target", nil, "the `FORMULA` to compare with; give it once for each output")
	addFlag(cmd, "domain", "", "the `BOX` of inputs, such as x=-pi:pi,y=0:1; one unnamed range stands for all")
	addFlag(cmd, "eps", "", "the largest absolute error `E` allowed, in place of the claim's bound")
	tolerance := addBands(cmd)
	purpose := addPurpose(cmd, "", "check the tolerance for this `TOOL`: runtime, or in exact arithmetic for verifier or milp")
	against := addAgainst(cmd)
	requireProof := cmd.Flags().Bool("require-proof", false, "exit with 3 if a verdict is only tested")
	addFlag(cmd, "budget", strconv.Itoa(proof.DefaultBudget), "the most `CELLS` that the prover may examine")
	exhaustive := cmd.Flags().Bool("exhaustive", false, "also run every float32 in the box of a float32 model with one input")
	runtimes := addRuntimeFlags(cmd, verify.RuntimeNames())
	a.addJSON(cmd)

	cmd.RunE = func(cmd *cobra.Command, files []string) error {
		flags := &flagReader{flags: cmd.Flags()}
		options := verify.Options{Target: readEach(flags, "target", *targets, formula.Parse), Domain: flags.domain(), Tolerance: tolerance(flags)}
		options.For, options.Budget, options.Exhaustive = purpose(flags), int64(flags.count("budget")), *exhaustive
		for _, path := range *against {
			options.Sources = append(options.Sources, verify.Given{Path: path})
		}
		if flags.err != nil {
			return flags.err
		}
		var err error
		if options.Runtimes, err = runtimes.open(verify.NewRuntime); err != nil {
			return err
		}
		defer closeAll(options.Runtimes)
		for _, file := range files {
			ctx := cmd.Context()
			report, err := verify.File(ctx, file, options)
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
