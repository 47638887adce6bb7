package compile

import (
	"context"
	"errors"
	"math"
	"math/bits"
	"runtime"
	"slices"
	"sync"

	"github.com/relu2onnx/relu2onnx/build/internal/block"
	"github.com/relu2onnx/relu2onnx/build/internal/unary"
	"github.com/relu2onnx/relu2onnx/build/spec"
	"github.com/relu2onnx/relu2onnx/internal/analysis/program"
	"github.com/relu2onnx/relu2onnx/internal/base/memo"
	"github.com/relu2onnx/relu2onnx/internal/base/parallel"
	"github.com/relu2onnx/relu2onnx/internal/limits"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/internal/maths/polyline"
	"github.com/relu2onnx/relu2onnx/network"
)

// Order asks for the design of one function.
type Order struct {
	unary.Options
	X interval.Interval // holds the ideal values of the argument
	// Siblings is how many functions of that argument, this one included, may share their hinges.
	Siblings int
}

// Design is a way to compute a function, as a block or as a broken line.
type Design struct {
	// Wire returns the function at the ideal value of z. The result's Error is the block's own.
	Wire func(c *block.Circuit, z block.Signal) (block.Signal, error)

	// Line is within Error of the function on the order's interval. Its knots are floats, and a sum
	// should read no more than Group of its hinges, lest it round too much.
	Line  *polyline.Line
	Error float64
	Group int

	Spent       float64 // about the error and the rounding together
	Size        network.Measures
	Description string
}

// TableDesign returns the design of a plan for a function that is within miss of the one ordered.
func TableDesign(plan *unary.Plan, miss float64) *Design {
	wire := func(c *block.Circuit, z block.Signal) (block.Signal, error) {
		y := plan.Wire(c, z)
		return y.Retarget(interval.AddUp(y.Error(), miss)), nil
	}
	return &Design{Wire: wire, Spent: plan.Error + plan.Noise + miss, Size: plan.Size, Description: plan.Description}
}

// TooHardError names a function whose table would need too many knots, or too long a proof.
type TooHardError struct{ Node int }

func (e *TooHardError) Error() string { return e.Unwrap().Error() }

// Unwrap returns the error as a user should see it.
func (e *TooHardError) Unwrap() error {
	return &limits.TooLargeError{What: "knots, or the work of so many, for one function", Limit: unary.MaxKnots}
}

// These are empirical.
const (
	// batchSize is how many functions are designed side by side, before what they leave unused is
	// handed on. It fixes the result, so it cannot follow the number of cores.
	batchSize = 8
	// Tolerances are rounded down to so many binary digits, so that nearby ones share a design: the
	// first number for a lone block, and the third among more than so many blocks.
	loneDigits, fineDigits, coarseDigits, manyBlocks = 16, 8, 3, 12
	// manyTerms is as many terms of an argument as make a difference to the best design.
	manyTerms = 16
)

// designReady designs all the functions whose arguments can be had before a node.
func (w *wirer) designReady(before int) error {
	var ready []int
	w.functions = slices.DeleteFunc(w.functions, func(v int) bool {
		if w.places[v].after < before {
			ready = append(ready, v)
		}
		return w.places[v].after < before
	})
	siblings := map[int]int{}
	for _, v := range ready {
		siblings[w.Nodes[v].Args[0]]++
	}
	done, nonzeros := 0, 0
	for batch := range slices.Chunk(ready, batchSize) {
		for _, v := range batch {
			if err := w.order(v, siblings[w.Nodes[v].Args[0]]); err != nil {
				return err
			}
		}
		if err := w.designBatch(batch); err != nil {
			return err
		}
		for _, v := range batch {
			done, nonzeros = done+1, nonzeros+w.pending[v].design.Size.Nonzeros
		}
		// The first few tell of a hopeless job long before the limit itself does.
		if most := w.problem.MaxWeights; nonzeros > most || nonzeros/done > 2*most/len(ready) {
			return limits.Size{Weights: most + 1}.Check(w.problem.Type, most)
		}
	}
	w.level(ready)
	return w.ctx.Err()
}

// order readies a function's argument, and says what its design must achieve.
func (w *wirer) order(v, siblings int) error {
	if err := w.ensure(w.Nodes[v].Args[0]); err != nil {
		return err
	}
	a, err := w.argument(v)
	if err != nil {
		return err
	}
	brought, digits := 0.0, fineDigits
	if w.isCut(v) {
		brought = w.propagationOf(v, a.x)(w.runError)
	}
	switch {
	case w.blocks == 1:
		digits = loneDigits
	case w.blocks > manyBlocks:
		digits = coarseDigits
	}
	tolerance := quantise(w.budget.tolerance(v, brought), digits)
	a.order = Order{X: a.x, Options: unary.Options{
		Type: w.problem.Type, For: w.problem.For, UnitWeights: w.problem.UnitWeights, Skip: w.problem.Skip,
		Tolerance: tolerance, Goal: w.goal(v, a.z.Level()), InputTerms: min(a.z.Terms(), manyTerms), Effort: w.effort(v, tolerance),
	}}
	if w.layers > 0 { // otherwise the effort bounds the weights, and one design serves under any limit
		a.order.MaxWeights = w.problem.MaxWeights
	}
	if !w.isTable(v) {
		a.order.Siblings = min(siblings, MostSiblings)
	}
	w.pending[v] = a
	return nil
}

