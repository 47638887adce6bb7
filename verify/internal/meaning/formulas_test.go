package meaning_test

import (
	"encoding/csv"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/relu2onnx/relu2onnx/build"
	"github.com/relu2onnx/relu2onnx/build/spec"
	"github.com/relu2onnx/relu2onnx/internal/analysis/certificate"
	"github.com/relu2onnx/relu2onnx/internal/analysis/program"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/network"
	"github.com/relu2onnx/relu2onnx/verify/internal/meaning"
)

var (
	randomCount = flag.Int("formulas", 200, "how many random formulas to lower")
	randomFirst = flag.Int("first", 0, "the seed of the first")
	extraCases  = flag.String("cases", "", "a CSV file of more cases, with a formula in its second column and a domain in its third")
)

// subject is some formulas, and the distinct programs that the builder has for them.
type subject struct {
	name      string
	variables []string
	targets   []*formula.Expr
	lowered   []build.Lowered
}

// lower reads a domain, and formulas separated by semicolons.
func lower(t testing.TB, domain, formulas string) (subject, error) {
	t.Helper()
	d, err := formula.ParseDomain(domain)
	if err != nil {
		t.Fatal(err)
	}
	s := subject{name: fmt.Sprintf("%.300s on %.100s", formulas, domain), variables: d.Names()}
	for text := range strings.SplitSeq(formulas, ";") {
		s.targets = append(s.targets, formula.MustParse(text))
	}
	all, err := build.Formula{Targets: s.targets, Domain: d}.Lower(t.Context(), spec.Request{
		Type: network.Float64, Eps: 1e-4, Preferences: spec.Preferences{Skip: spec.Rewrites},
	})
	for _, l := range all {
		if !slices.ContainsFunc(s.lowered, func(m build.Lowered) bool { return reflect.DeepEqual(l.Stated, m.Stated) }) {
			s.lowered = append(s.lowered, l)
		}
	}
	return s, err
}

// accept returns why the checker falls short of what the builder knows of some program, or nil.
func (s subject) accept(t testing.TB) error {
	t.Helper()
	for i, l := range s.lowered {
		got, err := meaning.Formulas(t.Context(), s.variables, s.targets, l.Program.Box, l.Stated)
		if err == nil {
			err = compare(got, l.Program)
		}
		if err != nil {
			return fmt.Errorf("%s, program %d: %w\n%.2000s", s.name, i, err, describe(len(s.variables), l.Stated))
		}
	}
	return nil
}

func compare(got, want *program.Program) error {
	if len(got.Nodes) != len(want.Nodes) {
		return fmt.Errorf("an output is only within %g", got.Nodes[len(got.Nodes)-1].Distance)
	}
	fits := func(got, want interval.Interval) bool { return want.Widen(1e-12*want.Mag() + 1e-300).Encloses(got) }
	for v, n := range got.Nodes {
		switch w := want.Nodes[v]; {
		case !fits(n.Range, w.Range):
			return fmt.Errorf("value %d has the range %v, want %v", v, n.Range, w.Range)
		case !fits(n.Domain, w.Domain):
			return fmt.Errorf("value %d has the domain %v, want %v", v, n.Domain, w.Domain)
		case n.Distance > 1.001*w.Distance:
			return fmt.Errorf("value %d has the distance %g, want %g", v, n.Distance, w.Distance)
		case n.Op == program.Apply && n.Function.Line == nil && w.Function.Line != nil:
			return errors.New("a broken line is not recognised")
		}
	}
	return nil
}

func describe(inputs int, stated certificate.Program) string {
	var text strings.Builder
	for i, n := range stated.Nodes {
		fmt.Fprintln(&text, "\t", inputs+i, n.Op, n.Function, n.Args, n.Bias, n.Terms, n.Products, n.Range, n.Domain, n.Target)
	}
	return text.String()
}

func mustAccept(t *testing.T, domain, formulas string) {
	t.Helper()
	s, err := lower(t, domain, formulas)
	if err == nil {
		err = s.accept(t)
	}
	if err != nil {
		t.Error(err)
	}
}

const space = "x=-1:1,y=-1:1,z=0:2"

