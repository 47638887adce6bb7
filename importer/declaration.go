package importer

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/relu2onnx/relu2onnx/internal/onnxpb"
)

// soleInput returns the one graph input that is not an initializer, which must
// be a batch of floats.
func soleInput(g *onnxpb.Graph, constants map[string]*onnxpb.Tensor) (*onnxpb.ValueInfo, error) {
	var inputs []*onnxpb.ValueInfo
	for _, v := range g.Input {
		if constants[v.GetName()] == nil {
			inputs = append(inputs, v)
		}
	}
	if len(inputs) != 1 {
		return nil, fmt.Errorf("the graph has %d inputs that are not initializers, and a chain must have one", len(inputs))
	}
	input := inputs[0]
	switch name, dataType := input.GetName(), input.GetType().GetTensorType().GetElemType(); {
	case name == "":
		return nil, errors.New("the graph's input needs a name")
	case !types[dataType].Valid():
		return nil, fmt.Errorf("the input %s has the type %v: export the model in float32 or float64", quote(name), dataType)
	case len(dimensions(input)) != 2:
		return nil, fmt.Errorf("the input %s has %d dimensions: give it the shape [batch, values]", quote(name), len(dimensions(input)))
	}
	return input, nil
}

// checkDeclarations compares the types and shapes that the file declares with
// those that its nodes give.
func (c *chain) checkDeclarations() error {
	var batch int64
	for _, list := range [][]*onnxpb.ValueInfo{c.graph.Input, c.graph.Output, c.graph.ValueInfo} {
		if _, err := byName("declaration of", list, (*onnxpb.ValueInfo).GetName); err != nil {
			return err
		}
		for _, v := range list {
			if err := c.checkDeclaration(v, &batch); err != nil {
				return fmt.Errorf("the declaration of %s: %w", quote(v.GetName()), err)
			}
		}
	}
	return nil
}

// checkDeclaration holds v to the batch size, or sets it if that is still 0.
func (c *chain) checkDeclaration(v *onnxpb.ValueInfo, batch *int64) error {
	if v.Type == nil {
		return nil
	}
	tensor := v.Type.GetTensorType()
	if tensor.GetElemType() != c.dataType {
		return fmt.Errorf("it is %v but the input is %v: use one type throughout", tensor.GetElemType(), c.dataType)
	}
	if tensor.Shape == nil {
		return nil
	}
	declared, err := c.sizes(tensor.Shape.Dim)
	if err != nil {
		return err
	}
	actual := declared // for a name that the graph no longer uses
	if constant := c.constants[v.GetName()]; constant != nil {
		actual = constant.Dims
	} else if width, used := c.widths[v.GetName()]; used {
		if *batch == 0 && len(declared) > 0 {
			*batch = declared[0]
		}
		actual = []int64{*batch, int64(width)}
	}
	if !slices.EqualFunc(declared, actual, func(d, a int64) bool { return d == 0 || d == a }) {
		return fmt.Errorf("it has the shape %s but the graph gives %s", formatShape(declared), formatShape(actual))
	}
	return nil
}

// sizes returns declared dimensions, with 0 for those that are not numbers. Other
// decoders allocate what a file declares, so it is charged to the allowance.
func (c *chain) sizes(dims []*onnxpb.Dimension) ([]int64, error) {
	if len(dims) > maxRank {
		return nil, fmt.Errorf("it has %d dimensions, and a chain's values have at most %d", len(dims), maxRank)
	}
	var all, fixed []int64
	for _, dim := range dims {
		size := dim.GetDimValue()
		all = append(all, size)
		if _, isNumber := dim.Value.(*onnxpb.Dimension_DimValue); !isNumber {
			continue
		}
		if size < 1 {
			return nil, fmt.Errorf("it has a dimension of %d: use a positive size or a name", size)
		}
		fixed = append(fixed, size)
	}
	if !c.room.take(fixed...) {
		return nil, fmt.Errorf("the shape %s is too large, as a file may declare %d elements more than it holds: use a symbolic batch size",
			formatShape(all), spareElements)
	}
	return all, nil
}

func dimensions(v *onnxpb.ValueInfo) []*onnxpb.Dimension {
	return v.GetType().GetTensorType().GetShape().GetDim()
}

func formatShape(sizes []int64) string {
	words := make([]string, len(sizes))
	for i, size := range sizes {
		words[i] = "?"
		if size != 0 {
			words[i] = strconv.FormatInt(size, 10)
		}
	}
	return fmt.Sprint(words)
}
