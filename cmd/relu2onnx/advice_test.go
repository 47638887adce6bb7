package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/relu2onnx/relu2onnx/claim"
	"github.com/relu2onnx/relu2onnx/internal/testkit/short"
)

// A remedy is a kind of advice: its wording, and what a reader does to the command line. The
// action is given the pattern's groups.
type remedy struct {
	wording *regexp.Regexp
	follow  func(line, groups []string) []string
}

// withFlag gives a flag a value in place of any that it had. An empty value removes it.
func withFlag(line []string, flag, value string) []string {
	line = slices.Clone(line)
	if i := slices.Index(line, flag); i >= 0 {
		line = slices.Delete(line, i, i+2)
	}
	if value == "" {
		return line
	}
	return append(line, flag, value)
}

// sets is the remedy whose groups are values for the flags.
func sets(wording string, flags ...string) remedy {
	return remedy{regexp.MustCompile(wording), func(line, groups []string) []string {
		for i, flag := range flags {
			line = withFlag(line, flag, groups[i])
		}
		return line
	}}
}

// adds is the remedy that leaves the values to the reader.
func adds(wording, flags string) remedy {
	return remedy{regexp.MustCompile(wording), func(line, _ []string) []string { return slices.Concat(line, strings.Fields(flags)) }}
}

func removes(wording, word string) remedy {
	return remedy{regexp.MustCompile(wording), func(line, _ []string) []string {
		return slices.DeleteFunc(slices.Clone(line), func(arg string) bool { return arg == word })
	}}
}

var remedies = []remedy{
	sets(`makes (\S+) the best bound`, "--eps"),
	{regexp.MustCompile(`raise it well above (\S+)`), func(line, groups []string) []string {
		return withFlag(line, "--eps", "100*"+groups[0])
	}},
	sets(`such as --eps (\S+)`, "--eps"),
	sets(`--eps: .* such as (\S+)`, "--eps"),
	sets(`use (float64)`, "--dtype"),
	sets(`--dtype: use .* or (\w+)`, "--dtype"),
	sets(`as in --domain (\S+)`, "--domain"),
	sets(`write a domain as (\S+)`, "--domain"),
	sets(`narrow the domain to (\S+)`, "--domain"),
	sets(`: allow (?:depth (\d+))?(?: and )?(?:width (\d+))?\n`, "--max-depth", "--max-width"),
	sets(`too few .* give (\d+) or more`, "--terms"),
	sets(`the degree is .* to (\d+)`, "--degree"),
	sets(`dimensions: .* to (\d+)`, "--dims"),
	sets(`leave out --against()`, "--against"),
	sets(`--timeout: .* such as (\S+)`, "--timeout"),
	sets(`unknown runtime .* use (\w+)`, "--runtime"),
	{regexp.MustCompile(`give the terms in place of eps`), func(line, _ []string) []string {
		return withFlag(withFlag(line, "--eps", ""), "--terms", "16")
	}},
	{regexp.MustCompile(`--domain in place of --domain-from`), func(line, _ []string) []string {
		return withFlag(withFlag(line, "--domain-from", ""), "--domain", "0:1")
	}},
	adds(`with --domain and --eps`, "--domain 0:0.1 --eps 1e-2"),
	adds(`give one with --domain`, "--domain 0:0.1 --eps 1e-2"),
	adds(`give a target, a domain and eps`, "--target x --domain x=0:1 --eps 1e-3"),
	adds(`pass that table with --against`, "--against curve.csv"),
	adds(`the budget ran out.*eps is proved, but not the tighter bound`, "--eps 1"),
	adds(`with -o FILE`, "-o out.onnx"),
	adds(`with -o PICTURE`, "-o out.svg"),
	removes(`do not require a proof`, "--require-proof"),
	{regexp.MustCompile(`end its name in (\.\w+)`), func(line, groups []string) []string { return withFlag(line, "-o", "out"+groups[0]) }},
	{regexp.MustCompile(`use build`), func(line, _ []string) []string { return append([]string{"build"}, line[2:]...) }},
	{regexp.MustCompile(`as in: relu2onnx (.*)`), func(_, groups []string) []string {
		return strings.Fields(strings.ReplaceAll(groups[0], "'", ""))
	}},
	{regexp.MustCompile(`did you mean (\w+)\?`), func(line, groups []string) []string { return append(groups, line[1:]...) }},
}

