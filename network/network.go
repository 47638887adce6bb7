package network

import (
	"errors"
	"fmt"
	"iter"
	"slices"
)

// Network is a chain of at least one layer. Its layers fit together, none is
// empty, and every weight is a finite value of its type.
type Network struct {
	dtype  Type
	layers []Layer

	compiled compiled // made by the first evaluation; compare networks with Equal
}

// New returns the network with the given layers, or an error that names the
// first layer to break the invariant of [Network].
func New(t Type, layers ...Layer) (*Network, error) {
	if !t.Valid() {
		return nil, fmt.Errorf("network: unknown type %v: use float32 or float64", t)
	}
	if len(layers) == 0 {
		return nil, errors.New("network: there must be at least one layer")
	}
	for i, l := range layers {
		if err := l.check(t); err != nil {
			return nil, fmt.Errorf("network: layer %d: %w", i+1, err)
		}
		if i > 0 && l.Inputs() != layers[i-1].Outputs() {
			return nil, fmt.Errorf("network: layer %d reads %d values but layer %d gives %d",
				i+1, l.Inputs(), i, layers[i-1].Outputs())
		}
	}
	return &Network{dtype: t, layers: slices.Clone(layers)}, nil
}

func (l Layer) check(t Type) error {
	if l.Inputs() < 1 || l.Outputs() < 1 {
		return fmt.Errorf("it has %d inputs and %d outputs, and needs at least one of each", l.Inputs(), l.Outputs())
	}
	for i, bias := range l.bias {
		if !t.Holds(bias) {
			return fmt.Errorf("the bias %v of row %d is not a finite %v", bias, i+1, t)
		}
		previous := -1
		for input, weight := range l.Terms(i) {
			if input <= previous || input >= l.inputs {
				return fmt.Errorf("row %d names an input twice, or one outside 0..%d", i+1, l.inputs-1)
			}
			if !t.Holds(weight) {
				return fmt.Errorf("the weight %v in row %d is not a finite %v", weight, i+1, t)
			}
			previous = input
		}
	}
	return nil
}

// Type returns the format in which the network is stored and run.
func (n *Network) Type() Type { return n.dtype }

// Inputs returns the dimension of the input.
func (n *Network) Inputs() int { return n.layers[0].Inputs() }

// Outputs returns the dimension of the output.
func (n *Network) Outputs() int { return n.last().Outputs() }

// Depth returns the number of affine maps.
func (n *Network) Depth() int { return len(n.layers) }

// Layer returns affine map i, counted from 0.
func (n *Network) Layer(i int) Layer { return n.layers[i] }

// Layers yields the affine maps in order.
func (n *Network) Layers() iter.Seq2[int, Layer] { return slices.All(n.layers) }

func (n *Network) last() Layer { return n.layers[len(n.layers)-1] }

// Equal reports whether two networks have the same type and weights, bit for bit.
func (n *Network) Equal(m *Network) bool {
	return n.dtype == m.dtype && slices.EqualFunc(n.layers, m.layers, Layer.Equal)
}

// Measures are the four sizes of Definition 3.1, and the count of ReLUs.
type Measures struct {
	Depth     int     // affine maps
	Width     int     // the largest layer, input and output included
	Nonzeros  int     // nonzero entries of all matrices and biases
	MaxWeight float64 // the largest absolute entry
	Relus     int     // hidden neurons
}

// Measures returns the network's size.
func (n *Network) Measures() Measures {
	m := Measures{Depth: n.Depth(), Width: n.Inputs(), Relus: -n.Outputs()}
	for _, l := range n.layers {
		m.Width = max(m.Width, l.Outputs())
		m.Nonzeros += l.Nonzeros()
		m.MaxWeight = max(m.MaxWeight, l.MaxWeight())
		m.Relus += l.Outputs()
	}
	return m
}
