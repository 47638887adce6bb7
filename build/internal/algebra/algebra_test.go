package algebra

import (
	"math"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/internal/testkit/bigmath"
	"github.com/relu2onnx/relu2onnx/internal/testkit/exact"
)

var (
	names = []string{"x", "y", "z", "p"}
	box   = formula.Box{{Lo: -1, Hi: 2}, {Lo: -1, Hi: 1}, {Lo: 0, Hi: 3}, {Lo: 2, Hi: 2}}
)

// subject is the graph of some formulas, with points at which to test it in high precision.
type subject struct {
	*Graph
	t        *testing.T
	formulas []*formula.Expr
	points   []map[string]*big.Float
}

func newSubject(t *testing.T, texts string) subject {
	t.Helper()
	s := subject{t: t}
	for text := range strings.SplitSeq(texts, ";") {
		s.formulas = append(s.formulas, formula.MustParse(text))
	}
	var err error
	if s.Graph, err = New(t.Context(), names, box, s.formulas...); err != nil {
		t.Fatal(err)
	}
	rng := rand.New(rand.NewPCG(1, 2))
	for range 12 {
		point := map[string]*big.Float{}
		for i, side := range box {
			point[names[i]] = bigmath.New(side.Lo + side.Width()*[]float64{0, 1, rng.Float64(), rng.Float64()}[rng.IntN(4)])
		}
		s.points = append(s.points, point)
	}
	return s
}

func (s subject) value(e *formula.Expr, point map[string]*big.Float) *big.Float {
	s.t.Helper()
	y, err := exact.Formula(e, point)
	if err != nil {
		s.t.Fatalf("%v at %v: %v", e, point, err)
	}
	return y
}

// checkWithin compares a form with the first formula.
func (s subject) checkWithin(f Form, distance float64) {
	s.t.Helper()
	const precision = 1e-60
	for _, point := range s.points {
		got, want := s.value(f.expr(s.written), point), s.value(s.formulas[0], point)
		if !bigmath.Within(bigmath.Sub(got, want), -distance-precision, distance+precision) {
			s.t.Fatalf("%v became %v, which is %v and not %v at %v", s.formulas[0], f.expr(s.written), got, want, point)
		}
	}
}

func TestFormsHaveTheValuesOfTheirFormulasAndLieInTheirRanges(t *testing.T) {
	for text := range strings.FieldsSeq(`
		1+2-x-(y-3*z)+x/pi-p  2*pi*x-pi*x+e*y+sqrt(2)*y  (2*x+1)*(3-y)/(4+z)  x^5-(x+y)^2+(z+1)^-3+z^1.5+z^0.5+x^0
		abs(-3*x+pi)+abs(y-5)  min(x,y,z,0.3)-max(x,-y,pi/4)  clip(x,y,z+1)+relu(x*y)  max(pi,e,x)+abs(e-pi)*x
		sqrt(x^2+2*y^2+3)  sqrt(4*x^2)  sqrt(x^2+x^4)  hypot(x,0)+hypot(y,z)  sqrt(z^2+2*z+1)
		2^x+(z+1)^y+z^(y+2)+p^x  step(z+1)*x+step(x-3)  bspline(1,x)+bspline(2,z)+sawtooth(3,z/3)
		x^2-x+1  x*exp(-x)*y  log(2+sin(x*y))-tanh(x-y)*erf(z)`) {
		s := newSubject(t, text)
		s.checkWithin(s.Outputs[0], 0)
		bounds := s.Range(s.Outputs[0])
		for _, point := range s.points {
			if y := s.value(s.formulas[0], point); !bounds.IsFinite() || !bigmath.Within(y, bounds.Lo-1e-60, bounds.Hi+1e-60) {
				t.Errorf("%s is %v at %v, outside %v", text, y, point, bounds)
			}
		}
	}
}

// Sums are flattened and sorted, so terms cancel and come back in every order and nesting.
func TestRandomSumsHaveTheValuesOfTheirFormulas(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	atoms := strings.Fields("x y p 1 0.1 pi pi*x e*x x/3 abs(y) x*y 1/(z+1) sqrt(z) step(z+1) 0*x")
	var sum func(depth int) string
	sum = func(depth int) string {
		text := ""
		for range 1 + rng.IntN(5) {
			term := atoms[rng.IntN(len(atoms))]
			if depth > 0 && rng.IntN(2) == 0 {
				term = []string{"", "2*", "pi*", "y*", "abs"}[rng.IntN(5)] + "(" + sum(depth-1) + ")"
			}
			text += string("+-"[rng.IntN(2)]) + term
		}
		return strings.TrimPrefix(text, "+")
	}
	for range 150 {
		s := newSubject(t, sum(2))
		s.checkWithin(s.Outputs[0], 0)
		terms := s.Outputs[0].Terms
		for i, term := range terms {
			if term.Coefficient.isZero() || i > 0 && terms[i-1].Node.id >= term.Node.id {
				t.Fatalf("%v has a term of 0, or terms out of order", s.formulas[0])
			}
		}
	}
}

func TestEqualQuantitiesAreOneNode(t *testing.T) {
	for text, same := range map[string]bool{
		"x*y;3*y*(2*x)+1": true, "sin(x+y);sin(y+x)/pi": true, "abs(x-1);abs(pi-pi*x)": true, "x+2*y;1-x/2-y": true,
		"hypot(x,y);sqrt(y^2+x^2)": true, "sin(pi*x);sin(2*pi*x-pi*x)": true, "exp(p*x);exp(2*x)": true,
		"sin(pi*x);sin(3.141592653589793*x)": false, "x*y;x*(y+1e-400)": false, "z^1.5;z^2.5": false, "sin(x);cos(x)": false,
	} {
		s := newSubject(t, text)
		if got := s.View(s.Outputs[0]).Terms[0].Node == s.View(s.Outputs[1]).Terms[0].Node; got != same {
			t.Errorf("%s: one node is %v", text, got)
		}
	}
}

