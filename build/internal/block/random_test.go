package block_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/relu2onnx/relu2onnx/build/internal/block"
	"github.com/relu2onnx/relu2onnx/build/internal/wave"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/internal/testkit/claimtest"
	"github.com/relu2onnx/relu2onnx/internal/testkit/short"
	"github.com/relu2onnx/relu2onnx/network"
)

// value is a signal beside the formula that it stands for.
type value struct {
	signal block.Signal
	target *formula.Expr
}

// randomStep applies one operation of the calculus to earlier values.
func randomStep(t *testing.T, c *block.Circuit, values []value, rng *rand.Rand) value {
	a, b := values[len(values)-1-rng.IntN(min(3, len(values)))], values[rng.IntN(len(values))]
	constant := formula.Apply(formula.OpDiv, formula.Float(float64(rng.IntN(41)-20)), formula.Float(float64(1+rng.IntN(9))))
	k, err := formula.Constant(constant)
	if err != nil {
		t.Fatal(err)
	}
	tolerance := math.Ldexp(1, -rng.IntN(44))
	written := func(text string, s block.Signal) value {
		return value{s, formula.MustParse(text).Substitute(map[string]*formula.Expr{"a": a.target, "b": b.target, "k": constant})}
	}
	switch rng.IntN(13) {
	case 0:
		return written("k*a+b", a.signal.Times(k).Add(b.signal))
	case 1:
		return written("relu(a+k)", c.Relu(a.signal.Plus(k)))
	case 2:
		return written("a-b", c.Store(a.signal.Sub(b.signal)))
	case 3:
		return written("abs(a)", c.Abs(a.signal))
	case 4:
		hinges := c.Hinges(a.signal, block.Hinge{Knot: 0.5}, block.Hinge{Knot: -0.25, Left: true}, block.Hinge{Knot: 1, Left: true})
		return written("k*relu(a-0.5)+3*relu(-0.25-a)-relu(1-a)", hinges.CombineEnclosed(k, interval.Point(3), interval.Point(-1)))
	case 5:
		return written("sawtooth(3,a)", c.Sawtooth(a.signal, 3))
	case 6:
		return written("a*b", c.Multiply(a.signal, b.signal, tolerance))
	case 7:
		coefficients := []interval.Interval{k, interval.Point(-1), {}, interval.Point(0.25)}
		return written("k-a+a^3/4", c.Polynomial(a.signal, coefficients, tolerance))
	case 8:
		cos, err := wave.CosPi(t.Context(), c, a.signal, wave.Wave{Rate: interval.Point(1)}, max(tolerance, 1e-5))
		if err != nil {
			t.Fatal(err)
		}
		return written("cos(pi*a)", cos)
	case 9:
		return written("a^2", c.Square(a.signal, tolerance))
	case 10, 11:
		return value{anchored(a.signal), a.target}
	default:
		c.NotBefore(a.signal.Level() + rng.IntN(3))
		return written("a+k", a.signal.Plus(k))
	}
}

func TestRandomCircuitsKeepTheirGuarantees(t *testing.T) {
	checked := 0
	for seed := range uint64(short.Trials(240)) {
		rng := rand.New(rand.NewPCG(seed, 7))
		options := block.Options{Type: []network.Type{network.Float32, network.Float64}[seed%2], UnitWeights: seed%4 < 2}
		box := make(formula.Box, 2)
		for i := range box {
			lo := options.Type.Round(2 * rng.NormFloat64() * float64(rng.IntN(2)))
			box[i] = interval.Interval{Lo: lo, Hi: options.Type.Round(lo + rng.ExpFloat64())}
		}
		c, x := block.NewCircuit(box, options)
		values := []value{{x[0], formula.Var("x")}, {x[1], formula.Var("y")}}
		schedule := c.Schedule(4)
		step := func() block.Signal {
			values = append(values, randomStep(t, c, values, rng))
			return values[len(values)-1].signal
		}
		for range 1 + rng.IntN(5) {
			if seed%3 == 0 {
				schedule.Place(step)
			} else {
				step()
			}
		}
		last := values[len(values)-1]
		proved, err := c.Finish(last.signal)
		if errors.Is(err, block.ErrOverflow) {
			continue
		}
		if err != nil {
			t.Fatal(err)
		}
		if largest := proved.Network.Measures().MaxWeight; options.UnitWeights && largest > 1 {
			t.Fatalf("%v has the weight %g", last.target, largest)
		}
		problem := block.Problem{Options: options, Eps: math.MaxFloat64, Variables: []string{"x", "y"}, Box: box, Targets: []*formula.Expr{last.target}}
		result := problem.Claim(proved)
		claimtest.CheckAt(t, result, claimtest.Inputs(result.Claim, 10, rng), rng)
		checked++
	}
	if checked < short.Trials(200) {
		t.Errorf("only %d circuits could be finished", checked)
	}
}

// anchored anchors a signal, and counts its drift as error.
func anchored(s block.Signal) block.Signal {
	stored, run, _ := s.Drift()
	return s.Anchor().Retarget(interval.AddUp(s.Error(), max(stored, run)))
}

// The rows after the anchor are all but exact, so the rounding before it is all that a bound can rest on.
func TestAnAnchorKeepsTheRoundingBeforeIt(t *testing.T) {
	problem := block.Problem{
		Options: block.Options{Type: network.Float32}, Eps: 1, Variables: []string{"x"}, Box: formula.Box{{Hi: 1}},
		Targets: []*formula.Expr{formula.MustParse("64*x")},
	}
	c, x := block.NewCircuit(problem.Box, problem.Options)
	coarse := c.Relu(c.Relu(x[0].Shift(1000)).Shift(-1000))
	anchor := anchored(coarse)
	if stored, run, _ := anchor.Drift(); stored != 0 || run != 0 || anchor.Range() != coarse.Reach() {
		t.Errorf("an anchor drifts by %g and %g in %v, from a reach of %v", stored, run, anchor.Range(), coarse.Reach())
	}
	proved, err := c.Finish(c.Relu(anchor.Scale(64)))
	if err != nil {
		t.Fatal(err)
	}
	if seen := claimtest.Check(t, problem.Claim(proved), rand.New(rand.NewPCG(8, 8))); seen.Rounding < proved.Rounding/32 {
		t.Errorf("rounding is bounded by %g, and only %g was seen", proved.Rounding, seen.Rounding)
	}
}
