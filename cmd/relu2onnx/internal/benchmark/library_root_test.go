package benchmark

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/relu2onnx/relu2onnx"
	"github.com/relu2onnx/relu2onnx/build/book"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/testkit/must"
	"github.com/relu2onnx/relu2onnx/table"
)

func BenchmarkLibraryRoot(b *testing.B) {
	b.Chdir(b.TempDir())
	options := relu2onnx.Options{Eps: 1e-3}
	// deep returns a call that writes a network whose depth is in proportion to n.
	deep := func(b *testing.B, n int) (path string, write func()) {
		path = filepath.Join(b.TempDir(), "deep.onnx")
		builder := book.Smooth{Target: formula.MustParse("cos(x-0.7)"), Domain: must.Have(formula.ParseDomain(fmt.Sprint("0:", n)))(b)}
		write = func() { must.Have(relu2onnx.Write(b.Context(), path, builder, relu2onnx.Options{Eps: 1e-5}))(b) }
		write()
		return path, write
	}
	growth(b,
		call{"`relu2onnx.Compile`, n waves", 2, func(b *testing.B, n int) func() {
			return func() {
				must.Have(relu2onnx.Compile(b.Context(), options, fmt.Sprint("x=0:6*", n), "cos(x)/sqrt(1+x/9)"))(b)
			}
		}},
		call{"`relu2onnx.Fit`, n cells", 2500, func(b *testing.B, n int) func() {
			mapTable(b, n)
			return func() { must.Have(relu2onnx.Fit(b.Context(), options, "map.csv", table.Linear))(b) }
		}},
		call{"`relu2onnx.Convert`, n tanh neurons", 6, func(b *testing.B, n int) func() {
			tanhModel(b, n)
			return func() { must.Have(relu2onnx.Convert(b.Context(), options, "tanh.onnx", "-1:1"))(b) }
		}},
		call{"`relu2onnx.Write`, `book.Smooth` of length n", 4, func(b *testing.B, n int) func() {
			_, write := deep(b, n)
			return write
		}},
		call{"`relu2onnx.Load` of that", 4, func(b *testing.B, n int) func() {
			path, _ := deep(b, n)
			return func() { must.Have(relu2onnx.Load(path))(b) }
		}},
		call{"`relu2onnx.Verify` of that", 4, func(b *testing.B, n int) func() {
			path, _ := deep(b, n)
			return func() { must.Have(relu2onnx.Verify(b.Context(), path))(b) }
		}},
	)
}
