package compile

import (
	"slices"

	"github.com/relu2onnx/relu2onnx/build/internal/block"
	"github.com/relu2onnx/relu2onnx/build/internal/square"
	"github.com/relu2onnx/relu2onnx/internal/analysis/certificate"
	"github.com/relu2onnx/relu2onnx/internal/analysis/program"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// hints returns the certificate of a network that was wired with the job's survey.
func (j *job) hints(proved block.Proved) func() *certificate.Certificate {
	survey, cuts, exact, nodes := j.survey, j.cuts, j.Exact, j.Nodes
	return func() *certificate.Certificate {
		hints := proved.Hints()
		if exact != nil {
			hints.Program = exact()
		}
		if survey == nil {
			return hints
		}
		hints.Survey = &certificate.Survey{Gains: survey.Gains != nil, Work: survey.work, Ranges: slices.Clone(survey.Ranges)}
		for v := range nodes {
			if cuts[v] {
				hints.Survey.Cuts = append(hints.Survey.Cuts, v)
			}
			if !j.isHinted(&nodes[v]) {
				hints.Survey.Ranges[v] = interval.Entire()
			}
		}
		for _, s := range hints.Steps { // a function that came out constant is checked on its argument's range
			if b := s.Block; b != nil && len(b.Args) == 0 && nodes[b.Node].Op == program.Apply {
				if arg := nodes[b.Node].Args[0]; nodes[arg].Op == program.Apply {
					hints.Survey.Ranges[arg] = survey.Ranges[arg]
				}
			}
		}
		return hints
	}
}

// isHinted reports whether a node's range in a survey is used, and so must be in the certificate. That of
// a function of one value follows from its argument's, and a front end that gives all ranges has proved them otherwise.
func (p *Plan) isHinted(n *program.Node) bool {
	return n.Op != program.Input && n.Op != program.Apply && (p.Unranged || !n.Range.IsFinite())
}

// withOwnRange has lanes name an affine node whose range may be narrower than its neuron's, as that of a call's
// argument or result is. Their offsets rest on that range, which the checker would not otherwise look at.
func (p *Plan) withOwnRange(v int, s block.Signal) block.Signal {
	if n := &p.Nodes[v]; p.Unranged && n.IsAffine() && n.Range.IsFinite() && s.Terms() == 1 {
		return s.RangedAs(v)
	}
	return s
}

// factorOf returns a multiple of a value less its centre, plus the like for another.
func factorOf(a int, p, m float64, b int, q, n float64) certificate.Form {
	terms := certificate.Collect([]certificate.Term{{Index: a, Weight: p}, {Index: b, Weight: q}})
	return certificate.Form{Terms: terms, Bias: -float64(p*m) - float64(q*n)}
}

// noteSquare returns what notes the block of a square of a sum, given its weight there and what is squared.
func noteSquare(c *block.Circuit, node int, weight interval.Interval, factor certificate.Form) square.Note {
	return func(z, square block.Signal) {
		c.NoteBlock(certificate.Block{Node: node, Weight: weight.Mid(), Factors: []certificate.Form{factor}}, square.Times(weight), z)
	}
}
