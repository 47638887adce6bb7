package relu2onnx

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/relu2onnx/relu2onnx/claim"
	"github.com/relu2onnx/relu2onnx/internal/formats/milp"
	"github.com/relu2onnx/relu2onnx/verify"
	"github.com/relu2onnx/relu2onnx/verify/proof"
)

// FormulationOptions say how to write a .lp or .mps file. With the zero value each output may lie anywhere
// within the claim's band around the network, so that every point of the target is feasible.
type FormulationOptions struct {
	// NoBand gives the network's own graph.
	NoBand bool
	// Region is [Epigraph] or [Hypograph] to let the outputs also lie anywhere above, or below. That saves binaries.
	Region milp.Region
	// Blocks is [Incremental] or [Logarithmic]. The zero value chooses by the number of knots.
	Blocks milp.Encoding
}

// The choices of [FormulationOptions].
const (
	Epigraph  = milp.Epigraph
	Hypograph = milp.Hypograph

	Incremental = milp.Incremental
	Logarithmic = milp.Logarithmic
)

// Formulation describes a .lp or .mps file.
type Formulation struct {
	// Inputs and Outputs are the names of their columns.
	Inputs  []string `json:"inputs"`
	Outputs []string `json:"outputs"`
	// Ranges has the least and the greatest value of each output, in the band if there is one.
	Ranges [][2]float64 `json:"ranges"`

	Columns  int `json:"columns"`
	Rows     int `json:"rows"`
	Binaries int `json:"binaries"`

	// Band says whether the outputs may lie in the claim's band. It is widened by Drift, which bounds
	// how far rounding the coefficients has moved the network.
	Band  bool    `json:"band"`
	Drift float64 `json:"drift"`
}

func (e *exporter) lp(ctx context.Context) ([]byte, error) { return e.formulation(ctx, milp.LP) }

func (e *exporter) mps(ctx context.Context) ([]byte, error) { return e.formulation(ctx, milp.MPS) }

func (e *exporter) formulation(ctx context.Context, format milp.Format) (_ []byte, err error) {
	o := e.options.Formulation
	if o.Region > Hypograph || o.Blocks > Logarithmic {
		return nil, errors.New("there is no such region or kind of block: use the constants of this package, or leave them out")
	}
	if err := milp.CheckSize(e.Network); err != nil {
		return nil, err
	}
	p := milp.Problem{Network: e.Network, Box: e.box, Region: o.Region, Encoding: o.Blocks}
	if p.Inputs, p.Outputs = columnNames(e.Network, e.Claim); !o.NoBand {
		p.Claim = e.Claim
	}
	if p.Ranges, err = proof.Ranges(ctx, e.Network, e.box); err != nil {
		return nil, err
	}
	e.Report.Binaries = new(proof.Switching(p.Ranges))
	m, err := milp.Formulate(ctx, p)
	if err != nil {
		return nil, err
	}
	names := format.Names(m)
	e.Report.Formulation = &Formulation{
		Inputs: slices.Clip(names[:m.Inputs]), Outputs: names[m.Inputs:],
		Columns: len(m.Columns), Rows: len(m.Rows), Binaries: m.Binaries(), Band: p.Claim != nil, Drift: m.Drift,
	}
	if p.Claim != nil && e.Report.Verdict != verify.Proved {
		e.note("the band is the claim's, which this export did not prove")
	}
	comments := []milp.Comment{{Key: "relu2onnx.note", Text: describeRegion(p, m)}}
	for k, r := range m.OutputRanges {
		e.Report.Formulation.Ranges = append(e.Report.Formulation.Ranges, [2]float64{r.Lo, r.Hi})
		comments = append(comments, milp.Comment{Key: "relu2onnx.range", Text: fmt.Sprintf("%g <= %s <= %g", r.Lo, names[m.Inputs+k], r.Hi)})
	}
	for i, name := range slices.Concat(p.Inputs, p.Outputs) {
		if name != names[i] {
			renamed := fmt.Sprintf("the column of %.200q is %s", name, names[i])
			comments = append(comments, milp.Comment{Key: "relu2onnx.name", Text: renamed})
			e.note("%s", renamed)
		}
	}
	if e.Claim != nil {
		text, err := e.Claim.MarshalJSON()
		if err != nil {
			return nil, err
		}
		comments = append(comments, milp.Comment{Key: claim.MetadataKey, Text: string(text)})
	}
	return format.Marshal(m, comments...), nil
}

// describeRegion says what a model's feasible set is.
func describeRegion(p milp.Problem, m *milp.Model) string {
	text := fmt.Sprintf("The outputs are those of a ReLU network, within %g", m.Drift)
	if p.Claim != nil {
		text = "The outputs lie in a band around a ReLU network, which holds the claim's target"
	}
	return text + [...]string{Epigraph: ", or anywhere above", Hypograph: ", or anywhere below"}[p.Region] + ". There is no objective."
}