// rewritten has a formula for each thing that the builder does to one, on [space].
var rewritten = strings.Fields(`
	x pi x-x x;x;2*x+y;3 x*y+x*z x*y+y*z+z*x x^2+x*y+y^2 (x+y)^2-(x-y)^2+z^2 x*y*z+x^2*y sin(x^2+x*y+y^2)*(x*y+x*z+1)
	x*y*sin(x)*z*cos(y) (pi*x+y)*(x+sqrt(2)*x+e*y+1) (x+y)/(1+sqrt(2))*z x^7-3*x^4+x (x+2)^-3*y (x+2)^1.5 (x/2)^5000
	abs(2*x-y)+abs(y-2*x) abs(pi*x-1) abs(x-3)*y max(x,y,z,x*y,0.5) min(x,y,pi) clip(x+y,-0.5,z) relu(x^2-x+1)*y max(x^2+y,y)
	step(x^2-x+1)*y bspline(1,x+y) bspline(3,x+2) sawtooth(5,x)+abs(x-0.3) hypot(x,y) hypot(x,0) hypot(x,2) sqrt(x^2+2*y^2+3*(z+x+1)^2+5)
	sqrt(2*(x+3*y)^2) sqrt((pi*x+1)^2) sqrt(pi*(x^2+y^2)) sqrt(sqrt(z)^2+abs(x)^2) hypot(hypot(x,y),z) 2^x 0^(z+1) (z+1)^x abs(x+pi*x) abs(0.3*x*(y-1)+0.6*x*y) (x*y+z)*sin(x*y+z)+pi*x sqrt((x+1)^2+e*(2*x+2)^2)
	(x^2-x+1)^y z^(y+1.5) sqrt(abs(x)^(z+0.25)) weierstrass(0.5,3,x) y*weierstrass(1/20,2,x+z) exp(x)*exp(y) exp(x+1)*exp(y-x)*exp(-y)
	sin(x)*cos(y) sin(x)*sin(y)*cos(x+y) sin(x)^2*sin(y+pi)+x*y cos(1)*(sin(x)+1)*(cos(y)+sin(z)) x*y*z (x+y)*(y-z+1)*x*z
	sqrt(z^2+z*x^2+z*y^2) sqrt(1-x^2) asin(x*y) sqrt(sin(pi*z/2)) 1/(x^2-2*x*y+y^2+1e-3) log(x^2-x+0.2501) sin(pi)*x+cos(0)*y`)

func TestEveryRewriteIsAccepted(t *testing.T) {
	for _, text := range rewritten {
		mustAccept(t, space, text)
	}
	mustAccept(t, "x=0.5:0.5,y=-1:1", "sin(x*y)+x^y+sqrt(x)")
}

func TestDocumentedFormulasAreAccepted(t *testing.T) {
	const root = "../../../"
	files, _ := filepath.Glob(root + "docs/*.md")
	command := regexp.MustCompile(`\bbuild ([^\n\\]*?) --domain '?([^\s']+)`)
	argument := regexp.MustCompile(`'[^']*'|\S+`)
	count := 0
	for _, file := range append(files, root+"README.md", root+"cmd/relu2onnx/internal/benchmark/testdata/baseline.tsv") {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, match := range command.FindAllStringSubmatch(string(text), -1) {
			if match[2] == "BOX" {
				continue
			}
			var formulas []string // without their definitions
			for _, quoted := range argument.FindAllString(match[1], -1) {
				formulas = append(formulas, formula.MustParse(strings.Trim(quoted, "'")).String())
			}
			s, err := lower(t, match[2], strings.Join(formulas, ";"))
			if _, undefined := errors.AsType[*formula.DomainError](err); undefined {
				continue
			}
			if count++; errors.Join(err, s.accept(t)) != nil {
				t.Error(err, s.accept(t))
			}
		}
	}
	if t.Log(count, "commands"); count < 50 {
		t.Errorf("only %d commands were found", count)
	}
}

func TestExtraCasesAreAccepted(t *testing.T) {
	if *extraCases == "" {
		t.Skip("give -cases")
	}
	text, err := os.ReadFile(*extraCases)
	if err != nil {
		t.Fatal(err)
	}
	rows, err := csv.NewReader(strings.NewReader(string(text))).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	for _, row := range rows[1:] {
		if s, err := lower(t, row[2], row[1]); err != nil {
			t.Log("refused by the builder:", err)
		} else if err := s.accept(t); err != nil {
			t.Error(err)
		}
	}
}

func TestNestsAreAccepted(t *testing.T) {
	nest := func(shape string, levels int) string {
		text := "y"
		for range levels {
			text = strings.Replace(shape, "U", text, 1)
		}
		return text
	}
	var sides, sums, pairs, reactions []string
	for i := range 256 {
		sides, sums = append(sides, fmt.Sprintf("x%d=0:0.2", i)), append(sums, fmt.Sprintf("(pi*x%d+x%d+0.3)", i, (i+1)%256))
		reactions = append(reactions, fmt.Sprintf("x%d*(0.3-x%[1]d)*x%d-x%[1]d*(0.2-x%[1]d)/9", i, i+1))
		pairs = append(pairs, fmt.Sprintf("x%d*x%d", i, (i+1)%256))
	}
	var dense []string
	for i := range 48 * 64 {
		dense = append(dense, fmt.Sprintf("%d*x%d*x%d", i*i%7, i/64, i%64))
	}
	wide := strings.Join(sides, ",")
	for name, c := range map[string][2]string{
		"sines": {space, nest("sin(x+U)", 1000)}, "chain": {space, nest("tanh(U)", 300)}, "maxima": {space, nest("abs(x-0.9*U)", 300)},
		"horner": {space, nest("(x+z*U/3)", 300)}, "factored": {space, nest("(x*U/2+x*z/5+y*z/7)", 40)},
		"squares": {space, nest("(U^2/8+x^2/9+x*y/9+y^2/9)", 40)}, "fractions": {space, nest("1/(3+x+U)", 100)},
		"lengths": {space, nest("hypot(x,U/2)", 100)}, "product": {wide, strings.Join(sums, "*")}, "ring": {wide, strings.Join(pairs, "+")},
		"dense": {wide, strings.Join(dense, "+")}, "teeth": {space, "sawtooth(12,z)+weierstrass(0.9,1.01,x)"},
		"reactions": {wide, strings.Join(reactions[:24], "+")},
		"widest":    {wide, "max(" + strings.Join(sums, ",") + ")"},
	} {
		t.Run(name, func(t *testing.T) { mustAccept(t, c[0], c[1]) })
	}
}

