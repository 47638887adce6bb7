package composite

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"sync"

	"github.com/relu2onnx/relu2onnx/claim"
	"github.com/relu2onnx/relu2onnx/internal/analysis/grid"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/network"
)

// Program is formulas with calls. It implements [claim.Original], and is safe for concurrent use.
type Program struct {
	Sources []*Source
	// Formulas has the inputs and then the results for its variables, and gives the outputs and then the
	// arguments.
	Formulas *formula.Program

	inputs, outputs int
	ofOutputs       *formula.Program // Formulas without the arguments
	calls           []call
	bounded         sync.Map // from the text of a box to its *Ranges
}

// call applies a source to formulas.
type call struct {
	source        int
	args, results []*formula.Expr

	program               *formula.Program // of the arguments, from the variables before its results
	firstArg, firstResult int              // among the outputs and the variables of [Program.Formulas]
}

func (c *call) argsIn(values formula.Box) formula.Box { return values[c.firstArg:][:len(c.args)] }

// Inputs implements [claim.Target].
func (p *Program) Inputs() int { return p.inputs }

// Outputs implements [claim.Target].
func (p *Program) Outputs() int { return p.outputs }

// Calls returns the source of each call, as an index.
func (p *Program) Calls() []int {
	sources := make([]int, len(p.calls))
	for k, c := range p.calls {
		sources[k] = c.source
	}
	return sources
}

// Files returns how a claim names the sources.
func (p *Program) Files() (files []claim.SourceFile) {
	for _, s := range p.Sources {
		files = append(files, s.SourceFile)
	}
	return files
}

// Digest returns one of the sources' digests, and so says nothing of the formulas.
func (p *Program) Digest() string {
	var all []byte
	for _, s := range p.Sources {
		all = append(all, s.SHA256...)
	}
	return fmt.Sprintf("%x", sha256.Sum256(all))
}

// Cost guesses the interval operations that a target's sources take in one enclosure.
func Cost(target claim.Target) (cost int64) {
	switch target := target.(type) {
	case *Program:
		for _, c := range target.calls {
			cost += target.Sources[c.source].cost + 8*int64(c.firstResult)
		}
	case *grid.Lookup:
		bits := map[grid.Interpolation]int{grid.Linear: 1, grid.Cubic: 2}[target.Rule]
		cost = int64(target.Outputs()*target.Inputs()) << (2 + bits*target.Inputs())
	case interface{ Measures() network.Measures }:
		m := target.Measures()
		cost = int64(m.Nonzeros) + 32*int64(m.Depth)*int64(m.Width)
	}
	return cost
}

// Box is [formula.Domain.Box]. An end is rounded inward where a formula of the inputs alone needs that.
func (p *Program) Box(d formula.Domain, bits int) (formula.Box, error) {
	variables, formulas := p.Formulas.Formulas()
	inputs, isPlain := variables[:p.inputs], map[*formula.Expr]bool{}
	plain := []*formula.Expr{formula.Float(0)}
	var visit func(e *formula.Expr) bool
	visit = func(e *formula.Expr) bool {
		if is, seen := isPlain[e]; seen {
			return is
		}
		args := e.Args()
		own := slices.DeleteFunc(e.Args(), func(arg *formula.Expr) bool { return !visit(arg) })
		if isPlain[e] = len(own) == len(args) && (e.Op() != formula.OpVar || slices.Contains(inputs, e.Name())); !isPlain[e] {
			plain = append(plain, own...)
		}
		return isPlain[e]
	}
	for _, e := range formulas {
		if visit(e) {
			plain = append(plain, e)
		}
	}
	compiled, err := formula.Compile(inputs, plain...)
	if err != nil {
		return nil, err
	}
	if box, err := d.Box(compiled, bits); err == nil {
		return box, nil
	}
	return d.Box(nil, bits) // a part that is undefined may have a limit, and if not then a check says so
}

// Check proves that the program meets a requirement on a box, but for its models' own continuity.
func (p *Program) Check(ctx context.Context, box formula.Box, req formula.Requirement) error {
	r, err := p.Bound(ctx, box)
	if err != nil {
		return err
	}
	return r.check(ctx, p.Formulas, req)
}

// Enclose implements [claim.Target].
func (p *Program) Enclose(box formula.Box, out []interval.Interval) error {
	if err := p.checkLengths(len(box), len(out)); err != nil {
		return err
	}
	t, err := p.trace(box)
	if err != nil {
		return err
	}
	values := make([]interval.Interval, p.Formulas.Outputs())
	err = p.Formulas.Enclose(t.variables, values) // which shows what the trace assumed
	copy(out, values)
	return err
}

// Eval implements [claim.Target].
func (p *Program) Eval(x, out []float64) error { return p.EvalNudged(x, out, -1, 0) }

// EvalNudged is Eval with a step added to one of the variables that follow the inputs.
func (p *Program) EvalNudged(x, out []float64, variable int, step float64) error {
	if err := p.checkLengths(len(x), len(out)); err != nil {
		return err
	}
	variables := make([]float64, p.Formulas.Inputs())
	copy(variables, x)
	for _, c := range p.calls {
		args, results := make([]float64, len(c.args)), variables[c.firstResult:][:len(c.results)]
		if err := c.program.Eval(variables[:c.firstResult], args); err != nil {
			return err
		}
		if err := p.Sources[c.source].Eval(args, results); err != nil {
			return err
		}
		if j := variable - c.firstResult; 0 <= j && j < len(results) {
			results[j] += step
		}
	}
	values := make([]float64, p.Formulas.Outputs())
	err := p.Formulas.Eval(variables, values)
	copy(out, values)
	return err
}

func (p *Program) checkLengths(inputs, outputs int) error {
	if inputs != p.inputs || outputs != p.outputs {
		return fmt.Errorf("the program has %d inputs and %d outputs, and was given %d and %d", p.inputs, p.outputs, inputs, outputs)
	}
	return nil
}

// Series returns Taylor enclosures of the outputs, given one for each input. It assumes that the
// formulas are defined wherever the inputs range.
func (p *Program) Series(inputs []interval.Series) []interval.Series {
	box := make(formula.Box, len(inputs))
	for i, s := range inputs {
		box[i] = s[0]
	}
	t, err := p.trace(box)
	if err != nil {
		return slices.Repeat([]interval.Series{interval.Constant(interval.Entire(), inputs[0].Order())}, p.outputs)
	}
	variables := slices.Clone(inputs)
	for k := range p.calls {
		variables = append(variables, t.results(k, p.calls[k].program.Series(variables))...)
	}
	return p.Formulas.Series(variables)[:p.outputs]
}
