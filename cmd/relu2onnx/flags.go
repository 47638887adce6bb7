package main

import (
	"errors"
	"fmt"
	"math"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/relu2onnx/relu2onnx/formula"
	"github.com/relu2onnx/relu2onnx/network"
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
func (r *flagReader) domain() formula.Domain             { return read(r, "domain", formula.ParseDomain) }
func (r *flagReader) eps() float64                       { return read(r, "eps", parseEps) }

// constants reads a list that is separated by commas.
func (r *flagReader) constants(name string) []*formula.Expr {
	return readEach(r, name, splitList(r.flags.Lookup(name).Value.String()), formula.ParseConstant)
}

func parseInteger(text string) (int, error) {
	e, err := formula.ParseConstant(text)
	if err != nil {
		return 0, err
	}
	exact, ok := e.Rat()
	if !ok || !exact.IsInt() {
		return 0, fmt.Errorf("%s is not a whole number", text)
	}
	if exact.Num().BitLen() > 31 {
		return 0, fmt.Errorf("%s is too large", text)
	}
	return int(exact.Num().Int64()), nil
}

// parseEps returns the float64 nearest to a positive constant, so that 1e-4 is 1e-4 in JSON too.
func parseEps(text string) (float64, error) {
	e, err := formula.Parse(text)
	if err != nil {
		return 0, err
	}
	eps := math.NaN()
	if exact, ok := e.Rat(); ok {
		eps, _ = exact.Float64()
	} else if enclosure, err := formula.Constant(e); err == nil && enclosure.Lo > 0 {
		eps = enclosure.Mid()
	}
	if !(eps > 0 && eps <= math.MaxFloat64) {
		return 0, fmt.Errorf("%s is not a positive number in the range of float64; give one such as 1e-6", text)
	}
	return eps, nil
}

const autoType = "auto"

var typeNames = []string{autoType, network.Float32.String(), network.Float64.String()}

func parseType(text string) (t network.Type, err error) {
	if text != autoType && t.UnmarshalText([]byte(text)) != nil {
		return 0, errors.New("use auto, float32 or float64")
	}
	return t, nil
}

func (a *app) addJSON(flags *pflag.FlagSet) {
	flags.BoolVar(&a.json, "json", false, "print one line of JSON for each file")
}

// complete sets what the shell offers for a flag that cmd has.
func complete(cmd *cobra.Command, name string, offer cobra.CompletionFunc) {
	if err := cmd.RegisterFlagCompletionFunc(name, offer); err != nil {
		panic(err)
	}
}
