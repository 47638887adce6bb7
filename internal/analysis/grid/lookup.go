package grid

import (
	"cmp"

	"github.com/relu2onnx/relu2onnx/claim"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// Lookup is a grid with a rule for reading it: the target of a claim about a table. It
// implements [claim.Original]. Its fields must not be changed.
type Lookup struct {
	*Grid
	*Interpolant
	Rule Interpolation
	// Reading says how a check had to read the file, if that is not how it reads without options.
	Reading string
}

// NewLookup checks a grid and interpolates it. The empty rule is [Linear].
func NewLookup(g *Grid, rule Interpolation) (*Lookup, error) {
	if err := g.Validate(); err != nil {
		return nil, err
	}
	outputs := make([][]interval.Interval, len(g.Values))
	for j := range outputs {
		outputs[j] = Enclosures(g, j)
	}
	rule = cmp.Or(rule, Linear)
	f, err := Interpolate(rule, g.Axes, outputs...)
	if err != nil {
		return nil, err
	}
	return &Lookup{Grid: g, Interpolant: f, Rule: rule}, nil
}

// The methods that a Lookup takes from its fields would panic if it were nil.

func (l *Lookup) orEmpty() Lookup {
	if l == nil {
		return Lookup{}
	}
	return *l
}

// Validate is [Grid.Validate].
func (l *Lookup) Validate() error { return l.orEmpty().Grid.Validate() }

// Box is [Grid.Box].
func (l *Lookup) Box() formula.Box { return l.orEmpty().Grid.Box() }

// Digest is [Grid.Digest].
func (l *Lookup) Digest() string { return l.orEmpty().Grid.Digest() }

// Inputs is [Interpolant.Inputs].
func (l *Lookup) Inputs() int { return l.orEmpty().Interpolant.Inputs() }

// Outputs is [Interpolant.Outputs].
func (l *Lookup) Outputs() int { return l.orEmpty().Interpolant.Outputs() }

// Eval is [Interpolant.Eval].
func (l *Lookup) Eval(x, out []float64) error { return l.orEmpty().Interpolant.Eval(x, out) }

// Enclose is [Interpolant.Enclose].
func (l *Lookup) Enclose(box formula.Box, out []interval.Interval) error {
	return l.orEmpty().Interpolant.Enclose(box, out)
}

// Series is [Interpolant.Series].
func (l *Lookup) Series(inputs []interval.Series) []interval.Series {
	return l.orEmpty().Interpolant.Series(inputs)
}

// Source returns how a claim names the table, or nil if there is none.
func (l *Lookup) Source() *claim.Source {
	if l == nil || l.Grid == nil {
		return nil
	}
	return &claim.Source{Kind: claim.Table, SHA256: l.Digest(), Interpolation: string(l.Rule), Values: l.Chosen, Fill: l.Fill}
}
