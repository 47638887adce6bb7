package relu2onnx

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sort"
	"strconv"

	"github.com/dustin/go-humanize"

	"github.com/relu2onnx/relu2onnx/build/spec"
	"github.com/relu2onnx/relu2onnx/export"
	"github.com/relu2onnx/relu2onnx/internal/analysis/composite"
	"github.com/relu2onnx/relu2onnx/internal/analysis/grid"
	"github.com/relu2onnx/relu2onnx/internal/base/progress"
	"github.com/relu2onnx/relu2onnx/internal/maths/continuation"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
)

const (
	// usualEps is the default eps of outputs whose spread is at least 1.
	usualEps = 1e-4
	// maxDefaultBytes is the largest file that is written for an eps that nobody chose.
	maxDefaultBytes = 64e6
	// A refusal for size names an eps that keeps the network within these.
	smallBytes, smallWeights = 8e6, 1 << 18
	// It looks up to so many times the largest spread, which may be far too low an estimate.
	loosest = 1000
)

// OversizeError says that the default eps would give a file of over 64 MB.
type OversizeError struct {
	Eps   float64 // the default
	Bytes int64   // 0 if the builder gave up before it was known

	// SmallEps was found to give a file of SmallBytes. Both are 0 if none gave a small one.
	SmallEps   float64
	SmallBytes int64
}

func (e *OversizeError) Error() string {
	if e == nil {
		return "<nil>"
	}
	size := "be too large to build"
	if e.Bytes > 0 {
		size = fmt.Sprintf("take %s, and without an eps the limit is %s", humanize.Bytes(uint64(e.Bytes)), humanize.Bytes(maxDefaultBytes))
	}
	remedy := "give an eps, or shrink the problem"
	if e.SmallEps > 0 {
		remedy = fmt.Sprintf("eps %g gives one of %s", e.SmallEps, humanize.Bytes(uint64(e.SmallBytes)))
	}
	return fmt.Sprintf("at the default eps of %g the file would %s: %s", e.Eps, size, remedy)
}

// constructByDefault is [job.construct] for the default eps.
func (j job) constructByDefault(ctx context.Context, r Request) (candidate, error) {
	spreads, err := spreadsOf(ctx, j.goal)
	if err != nil {
		return candidate{}, j.goal.Script.Locate(err)
	}
	r.Eps = defaultEps(spreads)
	built, err := j.construct(ctx, r)
	oversize := &OversizeError{Eps: r.Eps}
	tooLarge, isTooLarge := errors.AsType[*TooLargeError](err)
	switch {
	case isTooLarge && tooLarge.Remedy != nil && j.goal.Original == nil: // a theorem's own limit, which eps may not move
		return built, err
	case isTooLarge && r.Shape() == spec.Shape{}:
	case err != nil:
		return built, j.advise(ctx, r, err)
	case export.Size(built.Network) <= maxDefaultBytes:
		return built, nil
	default:
		oversize.Bytes = export.Size(built.Network)
	}
	oversize.SmallEps, oversize.SmallBytes = j.smallEps(ctx, r, looserThan(r.Eps, loosest*slices.Max(spreads)))
	return candidate{}, cmp.Or(ctx.Err(), error(oversize))
}

// defaultEps scales the usual eps to the output that varies least, so that none becomes a
// constant. It has three digits.
func defaultEps(spreads []float64) float64 {
	least := 1.0
	for _, spread := range spreads {
		if spread > 0 {
			least = min(least, spread)
		}
	}
	eps, _ := strconv.ParseFloat(strconv.FormatFloat(usualEps*least, 'e', 2, 64), 64) // FormatFloat's own output
	return max(eps, math.SmallestNonzeroFloat64)
}

// spreadsOf returns, for each output, about how far its largest value lies above its least.
func spreadsOf(ctx context.Context, goal spec.Goal) ([]float64, error) {
	var spreads []float64
	if lookup, ok := goal.Original.(*grid.Lookup); ok {
		for _, values := range lookup.Values {
			spreads = append(spreads, slices.Max(values)-slices.Min(values))
		}
		return spreads, nil
	}
	if calls, ok := goal.Original.(*composite.Program); ok {
		box, err := calls.Box(goal.Domain, Float64.Bits())
		if err == nil {
			calls, err = calls.OrDefined(ctx, box)
		}
		if err != nil {
			return nil, err
		}
		ranges, err := calls.OutputRanges(ctx, box)
		for _, values := range ranges {
			spreads = append(spreads, values.Width())
		}
		return spreads, err
	}
	if len(goal.Formulas) == 0 {
		return nil, errors.New("only formulas and tables have a default eps: give a positive one")
	}
	program, err := formula.Compile(goal.Domain.Names(), goal.Formulas...)
	if err != nil {
		return nil, err
	}
	program, box, err := continuation.OrDefinedOnDomain(ctx, program, goal.Domain, Float64.Bits())
	for output := 0; output < program.Outputs() && err == nil; output++ {
		var spread float64
		spread, err = program.Spread(ctx, box, output, 1)
		spreads = append(spreads, spread)
	}
	return spreads, err
}

// looserThan lists the round tolerances above eps, up to the first that is past a spread.
func looserThan(eps, spread float64) []float64 {
	var ladder []float64
	for exponent := -323; exponent < 308; exponent++ {
		for _, digit := range []int{1, 2, 5} {
			rung, _ := strconv.ParseFloat(fmt.Sprintf("%de%d", digit, exponent), 64) // within float64's range
			if rung > eps {
				ladder = append(ladder, rung)
			}
			if rung > max(eps, spread) {
				return ladder
			}
		}
	}
	return ladder
}

// smallEps bisects a ladder for its lowest rung that gives a small file, and returns zeros if it
// finds none.
func (j job) smallEps(ctx context.Context, r Request, ladder []float64) (eps float64, bytes int64) {
	progress.Start(ctx, "looking for an eps that gives a small file", 0)
	r.MaxNonzeros = smallWeights
	sort.Search(len(ladder), func(i int) bool {
		r.Eps = ladder[i]
		built, err := j.construct(ctx, r)
		if err != nil || export.Size(built.Network) > smallBytes {
			return false
		}
		eps, bytes = ladder[i], export.Size(built.Network)
		return true
	})
	return eps, bytes
}
