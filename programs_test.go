package relu2onnx_test

import (
	"errors"
	"fmt"
	"math/big"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/relu2onnx/relu2onnx"
	"github.com/relu2onnx/relu2onnx/build"
	"github.com/relu2onnx/relu2onnx/claim"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/testkit/claimtest"
	"github.com/relu2onnx/relu2onnx/internal/testkit/exact"
	"github.com/relu2onnx/relu2onnx/internal/testkit/short"
	"github.com/relu2onnx/relu2onnx/verify"
)

var provedCoarsely = relu2onnx.Options{Eps: 1e-3, Type: relu2onnx.Float64, RequireProof: true}

func buildProgram(t *testing.T, text string) (*relu2onnx.Model, error) {
	t.Helper()
	p, err := build.ParseProgram(text, "")
	if err != nil {
		t.Fatal(err)
	}
	return relu2onnx.Build(t.Context(), p, provedCoarsely)
}

// checkCertified verifies the file afresh.
func checkCertified(t *testing.T, data []byte) {
	t.Helper()
	report, err := verify.Bytes(t.Context(), data, verify.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if report.Verdict != verify.Proved || !report.ByCertificate {
		t.Fatalf("%s: %s; %s", report.Verdict, report.Reason, report.Uncertified)
	}
}

// checkLoop builds Euler steps of a' = slopes[0], b' = slopes[1], and takes the same steps itself in high precision.
func checkLoop(t *testing.T, rng *rand.Rand, inputs string, slopes [2]string, steps int) {
	t.Helper()
	text := fmt.Sprintf("input %s\nf(a, b) = (%s, %s)\neuler(s) = s + f(s)/20\noutput p, q = iterate(euler, %d, x, y)", inputs, slopes[0], slopes[1], steps)
	t.Log(text)
	model, err := buildProgram(t, text)
	if err != nil {
		t.Fatal(err)
	}
	if !model.Report.ByCertificate {
		t.Error("no certificate proves it:", model.Report.Notes)
	}
	next := map[string]*formula.Expr{"a": formula.MustParse("a+(" + slopes[0] + ")/20"), "b": formula.MustParse("b+(" + slopes[1] + ")/20")}
	for _, x := range claimtest.Inputs(model.Claim, 8, rng) {
		state := map[string]*big.Float{"a": big.NewFloat(x[0]), "b": big.NewFloat(x[1])}
		for range steps {
			a, errA := exact.Formula(next["a"], state)
			b, errB := exact.Formula(next["b"], state)
			if err := errors.Join(errA, errB); err != nil {
				t.Fatal(err)
			}
			state["a"], state["b"] = a, b
		}
		for k, got := range claimtest.Exact(model.Network, x) {
			miss := new(big.Float).Sub(got, state["ab"[k:k+1]])
			if miss.Abs(miss).Cmp(big.NewFloat(model.Claim.ApproximationBound+0x1p-150)) > 0 {
				t.Fatalf("output %d at %v misses by %.3g, and the bound is %g", k, x, miss, model.Claim.ApproximationBound)
			}
		}
	}
}

func TestRandomLoopsKeepTheirBounds(t *testing.T) {
	terms := strings.Fields("a b a*b a^2 sin(a) cos(a+b) tanh(2*b) relu(a-b) clip(a+b,-1/2,1/2) max(a,b) hypot(a,b) b/(2+a^2) exp(-a^2)")
	for seed := range short.Trials(10) {
		rng := rand.New(rand.NewPCG(uint64(seed), 15))
		slope := func() string {
			term := func() string { return fmt.Sprintf("%.1f*%s", 2*rng.Float64()-1, terms[rng.IntN(len(terms))]) }
			return term() + "+" + term()
		}
		t.Run("", func(t *testing.T) { checkLoop(t, rng, "x, y = -1:1", [2]string{slope(), slope()}, 1+rng.IntN(8)) })
	}
}

func TestLoopsKeepTheirRanges(t *testing.T) {
	if testing.Short() {
		t.Skip("each takes a second")
	}
	rng := rand.New(rand.NewPCG(0, 15))
	const control = "0.2*relu(0.7*a-b-0.6)-0.3*relu(a+0.5*b-0.2)-0.4*relu(0.3*a+0.9*b+0.1)+0.5*relu(0.8-a-b)"
	t.Run("pendulum", func(t *testing.T) {
		checkLoop(t, rng, "x, y = -1:1", [2]string{"b", "2*sin(a)+8*(" + control + ")"}, 10)
	})
	t.Run("Van der Pol", func(t *testing.T) { checkLoop(t, rng, "x = 1:1.5, y = 2:2.5", [2]string{"b", "(1-a^2)*b-a"}, 30) })
}

func TestQuadrotorIsProved(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes seconds")
	}
	p, err := build.ReadProgram("examples/quadrotor.txt")
	if err != nil {
		t.Fatal(err)
	}
	model, err := relu2onnx.Build(t.Context(), p, provedCoarsely)
	if err != nil {
		t.Fatal(err)
	}
	if !model.Report.ByCertificate || len(model.Claim.OutputNames()) != 12 {
		t.Errorf("%v: %v", model.Claim.Target, model.Report.Notes)
	}
}

