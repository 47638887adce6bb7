package compile

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/relu2onnx/relu2onnx/build/spec"
	"github.com/relu2onnx/relu2onnx/internal/analysis/gains"
	"github.com/relu2onnx/relu2onnx/internal/analysis/program"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// blame says why a survey is not bounded.
func (j *job) blame(a *gains.Analysis, s gains.Survey) error {
	v, isSlope := a.Unbounded(s)
	if v < 0 {
		return errors.New("the model's values cannot be bounded on the box: narrow it")
	}
	what := "value"
	if isSlope {
		what = "slope"
	}
	return unbounded(&j.Nodes[v], what, s.Ranges[j.Nodes[v].Args[0]])
}

func unbounded(n *program.Node, what string, z interval.Interval) error {
	f := n.Function
	if n.Argument != "" && what == "value" {
		return fmt.Errorf("%s cannot be kept from 0 on the box, which may take x in %v to [%.3g, %.3g]: narrow the box", n.Argument, f, z.Lo, z.Hi)
	}
	return fmt.Errorf("the activation %v has no bounded %s where its argument may lie, in [%.3g, %.3g]: narrow the box", f, what, z.Lo, z.Hi)
}

// findPole refuses the first of some functions that has one between the samples.
func (j *job) findPole(ctx context.Context, samples gains.Survey, among func(*program.Node) bool) error {
	for v := range j.needed {
		if n := &j.Nodes[v]; j.places[v].approximates && n.Op == program.Apply && among(n) {
			if z := samples.Ranges[n.Args[0]]; n.Function.CheckContinuous(ctx, z) != nil {
				return cmp.Or(ctx.Err(), unbounded(n, "value", z))
			}
		}
	}
	return nil
}

// withNearPole blames a refusal for accuracy on a denominator or variance, if only a guard such as max(x, 1e-12)
// keeps it from 0.
func (j *job) withNearPole(err error) error {
	const near = 0x1p20 // times its move over the whole upper half of the range; empirical
	if !errors.As(err, new(*spec.UnreachableError)) || j.ranges == nil {
		return err
	}
	for v := range j.needed {
		if n := &j.Nodes[v]; n.Argument != "" {
			z := j.ranges[n.Args[0]]
			if upper := (interval.Interval{Lo: z.Mid(), Hi: z.Hi}); j.ranges[v].Width() > near*n.Function.Modulus(upper, upper.Width()) && z.Rad() > z.Mag()/4 {
				return unbounded(n, "value", z)
			}
		}
	}
	return err
}
