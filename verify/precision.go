package verify

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/relu2onnx/relu2onnx/export"
	"github.com/relu2onnx/relu2onnx/internal/runtimes/arithmetic"
	"github.com/relu2onnx/relu2onnx/network"
)

// judgeAndDiagnose is [Report.judge]. Short of a proof, it also probes the arithmetic of each runtime that
// strays from our own evaluator, and says what it finds. That never changes the verdict.
func (r *Report) judgeAndDiagnose(ctx context.Context, probes []probe, epsOnly bool, runs []outputs) {
	without := *r
	without.ObservedUse = slices.Clone(r.ObservedUse)
	if r.judge(probes, epsOnly, runs...); r.Verdict == Proved {
		return
	}
	own := ownOutputs(probes)
	sound := []outputs{own}
	var findings []string
	for i, run := range runs {
		var fault arithmetic.Fault
		if !slices.Equal(run.y, own.y) {
			fault = faultOf(ctx, run.runtime, r.Network.Type())
		}
		if fault.Shortfall == "" && (!fault.Flushes || !r.Network.Reproducible()) {
			sound = append(sound, run)
			continue
		}
		r.Runtimes[i].Fault, r.Runtimes[i].Cure = fault.String(), fault.Cure(run.name, run.version)
		findings = append(findings, run.name+" "+fault.String())
	}
	if findings == nil {
		return
	}
	r.Reason += "; " + strings.Join(findings, ", and ")
	if without.judge(probes, epsOnly, sound...); without.Verdict != r.Verdict {
		r.Reason += fmt.Sprintf("; with sound arithmetic the verdict is %s", without.Verdict)
	}
}

// faultOf runs the probes of a type in a runtime. If one does not run, it finds no fault.
func faultOf(ctx context.Context, runtime Runtime, t network.Type) arithmetic.Fault {
	if runtime == (gorgoniaRuntime{}) {
		return arithmetic.Fault{}
	}
	failed := map[string]bool{}
	for _, p := range arithmetic.Probes(t) {
		passed, err := passes(ctx, runtime, t, p)
		if err != nil {
			return arithmetic.Fault{}
		}
		failed[p.Name] = !passed
	}
	return arithmetic.Diagnose(t, func(name string) bool { return failed[name] })
}

func passes(ctx context.Context, runtime Runtime, t network.Type, p arithmetic.Probe) (bool, error) {
	layers, batches := p.Network()
	n, err := network.New(t, layers...)
	if err != nil {
		return false, err
	}
	file, err := export.Marshal(n, nil)
	if err != nil {
		return false, err
	}
	got, err := runtime.Run(ctx, file, batches...)
	if err != nil {
		return false, err
	}
	want, err := n.Evaluate(slices.Concat(batches...))
	return slices.Equal(slices.Concat(got...), want), err
}
