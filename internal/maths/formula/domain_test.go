package formula_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

func TestParseDomain(t *testing.T) {
	for _, c := range []struct{ text, printed, names string }{
		{"x=-pi:pi,y=0:1", "x=-pi:pi,y=0:1", "x y"},
		{" t = min(1, 2) : max(3,4) , a=pi:pi", "t=min(1,2):max(3,4),a=pi:pi", "t a"},
		{"-1:1", "-1:1", "x"},
		{"-1:1,e:3", "-1:1,e:3", "x y"},
		{"0:1,0:1,0:1", "0:1,0:1,0:1", "x1 x2 x3"},
	} {
		d, err := formula.ParseDomain(c.text)
		if err != nil || d.String() != c.printed || strings.Join(d.Names(), " ") != c.names ||
			d.Named() != strings.Contains(c.text, "=") || len(d.Sides()) != d.Len() {
			t.Errorf("%q: got %v with names %v, %v", c.text, d, d.Names(), err)
		}
	}
}

func TestBadDomains(t *testing.T) {
	for text, want := range map[string]string{
		"":                                 "x=-pi:pi",
		"x=0:1,":                           "column 7",
		"x=0,1":                            `":"`,
		"x=[0,1]":                          "x=-pi:pi",
		"x=0:1 y=0:1":                      `","`,
		"x=0:1:2":                          "column 6",
		"x=0:2pi":                          "2*pi",
		"x=1:0":                            "empty",
		"x=pi:3":                           "empty",
		"x=0.1:0.099999999999999999999999": "empty",
		"x=0:1,x=0:1":                      "twice",
		"pi=0:1":                           "reserved",
		"sin=0:1":                          "reserved",
		"x=0:1,0:1":                        "all of them or none",
		"x=0:y":                            "unknown variable y",
		"x=0:inf":                          "unknown variable inf",
		"x=0:1/0":                          "1/0 is undefined",
		"x=0:1e400":                        "overflows",
	} {
		if _, err := formula.ParseDomain(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
	one := formula.Float(1)
	for _, sides := range [][]formula.Side{nil, {{Name: "x", Lo: one}}, {{Name: "a\nb", Lo: one, Hi: one}}} {
		_, err := formula.NewDomain(sides...)
		if err == nil {
			t.Fatalf("%v is accepted", sides)
		}
		checkOneLine(t, err)
	}
}

func roundedBox(t *testing.T, text, domain string, bits int) (formula.Box, error) {
	t.Helper()
	p, _ := compile(t, text, domain)
	d, _ := formula.ParseDomain(domain)
	return d.Box(p, bits)
}

func TestBoxRounding(t *testing.T) {
	// In both types the floats nearest to 0.1 lie above it, and those nearest to
	// 0.7 below it.
	for _, bits := range []int{32, 64} {
		near, next := func(x float64) float64 { return x }, math.Nextafter
		if bits == 32 {
			near = func(x float64) float64 { return float64(float32(x)) }
			next = func(x, y float64) float64 { return float64(math.Nextafter32(float32(x), float32(y))) }
		}
		outer := interval.Interval{Lo: next(0.1, 0), Hi: next(0.7, 1)}
		for _, c := range []struct {
			text, domain string
			want         formula.Box
		}{
			{"x", "x=0.1:0.7", formula.Box{outer}},
			{"x", "x=0.1:0.1", formula.Box{{Lo: outer.Lo, Hi: near(0.1)}}},
			{"sqrt(x)", "x=0:1", formula.Box{{Lo: 0, Hi: 1}}},
			{"sqrt(x-0.1)", "x=0.1:0.7,y=0.1:0.7", formula.Box{{Lo: near(0.1), Hi: outer.Hi}, outer}},
			{"sqrt(0.49-x^2)", "x=-0.7:0.7", formula.Box{{Lo: near(-0.7), Hi: near(0.7)}}},
			{"asin(x/0.7)", "x=0.1:0.7", formula.Box{{Lo: outer.Lo, Hi: near(0.7)}}},
		} {
			if got, err := roundedBox(t, c.text, c.domain, bits); err != nil || !slices.Equal(got, c.want) {
				t.Errorf("%s on %s in %d bits: got %v, %v; want %v", c.text, c.domain, bits, got, err, c.want)
			}
		}
	}
}

func TestBoxStaysInsideTheDomain(t *testing.T) {
	for _, c := range []struct {
		text, domain string
		lo, hi       float64
	}{
		{"sqrt(0.09-x^2)", "x=-0.3:0.3", -0.3, 0.3},
		{"sqrt(2-x^2)", "x=-sqrt(2):sqrt(2)", -math.Sqrt2, math.Sqrt2},
		{"sqrt(sin(x))", "x=0:pi", 0, math.Pi},
		{"sqrt(cos(x))", "x=-pi/2:pi/2", -math.Pi / 2, math.Pi / 2},
		{"(3*x-pi)^1.5", "x=pi/3:2", math.Pi / 3, 2},
		{"sqrt(1-log(x))", "x=1:e", 1, math.E},
		{"log(x-0.1)", "x=0.1000000001:1", 0.1000000001, 1},
	} {
		for bits, tolerance := range map[int]float64{32: 3e-7, 64: 3e-15} {
			got, err := roundedBox(t, c.text, c.domain, bits)
			if err != nil || math.Abs(got[0].Lo-c.lo) > tolerance || math.Abs(got[0].Hi-c.hi) > tolerance {
				t.Errorf("%s on %s in %d bits: got %v, %v", c.text, c.domain, bits, got, err)
			}
		}
	}
}

func TestBoxRefuses(t *testing.T) {
	for _, c := range [][2]string{
		{"log(x-0.1)", "x=0.1:1"},
		{"1/sqrt(x-0.1)", "x=0.1:1"},
		{"(x-0.1)^-0.5", "x=0.1:1"},
		{"tan(x)", "x=0:pi/2"},
		{"sqrt(x)", "x=-0.1:1"},
		{"sqrt(1-1e-17-x)", "x=0.1:1"},
	} {
		for _, bits := range []int{32, 64} {
			if box, err := roundedBox(t, c[0], c[1], bits); err == nil {
				t.Errorf("%s on %s in %d bits gives %v", c[0], c[1], bits, box)
			}
		}
	}
	for domain, bits := range map[string]int{"x=0:1e39": 32, "x=-1e39:0": 32, "x=0:1": 16} {
		if box, err := roundedBox(t, "x", domain, bits); err == nil {
			t.Errorf("%s in %d bits gives %v", domain, bits, box)
		}
	}
}

func FuzzParseDomain(f *testing.F) {
	for _, seed := range []string{"x=-pi:pi,y=0:1", "-1:1,0:2", "t=min(1,2):1/0.3", "x=1:0", "=:,", "x=1e-50:1e39"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		d, err := formula.ParseDomain(text)
		if err != nil {
			checkOneLine(t, err)
			return
		}
		back, err := formula.ParseDomain(d.String())
		if err != nil || back.String() != d.String() {
			t.Fatalf("%v parses back as %v, %v", d, back, err)
		}
		wide, err := d.Box(nil, 32)
		if err != nil {
			checkOneLine(t, err)
			return
		}
		narrow, err := d.Box(nil, 64)
		if err != nil {
			t.Fatal(err)
		}
		for i, side := range narrow {
			if side.Lo > side.Hi || !wide[i].Encloses(side) {
				t.Fatalf("%v rounds to %v and to %v", d, narrow, wide)
			}
		}
	})
}
