package graph

import (
	"cmp"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/analysis/program"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// This file writes joint functions in a program's terms. No exponential that could overflow is left:
//
//	log(exp(a) + exp(b)) = b + softplus(a - b)
//	softmax(x)_i = exp(x_i - logsumexp(x)), which for two values is sigmoid(x_i - x_j)

var (
	softplus = formula.Apply(formula.OpSoftplus, variable)
	sigmoid  = formula.Apply(formula.OpSigmoid, variable)
	// probability is exp for the logarithm of one. Its slope is at most 1, however loosely that is enclosed.
	probability = formula.MustParse("exp(min(x,0))")
)

// join sets the forms of the live results of a group.
func (r *rewriter) join(j Joint, results []form, live []bool, x []form) {
	switch j {
	case maximum, minimum:
		results[0] = r.choose(j == maximum, x[0], x[1])
	case Product:
		results[0] = inPairs(x, r.product)
	case Length:
		results[0] = inPairs(x, r.length)
	case LogSumExp:
		base, differences := r.differences(x)
		results[0] = r.plus(base, 1, inPairs(differences, r.logAddExp))
	case LogSoftmax, Softmax:
		r.softmax(j == LogSoftmax, results, live, x)
	}
}

// inPairs repeats an associative operation in a balanced tree.
func inPairs(x []form, of func(a, b form) form) form {
	if len(x) == 1 {
		return x[0]
	}
	return of(inPairs(x[:len(x)/2], of), inPairs(x[len(x)/2:], of))
}

func (r *rewriter) product(a, b form) form {
	if len(a.Terms) == 0 {
		a, b = b, a
	}
	if len(b.Terms) == 0 {
		return r.through(line{slope: b.Bias}, a)
	}
	return r.sumOf(program.Product{A: r.value(a), B: r.value(b), Weight: identity.slope})
}

func (r *rewriter) length(a, b form) form {
	return identity.of(r.program.Add(program.Node{Op: program.Hypot, Args: []int{r.value(a), r.value(b)}, Range: interval.Entire()}))
}

func (r *rewriter) logAddExp(a, b form) form {
	if isMasked(b, a) {
		a, b = b, a
	}
	return r.plus(b, 1, r.neuronOf(softplus, r.plus(a, -1, b)))
}

// differences takes from each form the one with the greatest bias, which has no mask. What is left of
// each gets a node, so that a wide sum is computed once and waits in one lane.
func (r *rewriter) differences(x []form) (base form, differences []form) {
	top := slices.MaxFunc(Span(0, len(x)), func(i, j int) int { return cmp.Compare(x[i].Bias.Lo, x[j].Bias.Lo) })
	differences = make([]form, len(x))
	for i := range x {
		if i == top {
			continue
		}
		d := r.plus(x[i], -1, x[top])
		if len(d.Terms) > 1 {
			d.Terms = identity.of(r.value(form{Terms: d.Terms})).Terms
		}
		differences[i] = d
	}
	return x[top], differences
}

func (r *rewriter) softmax(logarithm bool, results []form, live []bool, x []form) {
	if len(x) == 2 && !logarithm {
		results[1] = r.neuronOf(sigmoid, r.plus(x[1], -1, x[0]))
		results[0] = r.plus(form{Bias: interval.Point(1)}, -1, results[1])
		return
	}
	_, differences := r.differences(x)
	total := inPairs(differences, r.logAddExp)
	for i, d := range differences {
		if results[i] = r.plus(d, -1, total); live[i] && !logarithm {
			results[i] = r.neuronOf(probability, results[i])
		}
	}
}
