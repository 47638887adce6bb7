package square

import (
	"math"

	"github.com/relu2onnx/relu2onnx/build/internal/block"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// Goal says which size to make small, and within what shape.
type Goal struct {
	Relus bool // minimise ReLUs, else nonzeros
	// Switching counts only the ReLUs that can switch, so that lanes and stored sums are free.
	Switching bool

	// Dense says that a layer costs as much as several neurons, so that wider folds may pay.
	Dense bool

	// MaxDepth and MaxWidth limit the hidden layers that a block may use and the
	// neurons in each. Zero means no limit.
	MaxDepth, MaxWidth int

	// Flat goes with a MaxDepth of 1. It asks that each bend be one hinge, and that no other come near switching.
	Flat bool

	// Carried is the number of other values that travel past the block, and so make
	// each of its layers dearer.
	Carried int

	// Rereads is the number of rows beyond the first that will read the result.
	Rereads int

	// Addends, unless 0, is the number of blocks that share one running sum. The result then
	// reads neurons of all the block's layers, and is meant for [block.Circuit.Gather].
	Addends int
}

// total returns the sum of a block's parts.
func (g Goal) total(c *block.Circuit, parts []block.Signal) block.Signal {
	if g.Addends > 0 {
		return block.Sum(parts...)
	}
	return c.Accumulate(parts...)
}

// Cost returns one number by which to compare sizes. The size that the goal does not
// name only breaks ties.
func (g Goal) Cost(nonzeros, relus int) float64 {
	const tie = 0x1p-20
	if g.Relus {
		return math.FMA(tie, float64(nonzeros), float64(relus))
	}
	return math.FMA(tie, float64(relus), float64(nonzeros))
}

// Term is Weight * Z^2.
type Term struct {
	Z      block.Signal
	Weight interval.Interval
	Note   Note // may be nil

	// Ratio is for [Quotient] alone. The caller vouches that it holds the ideal Z over the ideal divisor.
	Ratio interval.Interval
}

// Note is told of the signal that stands for the square of z, for a certificate.
type Note func(z, square block.Signal)

// Sum returns base plus the terms within tolerance, besides the errors that they bring.
// Where the goal's limits or the circuit's type do not allow that, it comes as close as
// it can, and the result's Error says how close.
//
// Each square is replaced by chords over cells of some length h. They lie up to h^2/4
// above it, so lowered by h^2/8 they err by no more than that, and their slope is
// within h of 2Z.
func Sum(c *block.Circuit, base block.Signal, terms []Term, tolerance float64, goal Goal) block.Signal {
	lemma := block.Lemma{Range: base.Range(), Error: base.Error(), Lipschitz: []float64{1}}
	inputs, chains, own := []block.Signal{base}, make([]chain, len(terms)), 0.0
	each := goal.divide(len(terms))
	for i, term := range terms {
		size := term.Weight.Mag()
		share := (tolerance - own) / float64(len(terms)-i)
		chains[i] = newChain(c.Type(), base, term.Z, term.Z.Range(), term.Z.Reach(), math.Sqrt(8*max(share, 0)/size), each)
		chains[i].shared = chains[i].shared || goal.Flat // the linear term then takes a lane, in place of a hinge at the end
		h := chains[i].cell
		own = interval.AddProductUp(own, size, interval.MulUp(h, h/8))
		inputs = append(inputs, term.Z)
		lemma.Range = lemma.Range.Add(term.Z.Range().Sqr().Mul(term.Weight))
		lemma.Error = interval.AddProductUp(lemma.Error, size, block.ProductError(term.Z, term.Z))
		lemma.Lipschitz = append(lemma.Lipschitz, interval.MulUp(size, interval.AddUp(2*term.Z.Reach().Mag(), h)))
	}
	lemma.Range, lemma.Error = lemma.Range.Widen(own), interval.AddUp(lemma.Error, own)
	return block.Apply(lemma, func(in ...block.Signal) block.Signal {
		floor := c.Floor()
		parts := []block.Signal{in[0]}
		for i, term := range terms {
			if i > 0 && each.serial {
				c.NotBefore(floor)
				in[i+1] = c.Store(in[i+1])
				c.NotBefore(max(c.Floor(), parts[len(parts)-1].Level()+1))
			}
			chords := term.wire(c, chains[i], in[i+1], float64(chains[i].cell*chains[i].cell)/8)
			if chords == nil { // the circuit will not be finished
				return block.Constant(lemma.Range)
			}
			parts = append(parts, chords...)
		}
		c.NotBefore(floor)
		return goal.total(c, parts)
	}, inputs...)
}

// wire returns signals that add up to the term at z, or nil if the circuit has no room for them. The chain
// misses the square by the given amount.
func (t Term) wire(c *block.Circuit, ch chain, z block.Signal, miss float64) (parts []block.Signal) {
	c.Opaque(func() block.Signal {
		parts = ch.wire(c, z)
		return block.Signal{}
	})
	if parts != nil && t.Note != nil {
		t.Note(z, block.Sum(parts...).Retarget(miss))
	}
	for i := range parts {
		parts[i] = parts[i].Times(t.Weight)
	}
	return parts
}

// Product returns x*y within tolerance, besides the errors that x and y bring.
//
// With u = x/a and v = y/b, where a and b are the radii of the factors' ranges,
//
//	xy = w (u+v)^2 - w (u-v)^2,   w = ab/4.
//
// If the block errs by at most e, its cells have w h^2/8 <= e. The slope of each square's
// chords is within h of the true one, so the block's slope in x is within 2wh/a of y.
func Product(c *block.Circuit, x, y block.Signal, tolerance float64, goal Goal) block.Signal {
	return NotedProduct(c, x, y, tolerance, goal, func(float64, float64, interval.Interval) Note { return nil })
}

// NotedProduct is [Product], and asks for the note of each of its terms, weight*(px + qy)^2.
func NotedProduct(c *block.Circuit, x, y block.Signal, tolerance float64, goal Goal, note func(p, q float64, weight interval.Interval) Note) block.Signal {
	brought := block.ProductError(x, y)
	if y.Range().IsPoint() {
		x, y = y, x
	}
	if x.Range().IsPoint() {
		return y.Times(x.Range()).Retarget(brought)
	}
	const maxTerms = 8 // empirical: longer factors cost more to read four times than to store
	if !goal.Relus && goal.MaxDepth == 0 && x.Terms()+y.Terms() > maxTerms {
		x, y = c.Store(x), c.Store(y)
	}
	ra, rb := reciprocal(x), reciprocal(y)
	weight := interval.Point(0.25).Div(interval.Point(ra)).Div(interval.Point(rb))
	// The constants are known only once the block is built, which is when Apply reads them.
	lipschitz, own := []float64{math.Inf(1), math.Inf(1)}, 0.0
	out := block.Apply(block.Lemma{Range: interval.Entire(), Lipschitz: lipschitz}, func(in ...block.Signal) block.Signal {
		u, v := in[0].Scale(ra), in[1].Scale(rb)
		terms := []Term{{Z: u.Add(v), Weight: weight, Note: note(ra, rb, weight)}, {Z: u.Sub(v), Weight: weight.Neg(), Note: note(ra, -rb, weight.Neg())}}
		out := Sum(c, block.Signal{}, terms, tolerance, goal)
		own = out.Error()
		slack := interval.SqrtUp(interval.MulUp(32*weight.Hi, own)) // 2wh
		lipschitz[0] = interval.AddProductUp(y.Reach().Mag(), slack, ra)
		lipschitz[1] = interval.AddProductUp(x.Reach().Mag(), slack, rb)
		return out
	}, x, y)
	return out.Narrow(x.Range().Mul(y.Range()).Widen(own)).Retarget(interval.AddUp(own, brought))
}

// reciprocal returns a short, finite number near 1 over the radius of s.
func reciprocal(s block.Signal) float64 {
	const least, most = 0x1p-500, 0x1p500
	return block.ShortBelow(1 / min(max(s.Range().Rad(), least), most))
}
