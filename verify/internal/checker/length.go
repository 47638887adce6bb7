package checker

import (
	"errors"
	"math"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/analysis/program"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/verify/proof"
)

// length returns the value of a block for that of a vector.
//
// A block with no biases scales with its inputs, and so does a length. Every point of a box is a point
// of one of its outer faces, scaled down, so their distance is largest on those faces. If the block is such a
// one plus a constant, that counts once on the faces and once more inside.
func (b *block) length(n *program.Node) (*value, error) {
	if n.Op != program.Hypot {
		return nil, errors.New("that node has no block")
	}
	isCentred := b.centre()
	if err := b.analyse(func(rows []proof.Row) { b.dropBiases(rows) }); err != nil {
		return nil, err
	}
	boxes, inside := []formula.Box{b.box()}, 0.0
	if offset := b.offset(); isCentred && offset <= negligibleShare*b.goal() {
		boxes, inside = faces(b.box()), interval.MulUp(2, offset)
	}
	target, err := b.written(func(z ...*formula.Expr) *formula.Expr { return formula.Apply(formula.OpHypot, z...) })
	if err != nil {
		return nil, err
	}
	miss, err := b.miss(target, boxes...)
	x, y := b.args[0].slip, b.args[1].slip
	local := b.ownError(interval.AddUp(miss, inside)).plus(distance{n.Joint(x.stored, y.stored), n.Joint(x.run, y.run)})
	return b.computed(b.hint.Node, b.result, local, b.span(), b.between(), math.Inf(1)), err
}

// offset bounds the constant by which the block differs, on its box, from one that scales with its inputs. A
// neuron that is never 0 there passes its constant on. Any other must have none, or the bound is infinite.
func (b *block) offset() float64 {
	constants := make([]interval.Interval, len(b.inputs), len(b.inputs)+len(b.rows))
	for i, r := range b.rows {
		constant := interval.Point(r.Bias)
		for _, t := range r.Terms {
			constant = constant.Add(constants[t.Input].Scale(t.Weight))
		}
		if isHidden := i < len(b.rows)-1; isHidden && constant.Mag() != 0 && !(b.Values[i].Lo > 0) {
			return math.Inf(1)
		}
		constants = append(constants, constant)
	}
	return constants[len(constants)-1].Mag()
}

// centre moves the origin of two inputs to that of the arguments, and reports whether it could.
func (b *block) centre() bool {
	for k, a := range b.args {
		if len(b.inputs) != 2 || a.input != k || !interval.IsFinite(a.shift/a.scale) {
			return false
		}
	}
	for k := range b.args {
		a, in := &b.args[k], &b.inputs[k]
		in.Bias = a.shift / a.scale
		in.box = in.box.Shift(in.Bias)
		a.slip = a.slip.plus(both(interval.Point(in.Bias).Scale(a.scale).Shift(-a.shift).Mag()))
		a.shift = 0
	}
	return true
}

// dropBiases counts the rows' biases as residues, where they are only what rounding left. It reports whether all are.
func (b *block) dropBiases(rows []proof.Row) (all bool) {
	size := 0.0
	for _, a := range b.args {
		size += float64(math.Abs(a.scale) * (b.inputs[a.input].box.Mag() + math.Abs(b.inputs[a.input].Bias)))
	}
	for i := range rows {
		r := &rows[i]
		isTallied := r.Outside != nil || i == len(rows)-1 // a runtime still adds it
		if isTallied && isRoundoff(b.netlist.Type(), interval.Point(r.Bias), size) {
			r.Bias, r.Residue = 0, interval.AddUp(r.Residue, math.Abs(r.Bias))
		}
	}
	return !slices.ContainsFunc(rows, func(r proof.Row) bool { return r.Bias != 0 })
}

// faces returns those of a box that face away from the origin.
func faces(box formula.Box) (outer []formula.Box) {
	for i, side := range box {
		for _, end := range []float64{min(side.Lo, 0), max(side.Hi, 0)} {
			if face := slices.Clone(box); end != 0 {
				face[i] = interval.Point(end)
				outer = append(outer, face)
			}
		}
	}
	return outer
}
