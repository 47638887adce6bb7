package study

import (
	"bytes"
	"context"
	"encoding/csv"
	"fmt"
	"path/filepath"
	"strconv"

	"github.com/relu2onnx/relu2onnx"
	"github.com/relu2onnx/relu2onnx/cmd/relu2onnx/internal/plot"
	"github.com/relu2onnx/relu2onnx/internal/base/output"
	"github.com/relu2onnx/relu2onnx/network"
)

// Study is one experiment.
type Study struct {
	Name, Summary string
	run           func(ctx context.Context) (findings, error)
}

// All returns the studies.
func All() []Study {
	return []Study{
		{"rates", "Error against nonzeros for square, multiply, cosine and Weierstrass", rates},
		{"depth", "The deep square against one hidden layer and its lower bound", depth},
		{"besov", "Adaptive against uniform splines on a cusp and a jump", besov},
	}
}

// findings are a table, with its header first, and the charts drawn from it.
type findings struct {
	table  [][]string
	charts []plot.Chart
}

// Write runs the study, and writes NAME.csv and NAME.png in dir, which it makes if
// need be. It returns their paths.
func (s Study) Write(ctx context.Context, dir string) ([]string, error) {
	removeIfEmpty, err := output.MakeFolder(dir)
	if err != nil {
		return nil, err
	}
	defer removeIfEmpty()
	paths := []string{filepath.Join(dir, s.Name+".csv"), filepath.Join(dir, s.Name+string(plot.PNG))}
	for _, path := range paths {
		if err := output.CheckWritable(path); err != nil {
			return nil, err
		}
	}
	found, err := s.run(ctx)
	if err != nil {
		return nil, fmt.Errorf("study %s: %w", s.Name, err)
	}
	var table bytes.Buffer
	if err := csv.NewWriter(&table).WriteAll(found.table); err != nil {
		return nil, err
	}
	picture, err := plot.Charts(found.charts...)
	if err != nil {
		return nil, err
	}
	png, err := picture.Encode(plot.PNG)
	if err != nil {
		return nil, err
	}
	return paths, output.Write(output.File{Path: paths[0], Data: table.Bytes()}, output.File{Path: paths[1], Data: png})
}

// measurement is what the studies record of one network.
type measurement struct {
	network.Measures
	eps, bound, observed float64
}

var measurementHeader = []string{"eps", "depth", "width", "nonzeros", "relus", "bound", "observed_error"}

func (m measurement) cells() []string {
	return []string{
		number(m.eps), strconv.Itoa(m.Depth), strconv.Itoa(m.Width), strconv.Itoa(m.Nonzeros), strconv.Itoa(m.Relus),
		number(m.bound), number(m.observed),
	}
}

func number(x float64) string { return strconv.FormatFloat(x, 'g', -1, 64) }

// measure builds and checks a float64 network.
func measure(ctx context.Context, builder relu2onnx.Builder, eps float64) (measurement, error) {
	model, err := relu2onnx.Build(ctx, builder, relu2onnx.Options{Eps: eps, Type: network.Float64})
	if err != nil {
		return measurement{}, err
	}
	return measurement{model.Network.Measures(), eps, model.Claim.Bound, model.Report.ObservedError}, nil
}
