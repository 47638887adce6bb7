package importer_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/relu2onnx/relu2onnx/importer"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/internal/testkit/must"
)

// absNNet is 10*|a-b| + 3, where a = (clip(x,0,4)-1)/2 and b = clip(y,-1,1).
const absNNet = `// A comment
2,2,1,2,
2,2,1,
0,
0,-1,
4,1,
1,0,3,
2,1,10,
1,-1,
-1,1,
0,
0,
1,1,
0,
`

const shortNNet = "1\n2, 1\n0\n0\n0\n0\n0\n0.5, -2\n1\n"

func TestNNet(t *testing.T) {
	for text, want := range map[string][]float64{
		absNNet: {8, 28, 18},
		"\uFEFF" + strings.ReplaceAll(absNNet, ",\n", " \r\n\r\n"):                       {8, 28, 18},
		strings.Replace(absNNet, "0,-1,\n4,1,", "-inf,-inf\ninf,1e308", 1):               {8, 128, 83},
		strings.ReplaceAll(absNNet, "\n", "\r"):                                          {8, 28, 18},
		strings.TrimSpace(absNNet):                                                       {8, 28, 18},
		strings.Replace(absNNet, "2,2,1,\n0,", "2,2,1,1\nnot used", 1):                   {8, 28, 18},
		strings.Replace(absNNet, "1,0,3,\n2,1,10,", "1,0\n2,1", 1):                       {0.5, 2.5, 1.5},
		strings.Replace(absNNet, "0,-1,\n4,1,\n1,0,3,\n2,1,10,", "-1e10\n1e10\n0\n1", 1): {2, 17, 10},
		strings.Replace(absNNet, "0,-1,\n4,1,\n1,0,3,\n2,1,10,", "-1\n3\n0\n0", 1):       {2, 4, 4},
		strings.Replace(absNNet, "0,-1,\n4,1,", "0\n0", 1):                               {8, 128, 83},
		shortNNet: {2, 23, -11.5},
	} {
		m, err := importer.Decode([]byte(text))
		must.Succeed(t, err)
		if got, err := m.Graph.Evaluate([]float64{2, 0, 8, -9, -5, 5}); err != nil || !slices.Equal(got, want) {
			t.Errorf("%q gives %v, %v, want %v", text, got, err, want)
		}
		if (m.Network != nil) != (text == shortNNet) {
			t.Errorf("%q has the network %v", text, m.Network)
		}
	}
}

func TestBadNNet(t *testing.T) {
	for _, c := range []struct{ old, replacement, want string }{
		{"\n1,1,\n0,\n", "\n1,1,\n", "ends where a bias of layer 2 should be"},
		{"\n1,1,\n0,\n", "\n1,1,\n0,\n7\n", "line 15: numbers follow the last layer"},
		{"\n1,1,\n0,\n", "\n1,1,\n0.2", "line 14: the file ends inside a number"},
		{"-1,1,", "-1,1,1,", "line 10: it has 3 numbers, and a row of layer 1 should have 2"},
		{"-1,1,", "-1,,1,", `line 10: "" is not a number`},
		{"-1,1,", "-1,NaN,", `"NaN" is not a number`},
		{"-1,1,", "-1,inf,", "not a finite float64"},
		{"2,2,1,2,", "2,3,1,2,", "the line before says 3 and 1"},
		{"\n2,2,1,\n", "\n2,2e9,1,\n", "is no count"},
		{"2,1,10,", "2,0,10,", "a range is 0"},
		{"1,0,3,", "1,inf,3,", "is infinite"},
		{"1,0,3,", "5", "has a single mean"},
		{"\n2,2,1,\n", "\n2,2,1,1,1\n", "should have 3"},
		{"\n1,1,\n0,\n", "\n1,1,\n0,\n1\n0\n", "numbers follow the last layer"},
		{"\n0,\n0,-1,", "\n0,-1,", "is above its maximum"},
		{"4,1,", "4,-2,", "input 2 is above its maximum"},
		{"A comment", "relu2onnx.dtype: half", `line 1: unknown dtype "half"`},
		{"A comment", "relu2onnx.claim: {}", "line 1: claim:"},
		{"\n1,1,\n0,\n", "\n1,1,\n0,\n// relu2onnx.dtype: float32\n", "belongs before the numbers"},
	} {
		_, err := importer.Decode([]byte(strings.Replace(absNNet, c.old, c.replacement, 1)))
		must.Fail(t, err, c.want)
	}
}

