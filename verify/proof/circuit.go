package proof

import (
	"cmp"
	"encoding/binary"
	"errors"
	"math"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/network"
)

var errExtreme = errors.New("the weights differ too much in size for float64")

// circuit is a list of rows as a graph that equals it exactly, with the way back to the rows.
type circuit struct {
	dtype   network.Type
	inputs  int
	rows    []Row // their terms are on values: the inputs, and then the rows
	outputs int   // so many of the last rows have no relu
	form    bool  // no runtime computes those, so they do not round

	graph     graph
	reads     [][]read    // by node id: the units that it reads through their own nodes
	units     []unit      // the inputs, and then the rows that are not copies, in order
	alone     map[int]int // by unit: the node that is just its value, if there is one
	rowValues []rowValue  // by value
	roots     []int       // by value; see [circuit.findRoots]
	size      int64       // the work of one pass over the rows
}

// unit is an input, or a row whose sum is scale*node + bias. Rows that are equal up to
// their bias, their sign and a power of two share a node, also across layers.
type unit struct {
	node        int
	scale, bias float64
}

// rowValue is the value of a row: a unit's value times a power of two.
type rowValue struct {
	unit   int
	factor float64
	copied bool
}

type read struct {
	unit   int
	weight float64
}

// circuitBuilder makes a circuit. None of its arithmetic may round.
type circuitBuilder struct {
	*circuit
	runningError
	known map[string]int // the node of each sum
	key   []byte
}

// newCircuit returns the circuit of a whole network.
func newCircuit(n *network.Network) (*circuit, error) {
	c := &circuit{dtype: n.Type(), inputs: n.Inputs(), outputs: n.Outputs()}
	m := n.Measures()
	c.rows = make([]Row, 0, m.Relus+n.Outputs())
	terms, first := make([]network.Term, 0, m.Nonzeros), 0
	for _, layer := range n.Layers() {
		for i := range layer.Outputs() {
			start := len(terms)
			for j, w := range layer.Terms(i) {
				terms = append(terms, network.Term{Input: first + j, Weight: w})
			}
			c.rows = append(c.rows, Row{Terms: terms[start:], Bias: layer.Bias(i)})
		}
		first += layer.Inputs()
	}
	return c, c.connect()
}

// connect derives the rest of a circuit from its rows.
func (c *circuit) connect() error {
	b := circuitBuilder{circuit: c, known: map[string]int{}}
	c.alone, c.reads, c.graph.slack = map[int]int{}, make([][]read, c.inputs), make([]float64, c.outputs)
	c.rowValues = make([]rowValue, 0, c.inputs+len(c.rows))
	for i := range c.inputs {
		c.rowValues = append(c.rowValues, b.addUnit(unit{node: i, scale: 1}))
	}
	for i, row := range c.rows {
		c.rowValues = append(c.rowValues, b.addRow(row, c.isHidden(i)))
		c.size += int64(len(row.Terms))
		if row.Bias != 0 {
			c.size++
		}
	}
	c.size += int64(len(c.rows) - c.outputs)
	c.findRoots()
	if b.loss != 0 {
		return errExtreme
	}
	return nil
}

func (c *circuit) isHidden(row int) bool { return row < len(c.rows)-c.outputs }

// outputUnits returns the values of the last rows, which are never copies.
func (c *circuit) outputUnits() []rowValue { return c.rowValues[len(c.rowValues)-c.outputs:] }

func (c *circuitBuilder) addUnit(u unit) rowValue {
	c.units = append(c.units, u)
	return rowValue{unit: len(c.units) - 1, factor: 1}
}

func (c *circuitBuilder) readsOf(terms []network.Term) []read {
	reads := make([]read, len(terms))
	for i, term := range terms {
		source := c.rowValues[term.Input]
		reads[i] = read{source.unit, c.mul(term.Weight, source.factor, 1)}
	}
	return reads
}

