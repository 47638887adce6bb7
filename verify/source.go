package verify

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/relu2onnx/relu2onnx/claim"
	"github.com/relu2onnx/relu2onnx/importer"
	"github.com/relu2onnx/relu2onnx/internal/analysis/composite"
	"github.com/relu2onnx/relu2onnx/internal/analysis/grid"
	"github.com/relu2onnx/relu2onnx/internal/formats/gridfile"
	"github.com/relu2onnx/relu2onnx/internal/formats/sheet"
	"github.com/relu2onnx/relu2onnx/network"
)

// ErrNeedlessSource refuses a source for a claim that names none.
var ErrNeedlessSource = errors.New("the claim's target is a formula, so there is no source to check against")

// Target returns the function that a claim is about. If the claim names sources, against has
// the path of each, in any order. An empty path stands for none.
func Target(ctx context.Context, c *claim.Claim, n *network.Network, against ...string) (claim.Target, error) {
	var o Options
	for _, path := range against {
		o.Sources = append(o.Sources, Given{Path: path})
	}
	s := Stated(c)
	if c == nil || !o.wantsSource(s) {
		return c.Compile()
	}
	target, err := s.findSource(ctx, o, n)
	if calls, ok := target.(*composite.Program); ok {
		if continued, err := calls.Continued(ctx, c.Box); err == nil { // as [claim.Claim.Compile] has it
			return continued, nil
		}
	}
	return target, err
}

// readSource reads a file with the options that a claim gives for it.
func readSource(ctx context.Context, path string, source claim.Source, s *Statement, inputs int) (claim.Original, error) {
	if source.Kind == claim.Table {
		lookup, err := gridfile.Find(ctx, path, source, s.Variables, s.Box)
		if option, ok := errors.AsType[*sheet.OptionError](err); ok { // a check takes no such options
			return nil, fmt.Errorf("%s: no reading of it is %v (%s): pass the table from which the file was made", path, source, option.Cause())
		} else if err != nil {
			return nil, err
		}
		return lookup, nil
	}
	model, err := importer.Load(path, importer.Options{Cut: source.Cut})
	if err != nil {
		return nil, err
	}
	return model.GraphFor(inputs), nil
}

// wantsSource reports whether the target of a check is a source and not formulas.
func (o Options) wantsSource(s Statement) bool {
	return len(o.given()) > 0 || (s.Source != nil || len(s.Sources) > 0) && len(o.Target) == 0
}

// findSource returns the statement's source, or its program with its sources, from the options. A file with no claim takes any model.
func (s *Statement) findSource(ctx context.Context, o Options, n *network.Network) (_ claim.Target, err error) {
	given := o.given()
	switch {
	case len(o.Target) > 0:
		return nil, errors.New("give either a target or a source to check against")
	case slices.ContainsFunc(given, func(g Given) bool { return g.Path != "" && g.Original != nil }):
		return nil, errors.New("give the source once, either as a path or in memory")
	case len(s.Sources) > 0:
		return s.linkProgram(ctx, given)
	case s.Target != nil:
		return nil, ErrNeedlessSource
	case len(given) == 0:
		return nil, &claim.SourceError{Source: *s.Source}
	case len(given) > 1:
		return nil, fmt.Errorf("the claim names at most one source, but %d were given", len(given))
	}
	source, stated := claim.Source{Kind: claim.Model}, s.Source != nil
	if stated {
		source = *s.Source
	}
	original := given[0].Original
	if original == nil {
		if original, err = readSource(ctx, given[0].Path, source, s, n.Inputs()); err != nil {
			return nil, fmt.Errorf("reading the source: %w", err)
		}
	}
	digest := original.Digest()
	if stated && digest != source.SHA256 {
		return nil, fmt.Errorf("the claim is about %v, but this one has %.12s: pass the %s from which the file was made, or make the file again", source, digest, source.Kind)
	}
	if lookup, ok := original.(*grid.Lookup); ok && stated {
		// A table's digest leaves out its rule.
		if string(lookup.Rule) != source.Interpolation {
			return nil, fmt.Errorf("the claim is about %s interpolation, but this table has %s: load it with the claim's rule", source.Interpolation, lookup.Rule)
		}
		source.Reading = lookup.Reading
	}
	source.SHA256, s.Source = digest, &source
	return original, checkShape(original, n)
}

func checkShape(source claim.Target, n *network.Network) error {
	if source == nil {
		return errors.New("the source is nil")
	}
	if source.Inputs() != n.Inputs() || source.Outputs() != n.Outputs() {
		return fmt.Errorf("the source has %d inputs and %d outputs, but the network has %d and %d",
			source.Inputs(), source.Outputs(), n.Inputs(), n.Outputs())
	}
	return nil
}