func outcome(d formula.Domain, err error) string {
	if err != nil {
		return err.Error()
	}
	return d.String()
}

const declarations = "(declare-const X_0 Real) ; (a comment\n(declare-const Y_0 Real)\n"

var properties = map[string]string{
	"(assert (>= X_0 -1.0)) (assert (<= X_0 1e-1))":                            "-1:0.1",
	"(assert (and (< (- 2) X_0) (> 3. X_0) (<= X_0 4) (>= X_0 -5)))":           "-2:3",
	"(assert (= X_0 .5)) (assert (<= (+ Y_0 (* 2 Y_0)) 1))":                    "0.5:0.5",
	"(assert (or (and (= X_0 1) (<= Y_0 0)) (and (= X_0 1.0) (>= Y_0 1))))":    "1:1",
	"(assert (or (= X_0 1) (= X_0 2)))":                                        "1:2",
	"(assert (<= X_0 9)) (assert (or (>= X_0 3) (and (>= X_0 1) (<= X_0 2))))": "1:9",
	"(assert (or (= X_0 1) (<= Y_0 2)))":                                       "importer: X_0 needs both",
	"(assert (<= X_0 Y_0))":                                                    "importer: line 3: an input is compared with something other",
	"(assert (<= (* 2 X_0) 1))":                                                "importer: line 3: an input is compared with something other",
	"(assert (<= X_0 (- 3 1)))":                                                "importer: line 3: an input is compared with something other",
	"(assert (not (<= X_0 1)))":                                                `importer: line 3: "not" stands in place of and`,
	"(assert (<= X_1 1))":                                                      `importer: line 3: "X_1" stands in place of a number or a declared`,
	"(assert (<= X_0 1))":                                                      "importer: X_0 needs both",
	"(assert (<= X_0 1)) (assert (>= X_0 2))":                                  "importer: the lower bound of X_0 is above",
	"(assert (<= X_0 1)":                                                       "importer: the file ends early",
	"(vnnlib-version <3.0>)":                                                   `importer: line 3: "<3.0>" stands`,
	"(declare-const X_999999999 Real)":                                         "importer: line 3: the file has over",
	"(assert " + strings.Repeat("(and ", 100):                                  "importer: line 3: conditions are nested over",
}

