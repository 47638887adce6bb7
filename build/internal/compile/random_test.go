package compile_test

import (
	"errors"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/relu2onnx/relu2onnx/build/internal/compile"
	"github.com/relu2onnx/relu2onnx/build/spec"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/internal/testkit/claimtest"
	"github.com/relu2onnx/relu2onnx/internal/testkit/networktest"
	"github.com/relu2onnx/relu2onnx/internal/testkit/short"
	"github.com/relu2onnx/relu2onnx/network"
)

var programCount = flag.Int("programs", 60, "how many random programs of each kind to compile")

var (
	gentle  = strings.Fields("sin(a) cos(2*a) tanh(a) atan(a) exp(-a^2) sigmoid(3*a) 1/(1+a^2)")
	steep   = strings.Fields("sqrt(a) sqrt(a) sqrt(abs(a)) cbrt(a) asin(a) log(a) 1/a abs(a)^1.5 exp(a)")
	weights = strings.Fields("1 -1 2 0.1 -0.3 1/3 pi")
)

func pick[T any](rng *rand.Rand, from ...T) T { return from[rng.IntN(len(from))] }

func randomTwin(t *testing.T, rng *rand.Rand) *twin {
	box := make([]interval.Interval, 1+rng.IntN(3))
	for i := range box {
		lo := pick(rng, -1, -1, 0, 0, -2, 0.125, 3)
		box[i] = interval.Interval{Lo: lo, Hi: lo + pick(rng, 1, 1, 2, 2, 0.25, 0x1p-10)}
	}
	return newTwin(t, box...)
}

// grow adds one operation on the value a, and on any others.
func (w *twin) grow(rng *rand.Rand, a int) int {
	b, c := rng.IntN(len(w.Nodes)), rng.IntN(len(w.Nodes))
	switch rng.IntN(12) {
	case 0, 1:
		return w.sum(pick(rng, weights...), a, b)
	case 2, 3:
		return w.product(pick(rng, weights...), a, b, c)
	case 4:
		return w.hypot(a, b)
	case 5:
		return w.maximum(a, b)
	case 6:
		return w.clip(a)
	case 7, 8:
		return w.apply(pick(rng, gentle...), a)
	default:
		return w.apply(pick(rng, steep...), a)
	}
}

func randomRequest(rng *rand.Rand) spec.Request {
	r := spec.Request{Type: pick(rng, networktest.Types...)}
	r.Eps = math.Ldexp(1, -4-rng.IntN(r.Type.Bits()/4))
	switch rng.IntN(12) {
	case 0:
		r.Minimize = spec.Relus
	case 1:
		r.MaxDepth, r.Eps = 6+rng.IntN(20), max(r.Eps, 1e-3)
	case 2:
		r.MaxWidth = 8 + rng.IntN(12)
	case 3:
		r.MaxWeight = pick(rng, 1.0, 4)
	case 4:
		r.Clamp = true
	case 5, 6:
		r.Skip = spec.Passes(rng.IntN(1 << len(spec.PassNames())))
	}
	return r
}

// tryRandom compiles programs for random requests, and tests each claim. The share of them that is
// given must be built, and the others refused for their shape or their rounding.
func tryRandom(t *testing.T, count int, share float64, write func(*twin, *rand.Rand, spec.Request) (compile.Style, []int)) {
	built, count := 0, short.Trials(count)
	for seed := range uint64(count) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			rng := rand.New(rand.NewPCG(seed, 3))
			w, r := randomTwin(t, rng), randomRequest(rng)
			style, outputs := write(w, rng, r)
			t.Logf("%.500v on %v, %+v, %+v", w.targets[outputs[0]], w.Box, style, r)
			result, err := w.compile(style, r, outputs...)
			if errors.As(err, new(*spec.LimitError)) || errors.As(err, new(*spec.UnreachableError)) {
				t.Skip(err)
			}
			if err != nil {
				t.Fatal(err)
			}
			built++
			claimtest.Check(t, result, rng)
			if m := result.Network.Measures(); !r.Shape().Holds(m) || r.MaxWeight > 0 && m.MaxWeight > r.MaxWeight {
				t.Errorf("got %+v", m)
			}
		})
	}
	if built < int(share*float64(count)) {
		t.Errorf("only %d of %d programs were built", built, count)
	}
}

