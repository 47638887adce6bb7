package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"google.golang.org/protobuf/proto"

	"github.com/relu2onnx/relu2onnx/build/spec"
	"github.com/relu2onnx/relu2onnx/claim"
	"github.com/relu2onnx/relu2onnx/importer"
	"github.com/relu2onnx/relu2onnx/internal/formats/onnxpb"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"relu2onnx": main}) }

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			models, err := filepath.Abs("../../build/convert/testdata")
			env.Setenv("MODELS", models)
			env.Setenv("OPERATORS", filepath.Join(models, "../../../cmd/relu2onnx/testdata/operators"))
			env.Setenv("PASSES", strings.Join(spec.PassNames(), ","))
			env.Setenv("RESIDUAL", filepath.Join(models, "dynamo_relu_residual.onnx"))
			env.Setenv("TANH", filepath.Join(models, "legacy_tanh_float64.onnx"))
			env.Setenv("UNPROVED", filepath.Join(models, "../../../testdata/uncertified-sawtooth.onnx"))
			return err
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "refuses": refuses, "fewer": fewer, "spoil": spoil},
	})
}

// exits STATUS ARGS... runs the command and requires that exit status.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	got := 0
	if exit, ok := errors.AsType[*exec.ExitError](ts.Exec("relu2onnx", args[1:]...)); ok {
		got = exit.ExitCode()
	}
	if strconv.Itoa(got) != args[0] {
		ts.Fatalf("the exit status is %d, want %s", got, args[0])
	}
}

// refuses TEXT ARGS... requires status 2 and no output but one line that holds the text.
func refuses(ts *testscript.TestScript, _ bool, args []string) {
	exits(ts, false, append([]string{"2"}, args[1:]...))
	message := ts.ReadFile("stderr")
	if ts.ReadFile("stdout") != "" || strings.Count(message, "\n") != 1 || !strings.HasPrefix(message, "relu2onnx: ") || !strings.Contains(message, args[0]) {
		ts.Fatalf("want only one line, with %q", args[0])
	}
}

// fewer SIZE A B requires file A to have fewer relus or nonzeros than file B.
func fewer(ts *testscript.TestScript, _ bool, args []string) {
	size := func(file string) int {
		model, err := importer.Load(ts.MkAbs(file), importer.Options{})
		ts.Check(err)
		m := model.Network.Measures()
		return map[string]int{"relus": m.Relus, "nonzeros": m.Nonzeros}[args[0]]
	}
	if a, b := size(args[1]), size(args[2]); a >= b {
		ts.Fatalf("%s has %d %s, and %s has %d", args[1], a, args[0], args[2], b)
	}
}

// spoil HOW FROM TO copies a model with one fault.
func spoil(ts *testscript.TestScript, _ bool, args []string) {
	var model onnxpb.Model
	ts.Check(proto.Unmarshal([]byte(ts.ReadFile(args[1])), &model))
	graph := model.Graph
	switch args[0] {
	case "weight":
		graph.Initializer[0].RawData[2] ^= 0x20
	case "claim":
		model.MetadataProps = nil
	case "certificate":
		entry := model.MetadataProps[slices.IndexFunc(model.MetadataProps, func(e *onnxpb.Entry) bool { return e.GetKey() == claim.CertificateKey })]
		entry.Value = new(`{"version":1}`)
	case "clamped":
		entry := model.MetadataProps[0]
		entry.Value = new(strings.Replace(entry.GetValue(), `"clamped":false`, `"clamped":true`, 1))
	case "cycle":
		graph.Node[1].Input[0] = graph.Node[2].Output[0]
	case "shape":
		slices.Reverse(graph.Initializer[0].Dims)
	case "escape":
		entry := model.MetadataProps[0]
		entry.Value = new(strings.Replace(entry.GetValue(), "x^2", `x\u001b[2J\n^2`, 1))
	}
	data, err := proto.Marshal(&model)
	ts.Check(err)
	if args[0] == "length" {
		data = data[:len(data)/2]
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[2]), data, 0o600))
}
