package graph_test

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/relu2onnx/relu2onnx/claim"
	"github.com/relu2onnx/relu2onnx/internal/analysis/program"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/internal/testkit/graphtest"
	"github.com/relu2onnx/relu2onnx/internal/testkit/must"
	"github.com/relu2onnx/relu2onnx/internal/testkit/short"
	"github.com/relu2onnx/relu2onnx/network"
	"github.com/relu2onnx/relu2onnx/network/graph"
)

var _ claim.Target = (*graph.Graph)(nil)

func apply(b *graph.Builder, read int, text string) int {
	return must.Get(b.Elementwise([]int{read}, []*formula.Expr{formula.MustParse(text)}))
}

func exactly(f *formula.Expr, x *big.Rat) *big.Rat {
	r, _ := f.Substitute(map[string]*formula.Expr{graph.Variable: formula.Number(x)}).Rat()
	return r
}

// randomFormula is rational, and continuous if it has no step.
func randomFormula(rng *rand.Rand, depth int, shapes []string) string {
	if depth == 0 {
		return "x"
	}
	a, b := randomFormula(rng, depth-1, shapes), randomFormula(rng, rng.IntN(depth), shapes)
	return fmt.Sprintf("("+shapes[rng.IntN(len(shapes))]+")", a, b, rng.IntN(9)-4)
}

var kinked = []string{
	"%[1]s+%[2]s", "%[1]s-%[2]s", "%[1]s/3+%[3]d", "%[3]d-%[1]s", "%[3]d*%[1]s", "-%[1]s", "relu(%[1]s)", "abs(%[1]s-%[3]d)",
	"max(%[1]s,%[2]s,%[3]d)", "min(%[1]s,%[2]s)", "clip(%[1]s,%[3]d,2)", "step(%[1]s)*%[1]s",
}

func TestPiecesAreExact(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range cases(300) {
		f := formula.MustParse(randomFormula(rng, 4, kinked))
		p := graph.PiecesOf(f)
		if p == nil {
			t.Fatalf("%v has no pieces", f)
		}
		points := []*big.Rat{big.NewRat(-1000, 1), big.NewRat(1000, 1)}
		for k, h := range p.Hinges {
			if points = append(points, h.Knot); h.Bend.Sign() == 0 || k > 0 && h.Knot.Cmp(p.Hinges[k-1].Knot) <= 0 {
				t.Fatalf("%v has the hinges %v", f, p.Hinges)
			}
		}
		for range 10 {
			points = append(points, big.NewRat(rng.Int64N(200)-100, 14))
		}
		for _, x := range points {
			got := new(big.Rat).Add(p.Offset, new(big.Rat).Mul(p.Slope, x))
			for _, h := range p.Hinges {
				if past := new(big.Rat).Sub(x, h.Knot); past.Sign() > 0 {
					got.Add(got, past.Mul(past, h.Bend))
				}
			}
			want, enclosure := exactly(f, x), p.Line.Range(interval.FromRat(x))
			if got.Cmp(want) != 0 || !enclosure.Encloses(interval.FromRat(want)) || enclosure.Width() > 1e-9 {
				t.Fatalf("%v at %v is %v, but its pieces give %v and their line %v", f, x, want, got, enclosure)
			}
		}
	}
	for _, text := range []string{"step(x)", "step(x)*step(-x)", "x*step(x-1)", "x*relu(x)", "1/x", "tanh(x)", "relu(x-pi)"} {
		if p := graph.PiecesOf(formula.MustParse(text)); p != nil {
			t.Errorf("%s has the pieces %v", text, p)
		}
	}
}

func TestEnclosuresHoldTheExactValue(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	shapes := append([]string{"%[1]s/(1+abs(%[2]s))"}, kinked[:len(kinked)-1]...)
	for range cases(200) {
		b, x := graph.NewBuilder(2), []float64{rng.NormFloat64(), rng.NormFloat64()}
		exact := []*big.Rat{new(big.Rat).SetFloat64(x[0]), new(big.Rat).SetFloat64(x[1])}
		for range 4 {
			reads, weights := []int{len(exact) - 1, rng.IntN(len(exact))}, []float64{rng.NormFloat64(), rng.NormFloat64(), rng.NormFloat64()}
			sum := new(big.Rat).SetFloat64(weights[2])
			for i, v := range reads {
				sum.Add(sum, new(big.Rat).Mul(exact[v], new(big.Rat).SetFloat64(weights[i])))
			}
			text := randomFormula(rng, 2, shapes)
			apply(b, b.Affine(reads, network.Dense(2, weights[:2], weights[2:])), text)
			exact = append(exact, sum, exactly(formula.MustParse(text), sum))
		}
		g, want := must.Get(b.Graph([]int{len(exact) - 1})), interval.FromRat(exact[len(exact)-1])
		wide := make([]interval.Interval, 1)
		err := g.Enclose(formula.Box{{Lo: x[0] - 0.1, Hi: x[0]}, {Lo: x[1], Hi: x[1] + 0.1}}, wide)
		if tight := graphtest.CheckForms(t, g, x); err != nil || !tight[0].Encloses(want) || !wide[0].Encloses(want) {
			t.Fatalf("%v and %v (%v) should hold %v", tight, wide, err, want)
		}
	}
}

