package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/relu2onnx/relu2onnx/importer"
	"github.com/relu2onnx/relu2onnx/internal/base/output"
	"github.com/relu2onnx/relu2onnx/internal/formats/chainfile"
	"github.com/relu2onnx/relu2onnx/network"
	"github.com/relu2onnx/relu2onnx/network/graph"
	"github.com/relu2onnx/relu2onnx/table"
	"github.com/relu2onnx/relu2onnx/verify"
)

// evaluation is one run of eval.
type evaluation struct {
	*app
	input        string    // --in
	table        io.Reader // its contents
	reading      importer.Options
	threads      int
	allowOutside bool
	columns      table.Columns
	outputs      int
	names        []string // of the outputs, if the claim has them
}

func (a *app) eval() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "eval FILE --in X.csv|X.npy|- [-o Y.csv|Y.npy]",
		Short: "Run a file's network on a table of inputs",
		Long: `Eval runs a network on each row of a CSV or .npy table, of any length, and writes
one row of outputs for each, under the names that a program gave them. The outputs
have the same bits on every machine.

A CSV header names the columns after the claim's variables; other columns are
ignored. Without a header, the columns are taken in order. --inputs chooses them
otherwise. An empty row is an error, and so is one outside the claim's box unless
the weights prove that the network clamps its inputs.

Any model that inspect reads can be run. Its inputs and outputs are flattened in
row-major order. One that is more than affine maps and ReLUs runs in float64.`,
		Example: `  relu2onnx eval examples/models/tanh.onnx --in examples/models/inputs.csv
  relu2onnx eval examples/models/tanh.onnx --in examples/models/inputs.csv -o y.npy
  echo 0.5 | relu2onnx eval cos.onnx --in -`,
		Args:              wantArgs(1, 1),
		ValidArgsFunction: completeONNX,
	}
	e := &evaluation{app: a}
	cmd.Flags().StringVar(&e.input, "in", "", "the CSV or .npy `FILE` of inputs, or - for standard input (required)")
	a.addOutput(cmd, "the `FILE` to write: .npy if it is named so, else CSV (default: standard output)")
	addFlag(cmd, "threads", "", "evaluate on at most `N` threads (default: all cores)")
	cmd.Flags().BoolVar(&e.allowOutside, "allow-outside", false, "also run rows outside the box, where the bound does not hold")
	addCut(cmd, &e.reading)
	inputs := addColumns(cmd, "inputs", "the CSV `COLUMNS` to read, by name or by number from 1, in the network's order")
	csv := addCSVFlags(cmd)
	cmd.Flags().BoolVar(&e.columns.SkipEmpty, "skip-empty", false, "pass over rows without values, which then have no row of outputs")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		flags := &flagReader{flags: cmd.Flags()}
		e.threads, e.columns.Inputs = flags.count("threads"), inputs()
		e.columns.Frame, e.columns.Decimal = csv(flags)
		if flags.err != nil {
			return flags.err
		}
		if e.input == "" {
			return errors.New("name the inputs with --in FILE, or give --in - for standard input")
		}
		if err := a.spareSources(args[0], e.input); err != nil {
			return err
		}
		if err := output.CheckExtension(a.output, ".csv", ".npy", ".txt"); err != nil {
			return err
		}
		return adviseOnTable(e.runFile(cmd.Context(), args[0]))
	}
	return cmd
}

func (e *evaluation) runFile(ctx context.Context, file string) error {
	model, err := importer.Load(file, e.reading)
	if err != nil {
		return err
	}
	if err := e.spareSources(model.Files...); err != nil {
		return err
	}
	if c := model.Claim; c != nil {
		e.columns.Names, e.names = c.Variables, c.OutputNames()
		// A claim may say anything, so the weights must show that they clip.
		if !e.allowOutside && (!c.Clamped || !verify.Clamps(model.Network, c.Box)) {
			e.columns.Box = c.Box
		}
		if c.For.IsExact() {
			e.warn(fmt.Sprintf("the file's tolerance holds only in exact arithmetic; these outputs are rounded, and its bound for them is %s", roundedUp(c.Bound)))
		}
	}
	if model.Labels != nil {
		e.warn(model.LeftOut())
	}
	if e.table = os.Stdin; e.input != "-" {
		file, err := os.Open(e.input)
		if err != nil {
			return fmt.Errorf("cannot read %q: %w", e.input, errors.Unwrap(err))
		}
		defer file.Close() //nolint:errcheck // Nothing was written.
		e.table = file
	}
	n, g := model.Network, model.Graph
	if whole := model.Batch * g.Inputs(); n == nil && model.Batch > 1 && whole <= chainfile.MaxWidth && e.hasColumns(ctx, whole) {
		g = model.GraphFor(whole)
	}
	e.columns.Count, e.outputs = g.Inputs(), g.Outputs()
	if n == nil || model.Clip != nil && e.columns.Box == nil { // only the graph clips
		n = g.Network(model.Type)
	}
	if n == nil {
		return runFunction[float64](ctx, e, graph.Evaluator{Graph: g, Threads: e.threads})
	}
	if n.Type() == network.Float32 {
		return runNetwork[float32](ctx, e, n)
	}
	return runNetwork[float64](ctx, e, n)
}

// hasColumns reports whether the input table starts with a row of so many, and leaves it unread.
func (e *evaluation) hasColumns(ctx context.Context, count int) bool {
	var start bytes.Buffer
	file, want := e.table, e.columns
	defer func() {
		if seeker, ok := file.(io.Seeker); ok {
			if _, err := seeker.Seek(-int64(start.Len()), io.SeekCurrent); err == nil {
				return // an array in Fortran order is read faster from a file
			}
		}
		e.table = io.MultiReader(&start, file)
	}()
	want.Count = count
	in, err := table.NewReader[float64](ctx, io.TeeReader(file, &start), want)
	if err != nil {
		return false
	}
	defer in.Close() //nolint:errcheck // It holds at most a temporary file.
	_, err = in.Read(make([]float64, count))
	return err == nil
}

func runNetwork[T network.Float](ctx context.Context, e *evaluation, n *network.Network) error {
	evaluator, err := network.NewEvaluator[T](n, e.threads)
	if err != nil {
		return err
	}
	return runFunction[T](ctx, e, evaluator)
}

// runFunction maps the input table to the output, for any f of e.columns to e.outputs.
func runFunction[T table.Float](ctx context.Context, e *evaluation, f table.Function[T]) error {
	in, err := table.NewReader[T](ctx, e.table, e.columns)
	if err != nil {
		return err
	}
	defer in.Close() //nolint:errcheck // It holds at most a temporary file.
	if e.output == "" || e.output == "-" {
		if !isRegular(e.stdout) { // the rows may reach the terminal
			e.meter.stop()
		}
		return table.Map(ctx, table.NewCSVWriter[T](e.stdout, e.outputs, e.names...), f, in)
	}
	return output.Stream(e.output, func(draft *os.File) error {
		if strings.EqualFold(filepath.Ext(e.output), ".npy") {
			return table.Map(ctx, table.NewNPYWriter[T](output.Eager{Draft: draft}, e.outputs), f, in)
		}
		return table.Map(ctx, table.NewCSVWriter[T](draft, e.outputs, e.names...), f, in)
	})
}
