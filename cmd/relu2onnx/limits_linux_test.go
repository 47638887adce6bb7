package main

import (
	"bytes"
	"io"
	"os"
	"os/exec"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/relu2onnx/relu2onnx/internal/formats/onnxpb"
	"github.com/relu2onnx/relu2onnx/internal/testkit/must"
)

// capped runs the command in 1 GB of memory, and ends it after 30 s of processor time.
func capped(t *testing.T, stdin io.Reader, args ...string) (exit status, stderr string) {
	const script = `ulimit -d 1048576 && ulimit -t 30 && exec relu2onnx "$@"`
	cmd := exec.CommandContext(t.Context(), "sh", append([]string{"-c", script, "sh"}, args...)...)
	var message bytes.Buffer
	cmd.Stdin, cmd.Stderr = stdin, &message
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return status(cmd.ProcessState.ExitCode()), message.String()
}

// endless repeats a line.
type endless struct {
	line string
	at   int
}

func (e *endless) Read(p []byte) (int, error) {
	for i := range p {
		p[i], e.at = e.line[e.at], (e.at+1)%len(e.line)
	}
	return len(p), nil
}

// writeOversizedModels fills the working folder, starting from square.onnx.
func writeOversizedModels(t *testing.T, deep string) {
	spoiled := func(name string, edit func(*onnxpb.Model)) { editModel(t, "square.onnx", name, edit) }
	// A layer of relus takes few bytes here, but a chain stores a square matrix for it.
	relus := func(width int64) func(*onnxpb.Model) {
		return func(m *onnxpb.Model) {
			x, y := m.Graph.Input[0], m.Graph.Output[0]
			m.MetadataProps, m.Graph.Initializer = nil, nil
			m.Graph.Node = []*onnxpb.Node{{OpType: new("Relu"), Input: []string{x.GetName()}, Output: []string{y.GetName()}}}
			x.GetType().GetTensorType().GetShape().Dim[1].Value = &onnxpb.Dimension_DimValue{DimValue: width}
			y.Type = x.Type
		}
	}
	spoiled("vast-input.onnx", relus(1<<40))
	spoiled("wide.onnx", relus(30_000))
	spoiled("vast-weights.onnx", func(m *onnxpb.Model) { m.Graph.Initializer[0].Dims = []int64{1 << 20, 1 << 20} })
	spoiled("deep-claim.onnx", func(m *onnxpb.Model) {
		m.MetadataProps[0].Value = new(strings.Replace(m.MetadataProps[0].GetValue(), "x^2", deep+strings.Repeat(")", len(deep)-1), 1))
	})
	for name, target := range map[string]string{"long-claim.onnx": strings.Repeat("x+", 15<<20) + "x", "vast-claim.onnx": "x" + strings.Repeat(" ", 33<<20)} {
		spoiled(name, func(m *onnxpb.Model) {
			m.MetadataProps[0].Value = new(strings.Replace(m.MetadataProps[0].GetValue(), "x^2", target, 1))
		})
	}
	const emptyNode = "\n\x00"
	graph := protowire.AppendTag(nil, onnxpb.ModelGraph, protowire.BytesType)
	must.Succeed(t, os.WriteFile("empty-nodes.onnx", protowire.AppendString(graph, strings.Repeat(emptyNode, 5_000_000)), 0o600))
	must.Succeed(t, os.WriteFile("long.onnx", nil, 0o600))
	must.Succeed(t, os.Truncate("long.onnx", 3<<30))
}

func prepareForCap(t *testing.T) {
	if info, _ := debug.ReadBuildInfo(); slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("the race detector reserves terabytes of address space")
	}
	t.Chdir(t.TempDir())
	t.Setenv("GOMAXPROCS", "16")
}

