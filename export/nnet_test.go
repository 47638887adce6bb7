package export_test

import (
	"bytes"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/relu2onnx/relu2onnx/claim"
	"github.com/relu2onnx/relu2onnx/export"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/testkit/must"
	"github.com/relu2onnx/relu2onnx/network"
)

func TestNNetText(t *testing.T) {
	const want = `// Written by relu2onnx.
// relu2onnx.dtype: float32
// relu2onnx.claim: {"version":1,"variables":["x"],"box":[[-1,1]],"target":["abs(x)"],"dtype":"float32","eps":0.0001,` +
		`"bound":0.000001,"approximation_bound":0,"rounding_bound":5e-7,"clamped":false}
2,1,1,2,
1,2,1,
0,
-1,
1,
0,0,
1,1,
1,
-1,
0,
0,
1,1,
0,
`
	n, c := absolute(t, network.Float32)
	if got := marshalAs(t, export.Format{}.For("abs.NNet"), n, c); string(got) != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
	_, err := export.Format{MatMul: true}.For("abs.nnet").Marshal(n, c)
	must.Fail(t, err, "neither operators nor a batch size")
}

func TestBounds(t *testing.T) {
	const want = `[{"key":0,"lower_bound":-1,"upper_bound":0.1},{"key":1,"lower_bound":0,"upper_bound":1e+30}]` + "\n"
	if got, err := export.Bounds(formula.Box{{Lo: -1, Hi: 0.1}, {Hi: 1e30}}); err != nil || string(got) != want {
		t.Errorf("got %s, %v", got, err)
	}
	const pairs = `[{"key":[0,0],"lower_bound":-1,"upper_bound":2},{"key":[0,1],"lower_bound":0,"upper_bound":3}]` + "\n"
	if got, err := (export.Format{BatchOfOne: true}).Bounds(formula.Box{{Lo: -1, Hi: 2}, {Hi: 3}}); err != nil || string(got) != pairs {
		t.Errorf("got %s, %v", got, err)
	}
	_, err := export.Bounds(formula.Box{{Hi: math.Inf(1)}})
	must.Fail(t, err, "must be finite")
}

// wantShortLines requires what fgets needs to take each line whole into 10,240 bytes.
func wantShortLines(t *testing.T, text []byte) {
	t.Helper()
	for line := range bytes.Lines(text) {
		if len(line) >= 10240 || !utf8.Valid(line) {
			t.Fatalf("the line %.20q has %d bytes, or splits a character", line, len(line))
		}
	}
}

func TestLongClaimIsWrapped(t *testing.T) {
	n, c := absolute(t, network.Float32)
	const awkward = `é \ // €  `
	// The padding moves each kind of character to the end of a line.
	for padding := range len(awkward) + 1 {
		column := strings.Repeat("a", padding) + strings.Repeat(awkward, 2500) + "z"
		c.Target, c.Source = nil, &claim.Source{Kind: claim.Table, SHA256: strings.Repeat("0", 64), Interpolation: "linear", Values: []string{column}}
		text := marshalAs(t, export.Format{NNet: true}, n, c)
		wantShortLines(t, text)
		unwrapped := bytes.ReplaceAll(text, []byte("\\\n// "), nil)
		for _, form := range [][]byte{text, unwrapped, bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n"))} {
			if got := decode(t, form).Claim; !reflect.DeepEqual(got, c) {
				t.Fatalf("with a padding of %d, the claim changed", padding)
			}
		}
	}
}

func TestWideRowsAreShortenedOrRefused(t *testing.T) {
	sum := func(weights []float64) *network.Network {
		n, err := network.New(network.Float64, network.Dense(len(weights), weights, []float64{1}))
		must.Succeed(t, err)
		return n
	}
	random := rand.New(rand.NewPCG(1, 2))
	var anyBits []float64
	for len(anyBits) < 300 {
		if w := math.Float64frombits(random.Uint64()); network.Float64.Holds(w) {
			anyBits = append(anyBits, w)
		}
	}
	// With its newline, this row takes 10,239 bytes as .5, and more as 0.5.
	fullest := slices.Concat(slices.Repeat([]float64{-0.125}, 1705), []float64{0.5, 1e-7})
	for _, weights := range [][]float64{fullest, append(anyBits, slices.Repeat([]float64{0.5, 100, 1e-7}, 250)...)} {
		n := sum(weights)
		text := marshalAs(t, export.Format{NNet: true}, n, nil)
		wantShortLines(t, text)
		if !decode(t, text).Network.Equal(n) {
			t.Error("the weights changed")
		}
	}
	fullest[1705] = 0.25
	_, err := export.Format{NNet: true}.Marshal(sum(fullest), nil)
	must.Fail(t, err, "would take 10240 bytes")
	marshal(t, sum(fullest), nil) // the remedy
}
