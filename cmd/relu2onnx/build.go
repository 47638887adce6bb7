package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/relu2onnx/relu2onnx/build"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

func (a *app) build() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "build " + formulaWord + "... --domain BOX -o FILE",
		Short: "Build a small network for any formulas, with a proved bound",
		Long: `Build compiles formulas to a network with one input for each range of the domain
and one output for each formula. It chooses the methods itself and proves the
bound, rounding included. Before the file appears, it is imported again and run
in gorgonia against its claim.

A formula may start with definitions, each ended by ";". A program in --file also
declares its inputs and names its outputs:
  input theta = 1:1.2
  input omega = 0:0.2
  advance(t, w) = (t + 0.05*w, w - 0.5*sin(t))
  output theta_end, omega_end = iterate(advance, 10, theta, omega)

Formulas use + - * / ^ pi e and these functions:
  abs min max relu clip step hypot sqrt cbrt exp expm1 log log1p log2 log10
  sin cos tan asin acos atan sinh cosh tanh erf sigmoid softplus gelu silu
  asinh acosh atanh erfc normcdf sinc sign logsumexp atan2(y,x) where(a<b,p,q)
  sawtooth(s,x) bspline(m,x) weierstrass(p,a,x)
Spellings such as ln and np.arcsin are read too. A formula must be continuous
as a whole, as sin(x)/x is.`,
		Example: `  relu2onnx build 'sin(x)' --domain x=-pi:pi --eps 1e-5 -o sin.onnx
  relu2onnx build 't+0.1*w' 'w-0.981*sin(t)+0.1*u' --domain t=-pi:pi,w=-4:4,u=-2:2 -o pendulum.onnx
  relu2onnx build 'x*y' --domain x=-1:1,y=0:2 --max-depth 2 --minimize relus -o flat.onnx
  relu2onnx build 'r=hypot(x,y); sin(r)/(1+r)' --domain x=-2:2,y=-2:2 -o ripple.onnx
  relu2onnx build --file examples/loop.txt --eps 1e-3 -o loop.onnx`,
		Args:                  cobra.ArbitraryArgs,
		ValidArgsFunction:     cobra.NoFileCompletions,
		DisableFlagsInUseLine: true,
	}
	w := a.newWriter(cmd, "1e-4")
	var file string
	cmd.Flags().StringVar(&file, "file", "", "read a program of inputs, definitions and outputs from this `FILE`, in place of formulas")
	addFlag(cmd, "domain", "", "the inputs' `BOX`, in order, such as x=-pi:pi,y=0:1 (required, unless a program declares them)")
	w.addPreferences(cmd, "nonzeros")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		program, err := w.readProgram(file, args)
		if err != nil {
			return err
		}
		if err := a.spareSources(program.Files()...); err != nil {
			return err
		}
		f := build.Formula{Targets: program.Formulas()}
		for i := 0; i < len(args) && program == nil; i++ {
			target, err := formulaArg(args[i])
			if err != nil {
				return err
			}
			f.Targets = append(f.Targets, target)
		}
		flags := &flagReader{flags: cmd.Flags()}
		switch declared, given := program != nil && program.Domain.Len() > 0, cmd.Flags().Changed("domain"); {
		case declared && given:
			return errors.New("the program declares its inputs: leave out --domain, or its input statements")
		case declared:
			return w.write(cmd.Context(), flags, program)
		case !given:
			return fmt.Errorf("build needs a range for each variable, as in --domain %s", exampleDomain(cmd.Context(), f.Targets))
		case program != nil:
			program.Domain = flags.domain()
			return w.write(cmd.Context(), flags, program)
		}
		f.Domain = flags.domain()
		return w.write(cmd.Context(), flags, f)
	}
	return cmd
}

// readProgram returns that of the file or of a lone argument, or nil if the arguments are just formulas.
func (a *app) readProgram(file string, args []string) (*build.Program, error) {
	switch {
	case file != "" && len(args) > 0:
		return nil, errors.New("give either formulas or --file")
	case file != "":
		if err := a.spareSources(file); err != nil {
			return nil, err
		}
		return build.ReadProgram(file)
	case len(args) == 0:
		return nil, errors.New("build needs a formula, or a program in --file FILE")
	case len(args) == 1 && formula.IsScript(args[0]):
		return build.ParseProgram(strings.TrimPrefix(args[0], shield), ".")
	}
	return nil, nil //nolint:nilnil // There is none.
}

// exampleDomain returns a domain on which the formulas are defined, or else one to fill in.
func exampleDomain(ctx context.Context, targets []*formula.Expr) string {
	const maxShown = 16
	var names []string
	for _, target := range targets {
		names = append(names, target.Variables()...)
	}
	if names = slices.Compact(slices.Sorted(slices.Values(names))); len(names) == 0 {
		names = formula.DefaultNames(1)
	}
	if len(names) > maxShown {
		return names[0] + "=LOW:HIGH,..."
	}
	each := func(side string) string { return strings.Join(names, "="+side+",") + "=" + side }
	program, err := formula.Compile(names, targets...)
	for _, side := range []interval.Interval{{Hi: 1}, {Lo: 0.25, Hi: 0.75}, {Lo: 2, Hi: 3}} {
		if err == nil && program.Check(ctx, slices.Repeat(formula.Box{side}, len(names)), formula.Continuous) == nil {
			return each(fmt.Sprintf("%g:%g", side.Lo, side.Hi))
		}
	}
	return each("LOW:HIGH")
}
