package reproducible_test

import (
	"context"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/relu2onnx/relu2onnx/build/book"
	"github.com/relu2onnx/relu2onnx/build/convert"
	"github.com/relu2onnx/relu2onnx/build/fit"
	"github.com/relu2onnx/relu2onnx/build/reproducible"
	"github.com/relu2onnx/relu2onnx/build/spec"
	"github.com/relu2onnx/relu2onnx/build/spline"
	"github.com/relu2onnx/relu2onnx/claim"
	"github.com/relu2onnx/relu2onnx/internal/analysis/certificate"
	"github.com/relu2onnx/relu2onnx/internal/analysis/grid"
	"github.com/relu2onnx/relu2onnx/internal/analysis/netlist"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/testkit/gridtest"
	"github.com/relu2onnx/relu2onnx/internal/testkit/must"
	"github.com/relu2onnx/relu2onnx/internal/testkit/networktest"
	"github.com/relu2onnx/relu2onnx/internal/testkit/short"
	"github.com/relu2onnx/relu2onnx/network"
	"github.com/relu2onnx/relu2onnx/network/graph"
)

// finished is a builder of one result.
type finished spec.Result

func (*finished) Goal() (spec.Goal, error) { return spec.Goal{}, nil }

func (f *finished) Solve(context.Context, spec.Request) (*spec.Result, error) {
	return (*spec.Result)(f), nil
}

// named returns hints with a lane for each neuron that is no wire, whose one value is that neuron.
func named(l *netlist.Netlist, wires []int, shifts ...int) *certificate.Certificate {
	hints := &certificate.Certificate{Wires: wires, Shifts: shifts}
	for neuron := range l.Neurons() {
		if !l.IsWire(neuron) {
			hints.Steps = append(hints.Steps, certificate.Step{Lane: &certificate.Lane{Neuron: neuron, Values: []certificate.Term{{Index: neuron, Weight: 1}}}})
		}
	}
	return hints
}

// checkNetlist rewrites a network, and compares the rows of the two netlists.
func checkNetlist(t *testing.T, n *network.Network, box formula.Box, wires []int, limits spec.Preferences, shifts ...int) *spec.Result {
	t.Helper()
	before := must.Get(netlist.New(n, box, wires, shifts...))
	original := &finished{Network: n, Hints: named(before, wires, shifts...)}
	result := must.Get(reproducible.Builder{Original: original}.Solve(t.Context(), spec.Request{Preferences: limits}))
	after, err := netlist.New(result.Network, box, result.Hints.Wires, result.Hints.Shifts...)
	if err != nil || !result.Network.Reproducible() {
		t.Fatalf("reproducible: %v; %v", result.Network.Reproducible(), err)
	}
	originals := map[int]int{}
	for _, s := range result.Hints.Steps {
		originals[s.Lane.Neuron] = s.Lane.Values[0].Index
	}
	if len(originals)+len(result.Hints.Wires) != after.Neurons() {
		t.Fatal("a neuron is neither a wire nor one of the original")
	}
	for neuron, original := range originals {
		got, want := after.Row(neuron), before.Row(original)
		for i, term := range got.Terms {
			got.Terms[i].Input = originals[term.Input]
		}
		slices.SortFunc(got.Terms, func(a, b network.Term) int { return a.Input - b.Input })
		if got.Bias != want.Bias || !slices.Equal(got.Terms, want.Terms) {
			t.Fatalf("the row %v of neuron %d became %v", want, original, got)
		}
	}
	return result
}

func TestRandomNetlistsStay(t *testing.T) {
	rng := rand.New(rand.NewPCG(6, 6))
	for trial := range short.Trials(1500) {
		widths := make([]int, 2+rng.IntN(4))
		for i := range widths {
			widths[i] = 1 + rng.IntN(4)
		}
		n := networktest.Random(t, networktest.Types[trial%2], weights(rng), widths...)
		box := slices.Repeat(formula.Box{{Lo: -float64(trial % 3), Hi: 1}}, n.Inputs())
		first := checkNetlist(t, n, box, nil, spec.Preferences{})
		// A limit can call for a rewrite of a rewrite, whose wires are more than copies.
		narrower := spec.Preferences{MaxWidth: first.Network.Measures().Width - 1}
		original := &finished{Network: first.Network, Hints: first.Hints}
		if _, err := (reproducible.Builder{Original: original}).Solve(t.Context(), spec.Request{Preferences: narrower}); err == nil {
			checkNetlist(t, first.Network, box, first.Hints.Wires, narrower, first.Hints.Shifts...)
		}
	}
}

