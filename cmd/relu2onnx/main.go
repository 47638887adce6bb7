// Relu2onnx builds ReLU networks with proved error bounds, writes them as ONNX files and
// verifies such files. Run "relu2onnx help" for the commands.
//
// Each command has a file of its own and a line in [app.root]. It reads flags, makes one
// library call and prints a report.
package main

import (
	"cmp"
	"context"
	"io"
	"os"
	"runtime/debug"
	"slices"

	"github.com/spf13/cobra"

	_ "github.com/relu2onnx/relu2onnx/cmd/relu2onnx/internal/memcap" // for any cap on memory
	"github.com/relu2onnx/relu2onnx/internal/base/ballast"
)

func main() {
	ballast.Hold()
	ctx := endOnSignal()
	os.Exit(int(run(ctx, os.Args[1:], os.Stdout, os.Stderr)))
}

// app is the state that all commands share.
type app struct {
	stdout, stderr io.Writer
	json           bool   // --json
	output         string // -o
	status         status
	meter          *meter
}

func run(ctx context.Context, args []string, stdout, stderr io.Writer) status {
	a := &app{stdout: stdout, stderr: stderr}
	if isTerminal(stderr) {
		ctx, a.meter = startMeter(ctx, stderr)
		defer a.meter.stop()
	}
	root := a.root()
	setArgs(root, protectFormulas(root, args))
	if err := root.ExecuteContext(ctx); err != nil {
		// A bad flag stops the parsing, perhaps before --json.
		a.json = a.json || slices.Contains(args, "--json")
		a.fail(a.output, cmp.Or(ctx.Err(), err)) // an interrupt breaks writes and pipes too
	}
	return a.status
}

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "relu2onnx",
		Short: "Build ReLU networks with proved error bounds, as ONNX files",
		Long: `relu2onnx builds ReLU networks whose error is proved, floating-point rounding
included, and writes them as Gemm/Relu ONNX files. Each file carries its claim,
so anyone can check it again from the file alone.

Exit status: 0 success; 1 refuted, or runtimes disagree; 2 bad input or an
impossible request; 3 only tested under --require-proof; 4 a runtime or the
self-check failed; 130 interrupted.`,
		Example: `  relu2onnx build 'sin(x)' --domain x=-pi:pi --eps 1e-5 -o sin.onnx
  relu2onnx verify sin.onnx
  relu2onnx book cosine --frequency 10 --eps 1e-6 -o cos.onnx`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(
		a.build(),
		a.book(),
		a.besov(),
		a.fit(),
		a.convert(),
		a.verify(),
		a.inspect(),
		a.export(),
		a.suite(),
		a.eval(),
		a.plot(),
		a.study(),
	)
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	asGroup(root, "command", (*cobra.Command).Help)
	refuseUnknownTopics(root)
	return root
}

// release is the version that scripts/release stamps on its binaries.
var release string

func version() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
