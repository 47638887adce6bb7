package importer

import (
	"errors"
	"fmt"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/relu2onnx/relu2onnx/claim"
	"github.com/relu2onnx/relu2onnx/internal/onnxpb"
	"github.com/relu2onnx/relu2onnx/network"
)

// The versions in which the operators of a chain mean what this package takes them to.
const (
	minIRVersion, maxIRVersion = 3, 13
	minOpset, maxOpset         = 7, 25
)

// Model is what a file holds. Its strings are the file's own, and may contain anything.
type Model struct {
	Network *network.Network
	Claim   *claim.Claim // nil if the file has none; else valid, and it fits Network

	Input, Output string // the names of the graph's input and output
	Batch         int    // the input's first dimension, or 0 if any size will do
	Opset         int    // the version of the standard operators
	IRVersion     int    // the version of the file format
	Producer      string // the name and version of the program that wrote the file
}

// Decode reads and validates an ONNX file. The result shares no memory with data.
func Decode(data []byte) (*Model, error) {
	m, err := decode(data)
	if err != nil {
		return nil, fmt.Errorf("importer: %w", err)
	}
	return m, nil
}

func decode(data []byte) (*Model, error) {
	var file onnxpb.Model
	if proto.Unmarshal(data, &file) != nil {
		return nil, errors.New("the file is truncated, damaged or not ONNX: export or copy it again")
	}
	if len(file.GetGraph().GetNode()) == 0 {
		return nil, errors.New("the file has no graph nodes, so it is empty, truncated or not ONNX: export or copy it again")
	}
	if err := checkOperators(file.Graph); err != nil {
		return nil, err
	}
	m := &Model{Producer: strings.TrimSpace(file.GetProducerName() + " " + file.GetProducerVersion())}
	if err := m.readVersions(&file); err != nil {
		return nil, err
	}
	if err := m.readGraph(file.Graph, newAllowance(len(data))); err != nil {
		return nil, err
	}
	if err := checkFields(file.ProtoReflect()); err != nil {
		return nil, err
	}
	return m, m.readClaim(file.MetadataProps)
}

func (m *Model) readVersions(file *onnxpb.Model) error {
	version := file.GetIrVersion()
	if version < minIRVersion || version > maxIRVersion {
		return fmt.Errorf("IR version %d is not supported: export with one from %d to %d", version, minIRVersion, maxIRVersion)
	}
	m.IRVersion = int(version)
	for _, set := range file.OpsetImport {
		switch version := set.GetVersion(); {
		case !isStandard(set.GetDomain()):
		case version < minOpset || version > maxOpset:
			return fmt.Errorf("opset %d is not supported: export with one from %d to %d", version, minOpset, maxOpset)
		case m.Opset != 0 && m.Opset != int(version):
			return fmt.Errorf("the file imports both opset %d and opset %d: it must have one", m.Opset, version)
		default:
			m.Opset = int(version)
		}
	}
	if m.Opset == 0 {
		return errors.New("the file names no opset for the standard operators, and may be truncated: export or copy it again")
	}
	return nil
}

func isStandard(domain string) bool { return domain == "" || domain == "ai.onnx" }

func (m *Model) readClaim(metadata []*onnxpb.Entry) error {
	entries, err := byName("metadata key", metadata, (*onnxpb.Entry).GetKey)
	if err != nil {
		return err
	}
	entry := entries[claim.MetadataKey]
	if entry == nil {
		return nil
	}
	if m.Claim, err = claim.Parse([]byte(entry.GetValue())); err != nil {
		return err
	}
	return m.Claim.Fits(m.Network)
}

// byName indexes items whose names must be unique.
func byName[T proto.Message](what string, items []T, name func(T) string) (map[string]T, error) {
	index := make(map[string]T, len(items))
	for _, item := range items {
		if _, taken := index[name(item)]; taken {
			return nil, fmt.Errorf("the %s %s occurs twice: names must be unique", what, quote(name(item)))
		}
		index[name(item)] = item
	}
	return index, nil
}

// quote makes text from a file fit for a message of one line.
func quote(text string) string { return fmt.Sprintf("%.80q", text) }