func TestProgramMovesConstantsIntoTheForms(t *testing.T) {
	for text, want := range map[string]string{
		"2*tanh(x/3+1)-5":                  "[[tanh(x)]] false",
		"relu((x-1)/sqrt(2)*3+4)":          "[[relu(x)]] true",
		"(2*x+1)*sigmoid(2*x+1)/7":         "[[x*sigmoid(x)]] false",
		"(2*x+1)*sigmoid(2*x)":             "[[(x+1)*sigmoid(x)]] false",
		"relu(x/pi)-0.1*relu(-(x/pi))":     "[[relu(x)-0.1*relu(-x)]] true",
		"abs(max(x,0)/sqrt(2)-1)+min(x,e)": "[[relu(x) relu(x)] [relu(x)]] true",
		"1-x/sqrt(3)":                      "[] true",
		"sqrt(3)":                          "[] true",
	} {
		b := graph.NewBuilder(1)
		apply(b, 0, "log(x)") // no output needs it, so it cannot fail
		g := must.Get(b.Graph([]int{apply(b, 0, text)}))
		nodes := must.Get(programOf(t.Context(), g)).Nodes
		activations, depths, linear := [][]*formula.Expr{}, make([]int, len(nodes)), true
		for v, n := range nodes {
			for read := range n.Reads() {
				depths[v] = max(depths[v], depths[read])
			}
			if n.Op != program.Apply {
				continue
			}
			if depths[v] == len(activations) {
				activations = append(activations, nil)
			}
			activations[depths[v]] = append(activations[depths[v]], n.Function.Formula)
			depths[v], linear = depths[v]+1, linear && n.Function.Line != nil
		}
		if got := fmt.Sprint(activations, linear); got != want {
			t.Errorf("%s gives %s, want %s", text, got, want)
		}
		for _, x := range []float64{-3, 0.25, 2, 7} {
			graphtest.CheckForms(t, g, []float64{x})
		}
	}
}

func TestDigestFollowsItsDescription(t *testing.T) {
	b := graph.NewBuilder(2)
	apply(b, 1, "exp(x)")
	g := must.Get(b.Graph([]int{apply(b, b.Affine([]int{0, 1}, network.Dense(2, []float64{0, 1}, []float64{-2})), "relu(x)")}))
	variable := sha256.Sum256([]byte("x"))
	relu := sha256.Sum256(append([]byte("relu("), variable[:]...))
	const zeros = "\x00\x00\x00\x00\x00\x00"
	content := "relu2onnx graph 1\x02\x01\x02" + "f" + string(relu[:]) + "\x03" +
		"a" + zeros + "\x00\xc0" + zeros + "\xf0\x3f\x01" + zeros + "\x00\x00"
	if got, want := g.Digest(), fmt.Sprintf("%x", sha256.Sum256([]byte(content))); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestMeasuresOfAChainAreThoseOfItsNetwork(t *testing.T) {
	n := must.Get(network.New(network.Float64,
		network.Dense(1, []float64{1, -3}, []float64{0, 4}), network.Dense(2, []float64{1, 0.5}, []float64{0})))
	g := graph.FromNetwork(n)
	if weights := slices.Collect(g.Weights()); g.Measures() != n.Measures() || !slices.Equal(weights, []float64{1, -3, 1, 0.5}) {
		t.Errorf("got %+v and %v, want %+v", g.Measures(), weights, n.Measures())
	}
}

func TestErrors(t *testing.T) {
	b := graph.NewBuilder(1)
	g := must.Get(b.Graph([]int{apply(b, 0, "log(x)")}))
	_, err := g.Evaluate([]float64{1, -1})
	if _, ok := errors.AsType[*formula.DomainError](err); !ok {
		t.Errorf("log(-1) gave %v", err)
	}
	if g.Enclose(formula.Box{{Lo: -1, Hi: 1}}, make([]interval.Interval, 1)) == nil || g.Eval([]float64{1, 1}, make([]float64, 1)) == nil {
		t.Error("a box outside the domain, or a second input, was accepted")
	}
	if _, err := b.Elementwise([]int{0}, []*formula.Expr{formula.Var("y")}); err == nil {
		t.Error("another variable was accepted")
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := programOf(ctx, g); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled context gave %v", err)
	}
}

// cases returns a fifth of the usual number under -short.
func cases(usual int) int { return short.Unless(usual, usual/5) }
