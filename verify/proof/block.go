package proof

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/relu2onnx/relu2onnx/claim"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/network"
)

var errOverflow = errors.New("proof: a row of the block may overflow")

// Block is a part of a network, as a function of one or two inputs.
type Block struct {
	Type network.Type // in which a runtime computes the rows
	Box  formula.Box  // holds the inputs, in the stored network and in every run
	// Rows are the hidden neurons in order. The last row is the result: it is only a form, with no relu
	// and no rounding of its own.
	Rows []Row
	// Gentle is a slope in the first input that is not worth lowering. It steers the work alone.
	Gentle float64
}

// Row is a sum of the inputs of a block and of its earlier rows.
type Row struct {
	Terms []network.Term // on the inputs, then on earlier rows; ascending
	Bias  float64
	// Residue bounds how far the real row's exact sum may be from Terms and Bias. It is an unknown
	// disturbance, in the stored network and in runs alike.
	Residue float64
	// Outside is nil if Terms and Bias are just what a runtime multiplies and adds, and each input that it
	// reads is a float of the type. Otherwise it has already counted the real bias and the real terms that
	// the inputs' terms stand for: a runtime's rounding of the row is that of a copy of this tally with
	// the terms on earlier rows added, and no lemma on exact rows applies.
	Outside *network.Tally
}

// isPlain reports whether the row is all that a runtime computes.
func (r Row) isPlain() bool { return r.Outside == nil && r.Residue == 0 }

// Analysis is what is proved of a block. G is the block with Terms and Bias in exact arithmetic.
// Its methods are safe for concurrent use.
type Analysis struct {
	Residue  float64             // bounds |stored result - G| at the same inputs: the effect of the residues alone
	Rounding float64             // Residue+Rounding bounds |run result - G| at the same inputs
	Slopes   []float64           // the Lipschitz constant of G in each input, on the box
	Values   []interval.Interval // by row, after its relu: holds G's, the stored and the run value
	Cells    int64

	circuit *circuit
	whole   *patch
}

// patch is what is proved of a block on a part of its box.
type patch struct {
	box formula.Box
	// figures are the slope in each input, and then the distance from G to the run result.
	figures []float64
	residue float64
	work    int64
	idle    int     // see maxIdleCuts
	median  float64 // see [reducer.medianKnot]

	spans  []interval.Interval // by node id
	errs   []float64           // by unit
	values []runValue          // by value
}

// include makes the patch hold for another's box too.
func (p *patch) include(other *patch) {
	p.residue = max(p.residue, other.residue)
	for i, figure := range other.figures {
		p.figures[i] = max(p.figures[i], figure)
	}
	for id, span := range other.spans {
		p.spans[id] = p.spans[id].Hull(span)
	}
	for u, err := range other.errs {
		p.errs[u] = max(p.errs[u], err)
	}
	for i, v := range other.values {
		p.values[i] = runValue{values: p.values[i].values.Hull(v.values), underflow: max(p.values[i].underflow, v.underflow)}
	}
}

// Analyse bounds a block's rounding, slopes and values. It fails if anything may overflow. A sum of
// Residue and Rounding below negligible is not worth more cells.
func (b *Block) Analyse(ctx context.Context, negligible float64) (*Analysis, error) {
	ctx = cmp.Or(ctx, context.Background())
	if err := b.check(); err != nil {
		return nil, err
	}
	c := &circuit{dtype: b.Type, inputs: len(b.Box), rows: b.Rows, outputs: 1, form: true}
	if err := c.connect(); err != nil {
		return nil, err
	}
	s := newRowBounder(c, newReducer(ctx, c, newBasis(c.inputs), maxPatchWork))
	patches, spent := s.cover(b.Box, negligible, b.Gentle)
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	whole := patches[0]
	for _, p := range patches {
		if !interval.IsFinite(slices.Max(p.figures)) {
			return nil, errOverflow
		}
		whole.include(p)
	}
	a := &Analysis{
		Residue: whole.residue, Rounding: interval.SubUp(whole.figures[c.inputs], whole.residue), Slopes: whole.figures[:c.inputs],
		Values: make([]interval.Interval, len(c.rows)), Cells: spent, circuit: c, whole: whole,
	}
	for i, v := range whole.values[c.inputs:] {
		a.Values[i] = v.values
	}
	return a, nil
}

func (b *Block) check() error {
	if b == nil || !b.Type.Valid() || len(b.Box) == 0 || len(b.Rows) == 0 {
		return errors.New("proof: a block needs a type, an input and a result")
	}
	for i, row := range b.Rows {
		valid, last := interval.IsFinite(row.Bias) && interval.IsFinite(row.Residue) && row.Residue >= 0, -1
		for _, term := range row.Terms {
			valid, last = valid && last < term.Input && interval.IsFinite(term.Weight), term.Input
		}
		if !valid || last >= len(b.Box)+i {
			return fmt.Errorf("proof: row %d of the block must be finite, and read earlier values in ascending order", i)
		}
	}
	return checkSides(b.Box, len(b.Box))
}

