// Package importer reads a network and its claim from an ONNX file.
//
// It reads any strict chain of dense layers with Relu between them, whoever
// wrote it. A layer is a Gemm, or a MatMul with an optional Add.
// docs/file-format.md lists the accepted forms and the limits.
//
// Files are outside input. Every part of one is either understood or refused
// with an error of one line, so a file that [Decode] accepts is also safe to
// hand to a decoder that checks less. Time and memory are linear in its length.
package importer
