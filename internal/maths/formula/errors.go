package formula

import (
	"fmt"
	"strconv"
	"strings"
)

// A DomainError reports a sub-formula that is undefined, unbounded or
// discontinuous somewhere in a box, or that could not be shown not to be.
type DomainError struct {
	Formula   *Expr     // the sub-formula
	Variables []string  // those it depends on; none if it is constant
	Point     []float64 // their values at or near the fault
	Jump      float64   // about how far the whole formula jumps there, if it has been seen to

	fault   fault
	need    string // what the operation asks of its arguments
	certain bool   // the fault is at Point itself
}

type fault uint8

const (
	noFault fault = iota
	undefined
	overflows
	jumps
)

// Error returns one line that names the sub-formula, the place and a remedy.
func (e *DomainError) Error() string {
	if e == nil {
		return "<nil>"
	}
	name, place, remedy := e.Formula.brief(), e.place(), "change the box or the formula"
	if place == "" {
		remedy = "change the formula"
	}
	switch {
	case e.fault == overflows:
		return fmt.Sprintf("formula: %s overflows float64%s; %s", name, place, remedy)
	case e.Jump > 0:
		return fmt.Sprintf("formula: %s makes a jump of %.3g%s; make the two sides meet, keep the jump out of the box, or make it a ramp with clip", name, e.Jump, place)
	case e.fault == jumps:
		return fmt.Sprintf("formula: cannot show that %s has no jump%s; keep the jump out of the box, or make it a ramp with clip", name, place)
	case e.certain:
		return fmt.Sprintf("formula: %s is undefined%s (%s); %s", name, place, e.need, remedy)
	default:
		return fmt.Sprintf("formula: cannot show that %s is defined%s (%s); %s", name, place, e.need, remedy)
	}
}

// MayJump reports whether the fault is a jump, and not a missing value.
func (e *DomainError) MayJump() bool { return e != nil && e.fault == jumps }

func (e *DomainError) place() string {
	if len(e.Point) == 0 || len(e.Point) > len(e.Variables) {
		return ""
	}
	word, digits := " near ", 7
	if e.certain {
		word, digits = " at ", -1
	}
	coordinates := make([]string, len(e.Point))
	for i, x := range e.Point {
		coordinates[i] = e.Variables[i] + "=" + strconv.FormatFloat(x, 'g', digits, 64)
	}
	return word + strings.Join(coordinates, ",")
}
