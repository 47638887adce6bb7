package factored

import (
	"cmp"
	"errors"

	"github.com/relu2onnx/relu2onnx/internal/analysis/grid"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

var errTooLarge = errors.New("it takes more work than the table can call for")

// tensor encloses a function at the grid's points along some axes, the last varying fastest.
type tensor struct {
	axes   axes
	points []interval.Interval
}

// parts is a sum of tensors, by their axes. Each term is then added along its own axes only.
type parts [1 << grid.MaxInputs]tensor

// one is the constant 1.
var one = tensor{points: []interval.Interval{interval.Point(1)}}

// tabulate encloses a value's operation along some axes, which include those that it reads.
func (p *prover) tabulate(v int, along axes) (tensor, error) {
	var sum parts
	err := p.gather(&sum, v, interval.Point(1))
	for _, part := range sum {
		if err == nil && part.points != nil && part.axes != along {
			err = p.addProduct(&sum, along, one.points[0], part, one)
		}
	}
	return sum[along], err
}

// gather adds a multiple of a value to a sum.
func (p *prover) gather(sum *parts, v int, weight interval.Interval) error {
	if at := p.values[v]; at.points != nil {
		return p.addProduct(sum, at.axes, weight, tensor{at.axes, interval.Points(at.points)}, one)
	}
	n := &p.Nodes[v]
	if err := p.addProduct(sum, 0, weight.Mul(n.Bias), one, one); err != nil {
		return err
	}
	for _, t := range n.Terms {
		if err := p.gather(sum, t.Value, weight.Mul(t.Weight)); err != nil {
			return err
		}
	}
	for _, q := range n.Products {
		a, errA := p.operand(q.A)
		b, errB := p.operand(q.B)
		if err := cmp.Or(errA, errB); err != nil {
			return err
		}
		if err := p.addProduct(sum, a.axes|b.axes, weight.Mul(q.Weight), a, b); err != nil {
			return err
		}
	}
	return nil
}

// operand tabulates one side of a product, and gives it the range of its interpolant.
func (p *prover) operand(v int) (tensor, error) {
	const spanWork = 16 // times that of adding a point
	t, err := p.tabulate(v, p.values[v].axes)
	if err == nil && !p.values[v].spanned {
		p.Nodes[v].Range, err = p.span(t)
		p.values[v].spanned, p.work = true, p.work-spanWork*int64(len(t.points))
	}
	return t, err
}

// addProduct adds weight*a*b to the part of a sum whose axes include those of a and b.
func (p *prover) addProduct(sum *parts, along axes, weight interval.Interval, a, b tensor) error {
	const callWork = 16
	counts, size := [grid.MaxInputs]int{1, 1, 1}, 1
	var aStep, bStep [grid.MaxInputs]int // 0 along an axis that the tensor lacks
	aSize, bSize, loop := 1, 1, grid.MaxInputs
	for axis := len(p.Box) - 1; axis >= 0; axis-- {
		count, bit := len(p.lookup.Axes[axis]), axes(1<<axis)
		if along&bit == 0 {
			continue
		}
		loop--
		counts[loop], size = count, size*count
		if a.axes&bit != 0 {
			aStep[loop], aSize = aSize, aSize*count
		}
		if b.axes&bit != 0 {
			bStep[loop], bSize = bSize, bSize*count
		}
	}
	if p.work -= callWork + int64(size); p.work < 0 {
		return errTooLarge
	}
	if sum[along].points == nil {
		sum[along] = tensor{along, make([]interval.Interval, size)}
	}
	scaled, row := make([]interval.Interval, len(a.points)), sum[along].points
	for i, u := range a.points {
		scaled[i] = u.Mul(weight)
	}
	for i := range counts[0] {
		for j := range counts[1] {
			u, v := scaled[i*aStep[0]+j*aStep[1]:], b.points[i*bStep[0]+j*bStep[1]:]
			for k := range counts[2] {
				row[k] = row[k].Add(u[k*aStep[2]].Mul(v[k*bStep[2]]))
			}
			row = row[counts[2]:]
		}
	}
	return p.ctx.Err()
}

// span encloses the interpolant of a tensor on the box.
func (p *prover) span(t tensor) (interval.Interval, error) {
	var points [][]float64
	var box formula.Box
	for a, axis := range p.lookup.Axes {
		if t.axes&(1<<a) != 0 {
			points, box = append(points, axis), append(box, p.Box[a])
		}
	}
	if len(box) == 0 {
		return t.points[0], nil
	}
	var span [1]interval.Interval
	f, err := grid.Interpolate(p.lookup.Rule, points, t.points)
	if err == nil {
		err = f.Enclose(box, span[:])
	}
	return span[0], err
}