// effort allows a table some thousands of knots, or well over what it is expected to need,
// but not more than could beat a rival. It is a power of two, so that nearby tolerances share
// their designs.
func (w *wirer) effort(v int, tolerance float64) int {
	const least, usual, nonzerosPerKnot = 250, 4000, 16 // empirical
	knots := max(4*w.prices[v].Cells/FourthRoot(tolerance), usual)
	switch rival := w.methods[v].Rival; {
	case w.layers > 0 || w.IsFlat():
		knots = max(2*w.prices[v].Hinges/math.Sqrt(tolerance), usual)
	case rival > 0:
		knots = max(float64(rival)/nonzerosPerKnot, least)
	}
	return 1 << bits.Len(uint(min(knots, unary.MaxKnots, max(float64(w.problem.MaxWeights/nonzerosPerKnot), usual))))
}

// designBatch designs functions side by side. It reports the failure of the first, whichever thread met it.
func (w *wirer) designBatch(batch []int) error {
	failures := make([]error, len(batch))
	err := parallel.Each(w.ctx, runtime.GOMAXPROCS(0), len(batch), func(_, i int) error {
		v := batch[i]
		a := w.pending[v]
		a.design, failures[i] = w.designs.find(w.ctx, w.Nodes[v].Function, w.methods[v], a.order, w.budget.useful(v))
		return nil
	})
	for i, v := range batch {
		missed, unreachable := errors.AsType[*unary.UnreachableError](failures[i])
		switch {
		case err != nil:
			return err
		case unreachable && missed.Limited:
			return &TooHardError{v}
		case unreachable:
			return &spec.UnreachableError{Best: w.problem.Eps * (missed.Best / w.budget.planned[v]), Estimated: true}
		case failures[i] != nil:
			return failures[i]
		}
		w.budget.spend(v, w.pending[v].design.Spent)
	}
	return nil
}

// designCache remembers designs, which take most of a build's time. It is safe for concurrent use,
// and no result depends on what it holds.
type designCache struct {
	mutex   sync.Mutex
	designs map[designKey]func() (*Design, error)
}

type designKey struct {
	function *program.Function
	order    Order
}

// find returns a design within the order's tolerance, or else the most accurate one found, unless
// that would err by more than is useful.
func (c *designCache) find(ctx context.Context, f *program.Function, m Method, order Order, useful float64) (*Design, error) {
	if m.Design != nil {
		return c.once(designKey{f, order}, func() (*Design, error) { return m.Design(ctx, order) })
	}
	return Loosen(order.Options, useful, func(options unary.Options) (*Design, error) {
		return c.once(designKey{f, Order{Options: options, X: order.X}}, func() (*Design, error) {
			plan, err := designFormula(ctx, f.Formula, Order{Options: options, X: order.X})
			if err != nil {
				return nil, err
			}
			return TableDesign(plan, 0), nil
		})
	})
}

// designFormula shares designs among the attempts at one request: those for a refusal's advice ask for many again.
func designFormula(ctx context.Context, f *formula.Expr, order Order) (*unary.Plan, error) {
	type key struct {
		formula string
		Order
	}
	return memo.Once(ctx, key{f.String(), order}, func() func() (*unary.Plan, error) {
		plan, err := unary.Design(ctx, f, order.X, order.Options)
		return func() (*unary.Plan, error) { return plan, err }
	})()
}

func (c *designCache) once(key designKey, design func() (*Design, error)) (*Design, error) {
	c.mutex.Lock()
	if c.designs[key] == nil {
		c.designs[key] = sync.OnceValues(design)
	}
	remembered := c.designs[key]
	c.mutex.Unlock()
	return remembered()
}

// Loosen raises the tolerance to what rounding allows, until a design succeeds or would not be useful.
// Near an infinite slope each attempt says that a little more would do, so after a few it takes long steps.
func Loosen(options unary.Options, useful float64, design func(unary.Options) (*Design, error)) (*Design, error) {
	const cautious, most, shortStep, longStep, stepPastFits = 4, 10, 1.125, 4, 64 // empirical
	unlimited := options.Goal.MaxDepth == 0 && options.Goal.MaxWidth == 0
	for attempt := 0; ; attempt++ {
		found, err := design(options)
		unreachable, ok := errors.AsType[*unary.UnreachableError](err)
		if !ok || attempt == most || unreachable.Limited && (attempt == 0 || !unlimited) {
			return found, err
		}
		next := unreachable.Best
		switch {
		case unreachable.Limited: // so near to rounding, fits make no headway
			next = stepPastFits * options.Tolerance
			err = &unary.UnreachableError{Tolerance: options.Tolerance, Best: next}
		case math.IsInf(next, 0):
			return nil, block.ErrOverflow
		case attempt >= cautious:
			next = max(next, longStep*options.Tolerance)
		}
		if next > useful {
			return nil, err
		}
		options.Tolerance = quantise(shortStep*max(next, options.Tolerance), fineDigits)
	}
}

// quantise rounds a tolerance down to so many binary digits.
func quantise(tolerance float64, digits int) float64 {
	fraction, e := math.Frexp(tolerance)
	return math.Ldexp(math.Floor(math.Ldexp(fraction, digits)), e-digits)
}
