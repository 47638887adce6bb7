package importer_test

import (
	"math"
	"slices"
	"testing"

	"github.com/relu2onnx/relu2onnx/importer"
	"github.com/relu2onnx/relu2onnx/internal/formats/onnxpb"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/internal/testkit/graphtest"
	"github.com/relu2onnx/relu2onnx/internal/testkit/must"
)

const (
	half, brain, double = onnxpb.DataType_FLOAT16, onnxpb.DataType_BFLOAT16, onnxpb.DataType_DOUBLE

	top32    = "3.4028234663852886e38"
	maxInt64 = "9223372036854775807"
)

func small(nodes string, sample ...int64) graphtest.Model {
	return graphtest.Model{Nodes: nodes, Sample: sample}
}

func typed(kind onnxpb.DataType, m graphtest.Model) graphtest.Model {
	m.Type = kind
	return m
}

func inOpset(opset int64, m graphtest.Model) graphtest.Model {
	m.Opset = opset
	return m
}

func count(n int) []float64 {
	x := make([]float64, n)
	for i := range x {
		x[i] = float64(i + 1)
	}
	return x
}

func TestValuesWhereReadersGoWrong(t *testing.T) {
	type row = []float64
	for _, c := range []struct {
		model   graphtest.Model
		x, want row
	}{
		// A Clip at the end of a type's range.
		{typed(half, small("z Mul x 1000; c Clip z -65504 65504; y Div c 1024", 2)), row{100, -100}, row{63.96875, -63.96875}},
		{typed(brain, small("z Mul x 1.7014118e38; c Clip z 0 3.3895314e38; y Div c 1.7014118e38", 1)), row{8}, row{2 - 0x1p-7}},
		{inOpset(10, small("z Mul x 1.7014118e38; c Clip z max="+top32+"; y Div c 1.7014118e38", 1)), row{8}, row{2 - 0x1p-23}},
		{typed(double, small("z Mul x 1e308; c Clip z 0 1.7976931348623157e308; y Div c 1e308", 1)), row{8}, row{1.7976931348623157}},

		// A cast or a comparison of a computed constant.
		{small("s Shape x start=1; n Cast s to=1; p Mul n 0.7; e Cast p to=7; h Slice x #[0] e #[1]; y ReduceSum h #[1]", 10), count(10), row{28}},
		{typed(double, small("p Mul 10 0.7; i Cast p to=6; c Cast i to=11; y Add x c", 1)), row{0}, row{7}},
		{small("p Mul [[10]] 0.7; s Shape x; e Expand p s; q Concat x e axis=1; g Gather q #[1] axis=1; i Cast g to=7; y Cast i to=1", 1), row{0}, row{7}},
		{small("p Mul 10 0.7; m Less p 7; y Where m 0 x", 1), row{5}, row{5}},
		{small("p Mul 10 0.1; m Equal p 1; y Where m x 0", 1), row{5}, row{5}},
		{small("p Mul 1e-30 1e-30; s Sign p; y Add x s", 1), row{5}, row{5}},
		{small("p Mul 1e-30 1e-30; b Cast p to=9; y Where b 0 x", 1), row{5}, row{5}},
		{small("p Mul 10 0.7; m Greater x p; y Cast m to=1", 2), row{7, 8}, row{0, 1}},
		{small("p Mul 10 0.7; m Equal p x; y Cast m to=1", 2), row{7, 8}, row{1, 0}},
		{small("p Exp 2; i Cast p to=7; c Cast i to=1; y Add x c", 1), row{0}, row{7}},
		{small("p ReduceSum [1,0,1,1]; i Cast p to=7; c Cast i to=1; y Add x c", 1), row{0}, row{3}},
		{small("q Div #-7 #2; c Cast q to=1; y Add x c", 1), row{0}, row{-3}},

		// The greatest or least beside a mask, which may be an input.
		{small("m Add x [0,-"+top32+"]; y ReduceMax m #[1]", 2), row{1.5, 0.5}, row{1.5}},
		{small("m Add x [1e30,0,1e30]; y ReduceMin m #[1]", 3), row{0, 1.5, 0}, row{1.5}},
		{small("y MaxPool x kernel_shape=[2]", 1, 3), row{-1e30, 1.5, -1e30}, row{1.5, 1.5}},
		{small("m MatMul x [[0,1],[1,0]]; y Min x m", 2), row{1e30, 1.5}, row{1.5, 1.5}},
		{small("m Greater x 0; y Where m x -"+top32, 1), row{1.5}, row{1.5}},

		// Beside what is refused.
		{small("s Squeeze x; y ReduceSum s #[-1]", 1, 2, 2), count(4), row{3, 7}},
		{small("s Squeeze x; y ReduceSum s #[1]", 1, 2), count(2), row{3}},
		{small("s Squeeze x; y Pad s #[0,1,0,0]", 1, 2), count(2), row{0, 1, 2}},
		{small("y MaxPool x kernel_shape=[1] strides=[2] auto_pad=SAME_UPPER", 1, 4), count(4), row{1, 3}},
		{small("y Conv x [[[1]]] strides=[3] auto_pad=SAME_UPPER", 1, 6), count(6), row{1, 4}},
		{small("y MaxPool x kernel_shape=[1] strides=[3] pads=[0,0]", 1, 6), count(6), row{1, 4}},
		{inOpset(19, small("y AveragePool x kernel_shape=[2] strides=[2] ceil_mode=1 count_include_pad=1", 1, 5)), count(5), row{1.5, 3.5, 5}},
		{small("y Slice x #[-1] #[-"+maxInt64+"] #[1] #[-1]", 3), count(3), row{3, 2, 1}},
		{inOpset(10, small("y,m Dropout x", 2)), count(2), row{1, 2}},
		{inOpset(12, small("d,m Dropout x; c Cast m to=1; y Add d c", 2)), count(2), row{2, 3}},
		{inOpset(19, small("p Pad x #[0,2,0,0] mode=wrap; y Pad p #[0,0,0,1] mode=edge", 2)), count(2), row{1, 2, 1, 2, 2}},
	} {
		t.Run(c.model.Nodes, func(t *testing.T) {
			m, err := importer.Decode(c.model.Bytes(t))
			must.Succeed(t, err)
			got, err := m.Graph.Evaluate(c.x)
			if err != nil || !slices.EqualFunc(got, c.want, func(a, b float64) bool { return math.Abs(a-b) <= 1e-14 }) {
				t.Errorf("got %v and %v, want %v", got, err, c.want)
			}
			if c.model.Type == double { // whose values may overflow an interval
				return
			}
			point, enclosures := make(formula.Box, len(c.x)), make([]interval.Interval, len(c.want))
			for i, x := range c.x {
				point[i] = interval.Point(x)
			}
			must.Succeed(t, m.Graph.Enclose(point, enclosures))
			if !slices.EqualFunc(enclosures, c.want, func(e interval.Interval, y float64) bool { return e.Contains(y) && e.Width() < 1e-12 }) {
				t.Errorf("got the enclosures %v, want %v", enclosures, c.want)
			}
		})
	}
}

