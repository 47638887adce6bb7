package compile

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/relu2onnx/relu2onnx/build/spec"
	"github.com/relu2onnx/relu2onnx/internal/analysis/program"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// record is what became of one node in one wiring.
type record struct {
	method         string
	design         *Design
	spent          float64 // its local error, rounding included
	relus, weights int
}

// meter counts what is wired for a node, until stop is called.
func (w *wirer) meter(v int) (stop func()) {
	neurons, weights := w.circuit.Counts()
	return func() {
		moreNeurons, moreWeights := w.circuit.Counts()
		w.records[v].relus += moreNeurons - neurons
		w.records[v].weights += moreWeights - weights
	}
}

// outcome keeps what a description needs, and not the circuit.
func (w *wirer) outcome() *Outcome {
	b, records, wanted := w.budget, w.records, w.wanted
	return &Outcome{records: records, explain: func() []spec.Step { return b.steps(records, wanted) }}
}

func (b *budget) steps(records []record, wanted []bool) []spec.Step {
	names := make([]string, len(b.Nodes))
	copy(names, b.problem.Variables)
	var steps []spec.Step
	for v := len(b.Box); v < len(b.Nodes); v++ {
		if !wanted[v] {
			continue
		}
		names[v] = "%" + strconv.Itoa(len(steps)+1) // no variable can be called so
		r := records[v]
		steps = append(steps, spec.Step{
			Name: names[v], Operation: operation(&b.Nodes[v], names), Method: r.method, Range: b.ranges[v],
			Error: float64(b.gainOf(v) * (r.spent + b.Nodes[v].Distance)), Relus: r.relus, Weights: r.weights,
		})
	}
	return steps
}

// gainOf is [budget.gain] for any node.
func (b *budget) gainOf(v int) float64 {
	largest := b.gain(v)
	if rows := b.gainRows(); rows != nil {
		for _, row := range rows.Gains {
			largest = max(largest, row[v])
		}
	}
	if largest == 0 && b.Nodes[v].Distance > 0 {
		return 1
	}
	return largest
}

// operation writes a node out, and cuts a long sum short.
func operation(n *program.Node, names []string) string {
	const maxTerms = 4
	name := func(v int) string {
		if names[v] == "" {
			return "..." // a constant took the place of its reader
		}
		return names[v]
	}
	switch n.Op {
	case program.Apply:
		return fmt.Sprintf("%v at %s", n.Function, name(n.Args[0]))
	case program.Max:
		return fmt.Sprintf("max(%s, %s)", name(n.Args[0]), name(n.Args[1]))
	case program.Hypot:
		return fmt.Sprintf("hypot(%s, %s)", name(n.Args[0]), name(n.Args[1]))
	default:
	}
	var terms []string
	for _, q := range n.Products[:min(len(n.Products), maxTerms)] {
		terms = append(terms, multiple(q.Weight, name(q.A)+"*"+name(q.B)))
	}
	for _, t := range n.Terms[:min(len(n.Terms), maxTerms-len(terms))] {
		terms = append(terms, multiple(t.Weight, name(t.Value)))
	}
	if rest := len(n.Products) + len(n.Terms) - len(terms); rest > 0 {
		terms = append(terms, strconv.Itoa(rest)+" more")
	}
	if n.Bias.Mag() != 0 || terms == nil {
		terms = append(terms, fmt.Sprintf("%.4g", n.Bias.Mid()))
	}
	return strings.ReplaceAll(strings.Join(terms, " + "), "+ -", "- ")
}

func multiple(weight interval.Interval, of string) string {
	if weight == interval.Point(1) {
		return of
	}
	return fmt.Sprintf("%.4g*%s", weight.Mid(), of)
}

// CountOf returns a count with its noun, as in "2 hinges".
func CountOf(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
