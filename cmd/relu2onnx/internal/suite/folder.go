package suite

import (
	"cmp"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/relu2onnx/relu2onnx/importer"
	"github.com/relu2onnx/relu2onnx/internal/base/output"
	"github.com/relu2onnx/relu2onnx/internal/formats/chainfile"
	"github.com/relu2onnx/relu2onnx/internal/formats/onnxpb"
	"github.com/relu2onnx/relu2onnx/network"
)

// The files of a case.
const (
	modelFile     = "model.onnx"
	toleranceFile = "data.json"
	configFile    = "config.txt" // the same, for onnxruntime's onnx_test_runner
	inputFile     = "test_data_set_%d/input_0.pb"
	outputFile    = "test_data_set_%d/output_0.pb"
)

// Write gives each case a folder in dir, replacing files of the same names: all of them or none.
func Write(ctx context.Context, dir string, cases []Case) error {
	var all []output.File
	for _, c := range cases {
		files, err := c.encode(filepath.Join(dir, c.Name))
		if err := cmp.Or(ctx.Err(), err); err != nil {
			return err
		}
		all = append(all, files...)
	}
	for _, file := range all {
		removeIfEmpty, err := output.MakeFolder(filepath.Dir(file.Path))
		if err != nil {
			return err
		}
		defer removeIfEmpty()
	}
	return output.Write(all...)
}

// Paths returns the files of a case in dir.
func (c *Case) Paths(dir string) []string {
	folder := filepath.Join(dir, c.Name)
	paths := []string{filepath.Join(folder, modelFile), filepath.Join(folder, toleranceFile), filepath.Join(folder, configFile)}
	for k := range c.Inputs {
		paths = append(paths, filepath.Join(folder, fmt.Sprintf(inputFile, k)), filepath.Join(folder, fmt.Sprintf(outputFile, k)))
	}
	return paths
}

func (c *Case) encode(folder string) (files []output.File, err error) {
	put := func(name string, data []byte, encoding error) {
		files, err = append(files, output.File{Path: filepath.Join(folder, name), Data: data}), cmp.Or(err, encoding)
	}
	put(modelFile, c.File, nil)
	data, encoding := json.Marshal(c.Tolerance)
	put(toleranceFile, append(data, '\n'), encoding)
	put(configFile, fmt.Appendf(nil, "per_sample_tolerance: %v\nrelative_per_sample_tolerance: %v\n", c.Tolerance.Absolute, c.Tolerance.Relative), nil)
	n := c.model.Network
	for k := range c.Inputs {
		data, encoding = encodeTensor(c.model.Input, n.Type(), n.Inputs(), c.Inputs[k])
		put(fmt.Sprintf(inputFile, k), data, encoding)
		data, encoding = encodeTensor(c.model.Output, n.Type(), n.Outputs(), c.Outputs[k])
		put(fmt.Sprintf(outputFile, k), data, encoding)
	}
	return files, err
}

// Read returns the cases in dir, which [Write] has filled.
func Read(dir string) ([]Case, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var cases []Case
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), "test_") || entry.Type().IsRegular() {
			continue
		}
		folder := filepath.Join(dir, entry.Name())
		c, err := readCase(folder)
		if err != nil {
			return nil, fmt.Errorf("%s: %w; write the suite again", folder, err)
		}
		cases = append(cases, c)
	}
	if len(cases) == 0 {
		return nil, fmt.Errorf("%s holds no test_* folder: fill it with 'relu2onnx suite write'", dir)
	}
	return cases, nil
}

func readCase(folder string) (Case, error) {
	file, err := importer.ReadFile(filepath.Join(folder, modelFile))
	if err != nil {
		return Case{}, err
	}
	c, err := newCase(filepath.Base(folder), file)
	if err != nil {
		return Case{}, err
	}
	text, err := importer.ReadFile(filepath.Join(folder, toleranceFile))
	if err != nil {
		return Case{}, err
	}
	if err := json.Unmarshal(text, &c.Tolerance); err != nil {
		return Case{}, fmt.Errorf("%s: %w", toleranceFile, err)
	}
	n := c.model.Network
	for k := 0; ; k++ {
		input, output := filepath.Join(folder, fmt.Sprintf(inputFile, k)), filepath.Join(folder, fmt.Sprintf(outputFile, k))
		if _, err := os.Stat(filepath.Dir(input)); k > 0 && errors.Is(err, fs.ErrNotExist) {
			return c, nil
		}
		x, inputErr := readTensor(input, n.Type(), n.Inputs())
		y, outputErr := readTensor(output, n.Type(), n.Outputs())
		if err := cmp.Or(inputErr, outputErr); err != nil {
			return Case{}, err
		}
		if len(x)/n.Inputs() != len(y)/n.Outputs() {
			return Case{}, fmt.Errorf("the input and the output of data set %d differ in their batch size", k)
		}
		c.Inputs, c.Outputs = append(c.Inputs, x), append(c.Outputs, y)
	}
}

func encodeTensor(name string, t network.Type, width int, values []float64) ([]byte, error) {
	tensor := &onnxpb.Tensor{Name: &name, DataType: onnxpb.FloatType(t.Bits()).Enum(), Dims: []int64{int64(len(values) / width), int64(width)}}
	for _, v := range values {
		if t == network.Float32 {
			tensor.RawData = binary.LittleEndian.AppendUint32(tensor.RawData, math.Float32bits(float32(v)))
		} else {
			tensor.RawData = binary.LittleEndian.AppendUint64(tensor.RawData, math.Float64bits(v))
		}
	}
	return proto.MarshalOptions{Deterministic: true}.Marshal(tensor)
}

func readTensor(path string, t network.Type, width int) ([]float64, error) {
	data, err := importer.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var tensor onnxpb.Tensor
	err = proto.Unmarshal(data, &tensor)
	size := t.Bits() / 8
	rows := len(tensor.RawData) / size / width
	if err != nil || rows == 0 || rows*width*size != len(tensor.RawData) ||
		tensor.GetDataType() != onnxpb.FloatType(t.Bits()) || !slices.Equal(tensor.Dims, []int64{int64(rows), int64(width)}) {
		return nil, fmt.Errorf("%s is not a %v tensor of shape [N,%d] with raw data", path, t, width)
	}
	values := make([]float64, rows*width)
	chainfile.DecodeFloats(values, tensor.RawData, size)
	return values, nil
}