// patch bounds a block on a box. Its figures are infinite if a row may overflow.
//
// The stored network is G with the residues for disturbances, and a run is G with larger ones. So the
// spans of [rowBounder.rounding] hold all three, and its derivatives serve for the residues as well. They
// also enclose the chords between two exact values in the box, which gives the slopes. A gentle one is
// not worth a second pass.
func (s *rowBounder) patch(box formula.Box, gentle float64) *patch {
	p := &patch{box: box, errs: s.rowErrors(box), figures: slices.Repeat([]float64{math.Inf(1)}, len(box)+1)}
	if p.errs != nil {
		result := s.outputUnits()[0].unit
		derivatives := s.backward(result)
		total := min(s.deviationOf(result, p.errs), weigh(p.errs, derivatives))
		var residue runningError
		for i, row := range s.rows {
			// Where the relu erases a residue, the unit's error leaves it out.
			u := s.rowValues[len(box)+i].unit
			residue.charge(min(row.Residue, p.errs[u]), derivatives[u].Mag())
		}
		p.residue, p.figures[len(box)] = min(residue.loss, total), total
		for i := range box {
			if p.figures[i] = derivatives[i].Mag(); p.figures[i] > gentle {
				p.figures[i] = derivatives[i].Meet(s.forward(i)).Mag()
			}
		}
		p.spans, p.values = slices.Clone(s.spans), slices.Clone(s.values)
	}
	p.work, p.median = s.work, s.medianKnot()
	return p
}

// Range encloses a form in the rows, for G's, the stored and the run values alike. The indices are as in
// [Row.Terms]. The rows that read one sum are taken together, as one broken line of it.
//
// The form is one more node. It is disturbed as any other, by the errors of the units that it reads and
// by the underflow of their copies.
func (a *Analysis) Range(terms []network.Term) interval.Interval {
	if a == nil || a.circuit == nil {
		return interval.Entire()
	}
	c := circuitBuilder{circuit: a.circuit}
	if slices.ContainsFunc(terms, func(t network.Term) bool {
		return t.Input < c.inputs || t.Input >= len(c.rowValues) || !interval.IsFinite(t.Weight)
	}) {
		return interval.Entire()
	}
	var apart, together interval.Interval
	var noise runningError
	hidden := make([]network.Term, 0, len(terms))
	for _, t := range terms {
		value := a.whole.values[t.Input]
		apart = apart.Add(value.values.Scale(t.Weight))
		noise.charge(value.underflow, math.Abs(t.Weight))
		if c.isHidden(t.Input - c.inputs) {
			hidden = append(hidden, t)
		} else {
			together = together.Add(value.values.Scale(t.Weight))
		}
	}
	n, direct := c.node(c.readsOf(hidden), 0)
	if c.loss != 0 {
		return apart
	}
	for _, r := range direct {
		noise.charge(a.whole.errs[r.unit], math.Abs(r.weight))
	}
	return apart.Meet(together.Add(new(reducer).propagate(n, a.whole.spans)).Widen(noise.loss))
}

// Distance bounds |G - target| on a box, of which a side may be a point. It stops as soon as the bound is
// at most goal. If a witness shows that it cannot be, it gets within 0.5% of the witness. The budget is in
// cells, and the bound is true however the work ends.
func (a *Analysis) Distance(ctx context.Context, target claim.Target, box formula.Box, goal float64, budget int64) (bound float64, cells int64, err error) {
	if a == nil || a.circuit == nil {
		return math.Inf(1), 0, errors.New("proof: the analysis is empty: make one with Analyse")
	}
	ctx, c := cmp.Or(ctx, context.Background()), a.circuit
	if target == nil || target.Inputs() != c.inputs || target.Outputs() != 1 || !(goal >= 0) {
		err = fmt.Errorf("proof: the block needs a target with %d inputs and one output, and a goal of at least 0", c.inputs)
	}
	if err = cmp.Or(err, checkSides(box, c.inputs)); err != nil {
		return math.Inf(1), 0, err
	}
	p := Problem{Box: box, Bound: goal, Budget: min(max(budget, 0), math.MaxInt64/workPerCell), TargetCost: blockTargetCost}
	c, p.Target = c.absorb(target, box)
	s := newSearch(ctx, &p, c, newBasis(c.inputs), max(p.Budget/oneCellOneIn, 1)*workPerCell, a.Rounding)
	o, err := s.run(ctx, s.blockThreshold(goal), math.Inf(1), p.Budget-s.spent)
	if err != nil {
		return math.Inf(1), s.spent, err
	}
	return o.bound(), s.spent, nil
}
