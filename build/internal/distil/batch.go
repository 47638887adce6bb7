package distil

import (
	"cmp"
	"slices"
)

// batch holds samples along a Z-order curve, on which few hinges switch from one to the next.
type batch struct {
	samples []sample
	runs    []run
}

// runLength is that of all runs but the last. It is empirical.
const runLength = 32

// run holds the points of some samples in a row. They lie close together, so most kinks miss them.
type run struct {
	first, count int
	axes         []column
}

// column holds one coordinate of a run's points.
type column struct {
	least, most float64
	values      [runLength]float64
}

func newBatch(samples []sample) *batch {
	type placed struct {
		place uint64
		index int
	}
	order := make([]placed, len(samples))
	for i, s := range samples {
		order[i] = placed{placeOf(s.point), i}
	}
	slices.SortFunc(order, func(a, b placed) int {
		if a.place == b.place {
			return a.index - b.index
		}
		return cmp.Compare(a.place, b.place)
	})
	b := &batch{samples: make([]sample, len(samples))}
	for i, s := range order {
		b.samples[i] = samples[s.index]
	}
	for near := range slices.Chunk(b.samples, runLength) {
		r := run{len(b.runs) * runLength, len(near), make([]column, len(near[0].point))}
		for a := range r.axes {
			c := &r.axes[a]
			for i, s := range near {
				c.values[i] = s.point[a]
			}
			c.least, c.most = slices.Min(c.values[:r.count]), slices.Max(c.values[:r.count])
		}
		b.runs = append(b.runs, r)
	}
	return b
}

// placeOf returns that of a point along the curve.
func placeOf(point []float64) (place uint64) {
	bits := min(64/len(point), 16)
	for a, x := range point {
		cell := uint64(min(x+1, 1.9999) * float64(int(1)<<(bits-1)))
		for bit := range bits {
			place |= cell >> bit & 1 << ((bit+1)*len(point) - 1 - a)
		}
	}
	return place
}

// reach returns the least and the most that a plane can be on a run. Rounding is monotone, so they hold for its trace.
func (r *run) reach(p plane) (least, most float64) {
	least, most = p[0], p[0]
	for a := range r.axes {
		low, high := float64(p[1+a]*r.axes[a].least), float64(p[1+a]*r.axes[a].most)
		if p[1+a] < 0 {
			low, high = high, low
		}
		least, most = least+low, most+high
	}
	return least, most
}

// trace returns a plane's values on a run, in z.
func (r *run) trace(z *[runLength]float64, p plane) []float64 {
	for i := 0; i < runLength; i += 4 {
		z0, z1, z2, z3 := p[0], p[0], p[0], p[0]
		for a, slope := range p[1:] {
			x := (*[4]float64)(r.axes[a].values[i:])
			z0, z1, z2, z3 = z0+float64(slope*x[0]), z1+float64(slope*x[1]), z2+float64(slope*x[2]), z3+float64(slope*x[3])
		}
		z[i], z[i+1], z[i+2], z[i+3] = z0, z1, z2, z3
	}
	return z[:r.count]
}

// residuals returns the teacher's values less a layer's, by output and sample.
func (b *batch) residuals(l *layer) [][]float64 {
	var z [runLength]float64
	residuals := make([][]float64, len(l.affine))
	for k := range residuals {
		residuals[k] = make([]float64, len(b.samples))
	}
	for _, r := range b.runs {
		for k, p := range l.affine {
			for i, height := range r.trace(&z, p) {
				residuals[k][r.first+i] = b.samples[r.first+i].values[k] - height
			}
		}
		for _, h := range l.hinges {
			if _, most := r.reach(h.plane); most <= 0 {
				continue
			}
			heights := r.trace(&z, h.plane)
			for k, w := range h.weights {
				own := residuals[k][r.first:][:len(heights)]
				for i, height := range heights {
					if height > 0 {
						own[i] -= float64(w * height)
					}
				}
			}
		}
	}
	return residuals
}

// switches calls visit for each sample and plane, in that order, that is on there and not at the sample before, or the reverse.
// All are off before the first sample.
func (b *batch) switches(planes []plane, visit func(sample, plane int)) {
	var z [runLength]float64
	var found [runLength][]int
	isOn := make([]bool, len(planes))
	for _, r := range b.runs {
		for p, plane := range planes {
			if least, most := r.reach(plane); isOn[p] && least > 0 || !isOn[p] && most <= 0 {
				continue
			}
			for i, height := range r.trace(&z, plane) {
				if height > 0 != isOn[p] {
					isOn[p], found[i] = !isOn[p], append(found[i], p)
				}
			}
		}
		for i := range found {
			for _, p := range found[i] {
				visit(r.first+i, p)
			}
			found[i] = found[i][:0]
		}
	}
}
