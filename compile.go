package relu2onnx

import (
	"context"

	"github.com/relu2onnx/relu2onnx/build"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
)

// Compile builds and checks a network for formulas on a domain, both written as on the
// command line. For limits on the network's shape, pass a [build.Formula] to [Build].
func Compile(ctx context.Context, options Options, domain string, formulas ...string) (*Model, error) {
	box, err := formula.ParseDomain(domain)
	if err != nil {
		return nil, err
	}
	targets := make([]*formula.Expr, len(formulas))
	for i, text := range formulas {
		if targets[i], err = formula.Parse(text); err != nil {
			return nil, err
		}
	}
	return Build(ctx, build.Formula{Targets: targets, Domain: box}, options)
}
