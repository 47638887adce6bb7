package relu2onnx

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/relu2onnx/relu2onnx/build/book"
	"github.com/relu2onnx/relu2onnx/build/spec"
	"github.com/relu2onnx/relu2onnx/claim"
	"github.com/relu2onnx/relu2onnx/export"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/network"
	"github.com/relu2onnx/relu2onnx/verify"
)

type builderFunc func(t network.Type, eps float64) (*spec.Result, error)

func (builderFunc) Goal() (spec.Goal, error) {
	domain, err := formula.ParseDomain("x=0:1")
	return spec.Goal{Domain: domain}, err
}

func (f builderFunc) Solve(_ context.Context, r spec.Request) (*spec.Result, error) {
	return f(r.Type, r.Eps)
}

// identity returns x on [0,1] with the given nonzeros, and claims that it is the target.
func identity(t network.Type, eps float64, nonzeros int, target string) (*spec.Result, error) {
	n, err := network.New(t, slices.Repeat([]network.Layer{network.Dense(1, []float64{1}, []float64{0})}, nonzeros)...)
	c := &claim.Claim{Variables: []string{"x"}, Box: formula.Box{{Hi: 1}}, Target: []string{target}, Type: t, Eps: eps, Bound: eps}
	return &spec.Result{Network: n, Claim: c}, err
}

func TestAutoType(t *testing.T) {
	for _, c := range []struct {
		single, double int // nonzeros, or 0 to fail
		want           network.Type
	}{{2, 2, Float32}, {6, 2, Float32}, {7, 2, Float64}, {0, 2, Float64}, {2, 0, Float32}, {0, 0, 0}} {
		model, err := Build(t.Context(), builderFunc(func(dtype network.Type, eps float64) (*spec.Result, error) {
			if nonzeros := map[network.Type]int{Float32: c.single, Float64: c.double}[dtype]; nonzeros > 0 {
				return identity(dtype, eps, nonzeros, "x")
			}
			return nil, &UnreachableError{Eps: eps, Best: 1, Type: dtype}
		}), Options{Eps: 1e-3})
		if c.want == 0 {
			if unreachable, ok := errors.AsType[*UnreachableError](err); !ok || unreachable.Type != Float64 {
				t.Errorf("got %v, want float64's error", err)
			}
		} else if err != nil || model.Network.Type() != c.want || model.Report.TypeChoice == "" {
			t.Errorf("%+v: got %+v, %v", c, model, err)
		}
	}
}

func TestAutoTypeCountsWhatIsMinimised(t *testing.T) {
	for _, c := range []struct {
		single   int // ReLUs, against 10
		minimize spec.Size
		want     network.Type
	}{{13, spec.Relus, Float32}, {15, spec.Relus, Float64}, {20, spec.Nonzeros, Float32}, {20, 0, Float32}, {13, spec.Time, Float32}, {20, spec.Time, Float64}} {
		model, err := Build(t.Context(), builderFunc(func(dtype network.Type, eps float64) (*spec.Result, error) {
			return identity(dtype, eps, 1+map[network.Type]int{Float32: c.single, Float64: 10}[dtype], "x")
		}), Options{Eps: 1e-3, Preferences: Preferences{Minimize: c.minimize}})
		if err != nil || model.Network.Type() != c.want {
			t.Errorf("%+v: got %+v, %v", c, model, err)
		}
	}
}

