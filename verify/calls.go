package verify

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/relu2onnx/relu2onnx/claim"
	"github.com/relu2onnx/relu2onnx/importer"
	"github.com/relu2onnx/relu2onnx/internal/analysis/certificate"
	"github.com/relu2onnx/relu2onnx/internal/analysis/composite"
	"github.com/relu2onnx/relu2onnx/internal/analysis/grid"
	"github.com/relu2onnx/relu2onnx/internal/analysis/program"
	"github.com/relu2onnx/relu2onnx/internal/formats/gridfile"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/network/graph"
	"github.com/relu2onnx/relu2onnx/verify/internal/meaning"
)

// Given is a table or a model that a claim names by its digest. Set one of its fields.
type Given struct {
	// Path is its file, which is read as the claim says.
	Path string
	// Original is a table.Lookup, or the Graph of a model.
	Original claim.Original
}

// given returns all the sources in the options.
func (o Options) given() []Given {
	if whole, ok := o.Original.(*composite.Program); ok { // a builder's: only its sources are taken from it
		var all []Given
		for _, s := range whole.Sources {
			all = append(all, Given{Original: s.Original()})
		}
		return all
	}
	return slices.DeleteFunc(append([]Given{{o.Against, o.Original}}, o.Sources...), func(g Given) bool { return g.Path == "" && g.Original == nil })
}

// read returns what is given as a source of the wanted kind, read with the wanted options.
func (g Given) read(ctx context.Context, want claim.SourceFile) (claim.Original, error) {
	switch original := g.Original.(type) {
	case nil:
	case *grid.Lookup: // a table's digest leaves out its rule
		rule := grid.Interpolation(want.Options["interpolation"])
		if original != nil && want.Kind == claim.Table && (original.Rule == rule || original.Rule == grid.Linear && rule == "") {
			return original, nil
		}
		return nil, errors.New("a table in memory is not that, by its kind or its interpolation")
	case *graph.Graph:
		if want.Kind == claim.Model {
			return original, nil
		}
		return nil, errors.New("a model in memory is no table")
	default:
		return nil, errors.New("one in memory is neither the Graph of a model nor a table.Lookup")
	}
	if want.Kind == claim.Table {
		return gridfile.LoadNamed(ctx, g.Path, want.Options)
	}
	model, err := importer.Load(g.Path, importer.Options{Cut: want.Options["cut"]})
	if err != nil {
		return nil, err
	}
	return model.Graph, nil
}

// matchSources returns, for each source that a claim names, one of those given that has its digest. One file
// may serve several. Each must serve, or the verdict would seem to speak of it. It opens no other file.
func matchSources(ctx context.Context, wanted []claim.SourceFile, given []Given) ([]claim.Original, error) {
	found, standsFor := make([]claim.Original, len(wanted)), make([]string, len(given))
	missing, findings := new(claim.MissingSourcesError), make([]string, len(given))
	for i, want := range wanted {
		tried := slices.Clone(findings)
		for j, g := range given {
			if found[i] != nil && standsFor[j] != "" {
				continue
			}
			original, err := g.read(ctx, want)
			switch {
			case ctx.Err() != nil:
				return nil, ctx.Err()
			case err == nil && original.Digest() == want.SHA256:
				found[i], standsFor[j] = original, strconv.Quote(want.File)
			case err == nil:
				tried[j] = fmt.Sprintf("%s has %.12s", g.name(j), original.Digest())
			case tried[j] == "":
				tried[j] = fmt.Sprintf("%s cannot be read as that (%v)", g.name(j), err)
			}
		}
		if found[i] == nil {
			missing.Sources, findings = append(missing.Sources, want), tried
		}
	}
	for j, finding := range findings {
		isMissed := func(s claim.SourceFile) bool { return standsFor[j] == "" || standsFor[j] == strconv.Quote(s.File) }
		if finding != "" && slices.ContainsFunc(missing.Sources, isMissed) {
			missing.Others = append(missing.Others, finding)
		}
	}
	if missing.Sources != nil {
		return nil, missing
	}
	if j := slices.Index(standsFor, ""); j >= 0 {
		return nil, fmt.Errorf("%s is none of the sources that the claim names: leave it out, or make the file again from it", given[j].name(j))
	}
	return found, nil
}

func (g Given) name(index int) string {
	if g.Path == "" {
		return fmt.Sprint("source ", index+1)
	}
	return g.Path
}

// linkProgram returns the target of a statement whose program has sources.
func (s *Statement) linkProgram(ctx context.Context, given []Given) (claim.Target, error) {
	originals, err := matchSources(ctx, s.Sources, given)
	if err != nil {
		return nil, err
	}
	linker := composite.NewLinker(func(file claim.SourceFile) (claim.Original, error) {
		if i := slices.IndexFunc(s.Sources, file.IsNamed); i >= 0 {
			return originals[i], nil
		}
		return nil, fmt.Errorf("the claim has no digest for %.200q with these options", file.File)
	})
	outputs, err := (&claim.Claim{Target: s.Target, Program: s.Program}).Formulas(linker.Resolve)
	if err != nil {
		return nil, err
	}
	if linker.Sources() != len(s.Sources) {
		return nil, errors.New("claim: it has a source that its program does not name")
	}
	target, err := linker.Link(s.Variables, outputs)
	if err != nil {
		return nil, err
	}
	return target, nil
}

// programOfCalls is [programOf] for a target with calls.
func programOfCalls(ctx context.Context, target *composite.Program, box formula.Box, eps float64, hints *certificate.Certificate) (*program.Program, error) {
	ranges, err := target.Bound(ctx, box)
	if err != nil {
		return nil, err
	}
	parts := composite.Parts{
		Stated: len(ranges.Variables) + len(hints.Program.Nodes), Sources: make([]*program.Program, len(target.Sources)),
		Unranged: hints.Survey.HasRanges(),
	}
	variables, formulas := target.Formulas.Formulas()
	if parts.Formulas, err = meaning.Formulas(ctx, variables, formulas, ranges.Variables, hints.Program); err != nil {
		return nil, err
	}
	tables := hints.Program.Tables
	for s, source := range target.Sources {
		switch args := ranges.Arguments(s); {
		case args == nil:
		case source.Model != nil:
			parts.Sources[s], err = source.Model.Program(ctx, args, eps)
		case len(tables) == 0:
			err = errors.New("it has no program")
		default:
			parts.Sources[s], err = meaning.Table(ctx, source.Table, args, certificate.Program{Nodes: tables[0].Nodes, Outputs: tables[0].Outputs})
			tables = tables[1:]
		}
		if err != nil {
			return nil, fmt.Errorf("%v: %w", source.SourceFile, err)
		}
	}
	whole, _, err := ranges.Splice(ctx, parts)
	return whole, err
}
