package main

import (
	"encoding/binary"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/relu2onnx/relu2onnx/internal/formats/onnxpb"
	"github.com/relu2onnx/relu2onnx/internal/limits"
	"github.com/relu2onnx/relu2onnx/internal/testkit/must"
)

// pipeline is an ONNX graph in which each node reads the one before it.
type pipeline struct {
	graph *onnxpb.Graph
	last  string
}

func newPipeline(sample ...int64) *pipeline {
	shape := &onnxpb.Shape{Dim: []*onnxpb.Dimension{{Value: &onnxpb.Dimension_DimParam{DimParam: "N"}}}}
	for _, size := range sample {
		shape.Dim = append(shape.Dim, &onnxpb.Dimension{Value: &onnxpb.Dimension_DimValue{DimValue: size}})
	}
	x := &onnxpb.ValueInfo{Name: new("x"), Type: &onnxpb.Type{TensorType: &onnxpb.TensorType{ElemType: onnxpb.DataType_FLOAT.Enum(), Shape: shape}}}
	return &pipeline{&onnxpb.Graph{Input: []*onnxpb.ValueInfo{x}}, "x"}
}

func (p *pipeline) then(operator string, operands ...string) *pipeline {
	result := fmt.Sprint("v", len(p.graph.Node))
	p.graph.Node = append(p.graph.Node, &onnxpb.Node{OpType: &operator, Input: append([]string{p.last}, operands...), Output: []string{result}})
	p.last = result
	return p
}

// with gives the latest node an attribute.
func (p *pipeline) with(name string, values ...int64) *pipeline {
	node := p.graph.Node[len(p.graph.Node)-1]
	node.Attribute = append(node.Attribute, &onnxpb.Attribute{Name: &name, Type: onnxpb.Attribute_INTS.Enum(), Ints: values})
	return p
}

// times applies an operator with weights. The file holds those of each shape once.
func (p *pipeline) times(operator string, dims ...int64) *pipeline {
	name, size := fmt.Sprint(dims), 1
	for _, dim := range dims {
		size *= int(dim)
	}
	if !slices.ContainsFunc(p.graph.Initializer, func(w *onnxpb.Tensor) bool { return w.GetName() == name }) {
		raw := slices.Repeat(binary.LittleEndian.AppendUint32(nil, math.Float32bits(0x1p-8)), size)
		p.graph.Initializer = append(p.graph.Initializer, &onnxpb.Tensor{Name: &name, DataType: onnxpb.DataType_FLOAT.Enum(), Dims: dims, RawData: raw})
	}
	return p.then(operator, name)
}

// outer multiplies by a matrix of rank one, which takes few bytes in the file.
func (p *pipeline) outer(inputs, outputs int64) *pipeline {
	return p.times("MatMul", inputs, 1).times("MatMul", 1, outputs)
}

func (p *pipeline) pool() *pipeline {
	return p.then("MaxPool").with("kernel_shape", 2, 2).with("strides", 2, 2)
}

func (p *pipeline) write(t *testing.T, path string) {
	p.graph.Output = []*onnxpb.ValueInfo{{Name: &p.last}}
	data, err := proto.Marshal(&onnxpb.Model{IrVersion: proto.Int64(8), OpsetImport: []*onnxpb.OperatorSet{{Version: proto.Int64(11)}}, Graph: p.graph})
	must.Succeed(t, err)
	must.Succeed(t, os.WriteFile(path, data, 0o600))
}

// sharing uses one square matrix in all its layers.
func sharing(activation string, width int64, layers int) *pipeline {
	p := newPipeline(width).times("MatMul", width, width)
	for range layers - 1 {
		p.then(activation).times("MatMul", width, width)
	}
	return p
}

func writeExpandingModels(t *testing.T) {
	for name, p := range map[string]*pipeline{
		"smooth":    newPipeline(1).times("MatMul", 1, 5000).then("Tanh").times("MatMul", 5000, 1),
		"gains":     newPipeline(1).times("MatMul", 1, 1000).then("Tanh").outer(1000, 2000),
		"square":    newPipeline(4000).outer(4000, 4000).then("Relu").outer(4000, 4000).then("Relu").outer(4000, 4000),
		"relus-2e5": newPipeline(200_000).then("Relu"),
		"relus-2e6": newPipeline(2_000_000).then("Relu"),
		"sum":       newPipeline(1_000_000).then("ReduceSum").with("axes", 1),
		"filters":   newPipeline(44, 24, 24).times("Conv", 44, 44, 3, 3),
		"chain":     sharing("Relu", 256, 400),
		"kinks":     sharing("Abs", 256, 400),
		"endless":   sharing("Relu", 256, 1000),
		"cifar": newPipeline(3, 32, 32).times("Conv", 32, 3, 3, 3).then("Relu").pool().times("Conv", 64, 32, 3, 3).then("Relu").pool().
			times("Conv", 64, 64, 3, 3).then("Relu").then("Flatten").times("MatMul", 1024, 64).then("Relu").times("MatMul", 64, 10),
		"lenet": newPipeline(1, 32, 32).times("Conv", 6, 1, 5, 5).then("Relu").pool().times("Conv", 16, 6, 5, 5).then("Relu").pool().
			then("Flatten").times("MatMul", 400, 120).then("Relu").times("MatMul", 120, 10),
	} {
		p.write(t, name+".onnx")
	}
	const depth = limits.Layers + 1
	nnet := fmt.Sprintf("%d,1,1,1\n%s\n%s%s", depth, strings.Repeat("1,", depth+1), strings.Repeat("0\n", 5), strings.Repeat("1\n0\n", depth))
	must.Succeed(t, os.WriteFile("deep.nnet", []byte(nnet), 0o600))
	for _, width := range []int{256, 1024} {
		must.Succeed(t, os.WriteFile(fmt.Sprint(width, ".csv"), []byte(strings.Repeat("1,", width-1)+"1\n"), 0o600))
	}
}

func TestSmallModelsThatExpandFitOrAreRefused(t *testing.T) {
	prepareForCap(t)
	writeExpandingModels(t)
	const exact, onBox = " -o out.onnx", " --domain -1:1 --eps 0.1 -o out.onnx"
	for _, c := range []struct{ line, refusal string }{
		{"inspect cifar.onnx", ""},
		{"eval lenet.onnx --in 1024.csv", ""},
		{"convert smooth.onnx" + onBox, ""},
		{"convert gains.onnx" + onBox, "products of a weight and an output"},
		{"convert square.onnx" + exact, "multiply out"},
		{"convert relus-2e5.onnx" + exact, "2 GB"},
		{"convert deep.nnet" + exact, "149,000 layers"},
		{"inspect endless.onnx", "the model expands"},
		{"convert relus-2e6.onnx" + exact, "the model expands"},
		{"verify relus-2e6.onnx", "the model expands"},
		{"eval relus-2e6.onnx --in 256.csv", "the model expands"},
		{"inspect sum.onnx", ""},
		{"inspect filters.onnx", ""},
		{"verify chain.onnx", "no claim"},
		{"eval chain.onnx --in 256.csv", ""},
		{"eval kinks.onnx --in 256.csv", ""},
	} {
		switch exit, message := capped(t, nil, strings.Fields(c.line)...); {
		case c.refusal == "" && exit != statusOK:
			t.Errorf("%s: status %d: %.400s", c.line, exit, message)
		case c.refusal != "" && (exit != statusBadInput || strings.Count(message, "\n") != 1 || !strings.Contains(message, c.refusal)):
			t.Errorf("%s: want status 2 and one line with %q, got %d and %.400q", c.line, c.refusal, exit, message)
		}
	}
}
