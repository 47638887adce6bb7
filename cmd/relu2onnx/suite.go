package main

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/relu2onnx/relu2onnx/cmd/relu2onnx/internal/suite"
	"github.com/relu2onnx/relu2onnx/internal/base/output"
)

func (a *app) suite() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "suite",
		Short: "Write or run a regression suite for ONNX runtimes",
		Long: `The suite has the layout of ONNX's backend tests, so other harnesses can run it.
Its tolerances come from proofs, and are zero for reproducible models. Its probes
tell TF32, half precision, flushed subnormals and float64 run as float32 apart.`,
		Example: `  relu2onnx suite write cases
  relu2onnx suite run cases --runtime gorgonia,onnxruntime,torch --junit results.xml`,
	}
	cmd.AddCommand(a.suiteWrite(), a.suiteRun())
	asGroup(cmd, "action", func(cmd *cobra.Command) error { return fmt.Errorf("name an action: %s", namesIn(cmd)) })
	return cmd
}

var completeFolder = cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs)

func (a *app) suiteWrite() *cobra.Command {
	return &cobra.Command{
		Use:               "write DIR",
		Short:             "Write the suite's models, inputs, outputs and tolerances",
		Example:           "  relu2onnx suite write cases",
		Args:              wantArgs(1, 1),
		ValidArgsFunction: completeFolder,
		RunE: func(cmd *cobra.Command, args []string) error {
			cases, err := suite.Cases(cmd.Context())
			if err != nil {
				return err
			}
			if err := suite.Write(cmd.Context(), args[0], cases); err != nil {
				return err
			}
			a.print(fmt.Sprintf("%s: %d cases\n", printable(args[0]), len(cases)))
			return nil
		},
	}
}

func (a *app) suiteRun() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run DIR",
		Short: "Run a suite, and diagnose the runtimes that fail",
		Long: `Run prints which cases pass in which runtimes, and what the probes say of those
that fail. It exits with 1 if a case fails, and else with 4 if one could not run.

A runtime is exec:PROGRAM, for any program that speaks the protocol in
docs/runtimes.md, or one of these. Those after opencv are degraded on purpose.
  ` + strings.Join(suite.RuntimeNames(), "\n  "),
		Example: `  relu2onnx suite run cases --runtime gorgonia,onnxruntime,torch --junit results.xml
  relu2onnx suite run cases --runtime emulated:tf32 | grep 'runs in'`,
		Args:              wantArgs(1, 1),
		ValidArgsFunction: completeFolder,
	}
	runtimes := addRuntimeFlags(cmd, suite.RuntimeNames())
	junit := cmd.Flags().String("junit", "", "also write the results to this `FILE`, as JUnit XML")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *junit != "" {
			if err := cmp.Or(output.CheckExtension(*junit, ".xml", ".txt"), output.CheckWritable(*junit)); err != nil {
				return err
			}
		}
		columns, err := a.runSuite(cmd.Context(), args[0], *junit, runtimes)
		if err != nil {
			return err
		}
		a.printMatrix(columns)
		if *junit == "" {
			return nil
		}
		text, err := suite.JUnit(columns)
		if err != nil {
			return err
		}
		return output.Write(output.File{Path: *junit, Data: text})
	}
	return cmd
}

func (a *app) runSuite(ctx context.Context, dir, junit string, flags *runtimeFlags) ([]suite.Column, error) {
	runtimes, err := flags.open(suite.NewRuntime)
	if err != nil {
		return nil, err
	}
	defer closeAll(runtimes)
	cases, err := suite.Read(dir)
	if err != nil {
		return nil, err
	}
	for _, c := range cases {
		if err := spare("--junit", junit, c.Paths(dir)); err != nil {
			return nil, err
		}
	}
	return suite.Run(ctx, cases, runtimes)
}

// printMatrix prints a row for each case and a verdict for each runtime, and sets the status.
func (a *app) printMatrix(columns []suite.Column) {
	rows := [][]string{{"case"}}
	for _, r := range columns[0].Results {
		rows = append(rows, []string{printable(r.Case)})
	}
	var verdicts strings.Builder
	for _, column := range columns {
		rows[0] = append(rows[0], column.Runtime)
		for i, r := range column.Results {
			rows[i+1] = append(rows[i+1], string(r.Status))
		}
		name := printable(strings.TrimSpace(column.Runtime + " " + column.Version))
		fmt.Fprintf(&verdicts, "%s: %d of %d pass\n", name, len(column.With(suite.Pass)), len(column.Results))
		for _, line := range column.Diagnosis() {
			fmt.Fprintf(&verdicts, "  %s\n", printable(line))
		}
		if len(column.With(suite.Fail)) > 0 {
			a.raise(statusRefuted)
		}
		if broken := column.With(suite.Error); len(broken) > 0 {
			a.raise(statusFailed)
			a.warn(column.Runtime + ": " + broken[0].Message)
		}
	}
	var matrix strings.Builder
	table := tabwriter.NewWriter(&matrix, 0, 0, 2, ' ', 0)
	for _, cells := range rows {
		_, _ = fmt.Fprintln(table, strings.Join(cells, "\t")) // a strings.Builder cannot fail
	}
	_ = table.Flush()
	a.print(matrix.String() + "\n" + verdicts.String())
}
