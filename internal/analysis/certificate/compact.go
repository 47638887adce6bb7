package certificate

import (
	"math"
	"slices"
	"strconv"

	"github.com/relu2onnx/relu2onnx/internal/analysis/netlist"
	"github.com/relu2onnx/relu2onnx/network"
)

// Compact replaces the terms of long forms by parts of rows that have them in proportion, up to the
// rounding of weights. It is a heuristic that makes the text shorter, in a time linear in the network.
func (c *Certificate) Compact(l *netlist.Netlist) {
	m := matcher{netlist: l, columns: map[int]*column{}, rows: map[int][]network.Term{}, work: freeWork}
	var long []*Form
	for f := range c.forms {
		if f.Row == nil && len(f.Terms) > shortForm {
			long = append(long, f)
			for _, pair := range anchors(f.Terms) {
				m.columns[pair[0].Index], m.columns[pair[1].Index] = new(column), new(column)
			}
		}
	}
	for neuron := 0; neuron < l.Neurons() && long != nil; neuron++ {
		for _, t := range l.Row(neuron).Terms {
			if m.work += workPerWeight; m.columns[t.Input] != nil {
				m.columns[t.Input].add(neuron, t.Weight)
			}
		}
	}
	for _, f := range long {
		m.compact(f)
	}
	if l.Type() == network.Float32 {
		for f := range c.forms {
			f.shorten()
		}
	}
}

// shorten drops the digits that are far below the rounding of a float32.
func (f *Form) shorten() {
	short := func(x float64) float64 {
		if network.Float32.Holds(x) {
			return x
		}
		y, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'e', float32Digits-1, 64), 64) // FormatFloat's own output
		return y
	}
	f.Bias, f.Terms = short(f.Bias), slices.Clone(f.Terms)
	for i, t := range f.Terms {
		f.Terms[i].Weight = short(t.Weight)
	}
}

// These are empirical.
const (
	shortForm               = 4 // so many terms take little more than naming a row
	float32Digits           = 10
	workPerWeight, freeWork = 128, 1 << 22
	maxRows                 = 4 // to compare in full, for one pair of terms
)

// forms yields all that are on neurons.
func (c *Certificate) forms(yield func(*Form) bool) {
	block := func(b *Block) bool {
		for i := range b.Args {
			if !yield(&b.Args[i]) {
				return false
			}
		}
		return yield(&b.Value)
	}
	for _, s := range c.Steps {
		if s.Block != nil && !block(s.Block) || s.Total != nil && !yield(&s.Total.Value) {
			return
		}
	}
	for i := range c.Tails {
		if !block(&c.Tails[i]) {
			return
		}
	}
}

// anchors returns pairs of terms by whose ratio a row is looked for. A row that adds several forms
// may have other weights on some of their neurons, so one pair is not enough.
func anchors(terms []Term) [3][2]Term {
	n := len(terms)
	return [3][2]Term{{terms[n/2], terms[n-1]}, {terms[1], terms[n/2]}, {terms[n-2], terms[n-1]}}
}

// column holds the rows that read a neuron, in ascending order, and their weights on it.
type column struct {
	readers []int
	weights []float64
	next    int // where a search starts, since forms mostly come in the order of their rows
}

func (c *column) add(reader int, weight float64) {
	c.readers, c.weights = append(c.readers, reader), append(c.weights, weight)
}

type matcher struct {
	netlist *netlist.Netlist
	columns map[int]*column
	rows    map[int][]network.Term // those that are much longer than a form, and may serve many
	work    int64
}

// compact takes the row that leaves the fewest terms, if that is at most half of them.
func (m *matcher) compact(f *Form) {
	whole := *f
	for _, pair := range anchors(whole.Terms) {
		a, b := m.columns[pair[0].Index], m.columns[pair[1].Index]
		for k, first, compared := 0, a.next, 0; k < len(a.readers) && compared < maxRows && m.work > 0; k++ {
			m.work--
			i := (first + k) % len(a.readers)
			scale := pair[0].Weight / a.weights[i]
			if j, reads := slices.BinarySearch(b.readers, a.readers[i]); !reads || !m.agree(pair[1].Weight, scale, b.weights[j]) {
				continue
			}
			compared++
			if short := m.against(whole, a.readers[i], scale); len(short.Terms) < min(len(f.Terms), len(whole.Terms)/2+1) {
				*f, a.next = short, i
			}
			if len(f.Terms) == 0 {
				return
			}
		}
	}
}

// agree allows for the rounding of two weights, and for that of the ratios.
func (m *matcher) agree(weight, scale, stored float64) bool {
	return math.Abs(math.FMA(-scale, stored, weight)) <= float64(math.Abs(weight)*(2*m.netlist.Type().Roundoff()+0x1p-50))
}

// against returns the form with a row in place of those terms that are about scale times its own.
func (m *matcher) against(f Form, neuron int, scale float64) Form {
	row, known := m.rows[neuron]
	if !known {
		if row = m.netlist.Row(neuron).Terms; len(row) > 2*len(f.Terms) {
			m.rows[neuron] = row
		}
	}
	m.work -= int64(len(row)) // a checker reads all of it for each form
	short, rest := Form{Bias: f.Bias, Row: &RowPart{Neuron: neuron}}, row
	size, storedSize := 0.0, 0.0
	for _, t := range f.Terms {
		i, reads := slices.BinarySearchFunc(rest, t.Index, func(r network.Term, index int) int { return r.Input - index })
		if !reads || !m.agree(t.Weight, scale, rest[i].Weight) {
			short.Terms = append(short.Terms, t)
			continue
		}
		size, storedSize = size+math.Abs(t.Weight), storedSize+math.Abs(rest[i].Weight)
		short.Row.Among, rest = append(short.Row.Among, t.Index), rest[i+1:]
	}
	if len(short.Row.Among) == len(row) {
		short.Row.Among = nil
	}
	// The roundings average out. A power of two is most likely the true ratio, and has few digits.
	short.Row.Scale = math.Copysign(size/storedSize, scale)
	fraction, exponent := math.Frexp(short.Row.Scale)
	if power := math.Ldexp(math.Round(2*fraction), exponent-1); m.agree(short.Row.Scale, power, 1) {
		short.Row.Scale = power
	}
	return short
}
