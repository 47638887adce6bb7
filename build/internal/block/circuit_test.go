package block

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/network"
)

var unitBox = []interval.Interval{interval.Symmetric(1), {Hi: 1}}

func TestLayoutCarriesAndPrunes(t *testing.T) {
	c, x := NewCircuit(unitBox, Options{Type: network.Float64})
	c.Relu(x[0].Scale(7)) // read by nothing
	c.NotBefore(5)
	late := c.Relu(c.Relu(x[1].Shift(-0.25)).Shift(-0.25))
	p, err := c.Finish(Sum(late, x[0], x[1]))
	if err != nil {
		t.Fatal(err)
	}
	// Each hidden layer has one neuron, two lanes for the signed input and one for the other.
	if got, want := p.Network.Measures(), (network.Measures{Depth: 3, Width: 4, Nonzeros: 14, MaxWeight: 1, Relus: 8}); got != want {
		t.Errorf("measures are %+v, want %+v", got, want)
	}
	if y, _ := p.Network.Evaluate([]float64{-0.5, 0.75}); y[0] != 0.5 {
		t.Errorf("the network gives %v, want 0.5", y[0])
	}
}

func TestOverflowIsRefusedOnlyWhereItIsRead(t *testing.T) {
	c, x := NewCircuit(unitBox, Options{Type: network.Float32})
	huge := c.Relu(c.Relu(x[0].Scale(1e30)).Scale(1e30))
	if _, err := c.Finish(huge.Scale(1e-30)); !errors.Is(err, ErrOverflow) {
		t.Errorf("an infinite neuron gave the error %v", err)
	}
	if _, err := c.Finish(x[0].Scale(1e39)); !errors.Is(err, ErrOverflow) {
		t.Errorf("an infinite weight gave the error %v", err)
	}
	if _, err := c.Finish(x[0]); err != nil {
		t.Error(err)
	}
}

func TestSubnormalWeightIsDroppedAndCharged(t *testing.T) {
	c, x := NewCircuit([]interval.Interval{{Hi: 1e30}}, Options{Type: network.Float32})
	p, err := c.Finish(x[0].Scale(1e-40))
	if err != nil {
		t.Fatal(err)
	}
	if p.Network.Measures().Nonzeros != 0 || p.Approximation < 1e-10 {
		t.Errorf("got %+v with an approximation bound of %g", p.Network.Measures(), p.Approximation)
	}
}

func TestHingesShareTheirInputsError(t *testing.T) {
	c, x := NewCircuit(unitBox, Options{Type: network.Float64})
	hat := c.Hinges(x[1].Retarget(0x1p-10), Hinge{}, Hinge{Knot: 0.5}, Hinge{Knot: 1}).Combine(2, -4, 2)
	if hat.Error() != 0x1p-9 || hat.Range() != (interval.Interval{Hi: 1}) {
		t.Errorf("the hat has range %v and error %g, want [0, 1] and twice the input's", hat.Range(), hat.Error())
	}
}

func TestSquareAttainsItsBound(t *testing.T) {
	c, x := NewCircuit(unitBox, Options{Type: network.Float64})
	p, err := c.Finish(c.Square(x[1], 0x1p-12))
	if err != nil {
		t.Fatal(err)
	}
	const middle = 0x1p-6 // of the first of 32 cells
	y, _ := p.Network.Evaluate([]float64{0, middle})
	if miss := math.Abs(y[0] - middle*middle); miss != p.Approximation {
		t.Errorf("the error in the middle of a cell is %g, and the bound %g", miss, p.Approximation)
	}
}

func TestALongAccumulationMatchesItsSteps(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	c, x := NewCircuit(unitBox, Options{Type: network.Float64})
	var parts []Signal
	var want Signal
	for i := range 2000 {
		part := c.Hinges(x[0].Retarget(0x1p-20), Hinge{Knot: rng.Float64()}, Hinge{Knot: -rng.Float64()}).Combine(1, -1)
		if i > 0 && rng.IntN(100) == 0 {
			part = parts[rng.IntN(i)].Neg() // which cancels
		}
		parts, want = append(parts, part), want.Add(part)
	}
	got := c.Accumulate(parts...)
	if !slices.Equal(got.terms, want.terms) || got.err != want.err || got.drift != want.drift ||
		math.Abs(got.bounds.Lo-want.bounds.Lo)+math.Abs(got.bounds.Hi-want.bounds.Hi) > 1e-9 {
		t.Errorf("got the range %v and error %g, want %v and %g, or the terms differ", got.bounds, got.err, want.bounds, want.err)
	}
}

func TestScheduleFillsEachLevelInTurn(t *testing.T) {
	c, x := NewCircuit(unitBox, Options{Type: network.Float64})
	schedule := c.Schedule(5)
	var got []int
	for _, width := range []int{2, 2, 2, 9, 1, 2, 2, 0} {
		got = append(got, schedule.Place(func() Signal { return fan(c, x[1], width) }).Level())
	}
	if want := []int{1, 1, 2, 3, 1, 2, 4, 0}; !slices.Equal(got, want) {
		t.Errorf("the levels are %v, want %v", got, want)
	}
}
