package composite

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/relu2onnx/relu2onnx/claim"
	"github.com/relu2onnx/relu2onnx/internal/analysis/grid"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/network/graph"
)

// The limits of a program, over all its calls.
const (
	maxCalls   = 256
	maxResults = 2048
	maxWeights = 1 << 23
)

// Source is a model or a table, and how a claim names it.
type Source struct {
	claim.SourceFile
	// One of these is set.
	Model *graph.Graph
	Table *grid.Lookup

	function
	weights int64 // of a model's program
	cost    int64 // about the interval operations in one enclosure
}

type function interface {
	claim.Original
	Series(inputs []interval.Series) []interval.Series
}

// Original returns the model or the table.
func (s *Source) Original() claim.Original { return s.function }

// A Linker notes the calls of one program while that is parsed.
type Linker struct {
	open    func(claim.SourceFile) (claim.Original, error)
	sources []*Source
	calls   []call
	results int
	weights int64
}

// NewLinker returns a linker that gets its sources from open, which is given each without its digest.
func NewLinker(open func(claim.SourceFile) (claim.Original, error)) *Linker {
	return &Linker{open: open}
}

// Resolve is a [formula.Resolver].
func (l *Linker) Resolve(e formula.External) (formula.Function, error) {
	file := claim.SourceFile{Kind: claim.Kind(e.Kind), File: e.Path}
	if len(e.Options) > 0 {
		file.Options = e.Options
	}
	index := slices.IndexFunc(l.sources, func(s *Source) bool { return s.IsNamed(file) })
	if index >= 0 {
		return callee{l, index}, nil
	}
	if len(l.sources) == claim.MaxSources {
		return nil, fmt.Errorf("a program may have %d sources: build it in parts", claim.MaxSources)
	}
	if err := file.CheckOptions(); err != nil {
		return nil, err
	}
	original, err := l.open(file)
	if err != nil {
		return nil, err
	}
	s, err := newSource(file, original)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file.File, err)
	}
	l.sources = append(l.sources, s)
	return callee{l, len(l.sources) - 1}, nil
}

func newSource(file claim.SourceFile, original claim.Original) (*Source, error) {
	s := &Source{SourceFile: file}
	switch original := original.(type) {
	case *graph.Graph:
		outline, err := original.Outline()
		if err != nil {
			return nil, err
		}
		s.Model, s.function, s.weights, s.cost = original, original, outline.Weights, Cost(original)
	case *grid.Lookup:
		s.Table, s.function, s.cost = original, original, Cost(original)
	default:
		return nil, errors.New("a source must be the Graph of a model, or a table.Lookup")
	}
	s.SHA256 = original.Digest()
	return s, nil
}

// callee is a source as the parser calls it.
type callee struct {
	*Linker
	source int
}

func (c callee) Inputs() int { return c.sources[c.source].Inputs() }

// Call returns new variables.
func (c callee) Call(args []*formula.Expr) ([]*formula.Expr, error) {
	s := c.sources[c.source]
	c.results, c.weights = c.results+s.Outputs(), c.weights+s.weights
	switch {
	case len(c.calls) == maxCalls:
		return nil, fmt.Errorf("the program calls its sources more than %d times: build it in parts", maxCalls)
	case c.results > maxResults:
		return nil, fmt.Errorf("the calls have more than %d results in all: build the program in parts", maxResults)
	case c.weights > maxWeights:
		return nil, errTooManyWeights
	}
	made := call{source: c.source, args: slices.Clone(args)}
	for j := range s.Outputs() {
		made.results = append(made.results, formula.Var(c.name(s, j)))
	}
	c.calls = append(c.calls, made)
	return slices.Clone(made.results), nil
}

var errTooManyWeights = fmt.Errorf("the calls have more than %d weights in all: build the program in parts", maxWeights)

var notInName = regexp.MustCompile(`\W`)

// name returns one for a result of the next call. No name in a text may start as it does.
func (l *Linker) name(s *Source, result int) string {
	stem, _, _ := strings.Cut(path.Base(s.File), ".")
	name := fmt.Sprintf("__%.24s_call%d", notInName.ReplaceAllString(stem, ""), len(l.calls)+1)
	if s.Outputs() > 1 {
		name += fmt.Sprintf("_result%d", result+1)
	}
	return name
}

// Sources counts those that the text names. Two that it names alike are one.
func (l *Linker) Sources() int { return len(l.sources) }

// Link returns the program with the given inputs, and the outputs that were parsed. It leaves out the
// calls that no output needs.
func (l *Linker) Link(inputs []string, outputs []*formula.Expr) (*Program, error) {
	read := map[string]bool{}
	noteVariables(read, outputs)
	p := &Program{Sources: l.sources, inputs: len(inputs), outputs: len(outputs)}
	for _, c := range slices.Backward(l.calls) {
		if slices.ContainsFunc(c.results, func(u *formula.Expr) bool { return read[u.Name()] }) {
			noteVariables(read, c.args)
			p.calls = append(p.calls, c)
		}
	}
	slices.Reverse(p.calls)
	variables, formulas := slices.Clone(inputs), slices.Clone(outputs)
	for k := range p.calls {
		c := &p.calls[k]
		var err error
		if c.program, err = formula.Compile(variables, c.args...); err != nil { // so it reads no later result
			return nil, err
		}
		c.firstArg, c.firstResult = len(formulas), len(variables)
		formulas = append(formulas, c.args...)
		for _, u := range c.results {
			variables = append(variables, u.Name())
		}
	}
	var err error
	if p.ofOutputs, err = formula.Compile(variables, outputs...); err != nil {
		return nil, err
	}
	p.Formulas, err = formula.Compile(variables, formulas...)
	return p, err
}

func noteVariables(read map[string]bool, formulas []*formula.Expr) {
	for _, e := range formula.Parts(formulas...) {
		if e.Op() == formula.OpVar {
			read[e.Name()] = true
		}
	}
}
