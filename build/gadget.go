package build

import (
	"context"
	"fmt"

	"github.com/relu2onnx/relu2onnx/build/internal/algebra"
	"github.com/relu2onnx/relu2onnx/build/internal/block"
	"github.com/relu2onnx/relu2onnx/build/internal/compile"
	"github.com/relu2onnx/relu2onnx/build/internal/wave"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// gadget is a block that is special to one function, which is continuous on the whole line.
type gadget struct {
	name  string
	price compile.Price // zero if it is exact
	wire  func(c *block.Circuit, z block.Signal, tolerance float64) (block.Signal, error)
}

func (g gadget) method() compile.Method {
	design := func(_ context.Context, order compile.Order) (*compile.Design, error) {
		wire := func(c *block.Circuit, z block.Signal) (block.Signal, error) { return g.wire(c, z, order.Tolerance) }
		return &compile.Design{Wire: wire, Spent: order.Tolerance, Description: g.name}, nil
	}
	return compile.Method{Price: g.price, Exact: g.price == compile.Price{}, Layers: 1, Design: design}
}

// gadget returns the block that is special to the node's function, if there is one.
func (f *frontEnd) gadget(n *algebra.Node) (gadget, bool) {
	switch n.Op {
	case formula.OpSawtooth:
		return sawtooth(int(n.Parameters[0].Value().Hi)), true
	case formula.OpBSpline:
		return bspline(int(n.Parameters[0].Value().Hi)), true
	case formula.OpWeierstrass:
		return f.weierstrass(n.Parameters[0].Value(), n.Parameters[1].Value()), true
	}
	return gadget{}, false
}

// maxFolds limits a sawtooth. Each fold uses up one digit of the input, so float64 has
// none left long before.
const maxFolds = 1000

func sawtooth(folds int) gadget {
	return gadget{name: "folds", wire: func(c *block.Circuit, z block.Signal, _ float64) (block.Signal, error) {
		if folds > maxFolds {
			return block.Signal{}, fmt.Errorf("a sawtooth has %d folds: give at most %d", folds, maxFolds)
		}
		return c.Sawtooth(z, folds), nil
	}}
}

func bspline(degree int) gadget {
	wire := func(c *block.Circuit, z block.Signal, tolerance float64) (block.Signal, error) {
		return c.BSpline(z, degree, tolerance), nil
	}
	return gadget{"the textbook's B-spline", compile.ProductsPrice(float64(degree - 1)), wire}
}

func (f *frontEnd) weierstrass(p, a interval.Interval) gadget {
	const productsPerWave, tailShare = 4, 1.0 / 8 // empirical
	waves := 0
	for waves < wave.MaxCosines && interval.PowInt(p, waves).Hi > tailShare*f.estimates.tolerance(1) {
		waves++
	}
	wire := func(c *block.Circuit, z block.Signal, tolerance float64) (block.Signal, error) {
		return wave.Weierstrass(f.ctx, c, z, p, a, nil, tolerance)
	}
	return gadget{"the textbook's cosines", compile.ProductsPrice(float64(productsPerWave * (waves + 1))), wire}
}

// measure returns the nonzeros of a gadget on an argument's range, or a prohibitive
// number if it does not reach the tolerance.
func (f *frontEnd) measure(g gadget, arg algebra.Form) float64 {
	const prohibitive = 1e20
	circuit, z := block.NewCircuit([]interval.Interval{f.graph.Range(arg)}, block.Options{Type: f.problem.Type})
	tolerance := f.estimates.tolerance(1)
	out, err := g.wire(circuit, z[0], tolerance)
	if err != nil {
		return prohibitive
	}
	proved, err := circuit.Finish(out)
	if err != nil {
		return prohibitive
	}
	// A block that rounding defeats here may yet be the only one, so it stays comparable.
	return float64(float64(proved.Network.Measures().Nonzeros) * min(max(1, proved.Rounding/tolerance), 16))
}
