package formula_test

import (
	"context"
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
)

func TestCheckAccepts(t *testing.T) {
	for _, c := range [][2]string{
		{"1/(x^2-x+1)", "x=-2:2"},
		{"exp(1/(1+1/(x^2-x+1)))", "x=-200:200"},
		{"1/(x^2-2*x+1.000000001)", "x=-2:3"},
		{"1/(sin(100*x)^2+cos(100*x)^2)", "x=-1:1"},
		{"1/(x^2-x*y+y^2+0.001)", "x=-2:2,y=-1:3"},
		{"sqrt(x)+x^0.7", "x=0:1"},
		{"sqrt(1-x^2)+asin(x)+acos(x)", "x=-1:1"},
		{"sqrt(x-x^2)", "x=0:1"},
		{"sqrt(x^2-x^3)", "x=-1:1"},
		{"sqrt(x^2-2*x+1)", "x=-0.3:2.9"},
		{"sqrt(x^2+y^2)+sqrt(x*x)+sqrt((x-y)*(x-y))", "x=-1:2,y=-3:1"},
		{"sqrt(x*y)", "x=-1:0,y=-1:0"},
		{"sqrt(x+y-x*y)", "x=0:1,y=0:1"},
		{"abs(x-1/3)^0.7", "x=0:1"},
		{"sqrt(1-cos(x))", "x=-7:7"},
		{"sqrt(sin(x))", "x=0:3"},
		{"sqrt(sin(pi*x))+sqrt(cos(pi*x/2))", "x=0:1"},
		{"sqrt(x-sin(x))", "x=0:2"},
		{"sqrt(exp(x)-1-x)", "x=-1:2"},
		{"sqrt(log(x))", "x=1:2"},
		{"asin(x/3)+acos(2*sin(x)*cos(x)/1.001)", "x=-3:3"},
		{"x^y", "x=0:2,y=0.5:3"},
		{"x^y", "x=0.5:2,y=-3:3"},
		{"x^-2+x^3", "x=-2:-1"},
		{"log(x)", "x=1e-300:1e300"},
		{"tan(x)", "x=-1.5707:1.5707"},
		{"step(x)+step(x^2-x+1)+step(-1-x)", "x=0:2"},
		{"log(x-y)", "x=1:1,y=0:0.5,z=0:1"},
		{"sqrt(" + repeat("x#-x#^2", "+", 16) + ")", repeat("x#=0:1", ",", 16)},
		{"1/(4.5+" + repeat("x#^2-x#", "+", 16) + ")", repeat("x#=-2:2", ",", 16)},
		{repeat("1/(x#^2-x#*x1+5)", "+", 20), repeat("x#=-3:3", ",", 20)},
	} {
		p, box := compile(t, c[0], c[1])
		if err := p.Check(t.Context(), box, formula.Continuous); err != nil {
			t.Errorf("%s on %s: %v", c[0], c[1], err)
		}
	}
}

func TestCheckRefuses(t *testing.T) {
	for _, c := range []struct{ text, domain, want string }{
		{"1+1/x", "x=-1:1", "1/x is undefined at x=0 "},
		{"log(x)", "x=0:1", "log(x) is undefined at x=0 "},
		{"2*tan(x)", "x=0:2", "tan(x) is defined near x=1.570796 "},
		{"sin(x)/x", "x=-0.7:1,y=0:1", "sin(x)/x is undefined at x=0 "},
		{"0/x", "x=-1:1", "0/x is undefined at x=0 "},
		{"(1/x)^0", "x=-1:1", "1/x is undefined at x=0 "},
		{"1/(x-0.1)", "x=0:1", "1/(x-0.1) is defined near x=0.1 "},
		{"1/(x^2-2)", "x=0:2", "near x=1.414214 "},
		{"1/(x^2-2*x+1)", "x=0:3", "x=1 "},
		{"1/(x^2+y^2)", "x=0:1,y=-1:3", "at x=0,y=0 "},
		{"1/(x-y+0.1)", "x=0:1,y=0:1", "1/(x-y+0.1) is defined near x="},
		{"sqrt(x-1e-300)", "x=0:1", "undefined at x=0 "},
		{"sqrt((x-0.3)^2-1e-20)", "x=0:1", "undefined at x=0.2999999999"},
		{"sqrt(x^2-x^3-1e-30*x)", "x=0:0.5", "sqrt("},
		{"sqrt((x-1/3)*(x-0.33333333333333333333))", "x=0:1", "x=0.3333333"},
		{"sqrt(abs(x)-x^2+x*1.001)", "x=-0.5:0", "sqrt("},
		{"asin(x)", "x=0:1.0000001", "asin(x) is undefined at x=1.0000001"},
		{"log1p(x)", "x=-1:0", "at x=-1 "},
		{"x^0.7", "x=-1:1", "x^0.7 is undefined at x=-1 "},
		{"x^-1", "x=-1:1", "at x=0 "},
		{"x^y", "x=0:1,y=0:1", "at x=0,y=0 "},
		{"1/exp(x)", "x=0:1000", "exp(x) overflows float64 at x=1000"},
		{"step(x)", "x=-1:1", "step(x) has no jump near x=0;"},
		{"step(x)", "x=-1:0", "step(x) has no jump near x=0;"},
		{"step(x*y-0.3)", "x=0:1,y=0:1", "has no jump"},
		{"1/(0.1+" + repeat("x#", "+", 16) + ")", repeat("x#=-1:1", ",", 16), "x16="},
	} {
		p, box := compile(t, c.text, c.domain)
		err := p.Check(t.Context(), box, formula.Continuous)
		if _, ok := errors.AsType[*formula.DomainError](err); !ok || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s on %s: got %v, want %q", c.text, c.domain, err, c.want)
			continue
		}
		checkOneLine(t, err)
		jumps := strings.HasPrefix(c.text, "step")
		if _, err := enclose(p, box); (err == nil) != jumps {
			t.Errorf("%s on %s: Enclose gives %v", c.text, c.domain, err)
		}
		if err := p.Check(t.Context(), box, formula.Defined); (err == nil) != jumps {
			t.Errorf("%s on %s: the check for Defined gives %v", c.text, c.domain, err)
		}
	}
}

