package export

import (
	"cmp"
	"errors"
	"math"
	"path/filepath"
	"strings"

	"github.com/relu2onnx/relu2onnx/claim"
	"github.com/relu2onnx/relu2onnx/internal/formats/onnxpb"
	"github.com/relu2onnx/relu2onnx/internal/limits"
	"github.com/relu2onnx/relu2onnx/network"
)

// Format says how to write a network. The zero Format is the ONNX file that most tools read.
type Format struct {
	MatMul     bool // MatMul and Add in place of each Gemm
	BatchOfOne bool // a first dimension of 1 in place of N
	NNet       bool // the .nnet text format in place of ONNX
}

// For returns the format in which to write to path: .nnet if it is named so.
func (f Format) For(path string) Format {
	f.NNet = f.NNet || strings.EqualFold(filepath.Ext(path), ".nnet")
	return f
}

// Validate refuses options that do not go together.
func (f Format) Validate() error {
	if f.NNet && (f.MatMul || f.BatchOfOne) {
		return errors.New("export: a .nnet file has neither operators nor a batch size: write ONNX, or leave those options out")
	}
	return nil
}

// Marshal returns the ONNX file of n, in the zero [Format].
func Marshal(n *network.Network, c *claim.Claim) ([]byte, error) { return Format{}.Marshal(n, c) }

// Marshal returns the file of n. If c is not nil, it must be a valid claim that fits
// n, and the file carries it, with its certificate if that is a line of ASCII. A file
// too large to read back is refused, in most cases before any of it is built.
func (f Format) Marshal(n *network.Network, c *claim.Claim) ([]byte, error) {
	if err := cmp.Or(f.Validate(), n.Validate()); err != nil {
		return nil, err
	}
	metadata, err := metadataOf(n, c)
	if err != nil {
		return nil, err
	}
	if f.NNet {
		return nnet(n, c, metadata)
	}
	size := limits.SizeOf(n)
	for _, entry := range metadata {
		size.ClaimBytes += len(entry.GetValue())
	}
	if err := size.Check(n.Type(), math.MaxInt); err != nil {
		return nil, err
	}
	return f.onnx(n, metadata)
}

func metadataOf(n *network.Network, c *claim.Claim) ([]*onnxpb.Entry, error) {
	if c == nil {
		return nil, nil
	}
	text, err := c.MarshalJSON()
	if err := cmp.Or(err, c.Fits(n)); err != nil {
		return nil, err
	}
	metadata := []*onnxpb.Entry{{Key: new(claim.MetadataKey), Value: new(string(text))}}
	// A certificate that was copied from a damaged file may be any bytes, and must not break out of a .nnet comment.
	if !strings.ContainsFunc(c.Certificate, func(r rune) bool { return r < ' ' || r > '~' }) &&
		strings.TrimSpace(c.Certificate) != "" && !strings.HasSuffix(strings.TrimSpace(c.Certificate), `\`) {
		metadata = append(metadata, &onnxpb.Entry{Key: new(claim.CertificateKey), Value: &c.Certificate})
	}
	return metadata, nil
}
