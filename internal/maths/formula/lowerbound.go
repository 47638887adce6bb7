package formula

import (
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// An objective is f or -f, for a program with one output f that is known to be
// defined. Lower bounds on the two enclose f.
type objective struct {
	f      *meanValues
	negate bool
	sharp  bool // slopes get the help of higher derivatives, which take several times as long
}

// signed turns an enclosure for f into one for the objective, and back.
func (o objective) signed(a interval.Interval) interval.Interval {
	if o.negate {
		return a.Neg()
	}
	return a
}

// lowerBound bounds the objective on cell, by the monotonicity test and the mean value form. It also
// returns a face of cell on which the objective takes its least value, and its value at a point of that.
func (o objective) lowerBound(cell Box) (bound float64, face Box, sample interval.Interval) {
	f, out := o.f, o.f.outputs[0]
	face = slices.Clone(cell)
	// Where the objective is monotonic in a variable, its least value is at one
	// end. Fixing that variable narrows the other slopes, so go round again.
	for free, before := f.freeSides(face), -1; free != before; free, before = f.freeSides(face), free {
		if free == 0 {
			sample = o.signed(f.valueAt(face))
			return sample.Lo, face, sample
		}
		f.enclose(face)
		gradient := f.gradient(out)
		for k, i := range f.axes {
			const maxFree = 3 // empirical: with more, the faces are too wide for higher derivatives to help
			if slope := gradient[k]; slope.Lo < 0 && slope.Hi > 0 && slope.IsFinite() && free <= maxFree && o.sharp {
				gradient[k] = slope.Meet(f.sharpSlope(face, i))
			}
			if slope := o.signed(gradient[k]); slope.Lo >= 0 {
				face[i].Hi = face[i].Lo
			} else if slope.Hi <= 0 {
				face[i].Lo = face[i].Hi
			}
		}
	}
	value := f.values[out].Meet(f.form(f.middle[out], f.gradient(out)))
	return o.signed(value).Lo, face, o.signed(f.middle[out])
}

// freeSides counts the variables that occur, and whose sides are no points.
func (p *Program) freeSides(cell Box) (count int) {
	for _, i := range p.used {
		if !cell[i].IsPoint() {
			count++
		}
	}
	return count
}

// sharpSlope encloses the partial derivative of the only output in variable i on a cell, by way of higher ones.
func (p *Program) sharpSlope(cell Box, i int) interval.Interval {
	const order = 4 // empirical: it settles zeros of up to this multiplicity

	// The Taylor coefficient c_k has the derivative (k+1)*c_(k+1). So if that
	// exists on the cell, whose side runs from lo to hi,
	//
	//	c_k(x) ∈ c_k(lo) + (k+1) * c_(k+1) * [0, hi-lo],
	//
	// and likewise from hi. At a multiple zero on a face, as x^2-x^3 has at 0,
	// this passes the sign of a high coefficient down to the slope.
	side, face := cell[i], slices.Clone(cell)
	inside := p.along(cell, i, order)
	face[i] = interval.Point(side.Lo)
	atLo := p.along(face, i, order-1)
	face[i] = interval.Point(side.Hi)
	atHi := p.along(face, i, order-1)
	reach := interval.Interval{Hi: side.Width()}
	for k := order - 1; k >= 1; k-- {
		if inside[k+1].IsFinite() {
			change := inside[k+1].Scale(float64(k + 1)).Mul(reach)
			inside[k] = inside[k].Meet(atLo[k].Add(change).Meet(atHi[k].Sub(change)))
		}
	}
	return inside[1]
}

// cost measures the work of one call of lowerBound.
func (p *Program) cost() int { return 1 + len(p.tape)*len(p.used) }
