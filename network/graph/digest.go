package graph

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"math"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
)

// Digest returns the SHA-256 of the graph's content, in hexadecimal. Graphs with
// one digest are one function, unless one comes from [Graph.WithDigestOf]. The digest
// does not depend on how values are numbered or grouped, on values that no output
// needs, or on zero weights.
//
// Claims name their source by it, so the encoding must never change. With
// integers as unsigned varints and floats as their eight bytes, little-endian:
//
//	"relu2onnx graph 1", the number of inputs, the number of outputs, each output
//	then, for each value mentioned so far that is no input, in order of first mention:
//	  'a', its bias, then a weight and a value for each nonzero weight, then the float 0
//	  'f', the hash of its formula, the value that it reads
//	  'j', the length and the name of its joint function, the size of its group, and the group's values
//	  's' in place of that, for all but the first result of a softmax or its logarithm: its place, the first result
//
// Inputs are mentioned by their own numbers. Any other value takes the next free
// number when it is first mentioned.
func (g *Graph) Digest() string {
	if g.isEmpty() {
		return ""
	}
	if g.digest != "" {
		return g.digest
	}
	hash, formulas := sha256.New(), hashes{}
	numbers, mentioned := make([]int, len(g.live)), []int(nil)
	record := []byte("relu2onnx graph 1")
	integer := func(n int) { record = binary.AppendUvarint(record, uint64(n)) }
	float := func(x float64) { record = binary.LittleEndian.AppendUint64(record, math.Float64bits(x)) }
	mention := func(v int) {
		if v < g.inputs {
			numbers[v] = v
		} else if numbers[v] == 0 {
			numbers[v] = g.inputs + len(mentioned)
			mentioned = append(mentioned, v)
		}
		integer(numbers[v])
	}
	integer(g.inputs)
	integer(len(g.outputs))
	for _, v := range g.outputs {
		mention(v)
	}
	for k := 0; k < len(mentioned); k++ {
		hash.Write(record)
		n, i := g.place(mentioned[k])
		if n.functions != nil {
			sum := formulas.of(n.functions[i].formula)
			record = append(append(record[:0], 'f'), sum[:]...)
			mention(n.reads[i])
			continue
		}
		if n.joint != 0 {
			if place := i % n.joint.results(n.group); place > 0 {
				record = append(record[:0], 's')
				integer(place)
				mention(mentioned[k] - place)
				continue
			}
			record = append(record[:0], 'j')
			integer(len(n.joint.String()))
			record = append(record, n.joint.String()...)
			integer(n.group)
			for _, v := range n.groupOf(i) {
				mention(v)
			}
			continue
		}
		record = append(record[:0], 'a')
		float(n.layer.Bias(i))
		for input, w := range n.layer.Terms(i) {
			float(w)
			mention(n.reads[input])
		}
		float(0)
	}
	hash.Write(record)
	return hex.EncodeToString(hash.Sum(nil))
}

// WithDigestOf returns the function of g under the digest of another graph. It is for a model whose
// name must not depend on some detail. The digest then no longer tells the two functions apart.
func (g *Graph) WithDigestOf(other *Graph) *Graph {
	if g.isEmpty() {
		return g
	}
	named := *g
	named.digest = other.Digest()
	return &named
}

type formulaHash = [sha256.Size]byte

// hashes remembers the hashes of formulas, which may share sub-formulas.
type hashes map[*formula.Expr]formulaHash

// of hashes a rational constant as "p/q" in lowest terms, the variable as its
// name, and anything else as its operation's name, "(" and the hashes of its
// arguments, sorted if their order does not matter.
func (h hashes) of(e *formula.Expr) formulaHash {
	if sum, known := h[e]; known {
		return sum
	}
	text := []byte(e.Name())
	if r, ok := e.Rat(); ok {
		text = []byte(r.String())
	} else if e.Op() != formula.OpVar {
		var args [][]byte
		for _, arg := range e.Args() {
			sum := h.of(arg)
			args = append(args, sum[:])
		}
		if slices.Contains([]formula.Op{formula.OpAdd, formula.OpMul, formula.OpMin, formula.OpMax}, e.Op()) {
			slices.SortFunc(args, bytes.Compare)
		}
		text = append([]byte(e.Op().String()+"("), slices.Concat(args...)...)
	}
	h[e] = sha256.Sum256(text)
	return h[e]
}
