package main

import (
	"cmp"
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/relu2onnx/relu2onnx"
)

// writer is the part that every command that writes a network shares.
type writer struct {
	*app
	requireProof bool
	reproducible bool
	absentEps    float64 // stands in for an --eps that has no default
}

// newWriter gives cmd and its subcommands the shared flags. With an empty defaultEps,
// --eps has no default.
func (a *app) newWriter(cmd *cobra.Command, defaultEps string) *writer {
	w := &writer{app: a}
	flags := cmd.PersistentFlags()
	flags.StringVarP(&a.output, "output", "o", "", "the ONNX `FILE` to write (required)")
	flags.String("eps", defaultEps, "the largest absolute error `E` allowed")
	flags.String("dtype", autoType, "the network's `TYPE`: auto, float32 or float64")
	flags.BoolVar(&w.requireProof, "require-proof", false, "write nothing, and exit with 3, unless the independent check proves the claim")
	flags.BoolVar(&w.reproducible, "reproducible", false, "make every runtime give the same bits, at about twice the nonzeros")
	a.addJSON(flags)
	complete(cmd, "output", completeONNX)
	complete(cmd, "eps", cobra.NoFileCompletions)
	complete(cmd, "dtype", cobra.FixedCompletions(typeNames, cobra.ShellCompDirectiveNoFileComp))
	return w
}

// write builds, checks, writes and reports, unless a flag could not be read.
func (w *writer) write(ctx context.Context, flags *flagReader, builder relu2onnx.Builder) error {
	options := relu2onnx.Options{Eps: cmp.Or(flags.eps(), w.absentEps), Type: read(flags, "dtype", parseType), RequireProof: w.requireProof}
	options.Reproducible = w.reproducible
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