func TestALongLoopIsRefusedWithStepsThatBuild(t *testing.T) {
	for growth, asked := range map[float64]int{1024: 20_000, 1.25: 200} { // a few steps, and about a hundred
		text := func(steps int) string {
			return fmt.Sprintf("input x, y = 0:1\nf(a) = %v*a+y\noutput z = iterate(f, %d, x)", growth, steps)
		}
		_, err := buildProgram(t, text(asked))
		refusal, ok := errors.AsType[*relu2onnx.StepsError](err)
		if !ok || refusal.Line != 3 || refusal.Asked != asked || refusal.MayBeMore {
			t.Fatal(err)
		}
		if _, err := buildProgram(t, text(refusal.Most)); err != nil {
			t.Error(err)
		}
		if _, err := buildProgram(t, text(refusal.Most+1)); err == nil {
			t.Errorf("more than %d steps can be had", refusal.Most)
		}
	}
}

func TestAClaimHoldsAProgramOnlyIfItMust(t *testing.T) {
	deep := formula.MustParse("f(a) = (a+a)/2; iterate(f, 99, abs(x))")
	domain, _ := formula.ParseDomain("x=-1:1")
	for _, c := range []struct {
		text, want string
	}{
		{"input x = -1:1; a = abs(x); a+a", `"version":1,"variables":["x"],"box":[[-1,1]],"target":["abs(x)+abs(x)"]`},
		{"input x = -1:1\n# private\noutput a = abs(x)", `"program":"output a = abs(x)"`},
		{"input x = -1:1; f(a) = (a+a)/2; iterate(f, 99, abs(x))", `"target":["y"]`},
		{"", `"version":2,"variables":["x"],"box":[[-1,1]],"target":["v1=abs(x);`},
	} {
		model, err := relu2onnx.Build(t.Context(), build.Formula{Targets: []*formula.Expr{deep}, Domain: domain}, provedCoarsely)
		if c.text != "" {
			model, err = buildProgram(t, c.text)
		}
		if err != nil {
			t.Fatal(err)
		}
		if data, _ := model.Claim.MarshalJSON(); !strings.Contains(string(data), c.want) {
			t.Errorf("%q gives %.300s", c.text, data)
		}
		checkCertified(t, model.Bytes)
	}
}

func TestAClaimWithAnotherProgramIsNotProved(t *testing.T) {
	model, err := buildProgram(t, "input x = -1:1; k = 2; output a, b = k*abs(x), x")
	if err != nil {
		t.Fatal(err)
	}
	for _, change := range []func(*claim.Claim){
		func(c *claim.Claim) { c.Program = strings.Replace(c.Program, "2", "2.1", 1) },
		func(c *claim.Claim) { c.Program = "input x = -9:9\n" + c.Program },
		func(c *claim.Claim) { c.Target = []string{"b", "a"} },
	} {
		changed := *model.Claim
		change(&changed)
		data, err := provedCoarsely.Format.Marshal(model.Network, &changed)
		if err != nil {
			t.Fatal(err)
		}
		if report, err := verify.Bytes(t.Context(), data, verify.Options{}); err == nil && report.Verdict != verify.Refuted {
			t.Errorf("%q for %v is %s", changed.Program, changed.Target, report.Verdict)
		}
	}
}

func TestADefinitionCannotHideAnInput(t *testing.T) {
	p, err := build.ParseProgram("# gravity\ng = 9.81\ng*t", ".")
	if err != nil {
		t.Fatal(err)
	}
	p.Domain, _ = formula.ParseDomain("t=0:1,g=9:10")
	_, err = relu2onnx.Build(t.Context(), p, provedCoarsely)
	if fault, ok := errors.AsType[*formula.SyntaxError](err); !ok || fault.Line != 2 || !strings.Contains(fault.Message, "g is an input") {
		t.Errorf("got %v", err)
	}
}

func TestProgramsAreReadAsEditorsSaveThem(t *testing.T) {
	const text = "# 30°\ninput θ = 0:1\n\n\toutput y = (θ +\n 1) \n"
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	for _, saved := range []string{
		text, "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n"), strings.ReplaceAll(text, "\n", "\r"),
		strings.ReplaceAll(text, "°", "\xb0"), strings.ReplaceAll(text, " ", "\u00a0"), wide,
	} {
		path := filepath.Join(t.TempDir(), "program.txt")
		if err := os.WriteFile(path, []byte(saved), 0o600); err != nil {
			t.Fatal(err)
		}
		p, err := build.ReadProgram(path)
		if err != nil || p.Domain.String() != "θ=0:1" || !slices.EqualFunc(p.Formulas(), []*formula.Expr{formula.MustParse("θ+1")}, (*formula.Expr).Equal) {
			t.Errorf("%q: %v", saved, err)
		}
	}
}
