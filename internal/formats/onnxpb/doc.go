// Package onnxpb holds Go bindings for the subset of ONNX in subset.proto.
//
// After changing the schema, run go generate here. The generator needs only Go,
// and is a module of its own so that importers of relu2onnx do not depend on it.
package onnxpb

//go:generate go run -C _generate . ..
