package proof

import (
	"math"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// enclose returns a Taylor model of a form on the cell, by backward substitution.
//
// It removes the nodes from last to first. What the form makes of a node z is replaced by
// a parabola in z and a remainder. The parabola's linear term expands into the nodes that
// z reads, and its square likewise if z reads only one (see [reducer.foldSquare]).
//
// In a squaring chain, the last row of hinges is close to a parabola, and its square
// cancels the kinks of the fold before it, and so on up the chain. The whole chain then
// costs one remainder, that of its last row, however many pieces it has. Nothing is
// assumed about the weights: where kinks do not cancel, they add to the remainder.
//
// A shallow enclosure stops at the nodes that have models. It is looser where their remainders would cancel.
func (r *reducer) enclose(form node, shallow bool) *taylorModel {
	m := r.basis.newModel()
	r.reset(form.bias)
	for _, e := range form.edges {
		r.addEdge(e, 1)
	}
	if len(form.edges) > 0 && form.edges[len(form.edges)-1].from >= r.inputs {
		r.work += int64(len(r.done) / skipsPerWork)
		for _, id := range slices.Backward(r.done) {
			if r.parts[id].used {
				r.eliminate(m, id, shallow)
			}
		}
	}
	for _, id := range r.touched {
		if id < r.inputs {
			r.addInput(m, id)
		}
	}
	m.terms[0] = r.add(m.terms[0], r.bias, 1)
	m.noise = interval.AddUp(m.noise, r.loss)
	r.work += int64(len(m.terms) / 2)
	m.rest = m.rest.Widen(r.loss)
	if !m.rest.IsFinite() {
		clear(m.terms)
		m.rest = interval.Entire()
	}
	return m
}

// smooth replaces the kinks of a part by a parabola, and adds what is left to the model.
func (r *reducer) smooth(m *taylorModel, id int) *part {
	p, z := r.settle(id), &r.states[id]
	if len(p.kinks) > 0 {
		fit := z.fit(r.follow(edge{anchor: z.mid, kinks: p.kinks}, z.span))
		p.slope = r.add(p.slope, fit.slope, z.rad)
		if fit.curve != 0 {
			p.curve = r.add(p.curve, fit.curve, z.squareRange().Hi)
		}
		m.rest = m.rest.Add(fit.rest)
		r.work += workPerFit * int64(len(r.pieces))
	}
	return p
}

func (r *reducer) eliminate(m *taylorModel, id int, shallow bool) {
	p, z := r.smooth(m, id), &r.states[id]
	if shallow && z.model != nil {
		r.addModel(m, z.model, p.slope)
		r.bias = r.addProduct(r.bias, -p.slope, z.mid, 1)
	} else {
		r.expand(z, p.slope)
	}
	if p.curve == 0 {
		return
	}
	sq := r.squareOf(z)
	r.addModel(m, &sq.taylorModel, p.curve)
	if sq.line != nil {
		r.addEdge(*sq.line, p.curve)
		if y := &r.states[sq.line.from]; z.form.spacing > 0 && sq.curve > 0 {
			y.form.spacing = z.form.spacing / math.Sqrt(sq.curve)
		}
		source, size := r.part(sq.line.from), r.states[sq.line.from].squareRange().Hi
		source.curve = r.addProduct(source.curve, sq.curve, p.curve, size)
	}
}

// addModel adds a multiple of another model to m.
func (r *reducer) addModel(m, other *taylorModel, factor float64) {
	m.rest = m.rest.Add(other.rest.Scale(factor))
	for i, c := range other.terms {
		if c != 0 {
			m.terms[i] = r.addProduct(m.terms[i], c, factor, 1)
		}
	}
	r.work += int64(len(other.terms))
}

// addInput moves a part into the model, whose variable is (x - mid)/rad.
func (r *reducer) addInput(m *taylorModel, id int) {
	p, x := r.smooth(m, id), &r.states[id]
	m.terms[1+id] = r.addProduct(m.terms[1+id], p.slope, x.rad, 1)
	if r.basis.degree < 2 {
		m.rest = m.rest.Add(x.squareRange().Scale(p.curve))
	} else if i := r.basis.squares[id]; p.curve != 0 {
		m.terms[i] = r.addProduct(m.terms[i], r.mul(p.curve, x.rad, x.rad), x.rad, 1)
	}
}

// square encloses (z - mid)^2 for a node z: as a model, plus, if z reads only a node y,
// curve*(y - mid)^2 and a broken line of y.
type square struct {
	taylorModel
	curve float64
	line  *edge
}

func (z *state) squareRange() interval.Interval {
	return interval.Interval{Hi: interval.MulUp(z.rad, z.rad)}
}

func (r *reducer) squareOf(z *state) *square {
	if z.square != nil {
		return z.square
	}
	switch {
	case len(z.form.edges) == 1:
		z.square = r.foldSquare(z)
	case z.model != nil:
		z.square = &square{taylorModel: r.basis.square(z.model, z.mid)}
		r.work += int64(len(r.basis.products))
	}
	if plain := z.squareRange(); z.square == nil || !(z.square.rest.Width() < plain.Hi) {
		z.square = &square{taylorModel: taylorModel{rest: plain}}
	}
	return z.square
}

// foldSquare squares a broken line f of one node y. If every slope of f is s or -s, then
// f^2 - s^2 y^2 is again a broken line, with the same knots. In general that difference
// exceeds its chord over a piece from a to b, of slope s_i, by
//
//	(s_i^2 - s^2) (y - a) (y - b),   where  -(b - a)^2/4 <= (y - a) (y - b) <= 0.
//
// The chords are found in floats, and then their distance to the truth is enclosed.
func (r *reducer) foldSquare(z *state) *square {
	e := z.form.edges[0]
	y, shift := &r.states[e.from], offset(z.form.bias, z.mid)
	pieces := r.follow(e, y.span)
	longest := pieces[0]
	for _, p := range pieces {
		if p.to-p.from > longest.to-longest.from {
			longest = p
		}
	}
	sq := &square{curve: longest.slope.Sqr().Lo, line: &edge{from: e.from, anchor: y.mid}}
	var before float64
	for i, p := range pieces {
		ends := p.start.Add(p.end).Add(shift.Scale(2)).Mid()
		chord := float64(p.slope.Mid()*ends) - float64(sq.curve*((p.from-y.mid)+(p.to-y.mid)))
		if i == 0 {
			sq.line.slope = chord
		} else {
			sq.line.kinks = append(sq.line.kinks, kink{knot: p.from, weight: chord - before})
		}
		before = chord
	}
	r.spare = sq.line.trace(r.spare[:0], y.span)
	miss := func(at float64, f, chord interval.Interval) interval.Interval {
		return f.Add(shift).Sqr().Sub(offset(at, y.mid).Sqr().Scale(sq.curve)).Sub(chord)
	}
	sq.rest = miss(pieces[0].from, pieces[0].start, r.spare[0].start)
	start := sq.rest
	for i, p := range pieces {
		end := miss(p.to, p.end, r.spare[i].end)
		sag := p.slope.Sqr().Shift(-sq.curve).Mul(interval.Interval{Lo: -p.bulge()})
		sq.rest, start = sq.rest.Hull(start.Hull(end).Add(sag)), end
	}
	r.work += workPerSquare * int64(len(pieces))
	return sq
}
