// Package export writes a network and its claim as an ONNX file.
//
// The file is one chain Gemm, Relu, ..., Gemm from an input x of shape [N,d] to
// an output y of shape [N,k], in the encoding that most runtimes, solvers and
// verifiers read. docs/file-format.md describes it. Equal networks and claims
// give equal bytes.
package export
