package suite

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/relu2onnx/relu2onnx/internal/base/parallel"
	"github.com/relu2onnx/relu2onnx/internal/base/progress"
	"github.com/relu2onnx/relu2onnx/internal/runtimes/arithmetic"
	"github.com/relu2onnx/relu2onnx/verify"
)

// Status is the outcome of one case in one runtime.
type Status string

// The statuses.
const (
	Pass  Status = "pass"
	Fail  Status = "FAIL"  // an output is wrong
	Error Status = "ERROR" // there is no output
)

// Result is how a case fared in a runtime.
type Result struct {
	Case    string
	Status  Status
	Message string // empty after a pass
	Time    time.Duration
}

// Column is how a runtime fared.
type Column struct {
	Runtime, Version string
	Results          []Result // one for each case, in order
}

// Run runs the cases in each runtime, side by side. It fails only if the context ends.
func Run(ctx context.Context, cases []Case, runtimes []verify.Runtime) ([]Column, error) {
	stage := progress.Start(ctx, "running the suite", len(cases)*len(runtimes))
	quiet, _ := progress.Watch(ctx) // a runtime's own stages would hide this one
	columns := make([]Column, len(runtimes))
	var group parallel.Group
	for i, runtime := range runtimes {
		group.Go(func() {
			for _, c := range cases {
				if ctx.Err() == nil {
					columns[i].Results = append(columns[i].Results, c.run(quiet, runtime))
					stage.Add(1)
				}
			}
			columns[i].Runtime, columns[i].Version = runtime.Name(), runtime.Version()
		})
	}
	group.Wait()
	return columns, ctx.Err()
}

func (c *Case) run(ctx context.Context, runtime verify.Runtime) Result {
	start := time.Now()
	outputs, err := runtime.Run(ctx, c.File, c.Inputs...)
	r := Result{Case: c.Name, Status: Pass, Time: time.Since(start)}
	if err != nil {
		r.Status, r.Message = Error, err.Error()
	} else if r.Message = c.mismatch(outputs); r.Message != "" {
		r.Status = Fail
	}
	return r
}

// mismatch describes the first output that is out of tolerance, if there is one.
func (c *Case) mismatch(outputs [][]float64) string {
	width := c.model.Network.Outputs()
	for k, want := range c.Outputs {
		if len(outputs[k]) != len(want) {
			return fmt.Sprintf("data set %d: got %d values, want %d", k, len(outputs[k]), len(want))
		}
		for i, got := range outputs[k] {
			allowed := math.FMA(c.Tolerance.Relative, math.Abs(want[i]), c.Tolerance.Absolute)
			if !(math.Abs(got-want[i]) <= allowed) {
				return fmt.Sprintf("data set %d (batch %d), output [%d,%d]: got %v, want %v within %.3g",
					k, len(want)/width, i/width, i%width, got, want[i], allowed)
			}
		}
	}
	return ""
}

// With returns the results that have a status.
func (c Column) With(status Status) []Result {
	return slices.DeleteFunc(slices.Clone(c.Results), func(r Result) bool { return r.Status != status })
}

// Diagnosis says why cases failed, a line for each finding. It is empty if all passed.
func (c Column) Diagnosis() []string {
	var lines []string
	failures := c.With(Fail)
	for _, t := range types {
		fault := arithmetic.Diagnose(t, func(probe string) bool {
			return slices.ContainsFunc(failures, func(r Result) bool { return r.Case == probeName(t, probe) })
		})
		if !fault.IsNone() {
			lines = append(lines, fmt.Sprintf("%v: %v", t, fault))
		}
		if cure := fault.Cure(c.Runtime, c.Version); cure != "" {
			lines = append(lines, fmt.Sprintf("cure for %v: %s", t, cure))
		}
	}
	if len(failures) > 0 {
		if len(lines) == 0 {
			lines = append(lines, "no probe failed, so suspect the kernels, the loader or the files")
		}
		lines = append(lines, fmt.Sprintf("first failure: %s: %s", failures[0].Case, failures[0].Message))
	}
	if broken := c.With(Error); len(broken) > 0 {
		lines = append(lines, fmt.Sprintf("first error: %s: %s", broken[0].Case, broken[0].Message))
	}
	return lines
}
