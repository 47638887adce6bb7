package relu2onnx

import (
	"cmp"
	"context"
	"fmt"

	"github.com/relu2onnx/relu2onnx/export"
	"github.com/relu2onnx/relu2onnx/internal/base/output"
)

// Write is [Build], after which it writes the file, whole or not at all. After any error,
// that of a cancelled context included, whatever was at path is as it was.
//
// A name that promises another format, such as a.tflite, is refused. Solver files that an
// earlier Write left beside path are replaced or removed. If someone else's would be left
// to describe another network, nothing is written.
func Write(ctx context.Context, path string, builder Builder, options Options) (*Report, error) {
	ctx = cmp.Or(ctx, context.Background())
	// Building can take long, so a bad path is refused first.
	if err := options.checkWritable(path); err != nil {
		return nil, err
	}
	options.Format = options.Format.For(path)
	model, err := Build(ctx, builder, options)
	if err != nil {
		return nil, err
	}
	layers, err := model.neuronRanges(ctx, options)
	if err != nil {
		return nil, err
	}
	var files []output.File
	if options.Bounds {
		if files, err = model.solverFiles(path, layers); err != nil {
			return nil, err
		}
	}
	outdated, err := model.outdatedSideFiles(path, options.Format, files)
	if err := cmp.Or(ctx.Err(), err); err != nil {
		return nil, err
	}
	if err := output.Replace(outdated, append(files, output.File{Path: path, Data: model.Bytes})...); err != nil {
		return nil, err
	}
	for _, side := range outdated {
		model.Report.Notes = append(model.Report.Notes, "removed "+side+", which described the earlier file")
	}
	return model.Report, nil
}

// checkWritable tries every path that [Write] will need.
func (o Options) checkWritable(path string) error {
	suffixes := []string{""}
	if o.Bounds {
		suffixes = append(suffixes, export.BoundsSuffix, export.RangesSuffix)
	}
	for _, suffix := range suffixes {
		if err := output.CheckWritable(path + suffix); err != nil {
			return err
		}
	}
	switch f := o.Format.For(path); {
	case f.NNet:
		return output.CheckExtension(path, ".nnet", ".txt")
	case f.MatMul || f.BatchOfOne:
		return output.CheckExtension(path, ".onnx")
	}
	err := output.CheckExtension(path, ".onnx", ".nnet")
	if _, isForm := formOf(path); isForm {
		err = fmt.Errorf("%w, and then export that file", err)
	}
	return err
}