// wiresOf returns the copies of a network, and the halves of its inputs if they all are wires.
func wiresOf(n *network.Network, box formula.Box) []int {
	var halves, copies []int
	neuron := n.Inputs()
	for k := range n.Depth() - 1 {
		for i := range n.Layer(k).Outputs() {
			switch r := n.Layer(k).Row(i); {
			case len(r.Terms) != 1 || r.Bias != 0:
			case k == 0 && (r.Terms[0].Weight == 1 || r.Terms[0].Weight == -1):
				halves = append(halves, neuron)
			case k > 0 && r.Terms[0].Weight == 1:
				copies = append(copies, neuron)
			}
			neuron++
		}
	}
	for _, wires := range [][]int{slices.Concat(halves, copies), copies} {
		if _, err := netlist.New(n, box, wires); err == nil {
			return wires
		}
	}
	return nil
}

func TestBuiltNetlistsStay(t *testing.T) {
	axes := slices.Repeat([][]float64{{-1, -0.5, 0.125, 0.5, 1}}, 2)
	table := gridtest.Tabulate(axes, func(x []float64) float64 { return 1 / (3 + x[0]*x[1] + x[0]) })
	plane := compile(t, "x", "x=-1:1,y=0:1").Domain
	model := networktest.Random(t, network.Float64, rand.New(rand.NewPCG(7, 7)).NormFloat64, 2, 5, 5, 1)
	for i, builder := range short.Cases([]spec.Builder{
		compile(t, "sin(x)", "x=-pi:pi"), compile(t, "x*exp(y)", "x=-1:1,y=0:2"), compile(t, "hypot(x,y)+abs(x)", "x=-1:1,y=-1:1"),
		book.Square{}, book.Multiply{}, book.Cosine{Frequency: formula.MustParse("3")},
		fit.Table{Lookup: must.Get(grid.NewLookup(table, grid.Linear))}, fit.Table{Lookup: must.Get(grid.NewLookup(table, grid.Cubic))},
		convert.Model{Graph: graph.FromNetwork(model), Domain: plane},
		spline.Besov{
			Function: spline.Function{Formula: formula.MustParse("abs(x-1/3)"), Domain: must.Get(formula.ParseDomain("x=-1:1"))},
			Space:    spline.Space{Degree: 2, S: 1.9, P: 0.6, R: 1},
		},
	}) {
		built := must.Get(builder.Solve(t.Context(), spec.Request{Type: network.Float64, Eps: 1e-2}))
		wires := wiresOf(built.Network, built.Claim.Box)
		if built.Hints != nil {
			wires = built.Hints.Wires
		}
		with := checkNetlist(t, built.Network, built.Claim.Box, wires, spec.Preferences{}).Network.Measures()
		without := rewrite(t, built.Network, spec.Shape{}).Measures()
		if float64(with.Nonzeros) > 1.06*float64(without.Nonzeros) {
			t.Errorf("builder %d: hints take the size from %+v to %+v", i, without, with)
		}
	}
}

func TestACopiedCertificateIsCarried(t *testing.T) {
	n, box := table(t, 8), formula.Box{{Lo: -1, Hi: 1}}
	hints := named(must.Get(netlist.New(n, box, nil)), nil)
	for text, want := range map[string]string{
		hints.Encode(): checkNetlist(t, n, box, nil, spec.Preferences{}).Hints.Encode(),
		"unreadable":   "",
	} {
		original := &finished{Network: n, Claim: &claim.Claim{Certificate: text}}
		result := must.Get(reproducible.Builder{Original: original}.Solve(t.Context(), spec.Request{}))
		if result.Claim.Certificate != want || original.Claim.Certificate != text {
			t.Errorf("%q became %q, and not %q", text, result.Claim.Certificate, want)
		}
	}
}
