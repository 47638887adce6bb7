package proof

import (
	"math"

	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/network"
)

// runValue is what a runtime may make of a row.
type runValue struct {
	values interval.Interval
	// A copy is exactly the multiple of its unit that it stands for, or both lie in [0, underflow].
	underflow float64
	folds     bool // see [rowRun.foldsExactly]
}

// rowRun is one row as a runtime meets it.
type rowRun struct {
	Row
	dtype   network.Type
	tally   network.Tally
	sum     interval.Interval // of the values that it reads, without the residue
	brought float64           // what the underflow of those values adds to it
	shifts  bool              // it is plain, and every weight is a power of two or its negative
	folds   bool
}

// readRow reads a row, given all the values before it.
func (c *circuit) readRow(row Row, inputs []runValue) rowRun {
	r := rowRun{Row: row, dtype: c.dtype, tally: network.NewTally(c.dtype, row.Bias), sum: interval.Point(row.Bias), shifts: row.isPlain()}
	if row.Outside != nil {
		r.tally = *row.Outside
	}
	for _, term := range row.Terms {
		source, w := &inputs[term.Input], term.Weight
		if row.Outside == nil || term.Input >= c.inputs {
			r.tally.Add(w, source.values)
		}
		r.sum = r.sum.Add(source.values.Scale(w))
		if source.underflow > 0 {
			r.brought = interval.AddProductUp(r.brought, math.Abs(w), source.underflow)
		}
		r.shifts = r.shifts && isPowerOfTwo(math.Abs(w))
	}
	r.folds = r.foldsExactly(c, inputs)
	return r
}

// copy bounds a row that scales one unit by a power of two, in one term or in two equal ones.
//
// If a term w x is not exact, then x is not, or x or w x underflows. In each case the term and
// its exact value are at most w max(underflow of x, tiny), or tiny. The other term has the same
// exact value. Those limits are powers of two, so rounding cannot carry the sum past them.
func (r *rowRun) copy(inputs []runValue) runValue {
	tiny, limit := r.dtype.Tiny(), 0.0
	for _, term := range r.Terms {
		limit = max(limit, interval.MulUp(term.Weight, max(inputs[term.Input].underflow, tiny)), tiny)
	}
	limit = interval.MulUp(limit, float64(len(r.Terms)))
	return runValue{values: r.sum.Widen(limit).Relu(), underflow: limit}
}

// round returns the values of a row whose terms and bias add up to a number in the given interval,
// and the bound on its disturbance. The residue is part of that, as relu does not enlarge it.
func (r *rowRun) round(sum interval.Interval, hidden, computed bool) (interval.Interval, float64) {
	sum = sum.Widen(r.Residue)
	own, rest := 0.0, interval.AddUp(r.brought, r.Residue)
	switch {
	case !hidden && computed:
		own = r.rounding(sum.Mag())
		fallthrough
	case !hidden:
		return sum.Widen(own), interval.AddUp(own, rest)
	case r.folds || r.subtractsExactly():
		own = r.tally.Underflow()
	default:
		own = r.rounding(max(sum.Hi, 0))
	}
	if interval.AddUp(sum.Hi, own) <= 0 { // the relu erases the error
		own, rest = 0, r.brought
	}
	return sum.Widen(own).Relu(), interval.AddUp(own, rest)
}

// rounding is [network.Tally.Rounding] with less to spare, so that it stays below the figure of a
// builder that has added up the same errors in another order.
//
// The tally charges each operation 1 + 2^-9 half ulps. Rounding first to ten more digits makes
// that 1 + 2^-10 at most, which is less than 1 - 2^-11 times as much.
func (r *rowRun) rounding(result float64) float64 {
	whole, underflow := r.tally.Rounding(result), r.tally.Underflow()
	return min(whole, interval.AddProductUp(underflow, 1-0x1p-11, interval.SubUp(whole, underflow)))
}

// subtractsExactly reports whether the row is v - b, for a float v and a multiple b >= 0 of
// the spacing of floats at v. A positive result is then a smaller multiple of that spacing,
// which is a float, and relu erases any other.
func (r *rowRun) subtractsExactly() bool {
	if len(r.Terms) != 1 || !r.shifts || r.Bias > 0 {
		return false
	}
	_, exponent := math.Frexp(interval.SubUp(r.sum.Hi, r.Bias))
	multiple := math.Ldexp(r.Bias, r.dtype.Precision()-exponent)
	return multiple <= -1 && multiple == math.Floor(multiple)
}
