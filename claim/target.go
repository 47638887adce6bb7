package claim

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/maths/continuation"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// Target is the function that a network approximates.
type Target interface {
	// Inputs returns the number of values that the function reads.
	Inputs() int
	// Outputs returns the number of values that it gives.
	Outputs() int
	// Enclose sets out to intervals that hold each output's exact value at every point of box.
	Enclose(box formula.Box, out []interval.Interval) error
	// Eval sets out to the outputs at x, with no promise about their accuracy.
	Eval(x, out []float64) error
}

// Compile returns the claim's target as a function of its variables on its box. If the
// target is or calls a source, which the claim only names, the error is or wraps a [*SourceError].
func (c *Claim) Compile() (Target, error) {
	if c == nil {
		return nil, errMissing
	}
	if c.Source != nil {
		return nil, &SourceError{*c.Source}
	}
	if len(c.Sources) > 0 {
		return nil, &MissingSourcesError{Sources: c.Sources}
	}
	exprs, err := c.Formulas(nil)
	if err != nil {
		return nil, err
	}
	program, err := formula.Compile(c.Variables, exprs...)
	if err != nil {
		return nil, fmt.Errorf("claim: %w", err)
	}
	if continued, err := continuation.On(context.Background(), program, c.Box); err == nil { // its work is bounded
		return continued, nil
	}
	return program, nil
}

// Formulas returns the target's formula for each output, and none for a source. The resolver supplies what
// a program calls, and may be nil.
func (c *Claim) Formulas(resolve formula.Resolver) ([]*formula.Expr, error) {
	if c == nil {
		return nil, errMissing
	}
	if c.Program == "" {
		exprs := make([]*formula.Expr, len(c.Target))
		for i, text := range c.Target {
			var err error
			if exprs[i], err = formula.ParsePrinted(text); err != nil {
				return nil, fmt.Errorf("claim: target %d: %w", i+1, err)
			}
		}
		return exprs, nil
	}
	script, err := formula.ParseScript(c.Program, resolve)
	switch {
	case err != nil:
		return nil, fmt.Errorf("claim: its program: %w", err)
	case script.Domain.Len() > 0:
		return nil, errors.New("claim: its program declares inputs, which only variables and box may do")
	case !slices.Equal(script.Labels(), c.Target):
		return nil, errors.New("claim: its target must list the names of its program's outputs")
	}
	return script.Outputs, nil
}

// OutputNames returns those of a program's outputs, or nil if the claim has no program.
func (c *Claim) OutputNames() []string {
	if c == nil || c.Program == "" {
		return nil
	}
	return c.Target
}
