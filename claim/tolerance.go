package claim

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// Side says on which side of the target a network must stay. The zero value allows both.
type Side string

// The sides.
const (
	Below Side = "below" // no output is ever above the target
	Above Side = "above" // no output is ever below it
)

// Tolerance says how far each output may lie from the target f: by Abs + Rel*|f(x)|, and only on
// Side. A list has one number for all outputs, or one each. An empty list stands for 0.
type Tolerance struct {
	Abs  []float64 `json:"abs,omitempty"`
	Rel  []float64 `json:"rel,omitempty"`
	Side Side      `json:"side,omitempty"`
}

// WithEps returns t with eps for its absolute part, if it has none and eps is not 0.
func (t Tolerance) WithEps(eps float64) Tolerance {
	if len(t.Abs) == 0 && eps != 0 {
		t.Abs = []float64{eps}
	}
	return t
}

// IsZero reports whether t says nothing.
func (t Tolerance) IsZero() bool { return len(t.Abs) == 0 && len(t.Rel) == 0 && t.Side == "" }

// IsRelative reports whether some output has a relative part.
func (t Tolerance) IsRelative() bool { return largest(t.Rel) > 0 }

// IsPlain reports whether one absolute number says all that t does.
func (t Tolerance) IsPlain() bool {
	return t.Side == "" && !t.IsRelative() && !slices.ContainsFunc(t.Abs, func(e float64) bool { return e != t.Abs[0] })
}

// LargestAbs returns the largest absolute part.
func (t Tolerance) LargestAbs() float64 { return largest(t.Abs) }

// LeastAbs returns the least absolute part.
func (t Tolerance) LeastAbs() float64 {
	if len(t.Abs) == 0 {
		return 0
	}
	return slices.Min(t.Abs)
}

func largest(list []float64) float64 {
	if len(list) == 0 {
		return 0
	}
	return slices.Max(list)
}

// Band returns the tolerance of one output.
func (t Tolerance) Band(output int) Band {
	of := func(list []float64) float64 {
		if len(list) > 1 {
			return list[output]
		}
		return largest(list)
	}
	return Band{of(t.Abs), of(t.Rel), t.Side}
}

// Validate reports the first way in which t is malformed.
func (t Tolerance) Validate() error {
	if t.Side != "" && t.Side != Below && t.Side != Above {
		return fmt.Errorf("there is no side %.80q: use %q or %q", t.Side, Below, Above)
	}
	for _, e := range t.Abs {
		if !(0 <= e && e <= math.MaxFloat64) {
			return fmt.Errorf("eps is %v, and must be positive and finite", e)
		}
	}
	for _, r := range t.Rel {
		if !(0 <= r && r < 1) {
			return fmt.Errorf("the relative tolerance is %v: give one from 0 to below 1, such as 1e-3", r)
		}
	}
	if len(t.Abs) > 1 && len(t.Rel) > 1 && len(t.Abs) != len(t.Rel) {
		return fmt.Errorf("there are %d absolute tolerances and %d relative ones: give one for all outputs, or one each", len(t.Abs), len(t.Rel))
	}
	if largest(t.Abs) == 0 && largest(t.Rel) == 0 {
		return errors.New("the tolerance is 0: give a positive one, absolute or relative")
	}
	for k := range max(len(t.Abs), len(t.Rel)) {
		if b := t.Band(k); b.Abs == 0 && b.Rel == 0 {
			return fmt.Errorf("the tolerance of output %d is 0: give a positive one, absolute or relative", k+1)
		}
	}
	return nil
}

// Fits reports whether t could be about so many outputs.
func (t Tolerance) Fits(outputs int) error {
	for _, list := range [][]float64{t.Abs, t.Rel} {
		if len(list) > 1 && len(list) != outputs {
			return fmt.Errorf("there are %d tolerances, but the number of outputs is %d: give one for all, or one each", len(list), outputs)
		}
	}
	return nil
}

// Holds reports whether every output's [Band.Used] is one that its band allows.
func (t Tolerance) Holds(used []interval.Interval) bool {
	allowed := Band{Side: t.Side}.Allowed()
	return len(used) > 0 && !slices.ContainsFunc(used, func(u interval.Interval) bool { return !allowed.Encloses(u) })
}

// String writes t as in "0.001,0.01 + 1e-05*abs(target), never above the target".
func (t Tolerance) String() string {
	var parts []string
	if largest(t.Abs) > 0 || !t.IsRelative() {
		parts = append(parts, list(t.Abs))
	}
	if t.IsRelative() {
		parts = append(parts, list(t.Rel)+"*abs(target)")
	}
	return strings.Join(parts, " + ") + map[Side]string{Below: ", never above the target", Above: ", never below the target"}[t.Side]
}

func list(numbers []float64) string {
	texts := make([]string, len(numbers))
	for i, x := range numbers {
		texts[i] = strconv.FormatFloat(x, 'g', -1, 64)
	}
	return strings.Join(texts, ",")
}

// Band is the tolerance of one output. The output minus the target f, in units of the width
// Abs + Rel*|f(x)|, must lie in [Band.Allowed].
type Band struct {
	Abs, Rel float64
	Side     Side
}

// Width encloses Abs + Rel*|f| for every f in an interval.
func (b Band) Width(f interval.Interval) interval.Interval {
	if b.Rel == 0 {
		return interval.Point(b.Abs)
	}
	return f.Abs().Mul(interval.Point(b.Rel)).Shift(b.Abs)
}

// Used encloses an error in units of the band's width, where the target lies in f.
func (b Band) Used(err, f interval.Interval) interval.Interval {
	width := b.Width(f)
	if !(width.Lo > 0) || !err.IsFinite() {
		return interval.Entire()
	}
	return err.Div(width)
}

// Strain is about how far an output y lies from the middle of the band around a target in f, where 1 is an
// edge. It errs low, and is for steering a search.
func (b Band) Strain(y float64, f interval.Interval) float64 {
	width, allowed := b.Width(f).Hi, b.Allowed()
	y -= float64(allowed.Mid() * width)
	if strain := max(f.Lo-y, y-f.Hi) / (allowed.Rad() * width); strain > 0 {
		return strain
	}
	return 0 // also for NaN
}

// Allowed returns [-1,1], or the half of it that is on the band's side.
func (b Band) Allowed() interval.Interval {
	switch b.Side {
	case Below:
		return interval.Interval{Lo: -1}
	case Above:
		return interval.Interval{Hi: 1}
	}
	return interval.Symmetric(1)
}