var (
	unary  = strings.Fields("sin cos tanh atan abs relu exp erf sigmoid softplus gelu silu sinh cosh expm1 cbrt")
	shapes = strings.Fields(strings.Repeat("A+B A-B A*B A+K*B ", 4) + `A/K -A^2 (A)^3 (A)^2 (A)*(B) 2^-(A) K-A min(A,B) max(A,B,K) clip(A,-K,K)
		hypot(A,B) A/(K+(B)^2) sqrt(K+(A)^2) sqrt(abs(A)) log(K+abs(A)) log1p((A)^2) log2(2+sin(A)) log10(K+exp(A)) tan(sin(A))
		asin(tanh(A)/2) acos(cos(A)/1.5) (K+abs(A))^(B) abs(A)^K sawtooth(3,A) bspline(3,A+2) (K+(A)^2)^-2
		sin(A)*cos(B) exp(A)*exp(B) sqrt((A)^2+K*(B)^2) abs(A)^(2+sin(B)) (A)*(B)+(A)*(C) (A)^2+K*(A)*(B)+(B)^2 (A)*(B)*(C)
		(A)/(B) sqrt(A) log(A) clip(A,B,C) step(1+(A)^2)*(B) hypot(A,K) (A)*sin(A)+B abs(A)-relu(A) bspline(1,A) weierstrass(1/20,2,A)`)
	constants = strings.Fields("0.1 0.3 0.5 1 1.5 2 3 0.7 pi e 5 0.01")
	sides     = strings.Fields(strings.Repeat("-1:1 0:1 -2:2 -pi:pi 0.1:2 -0.3:0.7 1:3 ", 6) +
		"-1e-6:1e-6 0:1e-30 -1e-40:1e-40 1000:1001 1e6:1e6+1 -100:100 -1e4:1e4 0.1:0.1 1:1+1e-6 -1e15:1e15 -30:-20")
	hole = regexp.MustCompile("[ABCKV]")
)

func pick[T any](rng *rand.Rand, from ...T) T { return from[rng.IntN(len(from))] }

func randomFormula(rng *rand.Rand, names []string, depth int) string {
	shape := pick(rng, shapes...)
	if depth == 0 {
		shape = pick(rng, "V", "V", "V", "K*V", "V-K")
	} else if rng.IntN(3) == 0 {
		shape = pick(rng, unary...) + "(A)"
	}
	parts := map[string]string{}
	return hole.ReplaceAllStringFunc(shape, func(letter string) string {
		switch letter {
		case "K":
			return pick(rng, constants...)
		case "V":
			return pick(rng, names...)
		}
		if parts[letter] == "" {
			parts[letter] = randomFormula(rng, names, rng.IntN(depth))
		}
		return parts[letter]
	})
}

// randomSubject reports false for formulas that the builder refuses.
func randomSubject(t testing.TB, seed int) (subject, *rand.Rand, bool) {
	t.Helper()
	rng := rand.New(rand.NewPCG(uint64(seed), 14)) //nolint:gosec // seeds are not negative.
	names := []string{"x", "y", "z", "u", "v"}[:pick(rng, 1, 1, 2, 2, 3, 5)]
	var domain, texts []string
	for _, name := range names {
		domain = append(domain, name+"="+pick(rng, sides...))
	}
	for range pick(rng, 1, 1, 1, 2, 3) {
		texts = append(texts, randomFormula(rng, names, pick(rng, 2, 3, 3, 4, 6)))
	}
	s, err := lower(t, strings.Join(domain, ","), strings.Join(texts, ";"))
	return s, rng, err == nil
}

func TestRandomFormulasAreAccepted(t *testing.T) {
	lowered, failed := 0, 0
	for seed := *randomFirst; seed < *randomFirst+*randomCount; seed++ {
		if s, _, ok := randomSubject(t, seed); ok {
			lowered++
			if err := s.accept(t); err != nil {
				failed++
				t.Logf("seed %d: %v", seed, err)
			}
		}
	}
	if t.Logf("%d of %d fall short", failed, lowered); lowered < *randomCount/2 || failed > lowered/100 {
		t.Fail()
	}
}
