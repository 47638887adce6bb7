package importer

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/relu2onnx/relu2onnx/claim"
	"github.com/relu2onnx/relu2onnx/internal/formats/chainfile"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/network"
	"github.com/relu2onnx/relu2onnx/network/graph"
)

// Model is what a file holds. Its strings are the file's own, and may contain anything.
type Model struct {
	// Graph is the function of one sample. Its inputs and outputs are those of the
	// file, each flattened in row-major order, and joined in the file's order.
	Graph *graph.Graph
	// Type is the narrowest type that holds the file's inputs and outputs.
	Type network.Type
	// Network is the same function if the file is a plain chain, and nil otherwise.
	Network *network.Network
	// NotChain says why Network is nil.
	NotChain error
	// Claim is nil unless the file has both a claim and a network, which then fit.
	Claim *claim.Claim
	// Clip is the box to which a .nnet file clips its inputs, or nil if there is
	// none. Graph does that clipping. Network does not, and stands for the file
	// only inside this box, which holds that of the claim.
	Clip formula.Box
	// Files holds the paths that make up the model, for callers that must not overwrite them: the one
	// given to [Load], then each file of external data, even if the outputs do not need it.
	Files []string
	// Size is the number of bytes in the model, with its files of external data.
	Size int64

	// NNet tells a .nnet file from an ONNX file. The remaining fields describe the latter.
	NNet          bool
	Input, Output string   // the names of the first input and the first output
	InputShape    []int    // the first input's shape, with 0 where any size will do
	Batch         int      // the number of samples in a run, or 0 if any will do
	Opset         int      // the version of the standard operators
	IRVersion     int      // the version of the file format
	Producer      string   // the name and version of the program that wrote the file
	Operators     []string // those that the outputs need, in order of first use
	Labels        []string // the outputs that Graph leaves out, since they name a class

	wholeBatch func() *graph.Graph // see [Model.GraphFor]
}

// Imported returns m. An interface with this method takes a Model, or any type that embeds one.
func (m *Model) Imported() *Model { return m }

// Options say how to read a model.
type Options struct {
	// Cut names a tensor of an ONNX graph that takes the place of its outputs.
	Cut string
}

// Load reads the model at path, and any external data from inside its folder.
func Load(path string, options Options) (*Model, error) {
	data, err := ReadFile(path)
	if err != nil {
		return nil, err
	}
	return DecodeAt(path, data, options)
}

// DecodeAt is [Load] for data that has been read from path already.
func DecodeAt(path string, data []byte, options Options) (*Model, error) {
	m, err := decode(data, filepath.Dir(path), options)
	if err != nil {
		return nil, err
	}
	for _, external := range m.Files {
		if info, err := os.Stat(external); err == nil { // one that the outputs do not need may be missing
			m.Size += info.Size()
		}
	}
	m.Files = slices.Insert(m.Files, 0, path)
	return m, nil
}

// Decode reads a model that has no external data. The result shares no memory with data.
func Decode(data []byte) (*Model, error) { return decode(data, "", Options{}) }

func decode(data []byte, folder string, options Options) (*Model, error) {
	var m *Model
	err := catch(func() {
		switch {
		case isProperty(data):
			refuseIf(ErrProperty)
		case !chainfile.IsNNet(data):
			m = readONNX(chainfile.OpenONNX(data), folder, options.Cut)
			m.keepWholeBatch(data, folder, options.Cut)
		case options.Cut != "":
			refuse("a .nnet file has no named tensors to cut at")
		default:
			m = readNNet(chainfile.OpenNNet(data))
		}
	})
	if err != nil {
		return nil, fmt.Errorf("importer: %w", err)
	}
	m.Size = int64(len(data))
	return m, nil
}

// FromChain is for package verify, which reads a plain chain by itself. It returns what [Decode] would.
func FromChain(c *chainfile.Chain) (m *Model, err error) {
	if c.Size() == 0 {
		return nil, network.ErrMissing
	}
	if err := catch(func() { m = fromChain(c) }); err != nil {
		return nil, fmt.Errorf("importer: %w", err)
	}
	return m, nil
}

func fromChain(c *chainfile.Chain) (m *Model) {
	if c.NNet != nil {
		m = traceNNet(c.NNet)
	} else {
		m = describeONNX(c.ONNX, c.ONNX.Graph.Output[0].GetName(), c.ONNX.Graph.Node)
		m.Graph, m.Type, m.Batch = graph.FromNetwork(c.Network), c.Network.Type(), c.Batch
	}
	m.Network, m.Claim, m.Size = c.Network, c.Claim, int64(c.Size())
	return m
}

// A refusal unwinds the reader from wherever it meets something that it cannot
// read. It never leaves the package as a panic: catch turns it into an error.
func refuse(format string, args ...any) { chainfile.Refuse(format, args...) }

var (
	refuseIf, catch, within, quote = chainfile.RefuseIf, chainfile.Catch, chainfile.Within, chainfile.Quote
	refuseMisfit, agree, toInt     = chainfile.RefuseMisfit, chainfile.Agree, chainfile.ToInt
	errTooMuch, errBatchOfOne      = chainfile.ErrTooMuch, chainfile.ErrBatchOfOne
)
