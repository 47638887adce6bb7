package build_test

import (
	"errors"
	"math"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/relu2onnx/relu2onnx/build/spec"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/testkit/claimtest"
	"github.com/relu2onnx/relu2onnx/network"
)

var (
	replaceCall   = regexp.MustCompile(`in place of (.+) write (\S+)$`)
	replaceName   = regexp.MustCompile(`unknown function (\S+); write (\S+)$`)
	replaceSymbol = regexp.MustCompile(`unexpected "(.+)"; write (\S+)$`)
	insertTimes   = regexp.MustCompile(`an operator is missing; write \S+\*\S+$`)
)

// followRewrites does what the parser's errors say, until the text parses. It reports false
// if one of them suggests nothing to write.
func followRewrites(t *testing.T, text string) (string, bool) {
	t.Helper()
	for {
		_, err := formula.Parse(text)
		syntax, failed := errors.AsType[*formula.SyntaxError](err)
		if !failed {
			return text, true
		}
		before, rest := string([]rune(text)[:syntax.Column-1]), string([]rune(text)[syntax.Column-1:])
		next := text
		for _, wording := range []*regexp.Regexp{replaceCall, replaceName, replaceSymbol} {
			if groups := wording.FindStringSubmatch(syntax.Message); groups != nil && strings.HasPrefix(rest, groups[1]) {
				next = before + groups[2] + rest[len(groups[1]):]
			}
		}
		switch {
		case insertTimes.MatchString(syntax.Message):
			next = before + "*" + rest
		case strings.Contains(syntax.Message, "give the right-hand side alone"):
			_, next, _ = strings.Cut(text, "=")
		case next == text && strings.Contains(syntax.Message, "write "):
			t.Fatalf("cannot follow %v", err)
		case next == text:
			return text, false
		}
		text = next
	}
}

// checkMeaning follows the advice for a formula in p and q, builds it, and compares it with what was meant.
func checkMeaning(t *testing.T, text, domain string, meant func(p, q float64) float64) {
	t.Helper()
	rewritten, ok := followRewrites(t, text)
	if !ok || rewritten == text {
		t.Fatalf("%s gets no rewrite", text)
	}
	result, err := request(t, domain, rewritten).Solve(t.Context(), spec.Request{Type: network.Float64, Eps: 1e-3})
	if err != nil {
		t.Fatalf("%s becomes %s, and then: %v", text, rewritten, err)
	}
	rng, box := seeded(), result.Claim.Box
	for range 50 {
		p, q := box[0].Lo+rng.Float64()*box[0].Width(), box[1].Lo+rng.Float64()*box[1].Width()
		if y, err := result.Network.Evaluate([]float64{p, q}); err != nil || !(math.Abs(y[0]-meant(p, q)) <= 1e-3) {
			t.Fatalf("%s becomes %s, which gives %v at %g, %g; want %g (%v)", text, rewritten, y, p, q, meant(p, q), err)
		}
	}
}

func TestSuggestedFunctionsMeanTheSame(t *testing.T) {
	inverse := func(f func(float64) float64) func(float64) float64 {
		return func(x float64) float64 { return 1 / f(x) }
	}
	for names, c := range map[string]struct {
		side string
		f    func(float64) float64
	}{
		"Ln Log lgo": {"0.1:9", math.Log},
		"ld":         {"0.1:9", math.Log2},
		"logp1":      {"-0.9:9", math.Log1p},
		"Arcsin":     {"-1:1", math.Asin},
		"ArcCos":     {"-1:1", math.Acos},
		"arctg ATAN": {"-9:9", math.Atan},
		"tg":         {"-1:1", math.Tan},
		"Fabs":       {"-1:1", math.Abs},
		"logistic":   {"-9:9", logistic},
		"swish":      {"-9:9", func(x float64) float64 { return x * logistic(x) }},
		"sqtr":       {"0:9", math.Sqrt},
		"exp2":       {"-3:3", math.Exp2},
		"exp10":      {"-3:1", func(x float64) float64 { return math.Pow(10, x) }},
		"square":     {"-3:3", func(x float64) float64 { return x * x }},
		"rsqrt":      {"0.1:9", inverse(math.Sqrt)},
		"ASINH":      {"-100:100", math.Asinh},
		"ACOSH":      {"1:9", math.Acosh},
		"ATANH":      {"-0.99:0.99", math.Atanh},
		"sec":        {"-1:1", inverse(math.Cos)},
		"csc":        {"0.2:3", inverse(math.Sin)},
		"cot":        {"0.2:3", inverse(math.Tan)},
		"sech":       {"-9:9", inverse(math.Cosh)},
		"csch":       {"-9:-0.2", inverse(math.Sinh)},
		"coth":       {"0.2:9", inverse(math.Tanh)},
		"Erfc":       {"-3:3", math.Erfc},
		"logit":      {"0.01:0.99", func(x float64) float64 { return math.Log(x / (1 - x)) }},
	} {
		for name := range strings.FieldsSeq(names) {
			checkMeaning(t, name+"(p)", "p="+c.side+",q=0:1", func(p, _ float64) float64 { return c.f(p) })
			// A neighbour on either side, and a sum as the argument, must keep their places.
			checkMeaning(t, "q-"+name+"(2*p-p)^2", "p="+c.side+",q=0:1", func(p, q float64) float64 { return q - c.f(p)*c.f(p) })
		}
	}
}

