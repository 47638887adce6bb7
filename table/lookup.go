package table

import (
	"cmp"
	"context"
	"fmt"
	"os"

	"github.com/relu2onnx/relu2onnx/claim"
	"github.com/relu2onnx/relu2onnx/interval"
)

// Lookup is a grid with a rule for reading it: the target of a claim about a table. It
// implements [claim.Original]. Its fields must not be changed.
type Lookup struct {
	*Grid
	*Interpolant
	Rule Interpolation
}

// NewLookup checks a grid and interpolates it. The empty rule is [Linear].
func NewLookup(g *Grid, rule Interpolation) (*Lookup, error) {
	if err := g.Validate(); err != nil {
		return nil, err
	}
	outputs := make([][]interval.Interval, len(g.Values))
	for j, values := range g.Values {
		outputs[j] = Exactly(values)
	}
	rule = cmp.Or(rule, Linear)
	f, err := Interpolate(rule, g.Axes, outputs...)
	if err != nil {
		return nil, err
	}
	return &Lookup{g, f, rule}, nil
}

// Exactly returns the values as intervals, for [Interpolate].
func Exactly(values []float64) []interval.Interval {
	points := make([]interval.Interval, len(values))
	for i, v := range values {
		points[i] = interval.Point(v)
	}
	return points
}

// Load reads the grid in a CSV file and interpolates it. Its errors name the file.
func Load(ctx context.Context, path string, options GridOptions, rule Interpolation) (*Lookup, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }() // it was only read
	g, err := ReadGrid(ctx, file, options)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return NewLookup(g, rule)
}

// Source returns how a claim names the table.
func (l *Lookup) Source() *claim.Source {
	source := &claim.Source{Kind: claim.Table, SHA256: l.Digest(), Interpolation: string(l.Rule)}
	if l.Chosen {
		source.Values = l.Columns
	}
	return source
}

// Find reads the table that a claim with these variables names. A claim does not record
// options that only settle what a file leaves open, so Find tries them until the digest
// agrees. If none does, it returns the plainest reading, or why that failed.
func Find(ctx context.Context, path string, source claim.Source, variables []string) (*Lookup, error) {
	var plainest *Lookup
	var failure error
	for _, mark := range []Decimal{0, Point, Comma} {
		for _, options := range []GridOptions{{}, {Inputs: variables}, {Layout: Matrix}, {Layout: Long}} {
			options.Values, options.Decimal = source.Values, mark
			l, err := Load(ctx, path, options, Interpolation(source.Interpolation))
			if err == nil && l.Digest() == source.SHA256 {
				return l, nil
			}
			if plainest == nil && failure == nil {
				plainest, failure = l, err
			}
		}
	}
	return plainest, failure
}
