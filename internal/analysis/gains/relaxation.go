package gains

import (
	"math"

	"github.com/relu2onnx/relu2onnx/internal/analysis/program"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/internal/maths/polyline"
)

// relaxation is a linear relaxation of a function on an interval: at z it lies in values, and in intercept + slope z.
type relaxation struct {
	slope     float64
	intercept factor
	values    interval.Interval
}

// relaxations enclose a function, and then its derivative wherever it has one.
type relaxations [2]relaxation

// span is the interval from first*2^scale to end*2^scale, for one function.
type span struct {
	function   *program.Function
	scale      int
	first, end int64
}

// tile encloses a function and its first two derivatives on an interval, and the first two
// of those at its middle.
type tile struct {
	middle  float64
	offsets interval.Interval // from the middle
	over    [3]interval.Interval
	at      [2]interval.Interval
}

// relaxationCache remembers relaxations, since a series costs as much as a hundred weights. Intervals are
// rounded outward to a grid, so no answer depends on the earlier questions.
type relaxationCache struct {
	relaxations map[span]*relaxations
	tiles       map[span]*tile
	latest      relaxations // one that is not kept
}

// farthestArgument is the size past which nothing is known of a function.
const farthestArgument = 0x1p500

var unknown = relaxation{intercept: factor{doubt: math.Inf(1)}, values: interval.Entire()}

// enclose returns the relaxations of a function on z, from tiles no finer than 2^finest. They last
// until the next call.
func (c *relaxationCache) enclose(f *program.Function, z interval.Interval, finest int) *relaxations {
	const capacity = 1 << 17
	if z.Mag() > farthestArgument {
		return &relaxations{unknown, unknown}
	}
	if f.Line != nil {
		c.latest = relaxLine(f.Line, z)
		return &c.latest
	}
	if c.relaxations == nil || len(c.relaxations)+len(c.tiles) > capacity {
		c.relaxations, c.tiles = map[span]*relaxations{}, map[span]*tile{}
	}
	// That makes 8 to 17 tiles, whose ends are floats.
	finest = max(finest, interval.ExponentAbove(z.Mag())-40)
	scale := max(interval.ExponentAbove(z.Width())-4, finest)
	steps := z.Ldexp(-scale)
	key := span{f, scale, int64(math.Floor(steps.Lo)), int64(math.Floor(steps.Hi)) + 1}
	found := c.relaxations[key]
	if found == nil {
		tiles := make([]*tile, key.end-key.first)
		for i := range tiles {
			tiles[i] = c.tile(span{f, scale, key.first + int64(i), key.first + int64(i) + 1})
		}
		found = &relaxations{fit(tiles, 0), fit(tiles, 1)}
		c.relaxations[key] = found
	}
	if !found[0].values.IsFinite() { // the rounding may have reached a pole, as it does beside a small variance
		if tiles, ok := c.boundedTiles(nil, key, z, finest); ok {
			c.latest = relaxations{fit(tiles, 0), fit(tiles, 1)}
			return &c.latest
		}
	}
	return found
}

// boundedTiles appends tiles that cover the part of z in a span, and on which the function is bounded. It halves
// them as needed, and gives up at the finest scale.
func (c *relaxationCache) boundedTiles(tiles []*tile, s span, z interval.Interval, finest int) (_ []*tile, ok bool) {
	for k := s.first; k < s.end; k++ {
		if math.Ldexp(float64(k+1), s.scale) < z.Lo || math.Ldexp(float64(k), s.scale) > z.Hi {
			continue
		}
		if t := c.tile(span{s.function, s.scale, k, k + 1}); t.over[0].IsFinite() {
			tiles = append(tiles, t)
		} else if s.scale <= finest {
			return nil, false
		} else if tiles, ok = c.boundedTiles(tiles, span{s.function, s.scale - 1, 2 * k, 2*k + 2}, z, finest); !ok {
			return nil, false
		}
	}
	return tiles, true
}

// relaxLine needs no tiles. Less any straight line, a broken line is extreme at an end or a knot.
func relaxLine(l *polyline.Line, z interval.Interval) relaxations {
	slopes, first, last := l.Slope(z), l.At(z.Lo), l.At(z.Hi)
	r := relaxation{slope: slopes.Mid(), values: first.Hull(last)}
	if chord := (last.Mid() - first.Mid()) / z.Width(); slopes.Contains(chord) {
		r.slope = chord
	}
	intercept := first.Sub(interval.Point(z.Lo).Scale(r.slope)).Hull(last.Sub(interval.Point(z.Hi).Scale(r.slope)))
	for i, knot := range l.Knots {
		if knot.Hi >= z.Lo && knot.Lo <= z.Hi {
			intercept, r.values = intercept.Hull(l.Values[i].Sub(knot.Scale(r.slope))), r.values.Hull(l.Values[i])
		}
	}
	r.intercept = factorOf(intercept)
	return relaxations{r, {intercept: factorOf(slopes), values: slopes}}
}

func (c *relaxationCache) tile(s span) *tile {
	if t := c.tiles[s]; t != nil {
		return t
	}
	x := interval.Interval{Lo: float64(s.first), Hi: float64(s.end)}.Ldexp(s.scale)
	all := interval.Entire()
	t := &tile{x.Mid(), x.Shift(-x.Mid()), [3]interval.Interval{all, all, all}, [2]interval.Interval{all, all}}
	c.tiles[s] = t
	if !s.function.IsDefined(x) {
		return t
	}
	f := s.function.Series
	over := f(interval.Variable(x, 2))
	t.at, t.over[2] = [2]interval.Interval(f(interval.Variable(interval.Point(t.middle), 1))), over[2].Scale(2)
	for k := 1; k >= 0; k-- { // the mean value theorem
		t.over[k] = over[k].Meet(t.at[k].Add(t.over[k+1].Mul(t.offsets)))
	}
	return t
}

// fit encloses the derivative g of the given order, 0 or 1. Any slope b is valid: on a tile with
// middle m, by the mean value theorem,
//
//	g(z) - b z  lies in  g(m) - b m + (g' - b)(z - m).
func fit(tiles []*tile, order int) relaxation {
	first, last := tiles[0], tiles[len(tiles)-1]
	l := relaxation{slope: (last.at[order].Mid() - first.at[order].Mid()) / (last.middle - first.middle), values: first.over[order]}
	if len(tiles) == 1 {
		l.slope = first.over[order+1].Mid()
	}
	if !(math.Abs(l.slope) < 0x1p500) {
		l.slope = 0
	}
	var intercept interval.Interval
	for i, t := range tiles {
		rest := t.over[order].Sub(t.offsets.Scale(l.slope)).Meet(t.at[order].Add(t.over[order+1].Shift(-l.slope).Mul(t.offsets)))
		if rest = rest.Sub(interval.Point(t.middle).Scale(l.slope)); i == 0 {
			intercept = rest
		}
		intercept, l.values = intercept.Hull(rest), l.values.Hull(t.over[order])
	}
	l.intercept = factorOf(intercept)
	return l
}