// refusals are commands that fail with advice, all of which must work.
var refusals = []string{
	"build sin(x) --domain x=-pi:pi --eps 1e-9 --dtype float32 -o out.onnx",
	"build sin(x) --domain x=-pi:pi --eps 1e-18 -o out.onnx",
	"build x*y --domain x=-1:1,y=0:2 --eps 1e-9 --dtype float32 --clamp -o out.onnx",
	"build sqrt(x) --domain x=0:1 --eps 1e-18 --max-weight 1 --reproducible -o out.onnx",
	"build exp(x) --domain x=0:100 --eps 1e40 --dtype float32 -o out.onnx",
	"build sin(x) --domain x=-3:3 --max-depth 1 -o out.onnx",
	"build tanh(x)*y --domain x=-3:3,y=0:1 --max-width 2 -o out.onnx",
	"build tanh(x)*y --domain x=-3:3,y=0:1 --max-depth 3 --max-width 5 --clamp -o out.onnx",
	"build sin(x) --domain x=-3:3 --reproducible --max-depth 3 -o out.onnx",
	"build sin(x) --domain x=-3:3 --reproducible --max-depth 6 --max-width 4 -o out.onnx",
	"build tanh(x)*y --domain x=-3:3,y=0:1 --reproducible --max-width 3 -o out.onnx",
	"build sin(x) --domain x=-pi:pi --eps 1e-18 --dtype float32 -o out.onnx",
	"build hypot(x,y) --domain x=-1:1,y=-1:1 --eps 1e-9 --dtype float32 -o out.onnx",
	"build sqrt(pi-x) --domain x=0:pi --eps 1e-9 --dtype float32 -o out.onnx",
	"build x^2 --domain x=-3:3 --max-width 4 --eps 1e-17 -o out.onnx",
	"build x*y --domain x=-3:3,y=0:1 --max-depth 2 --eps 1e-8 --dtype float32 -o out.onnx",
	"book texture --frequency 10 --eps 1e-18 -o out.onnx",
	"build a*b -o out.onnx",
	"build log(x) y+a+b+c+d -o out.onnx",
	"build x*y --domain x=0..1 -o out.onnx",
	"build x --domain x=0:1 --eps 0 -o out.onnx",
	"build x --domain x=0:1 --dtype double -o out.onnx",
	"build x --domain x=0:1",
	"biuld x --domain x=0:1 -o out.onnx",
	"book square --eps 1e-9 --dtype float32 -o out.onnx",
	"book multiply --radius 100 --eps 1e-18 -o out.onnx",
	"book cosine --frequency 100 --eps 1e-9 --dtype float32 -o out.onnx",
	"book polynomial --coefficients 1,2,3,4 --eps 1e-18 -o out.onnx",
	"book bspline --degree 99 --eps 1e-2 -o out.onnx",
	"book bspline --degree 1 --dims 9 --eps 1e-2 -o out.onnx",
	"book smooth sin(30*x) --domain x=-1:1 --eps 1e-9 -o out.onnx",
	"book smooth sin(x) --domain x=0:3000 -o out.onnx",
	"book continuous sin(x) --domain x=0:3 --eps 1e-11 -o out.onnx",
	"convert unproved.onnx --require-proof -o out.onnx",
	"book sawtooth", "book polynomial", "book smooth x", "book continuous x", "book product", "book bspline",
	"besov hypot(x,y) --domain x=0:1,y=0:1 --degree 2 --s 1.9 --p 1.1 --r inf --terms 2 -o out.onnx",
	"besov x^2 --domain x=0:1 --degree 3 --s 2.4 --p 1/1.8 --r 1 --eps 1e-9 --dtype float32 -o out.onnx",
	"besov step(x-1/3) --domain x=0:1 --degree 3 --s 2.4 --p 1/1.8 --r 1 --eps 1e-2 -o out.onnx",
	"fit curve.csv --eps 1e-9 --dtype float32 -o out.onnx",
	"fit curve.csv --eps 1e-18 -o out.onnx",
	"fit curve.csv --interpolation cubic --max-depth 1 -o out.onnx",
	"convert tanh.onnx --domain -1:1 --eps 0.1 --max-depth 2 --skip-passes distillation -o out.onnx",
	"convert line.onnx --clamp -o out.onnx",
	"convert tanh.onnx -o out.onnx",
	"convert tanh.onnx --domain -1:1 -o out.onnx",
	"convert tanh.onnx --domain -1:1 --eps 1e-7 --dtype float32 -o out.onnx",
	"convert tanh.onnx --domain -1:1 --eps 1e-18 --dtype float32 -o out.onnx",
	"convert tanh.onnx --domain 0:0.01 --eps 1e-18 -o out.onnx",
	"convert line.onnx --bounds -o out.onnx",
	"convert line.onnx --domain-from ray.vnnlib --eps 1e-2 -o out.onnx",
	"verify curve.onnx",
	"verify loose.onnx --budget 1 --require-proof",
	"verify line.onnx",
	"verify square.onnx --against curve.csv",
	"verify square.onnx --runtime gorgon",
	"verify square.onnx --timeout 0s",
	"plot curve.onnx -o out.svg",
	"plot square.onnx",
	"plot square.onnx -o out.jpg",
}

