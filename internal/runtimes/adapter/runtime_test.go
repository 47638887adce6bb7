package adapter_test

import (
	"bufio"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/relu2onnx/relu2onnx/export"
	"github.com/relu2onnx/relu2onnx/internal/formats/onnxpb"
	"github.com/relu2onnx/relu2onnx/internal/runtimes/adapter"
	"github.com/relu2onnx/relu2onnx/internal/testkit/networktest"
	"github.com/relu2onnx/relu2onnx/network"
)

// The test binary is also the program under test. That follows a script, in which each word is one step.
func TestMain(m *testing.M) {
	script, isProgram := os.LookupEnv("ADAPTER_SCRIPT")
	if !isProgram {
		os.Exit(m.Run())
	}
	requests := bufio.NewReader(os.Stdin)
	for step := range strings.SplitSeq(script, "|") {
		switch step {
		case "read":
			read(requests)
		case "serve":
			serve(requests)
		case "hang":
			time.Sleep(time.Minute)
		case "die":
			fmt.Fprintln(os.Stderr, "first words\nlast words")
			os.Exit(3)
		case "flood":
			fmt.Print(strings.Repeat("x", 2<<20))
		default:
			fmt.Println(step)
		}
	}
}

type request struct {
	Verb, Dtype string
	Size        int
	Shape       []int
}

func read(requests *bufio.Reader) (r request, body []byte) {
	line, err := requests.ReadBytes('\n')
	if err != nil || json.Unmarshal(line, &r) != nil {
		os.Exit(1)
	}
	body = make([]byte, r.Size)
	if _, err := io.ReadFull(requests, body); err != nil {
		os.Exit(1)
	}
	return r, body
}

// serve answers a row (a, b) with a - b and the size of its batch.
func serve(requests *bufio.Reader) {
	for {
		r, body := read(requests)
		var answer []byte
		if r.Verb == "run" && r.Dtype == "float32" {
			rows := make([][2]float64, r.Shape[0])
			_, _ = binary.Decode(body, binary.LittleEndian, rows) // the test sees any failure
			for _, x := range rows {
				answer, _ = binary.Append(answer, binary.LittleEndian, []float64{x[0] - x[1], float64(len(rows))})
			}
		}
		fmt.Printf("\nrelu2onnx {\"size\": %d}\n%s", len(answer), answer)
	}
}

func scripted(t *testing.T, script string, timeout time.Duration) (r *adapter.Runtime, starts *int) {
	starts = new(0)
	command := func() (*exec.Cmd, error) {
		*starts++
		command := exec.Command(os.Args[0])
		command.Env = append(os.Environ(), "ADAPTER_SCRIPT="+script, "GORACE=atexit_sleep_ms=0")
		return command, nil
	}
	r = adapter.New("scripted", adapter.Program{Command: command, Explain: func(_ *exec.Cmd, err error) error { return err }, Timeout: timeout})
	t.Cleanup(r.Close)
	return r, starts
}

// model returns a file of two inputs and two outputs, for a batch of so many rows, or with 0 of any.
func model(t *testing.T, batch int64) []byte {
	file, err := export.Marshal(networktest.New(t, network.Float32, network.Dense(2, []float64{1, 2, 3, 4}, []float64{0, 0})), nil)
	var m onnxpb.Model
	if err := errors.Join(err, proto.Unmarshal(file, &m)); err != nil {
		t.Fatal(err)
	}
	for _, value := range slices.Concat(m.Graph.Input, m.Graph.Output) {
		if batch > 0 {
			value.Type.TensorType.Shape.Dim[0].Value = &onnxpb.Dimension_DimValue{DimValue: batch}
		}
	}
	if file, err = proto.Marshal(&m); err != nil {
		t.Fatal(err)
	}
	return file
}

func TestBatchesTakeTheModelsShapeAndType(t *testing.T) {
	r, starts := scripted(t, "a banner|relu2onnx {\"size\":4}|1.0|serve", 0)
	const third = float64(float32(1.0 / 3))
	for batch, want := range map[int64][][]float64{
		0: {{third, 1}, {3, 3, 5, 3, 7, 3}},
		1: {{third, 1}, {3, 1, 5, 1, 7, 1}},
		2: {{third, 2}, {3, 2, 5, 2, 7, 2}},
	} {
		got, err := r.Run(t.Context(), model(t, batch), []float64{1.0 / 3, 0}, []float64{4, 1, 7, 2, 10, 3})
		if err != nil || !slices.EqualFunc(got, want, slices.Equal) {
			t.Errorf("batch %d: got %v and %v", batch, got, err)
		}
	}
	if *starts != 1 || r.Version() != "1.0" {
		t.Errorf("%d starts of version %q", *starts, r.Version())
	}
}

func TestFailuresAreReported(t *testing.T) {
	const done = `relu2onnx {"size":0}|read|`
	for _, c := range []struct {
		script, want string
		starts       int // in two runs
	}{
		{`relu2onnx {"error":"no\nlibrary"}`, "no library", 1},
		{"hello", `ended without an answer (exit status 0): it wrote "hello", but a reply starts with`, 1},
		{"die", "(exit status 3): last words", 1},
		{"hang", "it hung", 1},
		{"flood|hang", "wrote a megabyte", 1},
		{`relu2onnx {"size":100000000000}|hang`, "100000000000 bytes in place of at most", 1},
		{done + "die", "loading the model: it crashed", 2},
		{done + "relu2onnx ok|hang", `wrote "ok" in place of JSON`, 2},
		{done + "relu2onnx {}|hang", `wrote "{}" in place of JSON`, 2},
		{done + `relu2onnx {"size":-1}|hang`, "-1 bytes in place of 0", 2},
		{done + `relu2onnx {"size":2,"error":"why"}|hang`, "both a size and an error (why)", 2},
		{done + `relu2onnx {"error":"bad"}|read|relu2onnx {"error":"bad"}`, "loading the model: bad", 1},
		{done + done + `relu2onnx {"size":8}|hang`, "running the model: it broke the protocol", 2},
		{done + done + `relu2onnx {"size":16}|short`, "running the model: it crashed", 2},
	} {
		t.Run(c.want, func(t *testing.T) {
			t.Parallel()
			timeout := time.Minute
			if c.script == "hang" {
				timeout = 100 * time.Millisecond
			}
			r, starts := scripted(t, c.script, timeout)
			for range 2 {
				if _, err := r.Run(t.Context(), model(t, 0), []float64{1, 2}); err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "\n") {
					t.Errorf("got %v", err)
				}
			}
			if *starts != c.starts {
				t.Errorf("it was started %d times, want %d", *starts, c.starts)
			}
		})
	}
}

func TestContextEndsAWait(t *testing.T) {
	r, _ := scripted(t, "hang", 0)
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err := r.Run(ctx, model(t, 0)); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}
