package build

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/relu2onnx/relu2onnx/build/spec"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
)

// maxProgramBytes leaves room for a program in a claim.
const maxProgramBytes = 16 << 20

// Past so many operations each plan takes seconds, and the first that meets the request is kept. It is empirical.
const manyOperations = 256

// Program builds a network for a text of input statements, definitions and outputs. It is a [spec.Builder].
type Program struct {
	// Domain holds the inputs that the text declares. It must be set if there are none.
	Domain formula.Domain

	script  *formula.Script
	dir     string
	sources *sources // nil unless it names a model or a table
}

// ReadProgram reads a program from a file, to which the paths in it are relative.
func ReadProgram(path string) (*Program, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read %q: %w", path, errors.Unwrap(err))
	}
	defer file.Close() //nolint:errcheck // Nothing was written.
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxProgramBytes+1))
	if err != nil {
		return nil, err
	}
	p, err := ParseProgram(string(text), filepath.Dir(path))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return p, nil
}

// ParseProgram reads a program whose paths are relative to a directory. A fault in the text gives a
// [*formula.SyntaxError].
func ParseProgram(text, dir string) (*Program, error) {
	switch {
	case len(text) > maxProgramBytes:
		return nil, fmt.Errorf("the program is longer than %d MiB: split it", maxProgramBytes>>20)
	case strings.ContainsRune(text, 0):
		return nil, errors.New("the program is not text: save it as plain text in UTF-8")
	}
	sources := newSources(dir)
	script, err := formula.ParseScript(strings.TrimPrefix(text, "\ufeff"), sources.Resolve)
	if err != nil {
		return nil, err
	}
	if sources.Sources() == 0 {
		sources = nil
	}
	return &Program{Domain: script.Domain, script: script, dir: dir, sources: sources}, nil
}

// formula returns the builder of the program's outputs. It is not valid if the program is missing.
func (p *Program) formula() Formula {
	if p == nil || p.script == nil {
		return Formula{}
	}
	return Formula{Targets: p.script.Outputs, Domain: p.Domain}
}

// validate refuses a program that is missing, or whose domain does not suit it.
func (p *Program) validate() error {
	if err := p.formula().validate(); err != nil {
		return err
	}
	return p.script.CheckInputs(p.Domain.Names())
}

// Formulas returns one for each output, or none if the program has sources.
func (p *Program) Formulas() []*formula.Expr {
	if p.Files() != nil {
		return nil
	}
	return slices.Clone(p.formula().Targets)
}

// Goal implements [spec.Builder].
func (p *Program) Goal() (spec.Goal, error) {
	goal, err := p.formula().Goal()
	if err = cmp.Or(p.validate(), err); err != nil {
		return goal, err
	}
	if p.sources == nil {
		goal.Script = p.script
		return goal, nil
	}
	target, err := p.link()
	if err != nil {
		return goal, p.script.Locate(err)
	}
	return spec.Goal{Domain: p.Domain, Original: target}, nil
}

// Solve implements [spec.Builder]. The claim holds the program, unless plain formulas say as much.
func (p *Program) Solve(ctx context.Context, r spec.Request) (*spec.Result, error) {
	f := p.formula()
	if err := p.validate(); err != nil {
		return nil, err
	}
	if formula.Operations(f.Targets...) > manyOperations {
		r.Skip |= spec.Alternatives
	}
	solve := f.Solve
	if p.sources != nil {
		solve = p.solveCalls
	}
	result, err := solve(cmp.Or(ctx, context.Background()), r)
	if err != nil {
		return nil, p.script.Locate(err)
	}
	if _, err := result.Claim.Formulas(nil); err != nil || p.sources != nil || p.script.Names != nil || slices.ContainsFunc(f.Targets, (*formula.Expr).IsRepetitive) {
		result.Claim.Program, result.Claim.Target = p.script.Text, slices.Clone(p.script.Labels())
	}
	return result, nil
}
