package claim_test

import (
	"math"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/relu2onnx/relu2onnx/claim"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/internal/testkit/must"
	"github.com/relu2onnx/relu2onnx/internal/testkit/networktest"
	"github.com/relu2onnx/relu2onnx/network"
)

const sampleJSON = `{"version":1,"variables":["x","y"],"box":[[-1,1],[0,0.1]],"target":["x*y"],"dtype":"float32",` +
	`"eps":0.5,"bound":0.375,"approximation_bound":0.25,"rounding_bound":0.125,"clamped":false}`

func sample() *claim.Claim {
	return &claim.Claim{
		Variables: []string{"x", "y"}, Box: formula.Box{{Lo: -1, Hi: 1}, {Lo: 0, Hi: 0.1}},
		Target: []string{"x*y"}, Type: network.Float32,
		Eps: 0.5, Bound: 0.375, ApproximationBound: 0.25, RoundingBound: 0.125,
	}
}

func TestGoldenJSON(t *testing.T) {
	if got, err := sample().MarshalJSON(); err != nil || string(got) != sampleJSON {
		t.Errorf("got %s, %v\nwant %s", got, err, sampleJSON)
	}
}

func TestRoundTripIsExact(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for range 1000 {
		size := math.Ldexp(1+rng.Float64(), rng.IntN(2090)-1074)
		c := sample()
		c.Box[0] = interval.Symmetric(size)
		c.ApproximationBound, c.RoundingBound, c.Bound, c.Eps = size/3, size/7, size, 3*size
		c.Target, c.Type, c.Clamped = []string{`a<b & "c"`}, network.Float64, true
		text, err := c.MarshalJSON()
		if err != nil || !strings.Contains(string(text), "a<b &") {
			t.Fatalf("got %s, %v, want JSON with no HTML escapes", text, err)
		}
		if back, err := claim.Parse(text); err != nil || !reflect.DeepEqual(back, c) {
			t.Fatalf("%s came back as %v, %v", text, back, err)
		}
	}
}

func TestParseRefuses(t *testing.T) {
	for _, test := range []struct{ old, replacement, want string }{
		{sampleJSON, "", "not a JSON object"},
		{"x*y", strings.Repeat("x+", 16<<20), "longer than 32 MiB"},
		{sampleJSON, "[1]", "not a JSON object"},
		{sampleJSON, "null", `"version"`},
		{sampleJSON, `{"version":3}`, "update relu2onnx"},
		{`false}`, `false}{}`, "not a JSON object"},
		{`"version":1`, `"version":0`, `"version"`},
		{`"version":1`, `"version":1.5`, `"version"`},
		{`,"clamped":false`, ``, `"clamped" is missing`},
		{`"rounding_bound":0.125`, `"rounding_bound":null`, `"rounding_bound" is missing`},
		{`"eps"`, `"EPS"`, `"eps" is missing`},
		{`"eps"`, `"unless\n":1,"eps"`, `no key "unless\n"`},
		{`"eps":0.5`, `"eps":"0.5"`, `"eps" cannot hold`},
		{`"eps":0.5`, `"eps":1e999`, `"eps" cannot hold`},
		{`"eps":0.5`, `"eps":0`, "positive"},
		{`"eps":0.5`, `"eps":0.3`, "at most eps"},
		{`0.125`, `-0.125`, "at least 0"},
		{`0.125`, `0.126`, "plus rounding_bound"},
		{`[-1,1]`, `[1,-1]`, "lower end first"},
		{`[-1,1]`, `[null,1]`, "two numbers"},
		{`[-1,1]`, `[-1,1,2]`, "two numbers"},
		{`[-1,1],`, ``, "1 ranges for 2 variables"},
		{`["x","y"]`, `[]`, "at least one variable"},
		{`["x*y"]`, `[]`, "one formula for each output"},
		{`float32`, `float16`, `unknown dtype "float16"`},
	} {
		_, err := claim.Parse([]byte(strings.Replace(sampleJSON, test.old, test.replacement, 1)))
		must.Fail(t, err, test.want)
	}
}

func TestMarshalRefuses(t *testing.T) {
	for want, spoil := range map[string]func(*claim.Claim){
		"eps is NaN":    func(c *claim.Claim) { c.Eps = math.NaN() },
		"eps is +Inf":   func(c *claim.Claim) { c.Eps = math.Inf(1) },
		"bound NaN":     func(c *claim.Claim) { c.Bound = math.NaN() },
		"at least 0":    func(c *claim.Claim) { c.RoundingBound = math.NaN() },
		"[-1, +Inf]":    func(c *claim.Claim) { c.Box[0].Hi = math.Inf(1) },
		"[NaN, 1]":      func(c *claim.Claim) { c.Box[0].Lo = math.NaN() },
		"dtype must be": func(c *claim.Claim) { c.Type = 0 },
		// Rounded to nearest, this sum would equal the bound.
		"plus rounding_bound": func(c *claim.Claim) { c.ApproximationBound, c.RoundingBound = c.Bound, 1e-30 },
	} {
		c := sample()
		spoil(c)
		_, err := c.MarshalJSON()
		must.Fail(t, err, want)
	}
}

func TestFits(t *testing.T) {
	fits := func(dtype network.Type, widths ...int) error {
		return sample().Fits(networktest.Random(t, dtype, func() float64 { return 1 }, widths...))
	}
	if err := fits(network.Float32, 2, 1); err != nil {
		t.Error(err)
	}
	must.Fail(t, fits(network.Float32, 3, 1), "3 inputs")
	must.Fail(t, fits(network.Float32, 2, 2), "2 outputs")
	must.Fail(t, fits(network.Float64, 2, 1), "is float64")
}

func TestCompile(t *testing.T) {
	c := sample()
	c.Target = []string{"x*y", "x-y"}
	target, err := c.Compile()
	if err != nil {
		t.Fatal(err)
	}
	out := make([]interval.Interval, target.Outputs())
	err = target.Enclose(formula.Box{interval.Point(2), interval.Point(3)}, out)
	if want := []interval.Interval{interval.Point(6), interval.Point(-1)}; err != nil || !reflect.DeepEqual(out, want) {
		t.Errorf("got %v, %v, want %v", out, err, want)
	}
	for _, text := range []string{"x*", "x*z"} {
		c.Target[1] = text
		if _, err := c.Compile(); err == nil {
			t.Errorf("the target %q compiled", text)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(sampleJSON))
	f.Fuzz(func(t *testing.T, data []byte) {
		c, err := claim.Parse(data)
		if err != nil {
			must.Fail(t, err, "claim: ")
			return
		}
		text, err := c.MarshalJSON()
		if err != nil {
			t.Fatal(err)
		}
		if back, err := claim.Parse(text); err != nil || !reflect.DeepEqual(back, c) {
			t.Errorf("%s came back as %v, %v", text, back, err)
		}
		target, err := c.Compile()
		if err != nil {
			must.Fail(t, err, "claim: ")
			return
		}
		if out := make([]interval.Interval, target.Outputs()); target.Enclose(c.Box, out) == nil && !(out[0].Lo <= out[0].Hi) {
			t.Errorf("the target of %s is enclosed by %v", text, out)
		}
	})
}
