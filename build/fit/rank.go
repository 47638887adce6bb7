package fit

import (
	"context"
	"math"
	"slices"
)

// matrix is stored row by row. Nothing in this file proves anything.
type matrix struct {
	values  []float64
	columns int
}

func (m matrix) rows() int           { return len(m.values) / m.columns }
func (m matrix) row(i int) []float64 { return m.values[i*m.columns:][:m.columns] }
func (m matrix) clone() matrix       { return matrix{slices.Clone(m.values), m.columns} }

// outer is the matrix of the products left[i] right[j]. The largest size in left is 1.
type outer struct{ left, right []float64 }

// deflate takes matrices of rank one from m until no entry exceeds the tolerance. It
// reports false if the given number of them is not enough.
//
// Each is near the leading singular pair, by a few power iterations from the row with the
// largest entry. However near, taking it projects a combination of the columns away, and so
// lowers the rank by one.
func (m matrix) deflate(ctx context.Context, tolerance float64, most int) (terms []outer, ok bool) {
	const iterations = 3
	for {
		size := largest(m.values)
		if size <= tolerance || len(terms) == min(m.rows(), m.columns) {
			return terms, true
		}
		if len(terms) >= most || ctx.Err() != nil {
			return nil, false
		}
		pivot := slices.IndexFunc(m.values, func(v float64) bool { return math.Abs(v) == size })
		t := outer{make([]float64, m.rows()), slices.Clone(m.row(pivot / m.columns))}
		for range iterations {
			normalise(t.right)
			m.multiply(t.left, t.right)
			normalise(t.left)
			clear(t.right)
			length := dot(t.left, t.left)
			for i, u := range t.left {
				addMultiple(t.right, u/length, m.row(i))
			}
		}
		for i, u := range t.left {
			addMultiple(m.row(i), -u, t.right)
		}
		terms = append(terms, t)
	}
}

// multiply sets y to m x. It takes four rows at a time, since each sum waits on its last term.
func (m matrix) multiply(y, x []float64) {
	i := 0
	for ; i+4 <= len(y); i += 4 {
		a, b, c, d := m.row(i)[:len(x)], m.row(i + 1)[:len(x)], m.row(i + 2)[:len(x)], m.row(i + 3)[:len(x)]
		var p, q, r, s float64
		for j, v := range x {
			p, q, r, s = math.FMA(a[j], v, p), math.FMA(b[j], v, q), math.FMA(c[j], v, r), math.FMA(d[j], v, s)
		}
		y[i], y[i+1], y[i+2], y[i+3] = p, q, r, s
	}
	for ; i < len(y); i++ {
		y[i] = dot(m.row(i), x)
	}
}

// centreRows takes the mean out of each row, and returns the means.
func (m matrix) centreRows() []float64 {
	means, ones := make([]float64, m.rows()), slices.Repeat([]float64{1}, m.columns)
	for i := range means {
		means[i] = dot(m.row(i), ones) / float64(m.columns)
		addMultiple(m.row(i), -means[i], ones)
	}
	return means
}

// centreColumns takes the mean out of each column, and returns the means.
func (m matrix) centreColumns() []float64 {
	means := make([]float64, m.columns)
	for i := range m.rows() {
		addMultiple(means, 1/float64(m.rows()), m.row(i))
	}
	for i := range m.rows() {
		addMultiple(m.row(i), -1, means)
	}
	return means
}

func (m matrix) transposed() matrix {
	t := matrix{make([]float64, 0, len(m.values)), m.rows()}
	for j := range m.columns {
		for i := range m.rows() {
			t.values = append(t.values, m.values[i*m.columns+j])
		}
	}
	return t
}

func normalise(v []float64) {
	size := largest(v)
	for i := range v {
		v[i] /= size
	}
}

func dot(u, v []float64) (sum float64) {
	for i, x := range u {
		sum = math.FMA(x, v[i], sum)
	}
	return sum
}

func addMultiple(sum []float64, c float64, v []float64) {
	for i, x := range v {
		sum[i] = math.FMA(c, x, sum[i])
	}
}
