package proof

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"github.com/relu2onnx/relu2onnx/claim"
	"github.com/relu2onnx/relu2onnx/internal/base/progress"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/network"
)

const (
	runLength = 1 << 14 // inputs that share one model of the target, at most
	runsInJob = 1 << 8
)

// Census is the outcome of running every input.
type Census struct {
	// Inputs counts 0 and -0 as one.
	Inputs int64
	// Error encloses the largest distance from an output to the target. Both ends are +Inf
	// if an output was not finite.
	Error interval.Interval
	// Worst is an input at which the distance is at least Error.Lo.
	Worst float64

	// Strained is the input at which an output is furthest from the middle of its band, if there are bands. It
	// is found in floats, to about a thousandth of the band, so it is for the caller to judge.
	Strained float64
	strain   float64
}

func (c *Census) include(other Census) {
	if other.Error.Lo > c.Error.Lo {
		c.Error.Lo, c.Worst = other.Error.Lo, other.Worst
	}
	if other.strain > c.strain {
		c.strain, c.Strained = other.strain, other.Strained
	}
	c.Error.Hi = max(c.Error.Hi, other.Error.Hi)
}

// Exhaust runs a float32 network with one input in a [network.Evaluator], on every float32
// in the box, and compares its outputs with enclosures of the target. That speaks for other
// runtimes only if the network is [network.Network.Reproducible].
func Exhaust(ctx context.Context, n *network.Network, target claim.Target, box formula.Box) (Census, error) {
	return ExhaustWithin(ctx, n, target, box, claim.Tolerance{})
}

// ExhaustWithin is [Exhaust] that also holds each output against its band.
func ExhaustWithin(ctx context.Context, n *network.Network, target claim.Target, box formula.Box, t claim.Tolerance) (Census, error) {
	ctx = cmp.Or(ctx, context.Background())
	if n.Inputs() != 1 || n.Type() != network.Float32 {
		return Census{}, fmt.Errorf("only a float32 network with one input can be run on every input, and this is %v with %d", n.Type(), n.Inputs())
	}
	if err := (&Problem{Network: n, Target: target, Box: box}).check(); err != nil {
		return Census{}, err
	}
	if err := t.Fits(n.Outputs()); err != nil {
		return Census{}, err
	}
	first, last := rank(n.Type().RoundUp(box[0].Lo)), rank(n.Type().RoundDown(box[0].Hi))
	if first > last {
		return Census{}, fmt.Errorf("the range %v holds no float32: widen it", box[0])
	}
	evaluator, err := network.NewEvaluator[float32](n, 1)
	if err != nil {
		return Census{}, err
	}
	expander := newExpander(target, newBasis(1))
	workers := newWorkers(func() *counter {
		return &counter{expander: expander, tolerance: t, x: make([]float32, runLength), y: make([]float32, runLength*n.Outputs())}
	})
	jobs := make([]Census, (last-first)/(runLength*runsInJob)+1)
	failures := make([]error, len(jobs))
	stage := progress.Start(ctx, "running every float32", len(jobs))
	err = workers.each(ctx, len(jobs), func(c *counter, job int) {
		c.Census = Census{}
		for run := range int64(runsInJob) {
			start := first + (int64(job)*runsInJob+run)*runLength
			if start <= last && failures[job] == nil && ctx.Err() == nil {
				failures[job] = c.run(evaluator, start, int(min(last-start+1, runLength)))
			}
		}
		jobs[job] = c.Census
		stage.Add(1)
	})
	total := Census{Inputs: last - first + 1, Worst: float64(ranked(first)), Strained: float64(ranked(first))}
	for job, census := range jobs {
		total.include(census)
		err = cmp.Or(err, failures[job])
	}
	return total, err
}

// rank numbers the float32 values in order, with 0 for both zeros.
func rank(x float64) int64 {
	if x < 0 {
		return -rank(-x)
	}
	return int64(math.Float32bits(float32(math.Abs(x))))
}

func ranked(rank int64) float32 {
	if rank < 0 {
		return -math.Float32frombits(uint32(-rank))
	}
	return math.Float32frombits(uint32(rank))
}

// counter takes the census of one job.
type counter struct {
	Census
	expander  *expander
	tolerance claim.Tolerance
	x, y      []float32
}

func (c *counter) run(evaluator *network.Evaluator[float32], start int64, count int) error {
	x, y := c.x[:count], c.y[:count*len(c.y)/len(c.x)]
	for i := range x {
		x[i] = ranked(start + int64(i))
	}
	if err := evaluator.Evaluate(y, x); err != nil {
		return err
	}
	if c.compare(x, y); !c.tolerance.IsZero() {
		c.compareBands(x, y)
	}
	return nil
}

