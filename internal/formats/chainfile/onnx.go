package chainfile

import (
	"slices"

	"github.com/relu2onnx/relu2onnx/claim"
	"github.com/relu2onnx/relu2onnx/internal/formats/onnxpb"
)

// The versions in which the operators mean what the readers take them to.
const (
	minIRVersion, maxIRVersion = 3, 13
	minOpset, maxOpset         = 6, 25
)

// ONNX is a decoded file of a known version. Its initializers share memory with the file.
type ONNX struct {
	*onnxpb.Model
	Opset        int
	Initializers map[string]*onnxpb.Tensor
	Inputs       []*onnxpb.ValueInfo // those that are no initializers
	Room         Allowance           // what is left after decoding

	size    int
	unknown error // see survey
}

// OpenONNX decodes a file.
func OpenONNX(data []byte) *ONNX {
	refuseOtherFormats(data)
	s := survey{room: newAllowance(len(data))}
	s.scan(data, new(onnxpb.Model).ProtoReflect().Descriptor())
	f := &ONNX{Model: unmarshal(data), Room: *s.room, size: len(data), unknown: s.unknown}
	if len(f.Graph.Node) == 0 {
		Refuse("the file has no graph nodes, so it is empty, truncated or not ONNX or .nnet: export or copy it again")
	}
	f.readVersions()
	f.Initializers = ByName("initializer", f.Graph.Initializer, (*onnxpb.Tensor).GetName)
	ByName("input", f.Graph.Input, (*onnxpb.ValueInfo).GetName)
	for _, v := range f.Graph.Input {
		if f.Initializers[v.GetName()] == nil {
			f.Inputs = append(f.Inputs, v)
		}
	}
	return f
}

func (f *ONNX) readVersions() {
	if version := f.GetIrVersion(); version < minIRVersion || version > maxIRVersion {
		Refuse("IR version %d is not supported: export with one from %d to %d", version, minIRVersion, maxIRVersion)
	}
	// scikit-learn's exporter names the first opset, or none, where it needs no more than Identity.
	needsOpset := slices.ContainsFunc(f.Graph.Node, func(n *onnxpb.Node) bool { return IsStandard(n.GetDomain()) && n.GetOpType() != "Identity" })
	for _, set := range f.OpsetImport {
		switch version := set.GetVersion(); {
		case !IsStandard(set.GetDomain()):
		case needsOpset && (version < minOpset || version > maxOpset):
			Refuse("opset %d is not supported: export with one from %d to %d", version, minOpset, maxOpset)
		case f.Opset != 0 && f.Opset != int(version):
			Refuse("the file imports both opset %d and opset %d: it must have one", f.Opset, version)
		default:
			f.Opset = int(version)
		}
	}
	if f.Opset == 0 && (needsOpset || len(f.OpsetImport) == 0) {
		Refuse("the file names no opset for the standard operators, and may be truncated: export or copy it again")
	}
}

// Finish refuses a file with unknown fields or a malformed claim, and returns its claim or nil.
// An unsupported operator is the more useful thing to say of a model, so this comes last.
func (f *ONNX) Finish() *claim.Claim {
	RefuseIf(f.unknown)
	// No fault of a certificate may keep a file from being read, so a second one replaces the first.
	var certificate string
	others := slices.DeleteFunc(slices.Clone(f.MetadataProps), func(entry *onnxpb.Entry) bool {
		if entry.GetKey() == claim.CertificateKey {
			certificate = entry.GetValue()
		}
		return entry.GetKey() == claim.CertificateKey
	})
	entry := ByName("metadata key", others, (*onnxpb.Entry).GetKey)[claim.MetadataKey]
	if entry == nil {
		return nil
	}
	c, err := claim.Parse([]byte(entry.GetValue()))
	RefuseIf(err)
	c.Certificate = certificate
	return c
}

// IsStandard reports whether a domain is that of the standard operators.
func IsStandard(domain string) bool { return domain == "" || domain == "ai.onnx" }

// ByName indexes items whose names must be unique.
func ByName[T any](what string, items []T, name func(T) string) map[string]T {
	index := make(map[string]T, len(items))
	for _, item := range items {
		if _, taken := index[name(item)]; taken {
			Refuse("the %s %s occurs twice: names must be unique", what, Quote(name(item)))
		}
		index[name(item)] = item
	}
	return index
}