func (c *circuitBuilder) addRow(row Row, hidden bool) rowValue {
	reads := c.readsOf(row.Terms)
	if !hidden {
		return c.addUnit(unit{node: c.addNode(reads, row.Bias), scale: 1})
	}
	mayFlush := func(term network.Term) bool { return term.Weight < c.dtype.Tiny() }
	scales := row.isPlain() && row.Bias == 0 && len(reads) > 0 && reads[0].unit >= c.inputs && isPowerOfTwo(reads[0].weight)
	if scales && !slices.ContainsFunc(row.Terms, mayFlush) {
		// A neuron is never negative, so relu passes a multiple of it, or the sum of twins.
		if len(reads) == 1 || len(reads) == 2 && reads[0] == reads[1] {
			return rowValue{reads[0].unit, c.mul(reads[0].weight, float64(len(reads)), 1), true}
		}
	}
	slices.SortStableFunc(reads, func(a, b read) int { return cmp.Compare(a.unit, b.unit) })
	scale := 1.0
	if len(reads) > 0 {
		_, exponent := math.Frexp(reads[0].weight)
		scale = math.Copysign(math.Ldexp(0.5, exponent), reads[0].weight)
	}
	key := c.key[:0]
	for i, r := range reads {
		reads[i].weight = c.unscale(r.weight, scale)
		key = binary.AppendUvarint(key, uint64(r.unit))
		key = binary.LittleEndian.AppendUint64(key, math.Float64bits(reads[i].weight))
	}
	c.key = key
	id, ok := c.known[string(key)]
	if !ok {
		id = c.addNode(reads, 0)
		c.known[string(key)] = id
		if len(reads) == 1 && reads[0].weight == 1 {
			c.alone[reads[0].unit] = id
		}
	}
	return c.addUnit(unit{id, scale, row.Bias})
}

func (c *circuitBuilder) addNode(reads []read, bias float64) int {
	n, direct := c.node(reads, bias)
	c.graph.nodes, c.reads = append(c.graph.nodes, n), append(c.reads, direct)
	return n.id
}

// node returns the next node for a sum, and the units that it reads through their own nodes.
func (c *circuitBuilder) node(reads []read, bias float64) (node, []read) {
	edges, direct := make([]edge, 0, len(reads)), make([]read, 0, len(reads))
	seen := map[int]bool{} // adding two slopes could round
	for _, r := range reads {
		// Beside the hinges of a neuron, the neuron itself is one more function of their node.
		if id, ok := c.alone[r.unit]; ok && !seen[id] {
			seen[id] = true
			edges = append(edges, edge{from: id, slope: r.weight})
			continue
		}
		u := c.units[r.unit]
		e := edge{from: u.node, slope: r.weight}
		if r.unit >= c.inputs {
			// w relu(s z + b) = w |s| relu(+-(z + b/s))
			e.slope, e.kinks = 0, []kink{{c.unscale(-u.bias, u.scale), c.mul(r.weight, math.Abs(u.scale), 1), u.scale < 0}}
		}
		edges, direct = append(edges, e), append(direct, r)
	}
	slices.SortStableFunc(edges, func(a, b edge) int { return cmp.Compare(a.from, b.from) })
	n := node{id: len(c.reads), bias: bias}
	for _, e := range edges {
		if last := len(n.edges) - 1; last >= 0 && n.edges[last].from == e.from {
			n.edges[last].slope = c.add(n.edges[last].slope, e.slope, 1)
			n.edges[last].kinks = append(n.edges[last].kinks, e.kinks...)
		} else {
			n.edges = append(n.edges, e)
		}
	}
	for _, e := range n.edges {
		slices.SortStableFunc(e.kinks, byKnot)
	}
	return n, direct
}

// unscale divides by a power of two or its negative.
func (c *circuitBuilder) unscale(x, scale float64) float64 {
	quotient := x / scale
	if interval.Point(quotient).Scale(scale) != interval.Point(x) {
		c.loss = math.Inf(1)
	}
	return quotient
}

func isPowerOfTwo(x float64) bool {
	fraction, _ := math.Frexp(x)
	return fraction == 0.5
}