// compareBands looks for the most strained input of a run. It halves the run where the target's model is coarse.
func (c *counter) compareBands(x, y []float32) {
	const precision = 0x1p-10 // of a band
	side, outputs := interval.Interval{Lo: float64(x[0]), Hi: float64(x[len(x)-1])}, len(y)/len(x)
	models, ranges := c.expander.expand(formula.Box{side})
	for j, m := range models {
		band := c.tolerance.Band(j)
		if half := len(x) / 2; half > 0 && m.rest.Rad() > math.FMA(precision, band.Width(ranges[j]).Lo, 2*m.noise) {
			c.compareBands(x[:half], y[:half*outputs])
			c.compareBands(x[half:], y[half*outputs:])
			return
		}
		at, rest, allowed := polynomialOf(m, side), m.rest.Mid(), band.Allowed()
		middle, radius := allowed.Mid(), allowed.Rad()
		for i, input := range x {
			f := at.value(input) + rest
			used := (float64(y[i*outputs+j]) - f) / math.FMA(band.Rel, math.Abs(f), band.Abs)
			if strain := math.Abs(used-middle) / radius; strain > c.strain {
				c.strain, c.Strained = strain, float64(input)
			}
		}
	}
}

// runPolynomial is that of a model on a run, to be evaluated in floats.
type runPolynomial struct {
	terms      [maxDegree + 1]float64
	mid, scale float64
}

func polynomialOf(m *taylorModel, side interval.Interval) *runPolynomial {
	p := &runPolynomial{terms: [maxDegree + 1]float64(m.terms), mid: side.Mid()}
	if !side.IsPoint() {
		p.scale = 1 / side.Rad()
	}
	return p
}

func (p *runPolynomial) value(input float32) float64 {
	t, v := &p.terms, float64((float64(input)-p.mid)*p.scale)
	value := t[3] + float64(v*(t[4]+float64(v*t[5])))
	return t[0] + float64(v*(t[1]+float64(v*(t[2]+float64(v*value)))))
}

// compare holds the outputs on a run of inputs against one model of the target. It halves the
// run where that model is too coarse to tell whether the worst input lies there.
func (c *counter) compare(x, y []float32) {
	side, outputs := interval.Interval{Lo: float64(x[0]), Hi: float64(x[len(x)-1])}, len(y)/len(x)
	models, _ := c.expander.expand(formula.Box{side})
	for j, m := range models {
		// A target that is constant here, or has no Taylor form, is all remainder.
		var centring runningError
		m.terms[0] = centring.add(m.terms[0], m.rest.Mid(), 1)
		rest := interval.AddUp(m.rest.Rad(), centring.loss)
		distance, i := furthest(m, side, x, y[j:], outputs)
		if !(distance <= math.MaxFloat64) {
			c.include(Census{Error: interval.Interval{Lo: math.Inf(1), Hi: math.Inf(1)}, Worst: float64(x[i])})
			return
		}
		// The variable has a relative error of 3u, which moves a term of degree k by 3ku. Horner's
		// rule adds 2ku, and the subtraction u of its result. Here u = 2^-53 and k <= 5.
		size := distance
		for _, term := range m.terms {
			size = interval.AddUp(size, math.Abs(term))
		}
		floor := interval.AddUp(interval.MulUp(size, 0x1p-48), 0x1p-1000)
		found := interval.Point(distance).Widen(interval.AddUp(rest, floor)).Relu()
		const precision = 0x1p-24 // of the distance; a finer one takes more models
		coarse := rest > float64(distance*precision)+floor+float64(2*m.noise)
		if half := len(x) / 2; half > 0 && found.Hi > c.Error.Lo && coarse {
			c.compare(x[:half], y[:half*outputs])
			c.compare(x[half:], y[half*outputs:])
			return
		}
		c.include(Census{Error: found, Worst: float64(x[i])})
	}
}

// furthest returns the largest distance from the model's polynomial, in floats, to every
// stride-th of y, and its index. It stops at a distance that is not finite.
func furthest(m *taylorModel, side interval.Interval, x, y []float32, stride int) (largest float64, at int) {
	p := polynomialOf(m, side)
	for i, input := range x {
		if distance := math.Abs(float64(y[i*stride]) - p.value(input)); !(distance <= largest) {
			largest, at = distance, i
			if !(distance <= math.MaxFloat64) {
				break
			}
		}
	}
	return largest, at
}
