package checker

import (
	"errors"
	"fmt"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/analysis/gains"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// maxSurveyWork limits what a certificate may ask for.
const maxSurveyWork = 1 << 30

// trust returns the hinted range of a value, and leaves it for the survey to confirm.
func (c *checker) trust(v int) interval.Interval {
	if s := c.Hints.Survey; s != nil {
		c.trusted[v] = s.Ranges[v]
	}
	return c.trusted[v]
}

// seal bars any further step for what a value depends on. Its range is then one that only earlier local
// errors bear on, though the value itself was never entered.
func (c *checker) seal(v int) {
	for open := []int{v}; len(open) > 0; {
		v, open = open[len(open)-1], open[:len(open)-1]
		if !c.sealed[v] {
			c.sealed[v], open = true, slices.AppendSeq(open, c.Program.Nodes[v].Reads())
		}
	}
}

// survey confirms the hinted ranges, and lowers the bounds on the outputs' nodes by their gains.
//
// Without gains the ranges are those of the targets. With gains they also hold the network's values, by
// induction on the order in which those were entered: a node's local error rests only on ranges that were
// taken on trust before its own, and the cells enclose its value for all local errors up to these.
func (c *checker) survey(outputs []outcome) error {
	hint := c.Hints.Survey
	if hint == nil {
		return nil
	}
	if slices.ContainsFunc(hint.Cuts, func(v int) bool { return v < len(c.Program.Box) || !c.isValue(v) }) {
		return errors.New("the survey cuts at a value that is no node")
	}
	a := gains.New(c.Program, gains.Options{Gains: hint.Gains, Work: min(max(hint.Work, 1), maxSurveyWork)})
	want := gains.Wanted{Ranges: c.trusted}
	stored, differ := make([]float64, len(c.values)), make([]float64, len(c.values))
	for _, v := range hint.Cuts {
		a.Cuts[v] = hint.Gains
	}
	for v, x := range c.values {
		a.Caps[v] = c.Program.Nodes[v].Distance
		if x == nil || v < len(c.Program.Box) {
			continue
		}
		switch {
		case !hint.Gains:
		case a.IsCut(c.Program, v):
			a.Caps[v], stored[v], differ[v] = interval.AddUp(a.Caps[v], x.error.run), x.error.stored, x.between
		default:
			a.Caps[v], stored[v], differ[v] = x.local.run, x.local.stored, x.differ
		}
		if !interval.IsFinite(a.Caps[v]) {
			return fmt.Errorf("the survey cannot follow the error of value %d", v)
		}
	}
	sums := make([]float64, len(stored))
	for v := range sums {
		sums[v] = c.covered(stored[v], differ[v])
	}
	for k, o := range outputs {
		limit := func(errors []float64, bound, goal float64) {
			if hint.Gains && bound > goal {
				want.Limits = append(want.Limits, gains.Limit{Output: k, Errors: errors, Most: goal})
			}
		}
		limit(stored, o.Approximation, o.goal.Approximation)
		limit(differ, o.Rounding, o.goal.Rounding)
		limit(sums, o.total, o.room)
	}
	found, err := a.Confirm(c.ctx, want)
	if err != nil {
		return err
	}
	for v, r := range want.Ranges {
		if !r.Encloses(found.Ranges[v]) {
			return fmt.Errorf("value %d is shown to lie in %v, but its readers were made for %v", v, found.Ranges[v], r)
		}
	}
	for k := range outputs {
		if o := &outputs[k]; hint.Gains {
			o.Bounds = Bounds{min(o.Approximation, found.Bound(k, stored)), min(o.Rounding, found.Bound(k, differ))}
			if o.total = c.covered(o.Approximation, o.Rounding); o.total > o.room { // the two may peak on different cells
				o.total = min(o.total, found.Bound(k, sums))
			}
		}
	}
	return nil
}
