// Package adapter runs ONNX files in another program, which speaks the protocol of docs/runtimes.md.
//
// A [Runtime] is one process, which serves any number of files. Models and inputs reach it as bytes on a
// pipe, and no file name does at all. A program that is missing, crashes, stops answering or breaks the
// protocol gives an error of one line, and is started afresh for the next file unless it never started.
package adapter

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/relu2onnx/relu2onnx/internal/formats/chainfile"
)

// DefaultTimeout leaves room for PyTorch to start from a cold disk.
const DefaultTimeout = time.Minute

const (
	longestVersion = 200
	valueSize      = 8 // numbers travel as float64
)

// ErrSlow is the remedy that ends the error of a program that gave no answer in time.
var ErrSlow = errors.New("if it is only slow, give it longer")

// Program says how to start one.
type Program struct {
	// Command is called for each start.
	Command func() (*exec.Cmd, error)
	// Explain adds the remedy to the error of a command that did not start, or to the [RefusalError] that it greeted with.
	Explain func(*exec.Cmd, error) error
	// Timeout limits each wait: for the start, for a model to load, and for a batch. It defaults to [DefaultTimeout].
	Timeout time.Duration
}

// Runtime is a program that runs models. It is not safe for concurrent use.
type Runtime struct {
	name, version string
	program       Program
	process       *process
	unavailable   error // why it did not start
}

// New returns a runtime that starts when it is first needed. The caller must close it.
func New(name string, program Program) *Runtime { return &Runtime{name: name, program: program} }

// Name returns the name that [New] was given.
func (r *Runtime) Name() string { return r.name }

// Version returns the program's greeting, once it has started.
func (r *Runtime) Version() string { return r.version }

// ready starts the program, unless that is done or has failed before.
func (r *Runtime) ready(ctx context.Context) error {
	if r.unavailable != nil || r.process != nil && !r.process.ended {
		return r.unavailable
	}
	err := r.start(ctx)
	if ctx.Err() == nil {
		r.unavailable = err
	}
	return err
}

func (r *Runtime) start(ctx context.Context) error {
	command, err := r.program.Command()
	if err != nil {
		return err
	}
	p, err := startProcess(command, cmp.Or(r.program.Timeout, DefaultTimeout))
	if err != nil {
		return r.program.Explain(command, err)
	}
	r.process = p
	version, err := p.ask(ctx, request{}, nil, sizes{0, longestVersion})
	if errors.As(err, new(RefusalError)) {
		p.end()
		return r.program.Explain(command, err)
	}
	r.version = strings.TrimSpace(string(version))
	return err
}

// Run loads an ONNX file with one input, and runs it on each batch in turn. Inputs and
// outputs are stored row by row, and inputs are rounded to the model's type.
func (r *Runtime) Run(ctx context.Context, file []byte, batches ...[]float64) ([][]float64, error) {
	model, err := signatureOf(file)
	if err != nil {
		return nil, fmt.Errorf("reading the model: %w", err)
	}
	if err := r.ready(ctx); err != nil {
		return nil, err
	}
	if _, err := r.process.ask(ctx, request{Verb: "load", Dtype: model.dtype.String()}, file, sizes{}); err != nil {
		return nil, fmt.Errorf("loading the model: %w", err)
	}
	outputs := make([][]float64, len(batches))
	for i, batch := range batches {
		if len(batch)%model.inputs != 0 {
			return nil, fmt.Errorf("a batch of %d values is no whole number of rows of %d", len(batch), model.inputs)
		}
		// A model that fixes its batch size takes the inputs in several goes.
		for x := range slices.Chunk(batch, cmp.Or(model.batch*model.inputs, len(batch), 1)) {
			y, err := r.runOnce(ctx, model, x)
			if err != nil {
				return nil, fmt.Errorf("running the model: %w", err)
			}
			outputs[i] = append(outputs[i], y...)
		}
	}
	return outputs, nil
}

// runOnce fills a batch that is too short for the model with copies of its rows.
func (r *Runtime) runOnce(ctx context.Context, model signature, x []float64) ([]float64, error) {
	given := len(x) / model.inputs
	rows := max(given, model.batch)
	full := make([]float64, rows*model.inputs)
	for i := range full {
		full[i] = model.dtype.Round(x[i%len(x)])
	}
	body, err := binary.Append(nil, binary.LittleEndian, full)
	if err != nil {
		return nil, err
	}
	answer, err := r.process.ask(ctx, request{Verb: "run", Dtype: model.dtype.String(), Shape: model.shape(rows)}, body, model.answer(rows))
	if err != nil {
		return nil, err
	}
	y := make([]float64, len(answer)/valueSize/rows*given)
	chainfile.DecodeFloats(y, answer, valueSize)
	return y, nil
}

// Close stops the program, if it is running.
func (r *Runtime) Close() {
	if r.process != nil && !r.process.ended {
		r.process.end()
	}
}
