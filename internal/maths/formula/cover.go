package formula

import (
	"context"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// Along a loop, interval arithmetic widens at each step, and soon doubts all that follows. This file
// encloses the whole tape at once instead, by mean value forms on cells.

// isLooped reports whether a slot is so deep in shared sub-formulas that plain intervals say little.
func (p *Program) isLooped(s slot) bool {
	const fewestWritten, fewestCopies = 1000, 4 // empirical
	written := int(p.exprs[s].written)
	return written > maxWritten && p.exprs[s].IsRepetitive() || written > max(fewestWritten, fewestCopies*int(s))
}

// cover encloses each slot on the box, provided that the steps up to it are defined there. It halves the
// cells on which a step is in doubt, while its work lasts.
func (p *Program) cover(ctx context.Context, box Box, req Requirement) ([]interval.Interval, error) {
	const work, perStep = 1 << 23, 8 // empirical: about half a second
	var hull []interval.Interval
	forms := newMeanValues(p)
	left := work / (len(p.tape) * (perStep + len(p.used)))
	for pending := []Box{box}; len(pending) > 0; pending = pending[1:] {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		forms.enclose(pending[0])
		if left--; !p.isSettled(forms.values, req) && len(pending) < left {
			// Where the middle itself is in doubt, no cell is small enough.
			if low, high, ok := split(pending[0], box, p.used); ok && p.isSettled(forms.middle, req) {
				pending = append(pending, low, high)
				continue
			}
			left = 0
		}
		if hull == nil {
			hull = slices.Clone(forms.values)
		}
		for s, value := range forms.values {
			hull[s] = hull[s].Hull(value)
		}
	}
	return hull, nil
}

// isSettled reports whether no step is in doubt, given the slots.
func (p *Program) isSettled(values []interval.Interval, req Requirement) bool {
	return !slices.ContainsFunc(p.tape, func(s step) bool {
		return s.rule.fault(values[s.a], values[s.b], values[s.out], req) != noFault
	})
}
