package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/relu2onnx/relu2onnx"
	"github.com/relu2onnx/relu2onnx/export"
)

// writer is the part that every command that writes a network shares.
type writer struct {
	*app
	requireProof bool
	reproducible bool
	bounds       bool
	absentEps    float64 // stands in for an --eps that has no default
}

// newWriter gives cmd and its subcommands the shared flags. With an empty defaultEps,
// --eps has no default.
func (a *app) newWriter(cmd *cobra.Command, defaultEps string) *writer {
	w := &writer{app: a}
	flags := cmd.PersistentFlags()
	flags.StringVarP(&a.output, "output", "o", "", "the `FILE` to write: .nnet if it is named so, else ONNX (required)")
	flags.String("eps", defaultEps, "the largest absolute error `E` allowed")
	flags.String("dtype", autoType, "the network's `TYPE`: auto, float32 or float64")
	flags.BoolVar(&w.requireProof, "require-proof", false, "write nothing, and exit with 3, unless the independent check proves the claim")
	flags.BoolVar(&w.reproducible, "reproducible", false, "make every runtime give the same bits, at about twice the nonzeros")
	flags.BoolVar(&w.bounds, "bounds", false, "also write FILE.bounds.json with the box, and FILE.ranges.json with a proved range for each neuron")
	flags.String("form", gemmForm, "write each layer in this `FORM`: gemm, or matmul for MatMul and Add")
	flags.String("batch", anyBatch, "the batch `SIZE` that the file declares: N for any, or 1")
	a.addJSON(flags)
	complete(cmd, "output", completeONNX)
	complete(cmd, "eps", cobra.NoFileCompletions)
	complete(cmd, "dtype", cobra.FixedCompletions(typeNames, cobra.ShellCompDirectiveNoFileComp))
	complete(cmd, "form", cobra.FixedCompletions([]string{gemmForm, matMulForm}, cobra.ShellCompDirectiveNoFileComp))
	complete(cmd, "batch", cobra.FixedCompletions([]string{anyBatch, "1"}, cobra.ShellCompDirectiveNoFileComp))
	return w
}

const gemmForm, matMulForm, anyBatch = "gemm", "matmul", "N"

// format reads --form and --batch.
func (r *flagReader) format() export.Format {
	isSecond := func(name, first, second string) bool {
		return read(r, name, func(text string) (bool, error) {
			if text != first && text != second {
				return false, fmt.Errorf("use %s or %s", first, second)
			}
			return text == second, nil
		})
	}
	return export.Format{MatMul: isSecond("form", gemmForm, matMulForm), BatchOfOne: isSecond("batch", anyBatch, "1")}
}

// write builds, checks, writes and reports, unless a flag could not be read.
func (w *writer) write(ctx context.Context, flags *flagReader, builder relu2onnx.Builder) error {
	options := relu2onnx.Options{Eps: cmp.Or(flags.eps(), w.absentEps), Type: read(flags, "dtype", parseType), RequireProof: w.requireProof}
	options.Reproducible, options.Bounds, options.Format = w.reproducible, w.bounds, flags.format()
	if flags.err != nil {
		return flags.err
	}
	if w.output == "" {
		return errors.New("name the file to write with -o FILE")
	}
	ctx, hide := w.showProgress(ctx)
	report, err := relu2onnx.Write(ctx, w.output, builder, options)
	hide()
	if rejected, ok := errors.AsType[*relu2onnx.RejectedError](err); ok {
		w.warn("nothing was written: " + rejected.Error())
		report = rejected.Report
	} else if err != nil {
		return err
	}
	w.report(w.output, report)
	w.judge(report.Verdict, w.requireProof)
	return nil
}
