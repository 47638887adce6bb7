package distil

import (
	"math"
	"slices"

	"github.com/relu2onnx/relu2onnx/build/internal/dense"
)

// loss is the sum over samples and outputs of (residual/unit)^(2^squarings). The higher the power, the
// nearer it is to the largest residual.
type loss struct {
	squarings int
	unit      float64
}

func (f loss) of(residuals [][]float64) (sum float64) {
	for _, column := range residuals {
		for _, r := range column {
			r /= f.unit
			for range f.squarings {
				r = float64(r * r)
			}
			sum += r
		}
	}
	return sum
}

// weight returns a residual's weight in Newton's method, which is (r/unit)^(2^squarings - 2).
func (f loss) weight(r float64) float64 {
	r, weight := r/f.unit, 1.0
	for range f.squarings - 1 {
		r *= r
		weight *= r
	}
	return weight
}

// direction is one in which a layer can move. Where a hinge is on, it adds a multiple of a plane to each output.
// The hinge after the last stands for the affine part, which is always on.
type direction struct {
	hinge     int
	multiples []float64
	plane     plane
	output    int // whose weight it changes, or -1 if it moves the hinge's kink
}

// directions returns all of a layer's. A hinge's steepest slope stays, as its weights set its scale.
func (l *layer) directions() (all []direction) {
	outputs, size := len(l.affine), len(l.affine[0])
	for k := range outputs {
		for j := range size {
			all = append(all, direction{len(l.hinges), unit(outputs, k), unit(size, j), k})
		}
	}
	for i, h := range l.hinges {
		for k := range outputs {
			all = append(all, direction{i, unit(outputs, k), h.plane, k})
		}
		steepest := dense.Largest(h.plane[1:])
		fixed := 1 + slices.IndexFunc(h.plane[1:], func(s float64) bool { return math.Abs(s) == steepest })
		for j := range size {
			if j != fixed {
				all = append(all, direction{i, h.weights, unit(size, j), -1})
			}
		}
	}
	return all
}

func unit(size, i int) []float64 {
	u := make([]float64, size)
	u[i] = 1
	return u
}

// moved returns the layer after steps in its directions.
func (l *layer) moved(directions []direction, steps []float64, length float64) *layer {
	m := l.clone()
	for i, d := range directions {
		switch step := float64(length * steps[i]); {
		case d.hinge == len(l.hinges):
			dense.AddMultiple(m.affine[d.output], step, d.plane)
		case d.output >= 0:
			m.hinges[d.hinge].weights[d.output] += step
		default:
			dense.AddMultiple(m.hinges[d.hinge].plane, step, d.plane)
		}
	}
	m.tidy()
	return m
}

// moments holds weighted sums over samples, with x for a point that has a 1 before its coordinates.
type moments struct {
	size   int       // of x
	planes int       // with the last, which is always on
	pairs  []float64 // by two planes: the lower half of x x', where both are on
	pulls  []float64 // by plane and output: the residual times x, where the plane is on
	total  float64   // of the weights
	work   int64
}

// measure returns the moments for some planes.
//
// A sum over the samples at which two planes are on is that of running sums, taken with opposite signs
// where such a stretch starts and ends. So the work follows the switches, which are few.
func (b *batch) measure(planes []plane, residuals [][]float64, f loss) *moments {
	// The weight of a small residual is raised, lest a step make it a large one. It is empirical.
	const minWeight = 1.0 / 4
	size, count := len(b.samples[0].point)+1, len(b.samples)
	half, pulled := size*(size+1)/2, len(residuals)*size
	m := &moments{size: size, planes: len(planes) + 1}
	m.pairs, m.pulls = make([]float64, m.planes*m.planes*half), make([]float64, m.planes*pulled)

	for _, column := range residuals {
		for _, r := range column {
			m.total += f.weight(r)
		}
	}
	floor, slowness := minWeight*m.total/float64(count*len(residuals)), float64(int(1)<<f.squarings-1)

	running, x, signed := make([]float64, half+pulled), unit(size, 0), make([]float64, half)
	take := func(i int) {
		copy(x[1:], b.samples[i].point)
		weight := floor
		for k, column := range residuals {
			own := f.weight(column[i])
			weight = max(weight, own)
			dense.AddMultiple(running[half+k*size:], own*column[i]/slowness, x)
		}
		for j := range x {
			dense.AddMultiple(running[j*(j+1)/2:], weight*x[j], x[:j+1])
		}
	}
	var on []int
	taken := 0
	turn := func(sample, p int) {
		for ; taken < sample; taken++ {
			take(taken)
		}
		sign := 1.0
		at := slices.Index(on, p)
		if at < 0 {
			sign, on = -1, append(on, p)
		}
		for j := range signed {
			signed[j] = sign * running[j]
		}
		addToEach(m.pairs[p*m.planes*half:], on, signed)
		dense.AddMultiple(m.pulls[p*pulled:], sign, running[half:])
		if m.work += int64(len(on) * (half + 2)); at >= 0 {
			on[at] = on[len(on)-1]
			on = on[:len(on)-1]
		}
	}
	turn(0, len(planes))
	b.switches(planes, turn)
	turn(count, len(planes))
	for _, p := range slices.Sorted(slices.Values(on)) {
		turn(count, p)
	}
	return m
}

// addToEach adds v to some rows of a matrix. Three entries at a time stay in registers.
func addToEach(matrix []float64, rows []int, v []float64) {
	j, width := 0, len(v)
	for ; j+3 <= width; j += 3 {
		a, b, c := v[j], v[j+1], v[j+2]
		for _, row := range rows {
			sums := (*[3]float64)(matrix[row*width+j:])
			sums[0], sums[1], sums[2] = sums[0]+a, sums[1]+b, sums[2]+c
		}
	}
	for ; j < width; j++ {
		for _, row := range rows {
			matrix[row*width+j] += v[j]
		}
	}
}

// system returns the Gauss-Newton equations for steps in some directions, which come hinge by hinge. The damping
// holds back the kinks, whose moves alone are not linear.
func (m *moments) system(directions []direction, damping float64) (dense.Triangle, []float64) {
	const ridge = 0x1p-34 // empirical
	gram, pulls := dense.NewTriangle(len(directions)), make([]float64, len(directions))
	half, image := m.size*(m.size+1)/2, make([]float64, m.size)
	for i, d := range directions {
		for k, multiple := range d.multiples {
			pulls[i] += float64(multiple * dense.Dot(d.plane, m.pulls[(d.hinge*len(d.multiples)+k)*m.size:]))
		}
		for j, e := range directions[:i+1] {
			if j == 0 || e.hinge != directions[j-1].hinge {
				clear(image)
				addImage(image, m.pairs[(d.hinge*m.planes+e.hinge)*half:], d.plane)
				if d.hinge != e.hinge { // each has the sums from its own switches
					addImage(image, m.pairs[(e.hinge*m.planes+d.hinge)*half:], d.plane)
				}
			}
			gram[i][j] = dense.Dot(d.multiples, e.multiples) * dense.Dot(image, e.plane)
		}
		hold := ridge
		if d.output < 0 {
			hold += float64(damping * dense.Dot(d.multiples, d.multiples))
		}
		gram[i][i] += float64(hold * m.total)
	}
	return gram, pulls
}

// addImage adds a symmetric matrix times p to a sum, given the matrix's lower half.
func addImage(sum, half []float64, p plane) {
	for i, slope := range p {
		if slope == 0 {
			continue
		}
		for j := range sum {
			row, column := max(i, j), min(i, j)
			sum[j] += float64(slope * half[row*(row+1)/2+column])
		}
	}
}