func TestAJumpIsNotTakenForASlope(t *testing.T) {
	// The argument rises wherever it is smooth, and is positive at both ends.
	p, box := compile(t, "sqrt(x+0.2-step(x-0.7))", "x=0:1")
	if err := p.Check(t.Context(), box, formula.Defined); err == nil {
		t.Error("the dip after the jump is missed")
	}
}

func TestDocumentedRewrites(t *testing.T) {
	for _, c := range []struct{ refused, accepted, domain string }{
		{"x*step(x)", "relu(x)", "x=-1:1"},
		{"1/(1+exp(-x))", "sigmoid(x)", "x=-1000:0"},
		{"sqrt(x^2-0.2*x+0.01)", "abs(x-0.1)", "x=0:1"},
		{"sqrt(x^2-2*x*y+y^2)", "abs(x-y)", "x=0:1,y=0:1"},
		{"sqrt(abs(x)-x^2)", "sqrt(abs(x)*(1-abs(x)))", "x=-1:1"},
	} {
		for text, want := range map[string]bool{c.refused: false, c.accepted: true} {
			p, box := compile(t, text, c.domain)
			if err := p.Check(t.Context(), box, formula.Continuous); (err == nil) != want {
				t.Errorf("%s on %s: got %v", text, c.domain, err)
			}
		}
	}
}

func TestRangeIsTight(t *testing.T) {
	for _, c := range []struct {
		text, domain string
		lo, hi       float64
	}{
		{"3", "x=0:1", 3, 3},
		{"y", "x=0:1,y=2:5", 2, 5},
		{"x-x^2", "x=0:1", 0, 0.25},
		{"1/(x^2-x+1)", "x=-2:2", 1.0 / 7, 4.0 / 3},
		{"sin(100*x)*cos(100*x)", "x=-1:1", -0.5, 0.5},
		{"x*exp(-x)", "x=0:20", 0, 1 / math.E},
		{"abs(x-0.3)-x/2", "x=0:1", -0.15, 0.3},
		{"step(x)-x", "x=-0.5:2", -1, 1},
		{"x^2-x*y+y^2", "x=-1:2,y=-1:1", 0, 7},
		{"x*y/(1+x^2+y^2)", "x=-2:2,y=-2:2", -4.0 / 9, 4.0 / 9},
		{"(x-x^2)*(y^3-y)", "x=0:1,y=0:2", -math.Sqrt(3) / 18, 1.5},
		{"sqrt(" + repeat("x#-x#^2", "+", 16) + ")", repeat("x#=0:1", ",", 16), 0, 2},
	} {
		p, box := compile(t, c.text, c.domain)
		got, err := p.Range(t.Context(), box, 0)
		const rounding = 1e-15 // of the expected ends
		slack := 1e-4 * (c.hi - c.lo)
		if err != nil || got.Lo > c.lo+rounding || got.Hi < c.hi-rounding || got.Lo < c.lo-slack || got.Hi > c.hi+slack {
			t.Errorf("%s on %s: got %v, %v; want [%v, %v]", c.text, c.domain, got, err, c.lo, c.hi)
		}
	}
}

func TestRangeKeepsItsSignAtAMultipleZero(t *testing.T) {
	for _, text := range []string{"x^2-x^3", "x^3-x^4", "x-sin(x)", "y*(x^2-x^3)+x^2*y^2"} {
		p, box := compile(t, text, "x=0:1,y=1:2")
		if got, err := p.Range(t.Context(), box, 0); err != nil || got.Lo != 0 {
			t.Errorf("%s: got %v, %v; want a range from 0", text, got, err)
		}
	}
}

func TestASearchWithoutSplitsCountsItsWork(t *testing.T) {
	const inputs, work = 600, 1 << 30
	sum := "(" + repeat("x#", "+", inputs) + ")"
	p, box := compile(t, sum+"*sin"+sum, repeat("x#=0:1", ",", inputs))
	left := work
	if p.Tight(t.Context(), box, &left); work-left < inputs*inputs {
		t.Errorf("%d slopes of %d steps count as %d", inputs, inputs, work-left)
	}
}

func TestProofsStopWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	p, box := compile(t, "1/(x^2-x+1)", "x=-2:2")
	if err := p.Check(ctx, box, formula.Defined); !errors.Is(err, context.Canceled) {
		t.Errorf("Check gives %v", err)
	}
	p, box = compile(t, "x-x^2", "x=-2:2")
	if _, err := p.Range(ctx, box, 0); !errors.Is(err, context.Canceled) {
		t.Errorf("Range gives %v", err)
	}
}
