package certificate

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/relu2onnx/relu2onnx/internal/analysis/netlist"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/testkit/networktest"
)

// spelled returns a form's weight on each neuron.
func spelled(l *netlist.Netlist, f Form) map[int]float64 {
	weights := map[int]float64{}
	for _, t := range f.Terms {
		weights[t.Index] += t.Weight
	}
	if f.Row != nil {
		for _, t := range l.Row(f.Row.Neuron).Terms {
			if f.Row.Among == nil || slices.Contains(f.Row.Among, t.Input) {
				weights[t.Input] += f.Row.Scale * t.Weight
			}
		}
	}
	return weights
}

func TestCompactKeepsEachForm(t *testing.T) {
	const width = 30
	rng := rand.New(rand.NewPCG(1, 1))
	for _, dtype := range networktest.Types {
		l, err := netlist.New(networktest.Random(t, dtype, rng.NormFloat64, width, 50, 1), make(formula.Box, width), nil)
		if err != nil {
			t.Fatal(err)
		}
		var c Certificate
		var forms []Form
		var strays []int // the terms that no row has in proportion
		for k := range 200 {
			f, scale := Form{Bias: 0.5}, rng.NormFloat64()
			for _, term := range l.Row(width + rng.IntN(50)).Terms[rng.IntN(2)*10:] {
				f.Terms = append(f.Terms, Term{term.Input, scale * term.Weight * (1 + (rng.Float64()-0.5)*dtype.Roundoff())})
			}
			stray := []int{0, 1, len(f.Terms)}[k%3]
			for i := range stray {
				f.Terms[i].Weight = rng.NormFloat64()
			}
			c.Steps, forms, strays = append(c.Steps, Step{Block: &Block{Args: []Form{f}}}), append(forms, f), append(strays, stray)
		}
		c.Compact(l)
		for k, s := range c.Steps {
			short := s.Block.Args[0]
			got, want := spelled(l, short), spelled(l, forms[k])
			if len(short.Terms) != strays[k] || len(got) != len(want) || short.Bias != 0.5 {
				t.Fatalf("%v: form %d keeps %d terms, and not %d", dtype, k, len(short.Terms), strays[k])
			}
			for neuron, w := range want {
				if math.Abs(got[neuron]-w) > 16*dtype.Roundoff()*math.Abs(w) {
					t.Fatalf("%v: in form %d the weight %v became %v", dtype, k, w, got[neuron])
				}
			}
		}
	}
}

func TestRenumbered(t *testing.T) {
	original := func() *Certificate {
		form := Form{Bias: 7, Terms: []Term{{1, 10}, {2, 20}, {3, 30}}, Row: &RowPart{Neuron: 4, Scale: 2, Among: []int{1, 2, 3}}}
		return &Certificate{Wires: []int{5, 6}, Shifts: []int{3}, Tails: []Block{{Args: []Form{form}}}, Steps: []Step{
			{Lane: &Lane{Neuron: 2}}, {Lane: &Lane{Neuron: 3, Values: []Term{{1, 1}}, Lanes: []Term{{1, 1}, {2, 1}}}},
			{Block: &Block{Node: 1, Value: form, Factors: []Form{{Terms: []Term{{1, 1}}}}}}, {Total: &Total{Node: 2, Value: form}},
		}}
	}
	form := Form{Bias: 7, Terms: []Term{{7, 30}, {9, 10}}, Row: &RowPart{Neuron: 6, Scale: 2, Among: []int{7, 9}}}
	want := &Certificate{Wires: []int{4, 5}, Shifts: []int{7}, Tails: []Block{{Args: []Form{form}}}, Steps: []Step{
		{Lane: &Lane{Neuron: 7, Values: []Term{{1, 1}}, Lanes: []Term{{9, 1}}}},
		{Block: &Block{Node: 1, Value: form, Factors: []Form{{Terms: []Term{{1, 1}}}}}}, {Total: &Total{Node: 2, Value: form}},
	}}
	c := original()
	got := c.Renumbered(func(neuron int) int { return []int{10, 9, -1, 7, 6, 5, 4}[neuron] })
	if !reflect.DeepEqual(got, want) || !reflect.DeepEqual(c, original()) {
		t.Errorf("got %s from %s, want %s", got.Encode(), c.Encode(), want.Encode())
	}
}