func TestSuggestedRewritesMeanTheSame(t *testing.T) {
	const right = "p=-1:1,q=0.5:2"
	for _, c := range []struct {
		texts, domain string
		meant         func(p, q float64) float64
	}{
		{"ATAN2(p,q) ArcTan2(p,q)", right, math.Atan2},
		{"square(-p)/square(q) p²÷q²", right, func(p, q float64) float64 { return p * p / (q * q) }},
		{"minimum(p,q−1) clamp(p,-9,q–1)", right, func(p, q float64) float64 { return min(p, q-1) }},
		{"where(p≥q-1,p,q-1) maximum(p,q—1)", right, func(p, q float64) float64 { return max(p, q-1) }},
		{"2p×q (p)(2q) 2(p·q) r=2p∗q", right, func(p, q float64) float64 { return 2 * p * q }},
		{"1/sec(p)-(p+q)³", right, func(p, q float64) float64 { return math.Cos(p) - (p+q)*(p+q)*(p+q) }},
	} {
		for text := range strings.FieldsSeq(c.texts) {
			checkMeaning(t, text, c.domain, c.meant)
		}
	}
}

func TestWhatHasNoEqualGetsNoRewrite(t *testing.T) {
	const texts = `heaviside(q);floor(q);x[2]*cos(x[1]);x_{1};np.max(x,1);lg(x);sqr(x);elu(x);selu(x);relu6(x);sind(x);` +
		`erfi(x);acot(x);norm(x,y,z);log(x,2);ln(x,2);hypot(x,y,z);pow(x);1/2x;e^2x;1/(x+1)(x+2);1 000;1_000;1,000;x mod 2;` +
		`x²³;x^2+y^2=1;x==1;x>0;sin^2(x);\frac{1}{2};log01(x);√x`
	for text := range strings.SplitSeq(texts, ";") {
		if rewritten, ok := followRewrites(t, text); ok || rewritten != text {
			t.Errorf("%s is told to become %s", text, rewritten)
		}
	}
}

func TestRewritesInTheManualBuild(t *testing.T) {
	page, err := os.ReadFile("../docs/language.md")
	if err != nil {
		t.Fatal(err)
	}
	rows := regexp.MustCompile("(?m)^\\| `(.+)` on `(.+)` \\| .+ \\| `(.+)` \\|$").FindAllStringSubmatch(string(page), -1)
	if len(rows) == 0 {
		t.Fatal("the page has no table of rewrites")
	}
	for _, row := range rows {
		refused := request(t, row[2], row[1])
		if _, err := refused.Solve(t.Context(), spec.Request{Type: network.Float64, Eps: 1e-3}); err == nil {
			t.Errorf("%s is not refused", row[1])
		}
		result, err := request(t, row[2], row[3]).Solve(t.Context(), spec.Request{Type: network.Float64, Eps: 1e-3})
		if err != nil {
			t.Fatalf("%s: %v", row[3], err)
		}
		result.Claim.Target = []string{row[1]} // the network is held to the formula that was meant
		rng := seeded()
		claimtest.CheckAt(t, result, claimtest.Inputs(result.Claim, 10, rng), rng)
	}
}