func TestOversizedRequestsAreRefusedInLittleMemory(t *testing.T) {
	prepareForCap(t)
	for _, line := range []string{
		"book square -o square.onnx", "verify square.onnx --budget 1e9", "eval square.onnx --in - --threads 1e9",
		"build sin(x) --domain x=0:1 --max-depth 1e9 --max-width 1e9 -o sin.onnx",
	} {
		if exit, message := capped(t, strings.NewReader("0.5\n"), strings.Fields(line)...); exit != statusOK {
			t.Fatalf("%s: status %d: %.400s", line, exit, message)
		}
	}
	deep := strings.Repeat("(", 100_000) + "x"
	writeOversizedModels(t, deep)
	const besov = "besov abs(x) --domain x=-1:1 --s 2 --p 1 --r 2 -o out.onnx "
	for _, c := range []struct{ line, want, stdin string }{
		{line: "book square --eps 1e-300 -o out.onnx", want: "below what can be proved"},
		{line: "book bspline --degree 500 -o out.onnx", want: "from 1 to 8"},
		{line: "book bspline --degree 3 --dims 1e9 -o out.onnx", want: "from 1 to 4"},
		{line: "book product --factors 1e9 -o out.onnx", want: "from 1 to 256"},
		{line: "book sawtooth --folds 1e9 -o out.onnx", want: "1 to 1000"},
		{line: "book cosine --frequency 1e300 -o out.onnx", want: "below what can be proved"},
		{line: "book weierstrass --p 0.9999999 -o out.onnx", want: "below what can be proved"},
		{line: "book smooth x --domain x=0:1e9 -o out.onnx", want: "2,000"},
		{line: "book smooth cos(x) --domain x=0:2000 --eps 1e-12 -o out.onnx", want: "149,000 layers"},
		{line: "book polynomial --coefficients " + strings.Repeat("1,", 2000) + "1 --eps 1e-300 -o out.onnx", want: "below what can be proved"},
		{line: "book continuous sin(1/x) --domain x=1e-9:1 -o out.onnx", want: "100,000 knots"},
		{line: "book weierstrass --p 0.99 --a 1.01 --eps 1e-9 -o out.onnx", want: "1000 terms"},
		{line: "besov sin(x+y*z) --domain x=0:1,y=0:1,z=0:1 --degree 8 --s 5 --p 2 --r 2 --terms 100000 -o out.onnx", want: "lower the degree"},
		{line: besov + "--degree 3 --terms 1000000000", want: "at most 100000"},
		{line: besov + "--degree 500 --terms 10", want: "8"},
		{line: "build " + deep + " --domain x=0:1 -o out.onnx", want: "nest"},
		{line: "build 9^9^9^9*x --domain x=0:1 -o out.onnx", want: "overflows"},
		{line: "build x^2 --domain x=0:1 --eps 1e-14 --max-depth 2 -o out.onnx", want: "depth 2"},
		{line: "build sin(x*y) --domain x=0:9,y=0:9 --eps 1e-7 --max-depth 3 -o out.onnx", want: "within depth 3"},
		{line: "build sawtooth(12,(x^2+y^2)/2) --domain x=-1:1,y=-1:1 --eps 1e-7 --max-depth 3 -o out.onnx", want: "within depth 3"},
		{line: "build sin(x) --domain x=0:9 --eps 1e-9 --max-depth 2 --reproducible -o out.onnx", want: "within depth 2: allow depth"},
		{line: "verify square.onnx --budget 1e30", want: "too large"},
		{line: "verify deep-claim.onnx", want: "nest"},
		{line: "verify long-claim.onnx", want: "symbols"},
		{line: "verify vast-claim.onnx", want: "32 MiB"},
		{line: "inspect vast-input.onnx", want: "shape"},
		{line: "inspect vast-weights.onnx", want: "shape"},
		{line: "inspect empty-nodes.onnx", want: "over 1048576 nodes"},
		{line: "convert wide.onnx --domain -1:1 --eps 1e-3 -o out.onnx", want: "at most 8192"},
		{line: "convert wide.onnx -o out.onnx", want: "2 GB"},
		{line: "inspect long.onnx", want: "2 GB"},
		{line: "inspect /dev/zero", want: "128 MiB"},
		{line: "convert square.onnx --domain-from /dev/zero --eps 1 -o out.onnx", want: "128 MiB"},
		{line: "eval square.onnx --in /dev/zero", want: "neither text nor .npy"},
		{line: "eval square.onnx --in -", want: "longer than 8 MiB", stdin: "1"},
		{line: "eval square.onnx --in -", want: "separators", stdin: strings.Repeat("1,", 4_000_000) + "1\n"},
		{line: "verify /dev/stdin", want: "128 MiB", stdin: "1,2\n"},
		{line: "fit /dev/stdin -o out.onnx", want: "more than 2000000 values", stdin: "1,2\n"},
		{line: "fit /dev/stdin -o out.onnx", want: "more than 2000000 values", stdin: strings.Repeat("1,", 10_000) + "1\n"},
	} {
		var stdin io.Reader
		if c.stdin != "" {
			stdin = &endless{line: c.stdin}
		}
		exit, message := capped(t, stdin, strings.Fields(c.line)...)
		if exit != statusBadInput || strings.Count(message, "\n") != 1 || len(message) > 400 || !strings.Contains(message, c.want) {
			t.Errorf("%.80s: want status 2 and one line with %q, got %d and %.400q", c.line, c.want, exit, message)
		}
	}
}
