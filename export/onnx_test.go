package export_test

import (
	"crypto/sha256"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/relu2onnx/relu2onnx/claim"
	"github.com/relu2onnx/relu2onnx/export"
	"github.com/relu2onnx/relu2onnx/importer"
	"github.com/relu2onnx/relu2onnx/internal/limits"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/testkit/must"
	"github.com/relu2onnx/relu2onnx/internal/testkit/networktest"
	"github.com/relu2onnx/relu2onnx/internal/testkit/pytest"
	"github.com/relu2onnx/relu2onnx/network"
)

var shapes = [][]int{{1, 1}, {3, 2}, {1, 4, 1}, {2, 5, 1, 3}, {3, 3, 3, 3}}

func absolute(t *testing.T, dtype network.Type) (*network.Network, *claim.Claim) {
	n := networktest.New(t, dtype,
		network.Dense(1, []float64{1, -1}, []float64{0, 0}),
		network.Dense(2, []float64{1, 1}, []float64{0}))
	return n, &claim.Claim{
		Variables: []string{"x"}, Box: formula.Box{{Lo: -1, Hi: 1}}, Target: []string{"abs(x)"},
		Type: dtype, Eps: 1e-4, Bound: 1e-6, RoundingBound: 5e-7,
	}
}

func marshal(t testing.TB, n *network.Network, c *claim.Claim) []byte {
	return marshalAs(t, export.Format{}, n, c)
}

