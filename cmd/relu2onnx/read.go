package main

import (
	"fmt"

	"github.com/spf13/pflag"

	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
)

// flagReader parses the text of flags. It keeps the first error, so a command can read all
// of its flags and then check once. A flag that is absent and has no default reads as zero.
//
// Flags are declared as strings and parsed here, after the whole command line is known, so
// that an error can be filed under the -o that follows it.
type flagReader struct {
	flags *pflag.FlagSet
	err   error
}

func read[T any](r *flagReader, name string, parse func(string) (T, error)) (value T) {
	if flag := r.flags.Lookup(name); flag.Changed || flag.DefValue != "" {
		value = parseFor(r, name, flag.Value.String(), parse)
	}
	return value
}

// readEach parses the items of a list, or the values of a repeated flag.
func readEach[T any](r *flagReader, name string, texts []string, parse func(string) (T, error)) []T {
	var values []T
	for _, text := range texts {
		values = append(values, parseFor(r, name, text, parse))
	}
	return values
}

func parseFor[T any](r *flagReader, name, text string, parse func(string) (T, error)) T {
	value, err := parse(text)
	if err != nil && r.err == nil {
		r.err = fmt.Errorf("--%s: %w", name, err)
	}
	return value
}

func (r *flagReader) constant(name string) *formula.Expr { return read(r, name, formula.ParseConstant) }
func (r *flagReader) formula(name string) *formula.Expr  { return read(r, name, formula.Parse) }
func (r *flagReader) integer(name string) int            { return read(r, name, parseInteger) }
func (r *flagReader) count(name string) int              { return read(r, name, parseCount) }
func (r *flagReader) domain() formula.Domain             { return read(r, "domain", formula.ParseDomain) }
func (r *flagReader) eps() float64                       { return read(r, "eps", parseEps) }

// constants reads a list that is separated by commas.
func (r *flagReader) constants(name string) []*formula.Expr {
	return readEach(r, name, splitList(r.flags.Lookup(name).Value.String()), formula.ParseConstant)
}