func TestFailureLeavesTheOldFile(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	liar := builderFunc(func(t network.Type, eps float64) (*spec.Result, error) { return identity(t, eps, 1, "x^2") })
	undefined := builderFunc(func(t network.Type, eps float64) (*spec.Result, error) { return identity(t, eps, 1, "1/x") })
	opaque := builderFunc(func(t network.Type, eps float64) (*spec.Result, error) {
		return identity(t, eps, 1, "x+step(x-0.3)-step(x-0.3)") // no enclosure shows that the jumps cancel
	})
	interrupted := builderFunc(func(t network.Type, eps float64) (*spec.Result, error) {
		cancel()
		return identity(t, eps, 1, "x")
	})
	rejected := func(verdict verify.Verdict) func(error) bool {
		return func(err error) bool {
			e, ok := errors.AsType[*RejectedError](err)
			return ok && e.Report.Verdict == verdict
		}
	}
	is := func(target error) func(error) bool { return func(err error) bool { return errors.Is(err, target) } }
	refused := func(err error) bool { return err != nil }

	folder := t.TempDir()
	path := filepath.Join(folder, "old.onnx")
	if err := os.WriteFile(path, []byte("old"), 0o600); err != nil {
		t.Fatal(err)
	}
	for i, c := range []struct {
		builder  Builder
		options  Options
		expected func(error) bool
	}{
		{liar, Options{Eps: 1e-3}, rejected(verify.Refuted)},
		{undefined, Options{Eps: 1e-3}, is(ErrSelfCheck)},
		{opaque, Options{Eps: 1e-3, RequireProof: true}, rejected(verify.Tested)},
		{book.Square{}, Options{Eps: -1}, refused},
		{nil, Options{Eps: 1e-3}, refused},
		{(*book.Square)(nil), Options{Eps: 1e-3}, refused},
		{book.Square{}, Options{Eps: math.NaN()}, refused},
		{book.Square{}, Options{Eps: 1e-3, Type: 16}, refused},
		{interrupted, Options{Eps: 1e-3, Type: Float64}, is(context.Canceled)},
	} {
		if _, err := Write(ctx, path, c.builder, c.options); !c.expected(err) {
			t.Errorf("case %d: got the error %v", i, err)
		}
		contents, _ := os.ReadFile(path)
		if entries, _ := os.ReadDir(folder); len(entries) != 1 || string(contents) != "old" {
			t.Fatalf("case %d: the folder holds %v, and the file %q", i, entries, contents)
		}
	}
}

func TestSelfCheckSeesAnotherFile(t *testing.T) {
	built, _ := identity(Float64, 1e-3, 1, "x")
	deeper, _ := identity(Float64, 1e-3, 2, "x")
	looser, _ := identity(Float64, 1e-2, 1, "x")
	for _, other := range []*spec.Result{deeper, looser} {
		data, err := export.Marshal(other.Network, other.Claim)
		if err != nil {
			t.Fatal(err)
		}
		if _, err := check(t.Context(), data, candidate{Result: built}, spec.Goal{}, false); !errors.Is(err, ErrSelfCheck) {
			t.Errorf("got %v, want a failed self-check", err)
		}
	}
}

// BenchmarkWrite builds, checks and writes networks of growing depth.
func BenchmarkWrite(b *testing.B) {
	domain, err := formula.ParseDomain("x=0:1")
	if err != nil {
		b.Fatal(err)
	}
	sqrt := book.Continuous{Target: formula.MustParse("sqrt(x)"), Domain: domain}
	for _, c := range []struct {
		builder Builder
		eps     float64
	}{{book.Cosine{Frequency: formula.MustParse("10")}, 1e-9}, {sqrt, 1e-7}, {sqrt, 1e-9}} {
		b.Run(fmt.Sprintf("%T/eps=%v", c.builder, c.eps), func(b *testing.B) {
			path := filepath.Join(b.TempDir(), "out.onnx")
			for b.Loop() {
				report, err := Write(b.Context(), path, c.builder, Options{Eps: c.eps})
				if err != nil {
					b.Fatal(err)
				}
				b.ReportMetric(float64(report.Network.Depth()), "layers")
			}
		})
	}
}

func TestAdviceComesDownFromAWildEstimate(t *testing.T) {
	const least = 1e-3
	for name, c := range map[string]struct {
		estimate, within float64
		isExact          bool // its bound is all rounding, whatever eps is
	}{"approximate": {1e3, 4, false}, "exact": {4 * least, 1.2, true}} {
		_, err := Build(t.Context(), builderFunc(func(dtype network.Type, eps float64) (*spec.Result, error) {
			if eps < least {
				return nil, &UnreachableError{Eps: eps, Best: c.estimate, Type: dtype, Estimated: true}
			}
			built, err := identity(dtype, eps, 1, "x")
			if c.isExact {
				built.Claim.Bound, built.Claim.RoundingBound = least, least
			}
			return built, err
		}), Options{Eps: 1e-5, Type: Float64})
		if advice, ok := errors.AsType[*UnreachableError](err); !ok || advice.Estimated || advice.Best < least || advice.Best > c.within*least {
			t.Errorf("%s: got %v, want about %v", name, err, least)
		}
	}
}