func TestModelsWithNoOneMeaningAreRefused(t *testing.T) {
	const rounding, differ = "how a runtime rounds", "runtimes differ"
	for _, c := range []struct {
		model graphtest.Model
		want  string
	}{
		{typed(half, small("p Mul 10 0.7; q Sub p 7.002; s Sign q; y Add x s", 1)), rounding},
		{small("p Mul 10 0.1; d Sub p 1; s Sign d; y Add x s", 1), rounding},
		{small("p Mul 10 0.1; r ThresholdedRelu p; y Add x r", 1), rounding},
		{small("e Exp 3; l Log e; i Cast l to=7; c Cast i to=1; y Add x c", 1), rounding},
		{small("s ReduceSum [1e8,1,-1e8]; m Greater s 0.5; y Where m x 0", 1), rounding},
		{small("s ReduceSum [1e8,1,-1e8]; m Greater x s; y Cast m to=1", 1), rounding},
		{small("a Add 1e8 1; s Sub a 1e8; h Cast s to=10; c Cast h to=1; y Add x c", 1), rounding},
		{small("s Squeeze x; y ReduceSum s #[1]", 2, 2), `node 1, "Squeeze": with no axes it also removes a batch of one`},
		{small("s Squeeze x; t Flatten s; y Slice t #[0] #[1] #[1]", 3), "no function of one sample"},
		{small("y Squeeze x #[]", 1, 2), differ},
		{small("y MaxPool x kernel_shape=[1] strides=[3] auto_pad=SAME_UPPER", 1, 6), differ},
		{small("y AveragePool x kernel_shape=[2] strides=[5] auto_pad=SAME_LOWER", 1, 10), differ},
		{small("y Conv x [[[1]]] strides=[4] auto_pad=SAME_UPPER", 1, 8), differ},
		{small("y MaxPool x kernel_shape=[2] dilations=[2] auto_pad=SAME_UPPER", 1, 4), differ},
		{small("y AveragePool x kernel_shape=[2] strides=[2] ceil_mode=1 count_include_pad=1", 1, 5), differ},
		{inOpset(19, small("y AveragePool x kernel_shape=[2,2] pads=[0,0,1,0] count_include_pad=1", 1, 2, 2)), differ},
		{inOpset(19, small("y AveragePool x kernel_shape=[1,3,1] strides=[5,1,3] auto_pad=SAME_UPPER", 1, 7, 5, 2)), differ},
		{small("y Slice x #[-1] #["+maxInt64+"] #[1] #[-1]", 3), differ},
		{small("y Slice x #[-1] #[2147483647] #[1] #[-1]", 3), differ},
		{inOpset(10, small("d,m Dropout x; c Cast m to=1; y Add d c", 2)), differ},
		{inOpset(7, small("d,y Dropout x", 2)), differ},
		{inOpset(19, small("y Pad x #[0,3,0,0] mode=wrap", 2)), differ},
		{small("y Or x x", 2), "must be BOOL"},
	} {
		t.Run(c.model.Nodes, func(t *testing.T) {
			_, err := importer.Decode(c.model.Bytes(t))
			must.Fail(t, err, c.want)
		})
	}
}

