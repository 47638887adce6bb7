package main

import (
	"fmt"
	"math"
	"strings"

	"github.com/spf13/cobra"

	"github.com/relu2onnx/relu2onnx/claim"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/verify"
)

// addBands gives a command that has --eps the flags for the rest of a tolerance, and returns the reader of all three.
func addBands(cmd *cobra.Command) func(*flagReader) claim.Tolerance {
	eps := cmd.PersistentFlags().Lookup("eps")
	eps.Usage += "; a list gives one for each output"
	addFlag(cmd, "rel", "", "allow an error of E + `R`*abs(target), where E is 0 without --eps; one R, or one for each output")
	side := addChoice(cmd, "side", "", "stay on this `SIDE` of the target, rounding included: below or above",
		[]string{"below", "above"}, claim.Below, claim.Above)
	return func(flags *flagReader) claim.Tolerance {
		t := claim.Tolerance{Rel: flags.widths("rel", parseWidth), Side: side(flags)}
		if t.Rel == nil {
			t.Abs = flags.widths("eps", parseEps)
		} else {
			t.Abs = flags.widths("eps", parseWidth)
		}
		return t
	}
}

// addPurpose declares --for, and returns its reader.
func addPurpose(cmd *cobra.Command, preset, usage string) func(*flagReader) claim.Purpose {
	return addChoice(cmd, "for", preset, usage, []string{"runtime", "verifier", "milp"}, claim.ForRuntime, claim.ForVerifier, claim.ForMILP)
}

// widths reads a list that is separated by commas, or nil if the flag is absent.
func (r *flagReader) widths(name string, parse func(string) (float64, error)) []float64 {
	if !r.flags.Changed(name) {
		return nil
	}
	return readEach(r, name, splitList(r.flags.Lookup(name).Value.String()), parse)
}

// parseWidth is [parseEps] for one of the two parts of a tolerance, which may be 0.
func parseWidth(text string) (float64, error) {
	if e, err := formula.Parse(text); err == nil {
		if value, ok := e.Rat(); ok && value.Sign() == 0 {
			return 0, nil
		}
	}
	return parseEps(text)
}

// widthFlags returns the flags that ask for a tolerance's widths.
func widthFlags(t claim.Tolerance) string {
	var flags []string
	if t.LargestAbs() > 0 {
		flags = append(flags, "--eps "+joinEach(t.Abs, exact))
	}
	if t.IsRelative() {
		flags = append(flags, "--rel "+joinEach(t.Rel, exact))
	}
	return strings.Join(flags, " ")
}

func joinEach[T any](values []T, format func(T) string) string {
	texts := make([]string, len(values))
	for i, value := range values {
		texts[i] = format(value)
	}
	return strings.Join(texts, ",")
}

// usageRow says how much of each output's tolerance is used, as seen and as proved.
func usageRow(r *verify.Report) row {
	text := joinEach(r.ObservedUse, func(share float64) string { return fmt.Sprintf("%g%%", math.Floor(1000*share)/10) })
	text = shortened(text) + " of the tolerance observed"
	if r.Tolerance.Holds(r.Used) {
		text += ", at most " + shortened(joinEach(r.Used, func(u interval.Interval) string { return fmt.Sprintf("%g%%", math.Ceil(1000*u.Mag())/10) })) + " proved"
	}
	if r.For.IsExact() {
		text += ", in exact arithmetic"
	}
	return row{"used", text}
}
