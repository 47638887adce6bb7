package benchmark

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/relu2onnx/relu2onnx/build"
	"github.com/relu2onnx/relu2onnx/build/book"
	"github.com/relu2onnx/relu2onnx/build/spec"
	"github.com/relu2onnx/relu2onnx/export"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/internal/testkit/must"
	"github.com/relu2onnx/relu2onnx/internal/testkit/networktest"
	"github.com/relu2onnx/relu2onnx/network"
	"github.com/relu2onnx/relu2onnx/network/graph"
	"github.com/relu2onnx/relu2onnx/verify"
	"github.com/relu2onnx/relu2onnx/verify/proof"
)

func BenchmarkLibraryVerify(b *testing.B) {
	growth(b, slices.Concat(verifyCalls(), proofCalls())...)
}

func verifyCalls() []call {
	return []call{
		{"`verify.Bytes` without the prover, `book.Smooth` of length n", 3, func(b *testing.B, n int) func() {
			r := smoothToVerify(b, n)
			file := must.Have(export.Marshal(r.Network, r.Claim))(b)
			return func() { must.Have(verify.Bytes(b.Context(), file, verify.Options{SkipProof: true}))(b) }
		}},
		{"`verify.Bytes` of that, with the prover", 3, func(b *testing.B, n int) func() {
			r := smoothToVerify(b, n)
			file := must.Have(export.Marshal(r.Network, r.Claim))(b)
			return func() { must.Have(verify.Bytes(b.Context(), file, verify.Options{}))(b) }
		}},
		{"`verify.Sample` of that, 4,096 inputs", 3, func(b *testing.B, n int) func() {
			r := smoothToVerify(b, n)
			return func() { must.Have(verify.Sample(b.Context(), r.Network, r.Claim, 4096))(b) }
		}},
		{"`verify.Compare`, n dense layers of 30", 3, func(b *testing.B, n int) func() {
			net := denseToVerify(b, 4, 30, n)
			file, source := must.Have(export.Marshal(net, nil))(b), graph.FromNetwork(net)
			return func() { must.Have(verify.Compare(b.Context(), file, source))(b) }
		}},
		{"`verify.Gorgonia`, n dense layers of 30, 4,096 inputs", 10, func(b *testing.B, n int) func() {
			net, x := denseToVerify(b, 4, 30, n), slices.Repeat([]float64{0.3, -0.2, 0.9, 0.1}, 4096)
			return func() { must.Have(verify.Gorgonia(b.Context(), net, x))(b) }
		}},
		{"`verify.Gorgonia`, one hidden layer of n, 4,096 inputs", 500, func(b *testing.B, n int) func() {
			net, x := denseToVerify(b, 4, n, 1), slices.Repeat([]float64{0.3, -0.2, 0.9, 0.1}, 4096)
			return func() { must.Have(verify.Gorgonia(b.Context(), net, x))(b) }
		}},
	}
}

func proofCalls() []call {
	return []call{
		{"`proof.Prove`, `build` of n waves", 10, func(b *testing.B, n int) func() {
			waves := build.Formula{
				Targets: []*formula.Expr{formula.MustParse(fmt.Sprintf("sin(%d*x+0.2)", n))},
				Domain:  must.Have(formula.ParseDomain("x=0:2*pi"))(b),
			}
			r := must.Have(waves.Solve(b.Context(), spec.Request{Type: network.Float64, Eps: 1e-5}))(b)
			problem := proof.Problem{Network: r.Network, Target: must.Have(r.Claim.Compile())(b), Box: r.Claim.Box, Bound: r.Claim.Bound}
			return func() { must.Have(proof.Prove(b.Context(), problem))(b) }
		}},
		{"`proof.Ranges`, `book.Smooth` of length n", 3, func(b *testing.B, n int) func() {
			r := smoothToVerify(b, n)
			return func() { must.Have(proof.Ranges(b.Context(), r.Network, r.Claim.Box))(b) }
		}},
		{"`proof.CountPieces` of that", 3, func(b *testing.B, n int) func() {
			r := smoothToVerify(b, n)
			return func() { must.Have(proof.CountPieces(b.Context(), r.Network, r.Claim.Box[0]))(b) }
		}},
		{"`proof.CountPieces`, one hidden layer of n", 5000, func(b *testing.B, n int) func() {
			net := denseToVerify(b, 1, n, 1)
			return func() { must.Have(proof.CountPieces(b.Context(), net, interval.Symmetric(3)))(b) }
		}},
		{"`proof.Exhaust`, n floats", 800_000, func(b *testing.B, n int) func() {
			r := must.Have(book.Square{}.Solve(b.Context(), spec.Request{Type: network.Float32, Eps: 1e-4}))(b)
			target, box := must.Have(r.Claim.Compile())(b), formula.Box{{Lo: 0.5, Hi: 0.5 + float64(n)/(1<<24)}}
			return func() { must.Have(proof.Exhaust(b.Context(), r.Network, target, box))(b) }
		}},
	}
}

// smoothToVerify returns a network whose depth is in proportion to the length of its domain.
func smoothToVerify(b *testing.B, length int) *spec.Result {
	builder := book.Smooth{Target: formula.MustParse("sin(x+1.1)"), Domain: must.Have(formula.ParseDomain(fmt.Sprint("0:", length)))(b)}
	return must.Have(builder.Solve(b.Context(), spec.Request{Type: network.Float64, Eps: 1e-4}))(b)
}

// denseToVerify returns a network with random weights and so many hidden layers of one width.
func denseToVerify(b *testing.B, inputs, width, layers int) *network.Network {
	random := rand.New(rand.NewPCG(5, 8))
	draw := func() float64 { return random.NormFloat64() / 5 }
	return networktest.Random(b, network.Float32, draw, slices.Concat([]int{inputs}, slices.Repeat([]int{width}, layers), []int{1})...)
}
