package checker

import (
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/base/queue"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/network"
	"github.com/relu2onnx/relu2onnx/verify/proof"
)

// sum adds up multiples of plain values, in interval arithmetic, to see what is left once they cancel.
// It takes only values and neurons that have been described.
type sum struct {
	*checker
	bias              interval.Interval
	onValue, onNeuron multiples
	values, lanes     *queue.Queue[int] // those that may yet be put in, the latest first
}

// multiples holds a coefficient for each index, and the total size of what went into it.
type multiples struct {
	coefficients []interval.Interval
	sizes        []float64
	used         []int
}

func newMultiples(count int) multiples {
	return multiples{coefficients: make([]interval.Interval, count), sizes: make([]float64, count)}
}

// add reports whether the index is new.
func (m *multiples) add(i int, c interval.Interval) (isNew bool) {
	if c.Mag() == 0 {
		return false
	}
	if isNew = m.sizes[i] == 0; isNew {
		m.used = append(m.used, i)
	}
	m.coefficients[i], m.sizes[i] = m.coefficients[i].Add(c), m.sizes[i]+c.Mag()
	return isNew
}

// take removes an index's coefficient, and returns it.
func (m *multiples) take(i int) (c interval.Interval) {
	c, m.coefficients[i] = m.coefficients[i], c
	return c
}

func (m *multiples) clear() {
	for _, i := range m.used {
		m.coefficients[i], m.sizes[i] = interval.Interval{}, 0
	}
	m.used = m.used[:0]
}

func newSum(c *checker) sum {
	return sum{checker: c, onValue: newMultiples(len(c.values)), onNeuron: newMultiples(len(c.neurons))}
}

func termOn(neuron int) []network.Term { return []network.Term{{Input: neuron, Weight: 1}} }

// start begins a new sum with a form.
func (s *sum) start(f form) {
	s.onValue.clear()
	s.onNeuron.clear()
	later := func(a, b int) bool { return a > b }
	s.bias, s.values, s.lanes = interval.Interval{}, queue.New(later), queue.New(later)
	s.addForm(f, interval.Point(1))
}

func (s *sum) addForm(f form, c interval.Interval) {
	s.bias = s.bias.Add(c.Scale(f.Bias))
	for _, t := range f.Terms {
		s.addNeuron(t.Input, c.Scale(t.Weight))
	}
	s.spend(1 + len(f.Terms))
}

func (s *sum) addNeuron(n int, c interval.Interval) {
	if s.onNeuron.add(n, c) && s.neurons[n].role == isLane {
		s.lanes.Push(n)
	}
}

func (s *sum) addValue(v int, c interval.Interval) {
	if f := s.checker.values[v].form; f != nil {
		s.addForm(*f, c)
	} else if s.checker.values[v].unwired {
		s.bias = s.bias.Add(s.checker.values[v].span.Mul(c))
	} else if s.onValue.add(v, c) {
		s.values.Push(v)
	}
}

// cancel puts in the sum of each affine node, and the row of each lane that has not cancelled. Both
// read only lower indices, so the latest go first and none comes up twice.
func (s *sum) cancel() {
	for s.values.Len() > 0 {
		v := s.values.Pop()
		n, c := &s.Program.Nodes[v], s.onValue.take(v)
		s.bias = s.bias.Add(n.Bias.Mul(c))
		s.spend(1 + len(n.Terms))
		for _, t := range n.Terms {
			s.addValue(t.Value, t.Weight.Mul(c))
		}
	}
	for s.lanes.Len() > 0 && s.workLeft >= 0 {
		if n := s.lanes.Pop(); !isRoundoff(s.netlist.Type(), s.onNeuron.coefficients[n], s.onNeuron.sizes[n]) {
			s.addForm(s.netlist.Row(n), s.onNeuron.take(n))
		}
	}
}

// enclose returns the range of the sum, from those of its neurons one by one.
func (s *sum) enclose() interval.Interval {
	s.cancel()
	total := s.bias
	for _, n := range s.onNeuron.used {
		total = total.Add(s.neurons[n].plain.Mul(s.onNeuron.coefficients[n]))
	}
	return total
}

// encloseByBlocks takes the neurons of each block together, and leaves the lanes as they are. The sum
// must have no values left.
func (s *sum) encloseByBlocks() interval.Interval {
	type group struct {
		terms    []network.Term
		separate interval.Interval
	}
	var blocks []*proof.Analysis // in a fixed order
	groups, total := map[*proof.Analysis]*group{}, s.bias
	for _, index := range s.onNeuron.used {
		n, c := &s.neurons[index], s.onNeuron.coefficients[index]
		if n.block == nil || !c.IsFinite() || isRoundoff(s.netlist.Type(), c, s.onNeuron.sizes[index]) {
			total = total.Add(n.plain.Mul(c))
			continue
		}
		if groups[n.block] == nil {
			groups[n.block], blocks = &group{}, append(blocks, n.block)
		}
		g, mid := groups[n.block], c.Mid()
		g.terms, g.separate = append(g.terms, network.Term{Input: n.row, Weight: mid}), g.separate.Add(n.plain.Scale(mid))
		total = total.Add(n.plain.Mul(c.Shift(-mid)))
	}
	for _, b := range blocks {
		g := groups[b]
		if len(g.terms) > 1 {
			slices.SortFunc(g.terms, byNeuron)
			g.separate = g.separate.Meet(b.Range(g.terms))
		}
		total = total.Add(g.separate)
	}
	return total
}
