package main

import (
	"errors"
	"fmt"

	"github.com/relu2onnx/relu2onnx"
	"github.com/relu2onnx/relu2onnx/build/convert"
	"github.com/relu2onnx/relu2onnx/claim"
	"github.com/relu2onnx/relu2onnx/importer"
	"github.com/relu2onnx/relu2onnx/internal/limits"
	"github.com/relu2onnx/relu2onnx/internal/runtimes/adapter"
	"github.com/relu2onnx/relu2onnx/internal/runtimes/python"
	"github.com/relu2onnx/relu2onnx/verify"
)

// advice returns the words that finish a library's error with the flag that is its remedy, if
// there is one. The library knows no flags, and ends its errors with the remedy in its own terms.
func advice(err error) string {
	if e, ok := errors.AsType[*relu2onnx.OversizeError](err); ok && e.SmallEps > 0 {
		return fmt.Sprintf(", so give --eps %g", e.SmallEps)
	}
	if e, ok := errors.AsType[*relu2onnx.UnreachableError](err); ok && !e.BestTolerance.IsZero() && !e.Estimated {
		return " with " + widthFlags(e.BestTolerance)
	}
	if e, ok := errors.AsType[*verify.ImpreciseError](err); ok && e.Float64Helps {
		return " with --dtype float64"
	}
	if e, ok := errors.AsType[*importer.UnsupportedError](err); ok && e.Cut != "" {
		return fmt.Sprintf("; --cut %.80q reads the model up to node %d", e.Cut, e.Faults[0].Number)
	}
	switch {
	case errors.As(err, new(*relu2onnx.ZeroError)):
		return " with --eps"
	case errors.Is(err, importer.ErrNoBox):
		return ", with --domain in place of --domain-from"
	case errors.Is(err, importer.ErrProperty):
		return ", with convert --domain-from"
	case errors.Is(err, relu2onnx.ErrNoBox):
		return " with --domain"
	case errors.Is(err, convert.ErrNoBox):
		return ", with --domain and --eps"
	case errors.Is(err, limits.ErrConvertPart):
		return ", with --cut"
	case errors.As(err, new(*claim.SourceError)):
		return " with --against"
	case errors.Is(err, verify.ErrNeedlessSource):
		return ": leave out --against"
	case errors.As(err, new(python.InterpreterError)):
		return " with --python"
	case errors.Is(err, adapter.ErrSlow):
		return " with --timeout"
	}
	return ""
}

// advise adds the advice to an error. The result is for printing, and wraps nothing, so that
// no advice is added twice.
func advise(err error) error {
	if words := advice(err); words != "" {
		return errors.New(err.Error() + words)
	}
	return err
}
