package relu2onnx

import (
	"context"
	"errors"
	"fmt"
	"math"
	"reflect"
	"strings"

	"github.com/relu2onnx/relu2onnx/build/spec"
	"github.com/relu2onnx/relu2onnx/internal/base/parallel"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/internal/runtimes/densetime"
	"github.com/relu2onnx/relu2onnx/network"
	"github.com/relu2onnx/relu2onnx/network/graph"
	"github.com/relu2onnx/relu2onnx/verify"
)

// A float32 network is preferred if it has at most so many times the nonzeros of float64 and, where those are
// to be small, the ReLUs or the time.
const nonzerosAllowance, minimizedAllowance = 3, 1.4

// From so many weights in a source, the types take turns, to save memory. float64 is then left out if
// float32 keeps the source's own neurons, and their rounding takes no more than this share of eps. Both are empirical.
const largeSource, slightRounding = 1 << 20, 1.0 / 8

// job is a builder with its goal.
type job struct {
	builder Builder
	goal    spec.Goal
	advises bool // it looks for the remedy of a refusal
}

// candidate is a network that has yet to be checked.
type candidate struct {
	*spec.Result
	inputBound float64             // as in a [Report]
	inputUsed  []interval.Interval // likewise
	spare      float64             // that of its request
	typeChoice string
	passedOver *cost             // of the float64 network, if the type was chosen against it
	certified  *verify.Certified // nil unless the claim has a certificate
}

// run answers a request, whose eps may be left to the default, or refuses it with advice.
func (j job) run(ctx context.Context, r Request) (candidate, error) {
	if asked := r.Asked(); len(asked.Abs)+len(asked.Rel) == 0 && !j.goal.IsCopy() {
		return j.constructByDefault(ctx, r)
	}
	built, err := j.construct(ctx, r)
	if err != nil {
		return built, j.advise(ctx, r, err)
	}
	return built, nil
}

// construct runs the builder in the type of the request, or in both if that is 0.
func (j job) construct(ctx context.Context, r Request) (candidate, error) {
	if r.Type != 0 {
		return j.inType(ctx, r)
	}
	var (
		single    candidate
		singleErr error
		both      parallel.Group
	)
	narrow, wide := r, r
	narrow.Type, wide.Type = Float32, Float64
	both.Go(func() { single, singleErr = j.forEveryInput(ctx, narrow) })
	var (
		double    candidate
		doubleErr error
	)
	inTurn := j.isLarge()
	if inTurn {
		both.Wait()
	}
	if !inTurn || singleErr != nil || single.Rewritten || single.Claim.RoundingBound > slightRounding*r.Asked().LeastAbs() {
		double, doubleErr = j.forEveryInput(ctx, wide)
	}
	both.Wait()
	_, coarse := errors.AsType[*inputError](singleErr)
	switch {
	case ctx.Err() != nil:
		return candidate{}, ctx.Err()
	case coarse:
		double.typeChoice = "float32 cannot hold the inputs finely enough"
		return double, doubleErr
	case singleErr != nil:
		double.typeChoice = "the claim could not be proved in float32"
		return double, doubleErr
	case doubleErr == nil && double.Result != nil:
		single.passedOver = new(costOf(double.Network))
		if double.typeChoice = whyTooLarge(costOf(single.Network), *single.passedOver, r.Minimize); double.typeChoice != "" {
			return double, nil
		}
	}
	single.typeChoice = "it meets eps, and more tools read it"
	return single, nil
}

// reconsider chooses the type again, for a float32 network that has taken the place of the first for its certificate's sake.
func (j job) reconsider(ctx context.Context, r Request, first, built candidate) (candidate, error) {
	if first.passedOver == nil || built.Network.Type() != Float32 {
		return built, nil
	}
	why := whyTooLarge(costOf(built.Network), *first.passedOver, r.Minimize)
	if why == "" {
		return built, nil
	}
	r.Type = Float64
	double, err := j.run(ctx, r)
	if err == nil {
		double, err = j.certify(ctx, r, double)
	}
	if err != nil || double.certified == nil {
		return built, ctx.Err()
	}
	double.typeChoice = why
	return double, nil
}

// cost is what the types are compared by.
type cost struct {
	network.Measures
	time float64 // predicted, in a dense runtime
}

func costOf(n *network.Network) cost { return cost{n.Measures(), densetime.Row(n)} }

