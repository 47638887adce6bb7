package distil

import (
	"math"
	"slices"

	"github.com/relu2onnx/relu2onnx/build/internal/dense"
	"github.com/relu2onnx/relu2onnx/internal/analysis/certificate"
	"github.com/relu2onnx/relu2onnx/internal/analysis/program"
	"github.com/relu2onnx/relu2onnx/internal/analysis/surrogate"
)

// plane is an affine form of a teacher's coordinates: its constant, and then its slopes.
type plane []float64

func (p plane) at(point []float64) float64 {
	z := p[0]
	for i, x := range point {
		z += float64(p[1+i] * x)
	}
	return z
}

// hinge is the relu of a plane, with its weight in each output.
type hinge struct {
	plane
	weights []float64
}

// layer is a network with one hidden layer, beside which each output has a plane of its own.
type layer struct {
	hinges []hinge
	affine []plane
}

func (l *layer) clone() *layer {
	c := &layer{}
	for _, h := range l.hinges {
		c.hinges = append(c.hinges, hinge{slices.Clone(h.plane), slices.Clone(h.weights)})
	}
	for _, p := range l.affine {
		c.affine = append(c.affine, slices.Clone(p))
	}
	return c
}

func (l *layer) planes() (planes []plane) {
	for _, h := range l.hinges {
		planes = append(planes, h.plane)
	}
	return planes
}

// miss returns the largest error over the outputs at one sample.
func (l *layer) miss(s sample, scratch []float64) float64 {
	for k, p := range l.affine {
		scratch[k] = s.values[k] - p.at(s.point)
	}
	for _, h := range l.hinges {
		if z := h.at(s.point); z > 0 {
			for k, w := range h.weights {
				scratch[k] -= float64(w * z)
			}
		}
	}
	return dense.Largest(scratch)
}

// tidy keeps the function as it is. It drops the hinges whose kinks miss the box, gives each plane slopes
// of length 1, and turns it to be off in the middle of the box, since relu(z) = z + relu(-z).
func (l *layer) tidy() {
	l.hinges = slices.DeleteFunc(l.hinges, func(h hinge) bool {
		slopes := h.plane[1:]
		length, reach := math.Sqrt(dense.Dot(slopes, slopes)), 0.0
		for _, s := range slopes {
			reach += math.Abs(s)
		}
		isIdle, sign := !(math.Abs(h.plane[0]) < reach), 1.0
		if h.plane[0] > 0 {
			sign = -1
			for k, w := range h.weights {
				dense.AddMultiple(l.affine[k], w, h.plane)
			}
		}
		for i := range h.plane {
			h.plane[i] *= sign / length
		}
		for k := range h.weights {
			h.weights[k] *= length
		}
		return isIdle
	})
}

// rounding estimates that of a runtime, in units of the goal and of the type's roundoff: each term of a sum
// rounds by a share of all the terms of its sign.
func (l *layer) rounding() (most float64) {
	for k, p := range l.affine {
		above, below := dense.Largest(p), dense.Largest(p)
		for _, h := range l.hinges {
			height := h.plane[0]
			for _, s := range h.plane[1:] {
				height += math.Abs(s)
			}
			above, below = above+float64(height*max(h.weights[k], 0)), below-float64(height*min(h.weights[k], 0))
		}
		most = max(most, float64(len(l.hinges)+4)*max(above, below))
	}
	return most
}

// state writes the layer in the source's own units, and in short numbers. It is said to be within
// some share of each goal.
func (l *layer) state(t *teacher, share float64) certificate.Program {
	s := statement{inputs: len(t.x)}
	slack := shortSlack / math.Sqrt(float64(len(l.hinges)+1))
	outputs := make([]certificate.Node, len(l.affine))
	for k, p := range l.affine {
		outputs[k] = t.sumOf(p, t.goals[k], slack)
	}
	for _, h := range l.hinges {
		z := s.add(t.sumOf(h.plane, 1, slack/max(dense.Largest(h.weights), 1)))
		v := s.add(certificate.Node{Op: program.Apply, Args: []int{z}, Function: surrogate.Relu})
		for k, w := range h.weights {
			addTerm(&outputs[k], v, certificate.ShortNear(w*t.goals[k], slack*t.goals[k]))
		}
	}
	for k, sum := range outputs {
		s.addOutput(sum, share*t.goals[k])
	}
	return s.Program
}

// shortSlack is about the share of a goal that stating a surrogate in short numbers costs. It is empirical.
const shortSlack = 1.0 / 256

// sumOf returns a multiple of a plane as a sum of the inputs. Each number moves the plane by about the slack.
func (t *teacher) sumOf(p plane, multiple, slack float64) certificate.Node {
	sum, bias := newSum(), float64(multiple*p[0])
	for i, a := range t.axes {
		side := t.source.Box()[a]
		weight := certificate.ShortNear(multiple*p[1+i]/side.Rad(), multiple*slack/side.Rad())
		addTerm(&sum, a, weight)
		bias -= float64(weight * side.Mid())
	}
	sum.Bias.Float = certificate.ShortNear(bias, multiple*slack)
	return sum
}
