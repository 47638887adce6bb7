package interval

import (
	"context"
	"fmt"
	"math"

	"github.com/relu2onnx/relu2onnx/internal/base/queue"
)

// Defaults for the fields of [ExtentOptions] that are not positive. They are
// empirical, and trade time against tightness.
const (
	DefaultOrder    = 6
	defaultMaxCells = 20_000
)

// ExtentOptions says how hard [Extent] tries. The zero value asks for as tight
// an answer as rounding allows.
type ExtentOptions struct {
	// The search ends when each end of the proved range is within
	// max(Abs, Rel * witnessed width) of a witnessed value.
	Abs, Rel float64

	// An end of the proved range that lies within Enough of 0 is not tightened. The search ends at
	// a witnessed value further than TooFar from 0. Zero switches either off.
	Enough, TooFar float64
	// MaxCells limits the number of cells examined.
	MaxCells int

	// Order is that of the Taylor forms. The default suits the error of a close
	// polynomial approximation; for the error of a line, 3 is quicker.
	Order int
}

// A Witness is a point and an enclosure of a function's value there.
type Witness struct {
	At    float64
	Value Interval
}

// An ExtentResult brackets the range of a function from outside and inside.
type ExtentResult struct {
	// Proved encloses the range, whether or not the search converged.
	Proved Interval

	// Min and Max are the points with the least and the greatest value seen. The
	// function gets down to Min.Value.Hi and up to Max.Value.Lo. Their values are
	// Entire if the function was finite at no point tried.
	Min, Max Witness

	// Cells is the number of cells examined.
	Cells int

	// Converged reports whether the tolerance was met.
	Converged bool
}

// Extent brackets the range of f over x, by branch and bound. It bisects the cell
// that decides the looser end of the range, until the tolerance is met, rounding error
// leaves nothing to gain, or the cells run out. The result depends on its arguments
// alone. It fails only if x is not finite or ctx ends.
func Extent(ctx context.Context, f Func, x Interval, opts ExtentOptions) (ExtentResult, error) {
	if !x.IsFinite() || x.Lo > x.Hi {
		return ExtentResult{Proved: Entire()}, fmt.Errorf("interval: cannot search %v: give finite ends, the lower first", x)
	}
	if opts.Order <= 0 {
		opts.Order = DefaultOrder
	}
	if opts.MaxCells <= 0 {
		opts.MaxCells = defaultMaxCells
	}
	s := newSearch(f, x, opts)
	for {
		if err := ctx.Err(); err != nil {
			return ExtentResult{Proved: Entire()}, fmt.Errorf("interval: searching %v: %w", x, err)
		}
		c := s.next()
		if c == nil || s.cells+2 > opts.MaxCells {
			return s.result(), nil
		}
		c.split = true
		lo, hi := c.x.Bisect()
		s.add(lo, c.atLo, c.atMid, c.bounds)
		s.add(hi, c.atMid, c.atHi, c.bounds)
	}
}

// A search holds the cells that cover the interval, once for each end of the range.
type search struct {
	f            Func
	opts         ExtentOptions
	lower, upper *side
	cells        int
}

func newSearch(f Func, x Interval, opts ExtentOptions) *search {
	none := Witness{x.Lo, Entire()}
	s := &search{f: f, opts: opts, lower: newSide(true, none), upper: newSide(false, none)}
	atLo, atHi := valueAt(f, x.Lo), valueAt(f, x.Hi)
	s.observe(x.Lo, atLo)
	s.observe(x.Hi, atHi)
	s.add(x, atLo, atHi, Entire())
	return s
}

func (s *search) observe(t float64, value Interval) {
	s.lower.observe(t, value)
	s.upper.observe(t, value)
}

func (s *search) add(x, atLo, atHi, outer Interval) {
	c := newCell(s.f, x, s.opts.Order, atLo, atHi)
	c.bounds = c.bounds.narrowed(outer)
	s.observe(x.Mid(), c.atMid)
	s.lower.cells.Push(c)
	s.upper.cells.Push(c)
	s.cells++
}

func (s *search) tolerance() float64 {
	width := max(0, AddDown(s.upper.witnessed(), s.lower.witnessed()))
	return max(s.opts.Abs, MulDown(s.opts.Rel, width), 0)
}

// next returns the cell to split, or nil if there is none worth splitting.
func (s *search) next() *cell {
	var choice *cell
	widest := s.tolerance()
	for _, end := range [...]*side{s.upper, s.lower} {
		if s.opts.TooFar > 0 && end.witnessed() > s.opts.TooFar {
			return nil
		}
		if s.opts.Enough > 0 && end.bound() <= s.opts.Enough {
			continue
		}
		if gap := end.gap(); gap > widest && end.improvable() {
			choice, widest = end.top(), gap
		}
	}
	return choice
}

func (s *search) result() ExtentResult {
	return ExtentResult{
		Proved:    Interval{s.lower.top().bounds.Lo, s.upper.top().bounds.Hi},
		Min:       s.lower.best,
		Max:       s.upper.best,
		Cells:     s.cells,
		Converged: max(s.lower.gap(), s.upper.gap()) <= s.tolerance(),
	}
}

// A side seeks the greatest value of f, or of -f if it is negated.
type side struct {
	negated bool
	cells   *queue.Queue[*cell] // by their upper bounds; split ones are dropped when they come first
	best    Witness
}

func newSide(negated bool, best Witness) *side {
	s := &side{negated: negated, best: best}
	s.cells = queue.New(func(a, b *cell) bool { return s.view(a.bounds).Hi > s.view(b.bounds).Hi })
	return s
}

func (s *side) view(y Interval) Interval {
	if s.negated {
		return y.Neg()
	}
	return y
}

func (s *side) witnessed() float64 { return s.view(s.best.Value).Lo }

func (s *side) observe(t float64, value Interval) {
	if value.IsFinite() && s.view(value).Lo > s.witnessed() {
		s.best = Witness{t, value}
	}
}

func (s *side) top() *cell {
	for s.cells.First().split {
		s.cells.Pop()
	}
	return s.cells.First()
}

func (s *side) bound() float64 { return s.view(s.top().bounds).Hi }

func (s *side) gap() float64 { return SubUp(s.bound(), s.witnessed()) }

// improvable reports whether splitting the top cell can gain more than the
// rounding error in one value of the function.
func (s *side) improvable() bool {
	c := s.top()
	if mid := c.x.Mid(); mid == c.x.Lo || mid == c.x.Hi {
		return false
	}
	noise := c.atMid.Width()
	return math.IsInf(noise, 0) || SubDown(s.view(c.bounds).Hi, s.view(c.atMid).Hi) > noise
}
