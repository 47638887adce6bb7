package formula

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// A Box is a product of closed, bounded intervals, one for each variable.
type Box []interval.Interval

// Encloses reports whether b has as many sides as inner, and holds all of it.
func (b Box) Encloses(inner Box) bool { return slices.EqualFunc(b, inner, interval.Interval.Encloses) }

// Box rounds the ends of d to floats of the given size, 32 or 64 bits.
//
// Ends are rounded outward, except where that would leave the domain of p, as
// for sqrt(x-0.1) on x=0.1:1; those are rounded inward. The result has passed
// p's check for [Defined], whose error is returned if no rounding does. With a
// nil p all ends go outward.
func (d Domain) Box(p *Program, bits int) (Box, error) {
	if bits != 32 && bits != 64 {
		return nil, fmt.Errorf("formula: no float has %d bits; use 32 or 64", bits)
	}
	outer := d.outward(bits)
	for i, side := range outer {
		if !side.IsFinite() {
			return nil, fmt.Errorf("formula: %s is beyond the range of float%d; shrink the box", abbreviate(d.sides[i].String()), bits)
		}
	}
	if p == nil {
		return outer, nil
	}
	// Each check does a bounded amount of work, so none needs cancelling.
	check := func(box Box, r Requirement) error { return p.Check(context.Background(), box, r) }
	err := check(outer, Defined)
	if err == nil {
		return outer, nil
	}
	if slices.Equal(outer, d.inward(bits, 0)) {
		return nil, err
	}
	// Rounding inward must not hide a pole at an end, as of tan(x) on 0:pi/2.
	if err := check(d.outward(64), bounded); err != nil {
		return nil, err
	}
	// Rounding in the enclosures can keep the nearest inner float in doubt. The steps further in are
	// empirical: they cover the rounding of a few operations.
	steps := []int{0, 1, 4, 16}
	for _, ulps := range steps {
		box := d.inward(bits, ulps)
		if err = check(box, Defined); err == nil {
			grow(box, outer, func() bool { return check(box, Defined) == nil })
			return box, nil
		}
	}
	return nil, err
}

// Floats returns a box that holds every float64 point of d. It is d rounded outward, but where an
// end is known to lie strictly between two floats: there the outer one is left out, unless the
// given box, which [Domain.Box] made, has it.
func (d Domain) Floats(made Box) Box {
	box := d.outward(64)
	for i := range min(len(box), len(made)) {
		side, floats := d.sides[i], &box[i]
		if floats.Lo < made[i].Lo && missesFloats(side.Lo, d.ends[i][0]) {
			floats.Lo = math.Nextafter(floats.Lo, made[i].Lo)
		}
		if floats.Hi > made[i].Hi && missesFloats(side.Hi, d.ends[i][1]) {
			floats.Hi = math.Nextafter(floats.Hi, made[i].Hi)
		}
	}
	return box
}

// missesFloats reports whether a constant with the given enclosure is known to be no float64.
// A rational that is one has a point for its enclosure.
func missesFloats(e *Expr, enclosure interval.Interval) bool {
	return e.rat != nil && !enclosure.IsPoint() || isIrrational(e)
}

// isIrrational recognises pi and e, times or over rationals other than 0.
func isIrrational(e *Expr) bool {
	isFactor := func(e *Expr) bool { return e.rat != nil && e.rat.Sign() != 0 }
	switch e.op {
	case OpPi, OpE:
		return true
	case OpNeg:
		return isIrrational(e.args[0])
	case OpMul, OpDiv:
		a, b := e.args[0], e.args[1]
		return isFactor(a) && isIrrational(b) || isFactor(b) && isIrrational(a)
	}
	return false
}

// grow moves each end of box to that of outer, if allowed then still holds.
func grow(box, outer Box, allowed func() bool) {
	try := func(end *float64, to float64) {
		from := *end
		*end = to
		if from == to || !allowed() {
			*end = from
		}
	}
	for i := range box {
		try(&box[i].Lo, outer[i].Lo)
		try(&box[i].Hi, outer[i].Hi)
	}
}

func (d Domain) outward(bits int) Box {
	box := make(Box, d.Len())
	for i, ends := range d.ends {
		box[i] = interval.Interval{Lo: interval.RoundDown(ends[0].Lo, bits), Hi: interval.RoundUp(ends[1].Hi, bits)}
	}
	return box
}

// inward rounds the ends inward, after moving those that are not float64
// numbers in by some units in the last place. A side with no float inside it
// is rounded outward.
func (d Domain) inward(bits, ulps int) Box {
	box := d.outward(bits)
	for i, ends := range d.ends {
		lo, hi := ends[0].Hi, ends[1].Lo
		for range ulps {
			if !ends[0].IsPoint() {
				lo = math.Nextafter(lo, math.Inf(1))
			}
			if !ends[1].IsPoint() {
				hi = math.Nextafter(hi, math.Inf(-1))
			}
		}
		lo, hi = interval.RoundUp(lo, bits), interval.RoundDown(hi, bits)
		if lo <= hi {
			box[i] = interval.Interval{Lo: lo, Hi: hi}
		}
	}
	return box
}