func TestRangesSeeDependence(t *testing.T) {
	s := newSubject(t, "x^2-x+1")
	if got := s.Range(s.Outputs[0]); got.Lo < 0.7 || got.Hi > 3.05 {
		t.Errorf("got %v, want about [0.75, 3]", got)
	}
}

func TestRidgesAreIdentities(t *testing.T) {
	for text := range strings.FieldsSeq(`
		exp(x)*exp(2*y-1)  sin(x)*sin(y)  sin(x)*cos(y+1)  cos(x)*cos(y)  sin(x)*sin(y)*sin(z)  cos(x)*sin(y)*sin(z)*sin(x+y)*sin(2*z)
		x*y*z  (1+x^2)*y  x^2*y^2*(z-pi)  (sin(x)+2)*cos(y)`) {
		s := newSubject(t, text)
		sum := s.Ridges(s.Outputs[0], true)
		s.checkWithin(sum, 0)
		for _, term := range sum.Terms {
			if n := term.Node; !n.Source.isLinear() && (n.Kind != Product || !n.Args[0].isLinear() || !n.Args[1].isLinear()) {
				t.Errorf("%s keeps %v, which one layer cannot compute", text, s.written(n))
			}
		}
	}
}

func TestSumsOfProductsTakeFewerSquares(t *testing.T) {
	for text, want := range map[string]int{
		"x*y+x*z": 2, "x^2+2*x*y+y^2": 1, "x^2+x*y+y^2": 2, "x*y+y*z+z*x": 3, "(x+1)*(y-2)+z*x-3*y^2+z^2": 3,
		"exp(x)*y*sin(x)*z": 2, "x*(y+1)-x*(y-1)": 0,
	} {
		s := newSubject(t, text)
		var pairs []Pair
		for _, term := range s.Outputs[0].Terms {
			pairs = append(pairs, s.Pair(term.Node, term.Coefficient))
		}
		pairs, sum := s.Factor(pairs)
		if squares, linear, ok := s.Diagonalise(pairs); ok {
			pairs, sum = squares, sum.Add(linear)
		}
		got := 0
		for _, p := range pairs {
			sum, got = sum.Add(s.product(p.A, p.B).Times(p.Weight)), got+p.squares()
		}
		if s.checkWithin(sum, 0); got != want {
			t.Errorf("%s takes %d squares, want %d", text, got, want)
		}
	}
}

func TestLinesEqualTheirFormulas(t *testing.T) {
	for text, pieces := range map[string]int{
		"abs(x-0.3)": 2, "clip(x,-0.5,pi/4)": 3, "abs(abs(x)-0.5)+x/3": 4, "sawtooth(3,x)": 10, "max(x,1-x,2*x-1.5)": 3, "sin(x)+abs(x)": 0,
	} {
		s := newSubject(t, text)
		view := s.View(s.Outputs[0])
		n := view.Terms[0].Node
		if got := s.Pieces(n, n.Source); got != pieces {
			t.Fatalf("%s has %d pieces, want %d", text, got, pieces)
		} else if got == 0 {
			continue
		}
		line := s.Line(n, n.Source)
		for i, point := range s.points {
			pivot := i % len(line.Knots)
			y := line.Values[pivot]
			for _, h := range line.Hinges(pivot) {
				past := interval.Point(bigmath.Float64(point["x"])).Sub(h.Knot)
				if h.Left {
					past = past.Neg()
				}
				y = y.Add(past.Relu().Mul(h.Weight))
			}
			if want := s.value(s.written(n), point); !bigmath.Within(want, y.Lo, y.Hi) || y.Width() > 1e-12 {
				t.Errorf("%s at %v: the line gives %v, want %v", text, point, y, want)
			}
		}
	}
}

func TestStandInsAreAsNearAsTheySay(t *testing.T) {
	for _, text := range []string{"z^(y+1.5)", "abs(x)^(z+0.25)", "weierstrass(1/64,3,x)"} {
		s := newSubject(t, text)
		for _, tolerance := range []float64{0.1, 1e-6} {
			near := s.Near(s.Outputs[0].Terms[0].Node, tolerance)
			if s.checkWithin(near.Form, near.Distance); near.Distance > 1.01*tolerance {
				t.Errorf("%s is within %g, want %g", text, near.Distance, tolerance)
			}
		}
	}
}

// Long rationals and long keys are replaced by opaque units, which must keep their values.
func TestLongScalarsKeepTheirValues(t *testing.T) {
	root, err := fold(formula.OpSqrt, Float(2))
	if err != nil {
		t.Fatal(err)
	}
	s, got, want := subject{t: t}, one, bigmath.New(1)
	for i := range 100 {
		factor := math.Nextafter(1+float64(i)/1000, 2)
		got, want = got.mul(Float(factor)), bigmath.Mul(want, bigmath.New(factor))
		if i > 85 {
			got, want = got.add(root), bigmath.Add(want, bigmath.Sqrt(bigmath.New(2)))
		}
	}
	if v := got.Value(); !bigmath.Within(want, v.Lo, v.Hi) || !bigmath.Within(bigmath.Sub(s.value(got.Expr(), nil), want), -1e-60, 1e-60) {
		t.Errorf("got %v, want %v", v, want)
	}
}
