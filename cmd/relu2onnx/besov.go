package main

import (
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/spf13/cobra"

	"github.com/relu2onnx/relu2onnx/build/spline"
)

var besovParameters = []parameter{
	{"domain", "", "the `BOX` of 1 to 3 inputs, such as x=0:1,y=-1:1"},
	{"degree", "", "the degree `m` of the B-splines, from 1 to 8"},
	{"s", "", "the smoothness `S` of the Besov space"},
	{"p", "", "the exponent `P` of the Besov space, or inf"},
	{"q", "inf", "the fine exponent `Q` of the Besov space, or inf"},
	{"r", "", "the exponent `R` of the norm of the error, or inf"},
}

func (a *app) besov() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "besov FORMULA --domain BOX --degree m --s S --p P [--q Q] --r R (--terms N | --eps E) -o FILE",
		Short: "Approximate a function with cusps or jumps by adaptive B-splines",
		Long: `Besov approximates a formula by at most N B-splines, placed where it is rough,
and builds a network for their sum. For a function in the Besov space B^S_(P,Q)
of d inputs, the L^R error falls like N^(-S/d), provided that

  d*max(0, 1/P - 1/R) < S < min(m, m - 1 + 1/P)

The claim is a proved bound on the largest error, which is large across a jump.
The report adds the proved distance to the spline and an estimate of the L^R
error. --eps in place of --terms finds a small N whose bound meets it.`,
		Example: `  relu2onnx besov 'abs(x-1/3)^0.7' --domain x=0:1 --degree 3 --s 2.4 --p 1/1.8 --r 1 --terms 256 -o cusp.onnx
  relu2onnx besov 'hypot(x,y)' --domain x=-1:1,y=-1:1 --degree 2 --s 1.9 --p 1.1 --r inf --eps 1e-2 -o cone.onnx`,
		Args:                  wantArgs(1, 1),
		ValidArgsFunction:     cobra.NoFileCompletions,
		DisableFlagsInUseLine: true,
	}
	w := a.newWriter(cmd, "")
	w.options.Eps = spline.AnyEps
	addParameters(cmd, besovParameters)
	addFlag(cmd, "terms", "", "the most terms `N` that the spline may have")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := requireAll(cmd, besovParameters); err != nil {
			return err
		}
		if cmd.Flags().Changed("terms") == cmd.Flags().Changed("eps") {
			return errors.New("besov needs exactly one of --terms N and --eps E")
		}
		target, err := formulaArg(args[0])
		if err != nil {
			return err
		}
		f := &flagReader{flags: cmd.Flags()}
		return w.write(cmd.Context(), f, spline.Besov{
			Function: spline.Function{Formula: target, Domain: f.domain()},
			Space: spline.Space{
				Degree: f.integer("degree"), S: read(f, "s", parseExponent),
				P: read(f, "p", parseExponent), Q: read(f, "q", parseExponent), R: read(f, "r", parseExponent),
			},
			Terms: f.count("terms"),
			Relax: w.dtype(f) != 0, // auto has float64 to fall back on
		})
	}
	return cmd
}

// parseExponent reads a positive constant, or inf.
func parseExponent(text string) (float64, error) {
	if strings.EqualFold(text, "inf") || strings.EqualFold(text, "infinity") {
		return math.Inf(1), nil
	}
	value, err := parseEnclosure(text)
	if err == nil && value.Lo <= 0 {
		err = fmt.Errorf("0 < %s fails; give a positive number", text)
	}
	return value.Mid(), err
}