func TestAdviceSucceedsWhenFollowed(t *testing.T) {
	tanh, err := filepath.Abs("../../build/convert/testdata/legacy_tanh_float64.onnx")
	if err != nil {
		t.Fatal(err)
	}
	unproved, err := os.ReadFile("../../testdata/uncertified-sawtooth.onnx")
	if err != nil {
		t.Fatal(err)
	}
	t.Chdir(t.TempDir())
	const line = "// y = x\n1,1,1,1,\n1,1,\n0,\n-9,\n9,\n0,0,\n1,1,\n1,\n0,\n"
	const ray = "(declare-const X_0 Real) (assert (>= X_0 0))"
	for name, text := range map[string]string{"curve.csv": "x,y\n0,0\n0.3,1.1\n1,0.7\n2.5,3\n3,2\n", "line.nnet": line, "ray.vnnlib": ray, "unproved.onnx": string(unproved)} {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.Symlink(tanh, "tanh.onnx"); err != nil {
		t.Fatal(err)
	}
	for _, setup := range []string{
		"book square -o square.onnx", "fit curve.csv -o curve.onnx", "build abs(x-0.1) --domain x=0:1 --eps 1 -o loose.onnx",
		"convert line.nnet -o line.onnx",
	} {
		succeeds(t, strings.Fields(setup))
	}
	// Under another key, its certificate does not spare the prover.
	loose, err := os.ReadFile("loose.onnx")
	if err == nil {
		err = os.WriteFile("loose.onnx", []byte(strings.Replace(string(loose), claim.CertificateKey, strings.ToUpper(claim.CertificateKey), 1)), 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	for _, refusal := range short.Cases(refusals) {
		t.Run(refusal, func(t *testing.T) { followAdvice(t, strings.Fields(refusal)) })
	}
}

// followAdvice requires a refusal with advice, and follows each piece of it on its own.
func followAdvice(t *testing.T, line []string) {
	t.Helper()
	got, message := runLine(t, line...)
	followed := 0
	for _, r := range remedies {
		if groups := r.wording.FindStringSubmatch(message); groups != nil {
			succeeds(t, r.follow(line, groups[1:]))
			followed++
		}
	}
	if got == statusOK || followed == 0 || t.Failed() {
		t.Errorf("the status is %d, and %d pieces of advice were followed in: %s", got, followed, message)
	}
}

func succeeds(t *testing.T, line []string) {
	t.Helper()
	if got, printed := runLine(t, line...); got != statusOK {
		t.Errorf("%v exits with %d: %s", line, got, printed)
	}
}