// whyTooLarge says why a float32 network is too large beside that of float64, or nothing if it is not.
func whyTooLarge(single, double cost, minimize spec.Size) string {
	switch {
	case single.Nonzeros > nonzerosAllowance*double.Nonzeros:
		return fmt.Sprintf("float32 needs %d nonzeros, over %d times as many", single.Nonzeros, nonzerosAllowance)
	case minimize.CountsRelus() && float64(single.Relus) > minimizedAllowance*float64(double.Relus):
		return fmt.Sprintf("float32 needs %d ReLUs, over %v times as many", single.Relus, minimizedAllowance)
	case minimize == spec.Time && single.time > minimizedAllowance*double.time:
		return fmt.Sprintf("float32 is expected to take over %v times as long to run", minimizedAllowance)
	}
	return ""
}

func (j job) isLarge() bool {
	model, ok := j.goal.Original.(*graph.Graph)
	return ok && model.Measures().Nonzeros >= largeSource
}

// inType builds a network whose claim meets eps.
func (j job) inType(ctx context.Context, r Request) (candidate, error) {
	built, err := j.builder.Solve(ctx, r)
	if err != nil || j.goal.IsCopy() {
		return candidate{Result: built}, err
	}
	if built.Claim == nil {
		return candidate{}, fmt.Errorf("%w: the builder made no claim", ErrSelfCheck)
	}
	if t := r.Asked(); !t.IsPlain() && (!reflect.DeepEqual(built.Claim.Tolerance, t) || !t.Holds(built.Used)) {
		return candidate{}, spec.ErrTolerance // the builder knows only of eps
	}
	c := candidate{Result: built, spare: r.Spare}
	c.inputBound, c.inputUsed, err = forRoundedInputs(ctx, j.goal, built)
	return c, err
}

// forEveryInput builds a network whose input bound meets eps too. If the first does not, a second
// leaves room for what the rounding of the inputs cost the first.
func (j job) forEveryInput(ctx context.Context, r Request) (candidate, error) {
	// Empirical: the cost is found anew, and may come out a little higher.
	const margin, minShare = 1 + 1.0/16, 1.0 / 8
	eps := r.Eps
	first, err := j.inType(ctx, r)
	if err != nil {
		return candidate{}, err
	}
	refusal, c := &inputError{first}, first.Claim
	if _, inside := roundedInputs(j.goal, c); r.Type == Float32 && !inside {
		return candidate{}, refusal // its own claim would leave out inputs of the domain
	}
	if first.meets(c.Eps) {
		return first, nil
	}
	var hasRoom bool
	if c.Tolerance.IsZero() { // a builder that chose its own eps would choose it again
		r.Eps = c.Eps - float64(margin*(first.inputBound-c.ApproximationBound-c.RoundingBound))
		hasRoom = c.Eps == eps && r.Eps >= minShare*eps
	} else {
		for k, used := range first.inputUsed {
			r.Spare = max(r.Spare, margin*overhang(used, first.Used[k])/c.Band(k).Allowed().Rad())
		}
		hasRoom = r.Spare <= 1-minShare
	}
	if !hasRoom {
		return candidate{}, refusal
	}
	second, err := j.inType(ctx, r)
	switch {
	case ctx.Err() != nil:
		return candidate{}, ctx.Err()
	case err != nil || !second.meets(eps):
		return candidate{}, refusal
	}
	if c.Tolerance.IsZero() {
		second.Claim.Eps = eps
	}
	return second, nil
}

// overhang returns how far an interval reaches past another, at the end where that is further.
func overhang(a, b interval.Interval) float64 { return max(a.Hi-b.Hi, b.Lo-a.Lo) }

// meets keeps a bound that the claim does not vouch for below the float eps, which may lie just
// above the decimal that was meant.
func (c candidate) meets(eps float64) bool {
	if t := c.Claim.Tolerance; !t.IsZero() {
		return t.Holds(c.inputUsed)
	}
	return c.inputBound == c.Claim.Bound || c.inputBound < eps
}

// inputError says that a network meets eps in its box, but not at every float64 in the domain.
// In float64, that takes an end at which the target stops being defined.
type inputError struct{ candidate }

func (e *inputError) Error() string {
	sides := make([]string, len(e.Claim.Box))
	for i, side := range e.Claim.Box {
		// One more float inward makes up for the digits that are not printed.
		sides[i] = fmt.Sprintf("%s=%g:%g", e.Claim.Variables[i], math.Nextafter(side.Lo, side.Hi), math.Nextafter(side.Hi, side.Lo))
	}
	tolerance := fmt.Sprintf("eps %g", e.Claim.Eps)
	if !e.Claim.Tolerance.IsZero() {
		tolerance = "the tolerance"
	}
	return fmt.Sprintf("the target is too steep at an end of the domain for %s to be proved at its last few floats: narrow the domain to %s",
		tolerance, strings.Join(sides, ","))
}
