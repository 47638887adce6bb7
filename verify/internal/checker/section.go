package checker

import (
	"math"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/network"
	"github.com/relu2onnx/relu2onnx/verify/proof"
)

// A table may divide its square by a broken line W, whose neuron then stands in for every bias of the
// square. Package proof would follow such a square piece by piece. But relu commutes with a positive factor,
// so a block of x, divided by any positive w = 1 + tilt (x - start), is again a block: its section, of
//
//	s = (x - start)/w,   since   1/w = 1 - tilt s.
//
// Where W is a multiple of w, its neuron is a constant there, and the square an ordinary one. Which neuron is
// taken for W, and where its pieces end, only steers the work.

// findDivisor returns the row of a block of one input that most rows without a bias read, if they are many.
func (b *block) findDivisor() (row int, ok bool) {
	readers := make([]int, 1+len(b.rows))
	for _, r := range b.rows {
		for _, t := range r.Terms {
			if r.Bias == 0 && t.Input > 0 {
				readers[t.Input]++
			}
		}
	}
	most := slices.Max(readers)
	return slices.Index(readers, most) - 1, most >= manyDividends
}

// missBySections is [block.miss] for a block of one input that has a divisor. It is infinite if there is none.
func (b *block) missBySections(f target, box interval.Interval) float64 {
	divisor, ok := b.findDivisor()
	if !ok {
		return math.Inf(1)
	}
	worst := 0.0
	for start := box.Lo; worst <= 2*b.goal(); {
		end, tilt := b.straightFrom(divisor, start, box)
		worst = max(worst, b.missOnPiece(f, divisor, interval.Interval{Lo: start, Hi: end}, tilt, sectionHalvings))
		if start = end; end == box.Hi {
			return worst
		}
	}
	return math.Inf(1)
}

// straightFrom returns about where the rows in layers before the divisor's next bend, and the divisor's
// slope over its value.
func (b *block) straightFrom(divisor int, start float64, box interval.Interval) (end, tilt float64) {
	type tangent struct {
		value, slope float64
		layer        int
	}
	x := max(math.FMA(shortestPiece, box.Width(), start), math.Nextafter(start, box.Hi))
	sums := []tangent{{x, 1, 0}}
	for _, r := range b.rows[:divisor+1] {
		sum := tangent{value: r.Bias}
		for _, t := range r.Terms {
			from := sums[t.Input]
			if sum.layer = max(sum.layer, from.layer+1); t.Input == 0 || from.value > 0 {
				sum.value, sum.slope = math.FMA(t.Weight, from.value, sum.value), math.FMA(t.Weight, from.slope, sum.slope)
			}
		}
		sums = append(sums, sum)
	}
	w, end := sums[divisor+1], box.Hi
	for _, sum := range sums[1:] {
		if zero := x - sum.value/sum.slope; sum.layer < w.layer && zero > x {
			end = min(end, zero)
		}
	}
	return end, w.slope / math.FMA(w.slope, start-x, w.value)
}

// missOnPiece bounds the miss as w times that of the section. That is loose by as much as w varies, so the
// piece may be halved.
func (b *block) missOnPiece(f target, divisor int, x interval.Interval, tilt float64, halvings int) float64 {
	length := interval.Point(x.Hi).Shift(-x.Lo)
	last := length.Scale(tilt).Shift(1)
	w := last.Hull(interval.Point(1))
	if !(w.Lo > 0 && w.IsFinite()) || !b.spend(len(b.rows)) {
		return math.Inf(1)
	}
	box := formula.Box{{Hi: length.Div(last).Hi}} // s rises with x
	section, err := b.section(b.rows, divisor, x.Lo, tilt, box)
	if err != nil {
		return math.Inf(1)
	}
	divided := target{inputs: 1, args: []argument{{scale: 1}}, of: func(s ...interval.Series) interval.Series {
		inverse := s[0].Scale(interval.Point(-tilt)).Shift(interval.Point(1))
		return f.Series([]interval.Series{s[0].Div(inverse).Shift(interval.Point(x.Lo))})[0].Mul(inverse)
	}}
	bound, err := b.search(section, divided, box, max(float64(b.goal()/w.Hi*(1-0x1p-40))-section.Residue, 0))
	miss, middle := interval.MulUp(interval.AddUp(bound, section.Residue), w.Hi), x.Mid()
	switch {
	case err != nil:
		return math.Inf(1)
	case miss <= b.goal() || halvings == 0 || bound*w.Lo > sectionExcess*b.goal():
		return miss
	}
	return min(miss, max(
		b.missOnPiece(f, divisor, interval.Interval{Lo: x.Lo, Hi: middle}, tilt, halvings-1),
		b.missOnPiece(f, divisor, interval.Interval{Lo: middle, Hi: x.Hi}, tilt/math.FMA(tilt, middle-x.Lo, 1), halvings-1)))
}

// straight says that a value of a section lies in slope*s + constant.
type straight struct{ slope, constant interval.Interval }

func (l straight) plus(weight float64, m straight) straight {
	return straight{l.slope.Add(m.slope.Scale(weight)), l.constant.Add(m.constant.Scale(weight))}
}

// section analyses the Terms and Bias of some rows in exact arithmetic over w. A row's a x + c becomes
// a s + (a start + c)(1 - tilt s). Neurons that are straight there are put into the rows that read them, and the
// divisor into their biases. What no float holds goes into the residues, so the true section is within the
// analysis's Residue of its G.
func (b *block) section(rows []proof.Row, divisor int, start, tilt float64, box formula.Box) (*proof.Analysis, error) {
	section := proof.Block{Type: network.Float64, Box: box, Gentle: math.MaxFloat64}
	one := straight{interval.Point(-tilt), interval.Point(1)}
	lines := append(make([]straight, 0, 1+len(rows)), straight{slope: interval.Point(1)}.plus(start, one))
	kept := make([]int, 1+len(rows)) // by value: its index in the section, or 0 if it is straight
	for i, r := range rows {
		sum, size := straight{}.plus(r.Bias, one), math.Abs(r.Bias)
		var terms []network.Term
		for _, t := range r.Terms {
			if kept[t.Input] > 0 {
				terms = append(terms, network.Term{Input: kept[t.Input], Weight: t.Weight})
			} else if line := lines[t.Input]; line != (straight{}) {
				sum, size = sum.plus(t.Weight, line), math.FMA(math.Abs(t.Weight), line.constant.Mag(), size)
			}
		}
		span, sliver := box[0].Mul(sum.slope).Add(sum.constant), 0.0
		if i <= divisor { // a piece ends only about where these bend
			sliver = float64(sliverShare * size)
		}
		switch isStraight := terms == nil && i < len(rows)-1; {
		case isStraight && (i == divisor || span.Hi <= sliver):
			sum = straight{constant: span.Relu()}
		case isStraight && -span.Lo <= sliver: // relu(y) = y + relu(-y)
			sum.constant = sum.constant.Add(span.Neg().Relu())
		default:
			row := proof.Row{Terms: terms, Bias: sum.constant.Mid(), Residue: interval.AddProductUp(sum.constant.Rad(), sum.slope.Rad(), box[0].Mag())}
			if slope := sum.slope.Mid(); slope != 0 {
				row.Terms = slices.Insert(terms, 0, network.Term{Weight: slope})
			}
			section.Rows = append(section.Rows, row)
			kept[1+i] = len(section.Rows)
		}
		lines = append(lines, sum)
	}
	return b.analysisOf(&section, math.MaxFloat64)
}
