package curve

import (
	"context"
	"errors"
	"math"
	"slices"
	"sort"

	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// ErrTooRough reports a function with more detail than a [Sketch] may hold.
var ErrTooRough = errors.New("the function has too much detail")

// Sketch is a stand-in for a function that is quick to evaluate: a Taylor polynomial on
// each of a row of panels. Enclosures decide where the panels end, so they crowd around
// every kink and spike, however narrow. It serves fitting, and proves nothing.
type Sketch struct {
	starts []float64
	panels []panel
	kinks  []float64
	rough  []interval.Interval // around each of those
}

type panel struct {
	centre       float64
	coefficients []float64
}

// NewSketch returns a sketch of f on x that is accurate to about the tolerance, or to
// the rounding of f if that is larger.
func NewSketch(ctx context.Context, f interval.Func, x interval.Interval, tolerance float64) (*Sketch, error) {
	const maxPanels = 1 << 16 // empirical: a function that needs more is fitted faster without a sketch
	s := &Sketch{}
	var rough []interval.Interval
	for todo := []interval.Interval{x}; len(todo) > 0; {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if len(s.panels) == maxPanels {
			return nil, ErrTooRough
		}
		span := todo[len(todo)-1]
		todo = todo[:len(todo)-1]
		p, fits, smooth := expand(f, span, tolerance)
		if left, right := span.Bisect(); !fits && !left.IsPoint() && !right.IsPoint() {
			todo = append(todo, right, left)
			continue
		}
		s.starts, s.panels = append(s.starts, span.Lo), append(s.panels, p)
		if last := len(rough) - 1; !smooth && last >= 0 && rough[last].Hi == span.Lo {
			rough[last].Hi = span.Hi
		} else if !smooth {
			rough = append(rough, span)
		}
	}
	s.rough = rough
	for _, span := range rough {
		s.kinks = append(s.kinks, span.Mid())
	}
	return s, nil
}

// expand returns the Taylor polynomial of least degree that fits f on x, if there is
// one, and whether f has a second derivative there.
func expand(f interval.Func, x interval.Interval, tolerance float64) (p panel, fits, smooth bool) {
	const order = 10 // empirical: a higher one gives fewer panels, each dearer to make and to evaluate
	over := f(interval.Variable(x, order))
	known := slices.IndexFunc(over, func(c interval.Interval) bool { return !c.IsFinite() })
	if known < 0 {
		known = len(over)
	}
	at := f(interval.Variable(interval.Point(x.Mid()), max(known-2, 1)))
	// Rounding blurs both the value and the place where it is taken.
	tolerance = max(tolerance, at[0].Width())
	if at[1].IsFinite() {
		tolerance = max(tolerance, at[1].Mag()*x.Mig()*0x1p-53)
	}
	p.centre = x.Mid()
	for k, power := 0, 1.0; k < known; k, power = k+1, power*x.Rad() {
		if over[k].Rad()*power <= tolerance {
			p.coefficients = append(p.coefficients, over[k].Mid())
			return p, true, known > 2
		}
		if k < len(at) {
			p.coefficients = append(p.coefficients, at[k].Mid())
		}
	}
	p.coefficients = []float64{at[0].Mid()}
	return p, false, known > 2
}

// At returns the sketch's value at x.
func (s *Sketch) At(x float64) float64 { return s.panels[s.find(x)].at(x) }

// Sample returns the sketch's values at the [Nodes] of the cell from lo to hi.
func (s *Sketch) Sample(lo, hi float64) (y Samples) {
	i := s.find(lo)
	for j, node := range Nodes {
		x := min(math.FMA((node+1)/2, hi-lo, lo), hi)
		for i+1 < len(s.starts) && s.starts[i+1] <= x {
			i++
		}
		y[j] = s.panels[i].at(x)
	}
	return y
}

func (s *Sketch) find(x float64) int {
	return max(sort.Search(len(s.starts), func(i int) bool { return s.starts[i] > x })-1, 0)
}

func (p panel) at(x float64) float64 {
	t, sum := x-p.centre, 0.0
	for i := len(p.coefficients) - 1; i >= 0; i-- {
		sum = math.FMA(sum, t, p.coefficients[i])
	}
	return sum
}

// Joints returns the ends of panels strictly between lo and hi. Samples that include
// them miss no detail of the function.
func (s *Sketch) Joints(lo, hi float64) []float64 { return between(s.starts, lo, hi) }

// Kinks returns the places strictly between lo and hi near which the function may lack
// a second derivative.
func (s *Sketch) Kinks(lo, hi float64) []float64 { return between(s.kinks, lo, hi) }

func between(sorted []float64, lo, hi float64) []float64 {
	first, found := slices.BinarySearch(sorted, lo)
	if found {
		first++
	}
	end, _ := slices.BinarySearch(sorted, hi)
	return sorted[first:max(first, end)]
}