func TestRandomProgramsKeepTheirClaims(t *testing.T) {
	tryRandom(t, *programCount, 0.75, func(w *twin, rng *rand.Rand, r spec.Request) (compile.Style, []int) {
		last := 0
		for range 2 + rng.IntN(5) {
			unused := len(w.Nodes)
			if last = w.grow(rng, last); last == unused && rng.IntN(8) == 0 {
				w.ripple(r.Eps / 64)
			}
		}
		return compile.Style{Textbook: rng.IntN(8) == 0}, []int{last, rng.IntN(len(w.Nodes))}[:1+rng.IntN(2)]
	})
}

// Some have no ranges, as a model has none.
func TestRandomNestsKeepTheirClaims(t *testing.T) {
	tryRandom(t, *programCount/6, 0.75, func(w *twin, rng *rand.Rand, _ spec.Request) (compile.Style, []int) {
		last := 0
		for range 4 + rng.IntN(9) {
			last = w.apply(pick(rng, gentle...), w.sum(pick(rng, weights[:6]...), last, rng.IntN(len(w.Box))))
			if rng.IntN(6) == 0 {
				last = w.clip(last)
			}
		}
		style := compile.Style{Unranged: rng.IntN(2) == 0}
		if style.Unranged {
			w.forgetRanges()
		}
		return style, []int{last}
	})
}

// Here rounding is much of the bound, so a part of it that was left out would show.
func TestClaimsHoldWhereRoundingMatters(t *testing.T) {
	w := newTwin(t, interval.Interval{Lo: 1000, Hi: 1001}, interval.Symmetric(1))
	last := w.apply("sin(a)", w.sum("pi", 0, 1))
	for range 3 {
		last = w.apply("sin(a)", w.sum("2", last, 1))
	}
	result := w.checked(spec.Request{Type: network.Float32, Eps: 5e-2}, last)
	if c := result.Claim; c.RoundingBound < c.Bound/10 {
		t.Errorf("rounding is only %g of %g", c.RoundingBound, c.Bound)
	}
}

// The distance is most of the error.
func TestADistancePassesThroughLaterNodes(t *testing.T) {
	for text, eps := range map[string]float64{"exp(3*a)": 2e-2, "sqrt(abs(a-1/3))": 5e-2} {
		w := newTwin(t, interval.Symmetric(1))
		near := w.sum("-0.9", 0, 0)
		w.ripple(1e-3)
		w.checked(spec.Request{Type: network.Float64, Eps: eps}, w.apply(text, near))
	}
}

// Gains stop at a cut, whose own local error must then hold all that came before it. Two paths from
// it nearly cancel, so that a survey pays.
func TestACutPassesOnWhatItIsBrought(t *testing.T) {
	for name, cut := range map[string]func(w *twin, a int) int{
		"max":   func(w *twin, a int) int { return w.maximum(a, 1) },
		"hypot": func(w *twin, a int) int { return w.hypot(a, 1) },
		"sqrt":  func(w *twin, a int) int { return w.apply("sqrt(abs(a))", a) },
	} {
		t.Run(name, func(t *testing.T) {
			w := newTwin(t, interval.Symmetric(1), interval.Symmetric(1))
			v := cut(w, w.apply("sin(a)", w.sum("2", w.apply("tanh(a)", 0), 1)))
			w.checked(spec.Request{Type: network.Float64, Eps: 1e-3}, w.sum("-0.9", v, w.sum("1", v, 1)))
		})
	}
}
