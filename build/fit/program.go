package fit

import (
	"context"

	"github.com/relu2onnx/relu2onnx/build/internal/compile"
	"github.com/relu2onnx/relu2onnx/internal/analysis/certificate"
	"github.com/relu2onnx/relu2onnx/internal/analysis/factored"
	"github.com/relu2onnx/relu2onnx/internal/analysis/program"
)

// prove states the division as a program, and has its ranges and residuals proved.
func (d *division) prove(ctx context.Context) (err error) {
	d.stated, d.factors = certificate.Program{}, map[*factor]int{}
	for _, o := range d.outputs {
		v := d.stateNode(o)
		d.stated.Outputs = append(d.stated.Outputs, v)
	}
	d.proved, err = factored.Program(ctx, d.Lookup, d.box, d.stated, false)
	return err
}

// plan returns the proved program, with a method for each factor.
func (d *division) plan() (*compile.Plan, error) {
	methods := map[int]compile.Method{}
	for f, v := range d.factors {
		p, err := d.profile(f)
		if err != nil {
			return nil, err
		}
		methods[v] = d.method(p)
	}
	plan := compile.NewPlan(d.proved, compile.Style{}, methods)
	plan.Exact = func() certificate.Program { return d.stated }
	return plan, nil
}

func (d *division) state(n certificate.Node) int {
	d.stated.Nodes = append(d.stated.Nodes, n)
	return len(d.box) + len(d.stated.Nodes) - 1
}

// stateNode adds a sum that nothing else reads yet. Each product is a block of its own, so that they
// can run in turn.
func (d *division) stateNode(n *node) int {
	one := certificate.Number{Float: 1}
	sum := certificate.Node{Op: program.Sum}
	for ; n != nil; n = n.rest {
		d.addForm(&sum, n.own)
		for _, p := range n.products {
			right, left := d.stateNode(p.right), certificate.Node{Op: program.Sum}
			d.addForm(&left, p.left)
			product := certificate.Node{Op: program.Sum, Products: []certificate.Product{{A: d.state(left), B: right, Weight: one}}}
			sum.Terms = append(sum.Terms, certificate.ExactTerm{Value: d.state(product), Weight: one})
		}
	}
	return d.state(sum)
}

// addForm may round the bias. The residual takes that in.
func (d *division) addForm(sum *certificate.Node, f *form) {
	sum.Bias.Float += f.constant
	for _, p := range f.parts {
		v, done := d.factors[p.factor]
		if !done {
			v = d.state(certificate.Node{Op: program.Apply, Args: []int{f.axis}, Values: p.factor.samples, Column: p.factor.column})
			d.factors[p.factor] = v
		}
		sum.Terms = append(sum.Terms, certificate.ExactTerm{Value: v, Weight: certificate.Number{Float: p.coefficient}})
	}
}
