package build

import (
	"cmp"
	"context"
	"math"

	"github.com/relu2onnx/relu2onnx/build/internal/algebra"
	"github.com/relu2onnx/relu2onnx/build/internal/compile"
	"github.com/relu2onnx/relu2onnx/build/spec"
	"github.com/relu2onnx/relu2onnx/internal/analysis/certificate"
	"github.com/relu2onnx/relu2onnx/internal/analysis/program"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// origin is what a program's node was made from, as far as the node does not say so exactly.
type origin struct {
	linear algebra.Form   // of a sum
	pairs  []algebra.Pair // of its products
	line   tableKey       // of a broken line
	shift  float64        // of the base, in a stand-in for a power
}

// Lowered is a program for some formulas, as the compiler takes it and as a certificate states it.
type Lowered struct {
	Program *program.Program
	Stated  certificate.Program
}

// Lower returns programs of each kind that [Formula.Solve] chooses among, and builds no network. It is
// for testing a checker of certificates.
func (f Formula) Lower(ctx context.Context, r spec.Request) ([]Lowered, error) {
	if err := f.validate(); err != nil {
		return nil, err
	}
	front, err := f.newFrontEnd(cmp.Or(ctx, context.Background()), r)
	if err != nil {
		return nil, err
	}
	var all []Lowered
	compiler := compile.NewCompiler(front.problem)
	strategies := []strategy{{tableBias: 1}, {tableBias: 1000}, {tableBias: 1, ridges: true}, {tableBias: 1, textbook: true}, {shallow: true}, flattest}
	const maxDrafts = 8
	_, drafts := front.drafts(compiler)
	for i := 0; i < len(drafts); i += 1 + len(drafts)/maxDrafts {
		strategies = append(strategies, front.usual(drafts[i].outputs))
	}
	for _, s := range strategies {
		c, err := front.lower(compiler, s)
		if err != nil {
			return nil, err
		}
		all = append(all, Lowered{c.Program, c.Exact()})
	}
	return all, nil
}

// state returns the lowered program as a certificate states it.
func (l *lowerer) state() certificate.Program {
	stated := certificate.Program{Outputs: l.program.Outputs}
	for v := len(l.program.Box); v < len(l.program.Nodes); v++ {
		stated.Nodes = append(stated.Nodes, l.stateNode(v))
	}
	return stated
}

func (l *lowerer) stateNode(v int) certificate.Node {
	n, from := l.program.Nodes[v], l.origins[v]
	stated := certificate.Node{Op: n.Op, Args: n.Args, Bias: number(from.linear.Bias)}
	for i, t := range from.linear.Terms {
		stated.Terms = append(stated.Terms, certificate.ExactTerm{Value: n.Terms[i].Value, Weight: number(t.Coefficient)})
	}
	for i, q := range n.Products {
		stated.Products = append(stated.Products, certificate.Product{A: q.A, B: q.B, Weight: number(from.pairs[i].Weight)})
	}
	if target := l.standIns[v]; target != nil {
		stated.Terms = []certificate.ExactTerm{{Value: n.Terms[0].Value, Weight: certificate.Number{Float: 1}}}
		stated.Target, stated.Shift, stated.Distance = target.Typed.String(), from.shift, n.Distance
	}
	if n.Op == program.Apply {
		if n.Function.Line != nil {
			if n.Function = l.function(algebra.Expr(from.line.node, from.line.quantity)); n.Function == nil {
				return stated
			}
		}
		stated.Function = n.Function.Formula.String()
		// Where rounding alone could leave the function undefined, the domain has to be exact.
		if x := l.program.Nodes[n.Args[0]].Range; !n.Domain.Encloses(x) || !n.Function.IsDefined(x.Widen(interval.MulUp(x.Mag(), 0x1p-36))) {
			stated.Domain = &n.Domain
		}
	}
	// Sums in another order round differently, which is not worth a hint.
	slack := interval.Interval{Lo: -math.Abs(n.Range.Lo), Hi: math.Abs(n.Range.Hi)}.Scale(0x1p-48)
	if n.Range.IsFinite() && !n.Range.Add(slack).Encloses(l.program.Enclose(&n).Widen(n.Distance)) {
		stated.Range = &n.Range
	}
	return stated
}

// number writes a scalar.
func number(s algebra.Scalar) certificate.Number {
	if value := s.Value(); value.IsPoint() {
		return certificate.Number{Float: value.Lo}
	}
	return certificate.Number{Formula: s.Expr().String()}
}
