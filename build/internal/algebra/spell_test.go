package algebra

import (
	"flag"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/testkit/bigmath"
	"github.com/relu2onnx/relu2onnx/internal/testkit/exact"
)

var spelledCount = flag.Int("spellings", 60, "how many random formulas to spell in other ways")

func productsGraph(t *testing.T, text string) (*Graph, *formula.Expr) {
	t.Helper()
	e := formula.MustParse(text)
	domain, _ := formula.ParseDomain(exact.ProductsBox)
	g, err := New(t.Context(), domain.Names(), formula.Box{{Lo: 1, Hi: 2}, {Lo: 0.5, Hi: 3}, {Lo: 4, Hi: 5}, {Lo: -3, Hi: -1}, {Lo: -1, Hi: 1}, {Hi: 1}}, e)
	if err != nil {
		t.Fatal(err)
	}
	g.Hasty = true
	return g, e
}

// The points include the zeros of s and z, where a rewrite that wrongly divides by them is undefined.
func TestEverySpellingHasTheValueOfItsFormula(t *testing.T) {
	count := *spelledCount
	if testing.Short() {
		count /= 8
	}
	for seed := range count {
		rng := rand.New(rand.NewPCG(uint64(seed), 5)) //nolint:gosec // seeds are not negative.
		g, e := productsGraph(t, exact.RandomProducts(rng, 2+seed%2))
		s, r, seen := subject{Graph: g, t: t}, NewRewriter(g), map[string]bool{}
		spelling := Spelling{}
		for range 8 {
			outputs, forks := r.Spell(spelling)
			point := map[string]*big.Float{}
			for i, side := range g.box {
				point[g.names[i]] = bigmath.New(side.Lo + side.Width()*[]float64{0, 0.5, rng.Float64(), rng.Float64()}[rng.IntN(4)])
			}
			if key := Key(outputs); !seen[key] {
				seen[key] = true
				written := outputs[0].expr(g.written)
				got, want := s.value(written, point), s.value(e, point)
				if size, _ := want.Float64(); !bigmath.Within(bigmath.Sub(got, want), -1e-20*(1+size*size), 1e-20*(1+size*size)) {
					t.Fatalf("seed %d: %v became %v, which is %v and not %v at %v", seed, e, written, got, want, point)
				}
			}
			for _, fork := range forks {
				if rng.IntN(2) == 0 {
					spelling = spelling.With(fork.Site, rng.IntN(fork.Options))
				}
			}
		}
	}
}

func TestFormulasThatAreSpelledDifferentlyExpandAlike(t *testing.T) {
	for _, pair := range [][2]string{
		{"a*b/b^3", "a/b^2"},
		{"(a*b)^2/a", "a*b^2"},
		{"sqrt(a*b)*sqrt(b)", "b*a^0.5"},
		{"exp(log(a)+2*log(b))", "a*b*b"},
		{"1/(1/a+1/b)", "a*b/(a+b)"},
		{"s*a+s*b", "s*(a+b)"},
		{"exp(s)/(exp(s)+exp(n))", "sigmoid(s-n)"},
		{"exp(s-logsumexp(s,n,z))", "exp(s)/(exp(z)+exp(s)+exp(n))"},
	} {
		g, _ := productsGraph(t, pair[0])
		other := translator{Graph: g, inputs: map[string]Form{}}
		for i, name := range g.names {
			other.inputs[name] = g.intern(&Node{Kind: Input, Index: i}).Form()
		}
		f, err := other.form(formula.MustParse(pair[1]))
		if err != nil {
			t.Fatal(err)
		}
		r := NewRewriter(g)
		if a, b := (expansion{r.factored(r.outputs[0])}), (expansion{r.factored(r.form(f))}); a.key() != b.key() {
			t.Errorf("%s expands to %s, and %s to %s", pair[0], a.key(), pair[1], b.key())
		}
	}
}