// Claims name their source by its digest, so these must never change.
func TestDigestsOfSmallModels(t *testing.T) {
	for _, c := range []struct {
		model graphtest.Model
		want  string
	}{
		{small("z MatMul x [[2],[3]]; y Clip z 0 6", 2), "a12a80b4f3a5e423"},
		{small("z MatMul x [[2],[3]]; y Clip z 0 "+top32, 2), "4c710487c2774e00"},
		{small("z MatMul x [[2],[3]]; c Clip z -"+top32+" "+top32+"; y Add c 1", 2), "544e9570da5363d2"},
		{inOpset(9, small("y Clip x min=-"+top32+" max=1.0", 2)), "08797e3dfdf9e075"},
		{typed(half, small("z Mul x 1000; y Clip z 0 65504", 2)), "194d40b3cad8b0a9"},
		{small("z MatMul x [[0,1],[2,3]]; a Max x z; y Min a x 1", 2), "a514f9388605e65d"},
		{small("m Add x [0,-1e4,0]; y ReduceMax m #[1]", 3), "44e966b42dbbfd03"},
		{small("y MaxPool x kernel_shape=[3] strides=[2] auto_pad=SAME_LOWER", 1, 6), "d01f667a69e3d7b0"},
		{small("y Conv x [[[2]]] strides=[2] auto_pad=SAME_UPPER", 1, 6), "24bf52ce28e74353"},
		{small("z MatMul x [[2],[3]]; y Squeeze z", 2), "41dbb3cac87692b6"},
		{small("p Mul 3 0.1; m Greater x p; y Where m x p", 1), "2a3746c985dbed34"},
		{small("p Mul 10 0.33; i Cast p to=7; c Cast i to=1; y Mul x c", 1), "02fd3b2b48609158"},
		{small("e Exp 1; m Greater e 2; y Where m x 0", 1), "3689cd0364c8b2c1"},
		{small("w Mul [[3]] 0.1; z MatMul x w; y Cast z to=11", 1), "e1e69f29c9d1e147"},
	} {
		m, err := importer.Decode(c.model.Bytes(t))
		must.Succeed(t, err)
		if got := m.Graph.Digest(); got[:16] != c.want {
			t.Errorf("%s has the digest %s, want %s...", c.model.Nodes, got, c.want)
		}
	}
}

func TestNilAndZeroValues(t *testing.T) {
	for _, err := range []*importer.UnsupportedError{nil, {}, {Cut: "logits"}} {
		must.Fail(t, err, "cannot be read")
	}
	_, err := importer.Decode(nil)
	must.Fail(t, err, "empty")
	_, err = importer.DecodeDomain(nil)
	must.Fail(t, err, "no input")
	_, err = importer.Load("", importer.Options{})
	must.Fail(t, err, "cannot read")
}
