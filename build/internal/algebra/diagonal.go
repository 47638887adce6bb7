package algebra

import (
	"math"
	"slices"
)

// maxAtoms limits the size of the matrix that is diagonalised.
const maxAtoms = 64

// Diagonalise writes the sum of the pairs as a linear form plus weighted squares. It
// reports false unless that takes fewer squares than the pairs do. The forms that it
// returns may have Sum nodes as terms.
func (g *Graph) Diagonalise(pairs []Pair) (squares []Pair, linear Form, ok bool) {
	if len(pairs) < 2 {
		return nil, Form{}, false
	}
	q, direct := quadratic{graph: g}, 0
	for _, p := range pairs {
		direct += p.squares()
		if !q.add(p) {
			return nil, Form{}, false
		}
	}
	for len(squares) < direct {
		square, found := q.eliminate()
		if !found {
			return squares, q.linear, true
		}
		squares = append(squares, square)
	}
	return nil, Form{}, false
}

// quadratic is linear + u'Qu, where u holds the atoms less their centres. Centring
// keeps the squares small, so that nothing large has to cancel.
type quadratic struct {
	graph   *Graph
	atoms   []*Node
	centred []Form
	radii   []float64 // powers of two
	matrix  [maxAtoms][maxAtoms]Scalar
	linear  Form
}

// add adds a pair, and reports whether the matrix is still small and rational.
func (q *quadratic) add(p Pair) bool {
	a, restA, okA := q.expand(p.A)
	b, restB, okB := q.expand(p.B)
	if !okA || !okB || p.Weight.unit != nil {
		return false
	}
	// With A = a'u + r and B = b'u + s, AB = (a'u)(b'u) + s a'u + r b'u + rs.
	cross := q.form(a).Times(restB).Add(q.form(b).Times(restA)).Add(Form{Bias: restA.mul(restB)})
	q.linear = q.linear.Add(cross.Times(p.Weight))
	half := p.Weight.mul(Float(0.5))
	for i, x := range a[:len(q.atoms)] {
		for j, y := range b[:len(q.atoms)] {
			entry := x.mul(y).mul(half)
			q.matrix[i][j] = q.matrix[i][j].add(entry)
			q.matrix[j][i] = q.matrix[j][i].add(entry)
		}
	}
	return true
}

// expand writes f as a'u + rest. The terms of one source stay together as one atom.
func (q *quadratic) expand(f Form) (a []Scalar, rest Scalar, ok bool) {
	a, rest = make([]Scalar, maxAtoms), f.Bias
	for _, group := range f.Groups() {
		t := q.graph.View(group).Terms[0]
		i := slices.Index(q.atoms, t.Node)
		if i < 0 {
			x := q.graph.nodeRange(t.Node)
			if i = len(q.atoms); i == maxAtoms || x.Mag() > 0x1p200 {
				return nil, rest, false
			}
			_, e := math.Frexp(x.Rad())
			q.atoms, q.radii = append(q.atoms, t.Node), append(q.radii, math.Ldexp(1, max(e, -200)))
			q.centred = append(q.centred, t.Node.Form().Add(Form{Bias: Float(-x.Mid())}))
		}
		if t.Coefficient.unit != nil {
			return nil, rest, false
		}
		a[i], rest = t.Coefficient, rest.sub(t.Coefficient.mul(q.centred[i].Bias))
	}
	return a, rest, true
}

// form returns a'u.
func (q *quadratic) form(a []Scalar) Form {
	var f Form
	for i, u := range q.centred {
		if !a[i].isZero() {
			f = f.Add(u.Times(a[i]))
		}
	}
	return f
}

// eliminate takes one square out of the matrix, unless that is 0. For any v with
// w = v'Qv not 0, Q - (Qv)(Qv)'/w has a rank one less (Wedderburn). The v with the
// largest w over the atoms' ranges keeps the squares from growing.
func (q *quadratic) eliminate() (Pair, bool) {
	n, largest := len(q.atoms), -1.0
	var i, j int
	for r := range n {
		for c := r; c < n; c++ {
			size := q.matrix[r][c].Value().Mag() * q.radii[r] * q.radii[c]
			if r == c {
				size *= 2 // one atom is cheaper to read than two
			}
			if !q.matrix[r][c].isZero() && size > largest {
				i, j, largest = r, c, size
			}
		}
	}
	if largest < 0 {
		return Pair{}, false
	}
	// Off the diagonal v = e_i + k e_j, whose cross term outweighs both diagonal ones.
	var k Scalar
	if i != j {
		k = Float(q.radii[j] / q.radii[i])
	}
	column := make([]Scalar, n)
	for r := range column {
		column[r] = q.matrix[r][i].add(q.matrix[r][j].mul(k))
	}
	w := column[i].add(column[j].mul(k))
	if sign, known := w.sign(); sign == 0 || !known {
		return Pair{}, true // no progress, so the caller runs out of squares and gives up
	}
	for r := range n {
		for c := range n {
			q.matrix[r][c] = q.matrix[r][c].sub(column[r].mul(column[c]).div(w))
		}
	}
	z := q.form(column).over(w)
	return Pair{z, z, w}, true
}
