package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/relu2onnx/relu2onnx/build/fit"
	"github.com/relu2onnx/relu2onnx/internal/formats/gridfile"
	"github.com/relu2onnx/relu2onnx/table"
)

func (a *app) fit() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "fit TABLE [--interpolation RULE] [--eps E] -o FILE",
		Short: "Build a small network for a lookup table, with a proved bound",
		Long: `Fit reads a CSV table of one to three inputs on a grid, evenly spaced or
not. It builds a network whose distance from the table's interpolant is proved
over the whole span of the grid, rounding included.

In long form each row is one point, in any order, and the last column is the
output unless --values names others. A two-way matrix has the first input down
its first column, the second along its first row, and no number in the corner.
A map with holes, or whose rows have breakpoints of their own, needs --fill.
What could be read in two ways is an error that names the flag to settle it.

The claim names the table by a digest: check it with "verify --against TABLE".`,
		Example: `  relu2onnx fit examples/ragged.csv --fill --eps 0.1 -o ragged.onnx
  relu2onnx fit examples/engine.csv --values torque,fuel --interpolation cubic --eps 0.05 -o engine.onnx
  relu2onnx verify engine.onnx --against examples/engine.csv`,
		Args:                  wantTable,
		ValidArgsFunction:     cobra.FixedCompletions([]string{"csv", "tsv", "txt", "gz"}, cobra.ShellCompDirectiveFilterFileExt),
		DisableFlagsInUseLine: true,
	}
	w := a.newWriter(cmd, "1e-4")
	w.addPreferences(cmd, "nonzeros")
	values := addColumns(cmd, "values", "the `COLUMNS` that are outputs, by name or by number from 1 (default: the last)")
	inputs := addColumns(cmd, "inputs", "the `COLUMNS` that are inputs, likewise (default: the others)")
	rule := addChoice(cmd, "interpolation", "linear", "the `RULE` between points: linear, or cubic for the not-a-knot spline",
		[]string{"linear", "cubic"}, table.Linear, table.Cubic)
	layout := addChoice(cmd, "layout", "", "the table's `FORM`, long or matrix (default: found from the file)",
		[]string{"long", "matrix"}, gridfile.Long, gridfile.Matrix)
	fill := addChoice(cmd, "fill", "", "interpolate the values that the table lacks; past the end of a line, the `RULE` is extend or hold",
		[]string{"extend", "hold"}, gridfile.Extend, gridfile.Hold)
	cmd.PersistentFlags().Lookup("fill").NoOptDefVal = string(gridfile.Extend)
	csv := addCSVFlags(cmd)

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		flags := &flagReader{flags: cmd.Flags()}
		reading := table.GridOptions{Values: values(), Inputs: inputs(), Layout: layout(flags), Fill: fill(flags)}
		reading.Frame, reading.Decimal = csv(flags)
		interpolation := rule(flags)
		if flags.err != nil {
			return flags.err
		}
		if err := a.spareSources(args[0]); err != nil {
			return err
		}
		lookup, err := table.Load(cmd.Context(), args[0], reading, interpolation)
		if err != nil {
			return adviseOnTable(err)
		}
		return w.write(cmd.Context(), flags, fit.Table{Lookup: lookup})
	}
	return cmd
}

// wantTable explains "--fill hold", whose rule would be taken for a second table.
func wantTable(cmd *cobra.Command, args []string) error {
	for _, arg := range args {
		if rule := gridfile.Fill(arg); len(args) > 1 && (rule == gridfile.Extend || rule == gridfile.Hold) {
			return fmt.Errorf("--fill may stand alone, so its rule needs an equals sign: write --fill=%s", rule)
		}
	}
	return wantArgs(1, 1)(cmd, args)
}