func marshalAs(t testing.TB, format export.Format, n *network.Network, c *claim.Claim) []byte {
	t.Helper()
	data, err := format.Marshal(n, c)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func decode(t testing.TB, data []byte) *importer.Model {
	t.Helper()
	m, err := importer.Decode(data)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestGoldenBytes(t *testing.T) {
	for dtype, want := range map[network.Type]string{
		network.Float32: "b464ee8b1745fd678a98aff06249d78f2345d22ba2a28588e06639e9e4a2affe",
		network.Float64: "d1a0604e6231c0593c0a22f55c1f768714fd25f031b3cec8b2a5aa9b6159abd0",
	} {
		n, c := absolute(t, dtype)
		if got := fmt.Sprintf("%x", sha256.Sum256(marshal(t, n, c))); got != want {
			t.Errorf("the %v file has the SHA-256 %s, want %s", dtype, got, want)
		}
	}
}

func TestWeightsSurviveBitForBit(t *testing.T) {
	rng, wide, deep := rand.New(rand.NewPCG(1, 2)), 300, 10_001
	if testing.Short() {
		wide, deep = 20, 101
	}
	for _, dtype := range networktest.Types {
		edges := []float64{0, dtype.Max(), -dtype.Tiny(), dtype.Next(0, 1), dtype.Next(1, 2)}
		draw := func() float64 {
			if rng.IntN(2) == 0 {
				return edges[rng.IntN(len(edges))]
			}
			return math.Ldexp(rng.Float64()-0.5, rng.IntN(200)-100)
		}
		for _, widths := range append(shapes, []int{200, wide, 1}, slices.Repeat([]int{2}, deep)) {
			n := networktest.Random(t, dtype, draw, widths...)
			for _, format := range []export.Format{{}, {MatMul: true, BatchOfOne: true}, {NNet: true}} {
				if format.NNet && len(widths) > 5119 { // two bytes for each size
					_, err := format.Marshal(n, nil)
					must.Fail(t, err, "write ONNX")
					continue
				}
				data := marshalAs(t, format, n, nil)
				if m := decode(t, data); !m.Network.Equal(n) || m.Claim != nil {
					t.Errorf("%v, %+v, %+v: the network came back changed", dtype, format, n.Measures())
				}
				if size, estimate := int64(len(data)), export.Size(n); !format.NNet && estimate < size || format == (export.Format{}) && estimate > 3*size {
					t.Errorf("%v, %+v: Size is %d for a file of %d bytes", dtype, n.Measures(), estimate, size)
				}
			}
		}
	}
}

func TestClaimAndHeaderSurvive(t *testing.T) {
	for format, want := range map[export.Format]string{
		{}:                 "x [0 1] y 13 7 relu2onnx [Gemm Relu]",
		{MatMul: true}:     "x [0 1] y 13 7 relu2onnx [MatMul Add Relu]",
		{BatchOfOne: true}: "x [1 1] y 13 7 relu2onnx [Gemm Relu]",
		{NNet: true}:       " []  0 0  []",
	} {
		for _, dtype := range networktest.Types {
			n, c := absolute(t, dtype)
			m := decode(t, marshalAs(t, format, n, c))
			got := strings.TrimSuffix(fmt.Sprintln(m.Input, m.InputShape, m.Output, m.Opset, m.IRVersion, m.Producer, m.Operators), "\n")
			if got != want || !m.Network.Equal(n) || !reflect.DeepEqual(m.Claim, c) {
				t.Errorf("%+v: got %q and %+v, want %q and %+v", format, got, m.Claim, want, c)
			}
		}
	}
}

// Sums of these eighths are exact in any order, so the outputs must be equal.
func TestOnnxruntimeAgrees(t *testing.T) {
	draw := networktest.Eighths(rand.New(rand.NewPCG(3, 4)))
	var cases []pytest.Case
	var want [][]float64
	add := func(n *network.Network, c *claim.Claim) {
		for _, format := range []export.Format{{}, {MatMul: true}, {BatchOfOne: true}} {
			x := networktest.Values(n.Type(), draw, 33*n.Inputs())
			y, err := n.Evaluate(x)
			if err != nil {
				t.Fatal(err)
			}
			name := fmt.Sprintf("%v %+v %+v", n.Type(), n.Measures(), format)
			cases, want = append(cases, pytest.Case{Name: name, Model: marshalAs(t, format, n, c), Inputs: x}), append(want, y)
		}
	}
	for _, dtype := range networktest.Types {
		add(absolute(t, dtype))
		for _, widths := range shapes {
			add(networktest.Random(t, dtype, draw, widths...), nil)
		}
	}
	got := pytest.Run(t, cases...)
	for i, c := range cases {
		if !slices.Equal(got[i], want[i]) {
			t.Errorf("%s: onnxruntime gives %v, want %v", c.Name, got[i], want[i])
		}
	}
}

func TestMarshalRefusesAWrongClaim(t *testing.T) {
	n, c := absolute(t, network.Float32)
	c.Type = network.Float64
	_, err := export.Marshal(n, c)
	must.Fail(t, err, "the network is float32")
	c.Type, c.Bound = network.Float32, 1
	_, err = export.Marshal(n, c)
	must.Fail(t, err, "at most eps")
}

func TestMarshalRefusesWhatCouldNotBeReadBack(t *testing.T) {
	wide := func(inputs int) *network.Network {
		return networktest.New(t, network.Float64, network.NewLayer(inputs, make([]network.Row, 16)...))
	}
	layers := slices.Repeat([]network.Layer{network.NewLayer(1, network.Row{})}, limits.Layers+1)
	for _, c := range []struct {
		format  export.Format
		network *network.Network
		want    string
	}{
		{export.Format{}, wide(1 << 24), "the 2 GB that ONNX allows"},
		{export.Format{}, wide(math.MaxInt), "the 2 GB that ONNX allows"},
		{export.Format{}, networktest.New(t, network.Float64, layers...), "149,000 layers"},
		{export.Format{NNet: true}, wide(math.MaxInt), "or write ONNX"},
	} {
		_, err := c.format.Marshal(c.network, nil)
		if must.Fail(t, err, c.want); !limits.IsTooLarge(err) {
			t.Errorf("the error for %q is a %T", c.want, err)
		}
	}
}

func BenchmarkFile(b *testing.B) {
	for _, size := range []struct{ depth, width int }{{1000, 9}, {10_000, 9}, {25, 500}} {
		rng := rand.New(rand.NewPCG(5, 6))
		n := networktest.Random(b, network.Float64, rng.Float64, slices.Repeat([]int{size.width}, size.depth+1)...)
		data := marshal(b, n, nil)
		run := func(name string, job func()) {
			b.Run(fmt.Sprintf("%s/depth=%d/width=%d", name, size.depth, size.width), func(b *testing.B) {
				b.SetBytes(int64(len(data)))
				b.ReportAllocs()
				for b.Loop() {
					job()
				}
			})
		}
		run("Marshal", func() { marshal(b, n, nil) })
		run("Decode", func() { decode(b, data) })
	}
}
