package export_test

import (
	"math"
	"testing"

	"github.com/relu2onnx/relu2onnx/export"
	"github.com/relu2onnx/relu2onnx/formula"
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
	wantError(t, err, "neither operators nor a batch size")
}

func TestBounds(t *testing.T) {
	const want = `[{"key":0,"lower_bound":-1,"upper_bound":0.1},{"key":1,"lower_bound":0,"upper_bound":1e+30}]` + "\n"
	if got, err := export.Bounds(formula.Box{{Lo: -1, Hi: 0.1}, {Hi: 1e30}}); err != nil || string(got) != want {
		t.Errorf("got %s, %v", got, err)
	}
	_, err := export.Bounds(formula.Box{{Hi: math.Inf(1)}})
	wantError(t, err, "must be finite")
}
