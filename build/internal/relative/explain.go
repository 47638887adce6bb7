package relative

import (
	"fmt"

	"github.com/relu2onnx/relu2onnx/build/internal/compile"
	"github.com/relu2onnx/relu2onnx/build/spec"
	"github.com/relu2onnx/relu2onnx/internal/analysis/band"
)

// explain lists the steps of the inner network, which may be nil, and then the heads. Errors are shares of the
// band, times the claim's eps.
func (c *contest) explain(found, inner *spec.Result, parts []part, heads []band.Head) (steps []spec.Step) {
	brought := make([]float64, len(parts))
	if inner != nil {
		steepest := 0.0
		for k, p := range parts {
			if !p.IsConstant() {
				steepest, brought[k] = max(steepest, p.draft.sensitivity/p.Scale), inner.Claim.Bound*p.draft.sensitivity/p.Scale
			}
		}
		for _, step := range inner.Steps {
			step.Error *= steepest * found.Claim.Eps
			steps = append(steps, step)
		}
	}
	for k, head := range heads {
		p, size := parts[k], head.Size()
		argument, method := fmt.Sprintf("%.40v", p.Inner), compile.CountOf(len(head.Hinges), "hinge")+" in the band"
		if p.Scale != 0 {
			argument = fmt.Sprintf("%.4g*(inner output %d) %+.6g", 1/p.Scale, k+1, p.Shift)
		}
		if p.Between > 0 {
			method = fmt.Sprintf("%d cells of %d pieces in the band", len(head.Hinges), len(head.Layers[1])/phases)
		}
		used := found.Used[k].Rad() / c.Problem.Asked.Band(k).Allowed().Rad()
		steps = append(steps, spec.Step{
			Name: fmt.Sprint("%", len(steps)+1), Operation: fmt.Sprintf("%v at %s", p.Function, argument), Method: method,
			Range: c.narrowest.Ranges[k], Error: max(used-brought[k], 0) * found.Claim.Eps, Relus: size.Relus, Weights: size.Nonzeros - len(head.Hinges),
		})
	}
	return steps
}
