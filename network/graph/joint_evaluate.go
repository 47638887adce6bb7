package graph

import (
	"math"

	"github.com/relu2onnx/relu2onnx/internal/base/kernel"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
)

// A joiner evaluates a joint function on columns.
type joiner struct {
	joint         Joint
	group         int
	softplus, exp *mapper
}

func (all mappers) joinerOf(n *node) *joiner {
	j := &joiner{joint: n.joint, group: n.group}
	if n.joint >= LogSumExp {
		j.softplus, j.exp = all.of(softplusFunction), all.of(expFunction)
	}
	return j
}

var softplusFunction, expFunction = compiled(softplus), compiled(formula.Apply(formula.OpExp, variable))

func compiled(f *formula.Expr) *function {
	program, _ := formula.Compile([]string{Variable}, f) // it has no constants
	return &function{formula: f, program: program}
}

// run computes the columns out, which are none of in.
func (j *joiner) run(tile *kernel.Columns[float64], out, in []int) error {
	results := j.joint.results(j.group)
	for ; len(in) > 0; out, in = out[results:], in[j.group:] {
		if j.joint >= LogSumExp {
			if err := j.runSoftmax(tile, out[:results], in[:j.group]); err != nil {
				return err
			}
			continue
		}
		y := tile.Column(out[0])
		copy(y, tile.Column(in[0]))
		for _, column := range in[1:j.group] {
			j.joint.fold(y, tile.Column(column))
		}
	}
	return nil
}

// fold applies the operation to y and x, in place.
func (j Joint) fold(y, x []float64) {
	for k, v := range x[:len(y)] {
		switch j {
		case maximum:
			y[k] = max(y[k], v)
		case minimum:
			y[k] = min(y[k], v)
		case Product:
			y[k] *= v
		default: // math.Hypot differs by machine
			long, short := max(math.Abs(y[k]), math.Abs(v)), min(math.Abs(y[k]), math.Abs(v))
			if y[k] = long; short > 0 {
				y[k] *= math.Sqrt(math.FMA(short/long, short/long, 1))
			}
		}
	}
}

// runSoftmax computes a softmax, its logarithm or its normaliser, from the differences to the greatest value.
func (j *joiner) runSoftmax(tile *kernel.Columns[float64], out, in []int) error {
	var scratch [4][maxTile]float64
	rows := len(tile.Column(in[0]))
	top, total, gap, rise := scratch[0][:rows], scratch[1][:rows], scratch[2][:rows], scratch[3][:rows]
	copy(top, tile.Column(in[0]))
	for _, column := range in[1:] {
		maximum.fold(top, tile.Column(column))
	}
	below := func(column, k int) float64 { return max(tile.Column(column)[k]-top[k], -math.MaxFloat64) }
	for k := range total {
		total[k] = below(in[0], k)
	}
	for _, column := range in[1:] {
		for k := range total {
			d := below(column, k)
			gap[k], total[k] = -math.Abs(d-total[k]), max(d, total[k])
		}
		if err := j.softplus.run(rise, gap); err != nil {
			return err
		}
		for k := range total {
			total[k] += rise[k]
		}
	}
	for i, column := range out {
		y := tile.Column(column)
		for k := range y {
			if y[k] = below(in[i], k) - total[k]; j.joint == LogSumExp {
				y[k] = top[k] + total[k]
			}
		}
		if j.joint == Softmax {
			copy(gap, y)
			if err := j.exp.run(y, gap); err != nil {
				return err
			}
		}
	}
	return nil
}