func TestProperties(t *testing.T) {
	for text, want := range properties {
		got := outcome(importer.DecodeDomain([]byte(declarations + text)))
		if !strings.HasPrefix(got, want) || !strings.HasPrefix(want, "importer") && got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
	if got := outcome(importer.DecodeDomain([]byte(absNNet))); got != "0:4,-1:1" {
		t.Errorf("the header gives %s", got)
	}
}

const tensors = "(vnnlib-version <2.0>) (declare-network n (declare-input A float32 [2, 1]) (declare-input B Real []) (declare-output Y Real[1]))"

var boxFiles = map[string]string{
	tensors + "(assert (and (== A[1, 0] 2) (<= A[0,0] 1) (>= A[0,0] -1) (== B 7) (!= Y[0] 0)))":     "-1:1,2:2,7:7",
	tensors + "(assert (and (== A[0,0] 2) (== B 7)))":                                               `importer: element 1 of "A" needs both`,
	tensors + "(assert (== A[0,1] 2))":                                                              `importer: line 1: "[0,1]" stands in place of an index`,
	tensors + "(assert (== A[1] 2))":                                                                `importer: line 1: "[1]" stands in place of an index`,
	tensors + "(declare-network m (equal-to n))":                                                    "importer: line 1: the property is about several networks",
	"(declare-network n (declare-input A Real [99999,99999,99999,99999]))":                          "importer: line 1: the file has over",
	`[{"key":1,"lower_bound":0,"upper_bound":2},{"key":0,"lower_bound":-1,"upper_bound":1}]`:        "-1:1,0:2",
	`[{"key":[1,0],"lower_bound":0,"upper_bound":2},{"key":[0,0],"lower_bound":3,"upper_bound":4}]`: "3:4,0:2",
	`[{"key":[1,0],"lower_bound":0,"upper_bound":2},{"key":[0,1],"lower_bound":3,"upper_bound":4}]`: "importer: the key [0 0] is missing",
	`[{"key":0,"lower_bound":0,"upper_bound":2},{"key":0,"lower_bound":3,"upper_bound":4}]`:         "importer: the key [0] is missing or given twice",
	`[{"key":0,"lower_bound":-Infinity,"upper_bound":2}]`:                                           "importer: the key [0] needs both",
	`[[0,1]]`: "importer: the file is not OMLT's",
}

func TestBoxFiles(t *testing.T) {
	// With its unused line empty, the header alone would read as one whose minima are 4,1 and maxima 5,6.
	_, err := importer.DecodeDomain([]byte(strings.Replace(absNNet, "\n0,\n0,-1,\n4,1,\n1,0,3,", "\n\n0,-1,\n4,1,\n5,6,3,", 1)))
	must.Fail(t, err, "importer: line")
	for text, want := range boxFiles {
		got := outcome(importer.DecodeDomain([]byte(text)))
		if !strings.HasPrefix(got, want) || !strings.HasPrefix(want, "importer") && got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

// randomCondition returns a condition on X_0 and Y_0, and whether it holds.
func randomCondition(random *rand.Rand, depth int) (string, func(x, y int) bool) {
	if depth == 0 {
		limit := random.IntN(9) - 4
		kind := random.IntN(5)
		text := []string{"(<= X_0 %d)", "(>= %d X_0)", "(>= X_0 %d)", "(<= %d X_0)", "(<= Y_0 %d)"}[kind]
		return fmt.Sprintf(text, limit), func(x, y int) bool { return []bool{x <= limit, x >= limit, y <= limit}[kind/2] }
	}
	left, holdsLeft := randomCondition(random, depth-1)
	right, holdsRight := randomCondition(random, random.IntN(depth))
	if random.IntN(2) == 0 {
		return "(and " + left + right + ")", func(x, y int) bool { return holdsLeft(x, y) && holdsRight(x, y) }
	}
	return "(or " + left + right + ")", func(x, y int) bool { return holdsLeft(x, y) || holdsRight(x, y) }
}

func TestBoxHoldsEveryInputOfAProperty(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		text, holds := randomCondition(random, 3)
		box := formula.Box{{Lo: 1, Hi: 0}} // a property that is refused must allow nothing
		if d, err := importer.DecodeDomain([]byte(declarations + "(assert (and (>= X_0 -5) (<= X_0 5) " + text + "))")); err == nil {
			box, err = d.Box(nil, 64)
			must.Succeed(t, err)
		}
		for x := -5; x <= 5; x++ {
			if holds(x, -5) && (float64(x) < box[0].Lo || float64(x) > box[0].Hi) {
				t.Fatalf("%s allows %d, and the box is %v", text, x, box)
			}
		}
	}
}

func FuzzNNet(f *testing.F) {
	f.Add([]byte(absNNet))
	f.Add([]byte(shortNNet))
	f.Add([]byte(strings.NewReplacer("2,2,1,\n0,", "2,2,1,1\nnot used", "0,-1,\n4,1,\n1,0,3,\n2,1,10,", "-9\n9\n1,0\n2,1").Replace(absNNet)))
	f.Fuzz(checkDecoding)
}

func FuzzDomain(f *testing.F) {
	f.Add([]byte(absNNet))
	for text := range properties {
		f.Add([]byte(declarations + text))
	}
	for text := range boxFiles {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if d, err := importer.DecodeDomain(data); err != nil {
			must.Fail(t, err, "importer: ")
		} else if d.Len() == 0 {
			t.Error("the domain has no sides")
		} else if box, err := d.Box(nil, 64); err != nil {
			must.Fail(t, err, "formula: ")
		} else if slices.ContainsFunc(box, func(side interval.Interval) bool { return !side.IsFinite() || side.Lo > side.Hi }) {
			t.Errorf("the box is %v", box)
		}
	})
}
