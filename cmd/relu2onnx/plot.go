package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/relu2onnx/relu2onnx"
	"github.com/relu2onnx/relu2onnx/claim"
	"github.com/relu2onnx/relu2onnx/cmd/relu2onnx/internal/plot"
	"github.com/relu2onnx/relu2onnx/importer"
	"github.com/relu2onnx/relu2onnx/internal/base/output"
	"github.com/relu2onnx/relu2onnx/table"
	"github.com/relu2onnx/relu2onnx/verify"
)

func (a *app) plot() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "plot FILE -o PICTURE",
		Short: "Draw a file's network and its error",
		Long: `Plot draws a file against its own claim. With one input it shows the target, the
network, and the error between its bounds. With two it shows a heat map of the
error. If one absolute eps is not all of the claim's tolerance, errors are in
units of each output's band. The picture is made of samples, and checks nothing:
use verify for that.`,
		Example: `  relu2onnx plot cos.onnx -o cos.png
  relu2onnx plot cos.onnx -o cos.svg`,
		Args:              wantArgs(1, 1),
		ValidArgsFunction: completeONNX,
	}
	a.addOutput(cmd, "the `PICTURE` to write, ending in .png or .svg (required)")
	against := addAgainst(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error { return a.plotFile(cmd.Context(), args[0], *against) }
	return cmd
}

func (a *app) plotFile(ctx context.Context, file string, against []string) error {
	if a.output == "" {
		return errors.New("name the picture to write with -o PICTURE")
	}
	format, err := plot.FormatOf(a.output)
	if err := cmp.Or(err, a.spareSources(file), a.spareSources(against...)); err != nil {
		return err
	}
	model, err := relu2onnx.Load(file)
	if err != nil {
		return err
	}
	if model.Claim == nil {
		return fmt.Errorf("%s has no claim, so there is no target or box to draw: plot a file that relu2onnx built", file)
	}
	for _, path := range against {
		if err := a.spareSources(filesOfSource(model.Claim, path)...); err != nil {
			return err
		}
	}
	target, err := verify.Target(ctx, model.Claim, model.Network, against...)
	if err != nil {
		return err
	}
	if lookup, ok := target.(*table.Lookup); ok {
		model.Claim.Source.Reading = lookup.Reading
	}
	picture, err := plot.Model{Network: model.Network, Claim: model.Claim, Target: target}.Draw(ctx)
	if err != nil {
		return err
	}
	data, err := picture.Encode(format)
	if err != nil {
		return err
	}
	return output.Write(output.File{Path: a.output, Data: data})
}

// filesOfSource returns the files of a source that is a model. Errors are left to the check that reads it.
func filesOfSource(c *claim.Claim, path string) (files []string) {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil // a pipe can be read only once
	}
	add := func(kind claim.Kind, cut string) {
		if kind != claim.Model {
			return
		}
		if model, err := importer.Load(path, importer.Options{Cut: cut}); err == nil {
			files = append(files, model.Files...)
		}
	}
	if c.Source != nil {
		add(c.Source.Kind, c.Source.Cut)
	}
	for _, source := range c.Sources {
		add(source.Kind, source.Options["cut"])
	}
	return files
}
