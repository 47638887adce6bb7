// Package kernel evaluates chains of affine layers with relu between them.
//
// [Compile] turns the layers into a program over slots. A slot holds one neuron's
// values for a whole tile of inputs, one in each vector lane, and a tile passes
// through all layers while its slots stay in the cache. A sparse layer becomes
// instructions for a machine with one accumulator; a dense one becomes blocks of a
// matrix product. Portable Go, AVX2 and AVX-512 run the same program.
//
// They all give the bits of this definition. A row starts from its bias and adds its
// terms in order, with one correctly rounded fused multiply-add a term. Subnormals are
// kept, infinities follow IEEE 754, and relu keeps a NaN. A weight that is not stored
// is no term, so it does not turn an infinity into a NaN. An output that is zero is
// +0, and one that is NaN is the quiet NaN with no sign and no payload.
//
// The last rule frees the program from tracking the sign of a zero, which can only
// ever change the sign of another zero.
//
// A [Curve] runs other activations, as a table of polynomials. It too has the same
// bits on every machine. Programs and curves pass values to one another in [Columns].
//
// After changing the generator, run go generate here. It is a module of its own, so
// that importers of relu2onnx do not depend on avo. The build tag purego leaves the
// assembly out.
package kernel

//go:generate go run -C _generate . ..
