package gains

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/relu2onnx/relu2onnx/importer"
	"github.com/relu2onnx/relu2onnx/internal/analysis/program"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/internal/testkit/must"
	"github.com/relu2onnx/relu2onnx/internal/testkit/short"
)

func (r *reference) analysis(work int) *Analysis {
	a := New(r.program, Options{Gains: true, Work: work})
	a.Allowance = r.Allowance
	return a
}

// checkRanges requires the values to lie in their ranges, and returns about how far the
// reference's own rounding may have moved them.
func checkRanges(t *testing.T, ranges []interval.Interval, values []float64) (noise float64) {
	t.Helper()
	noise = 1e-12 * max(1, slices.Max(values), -slices.Min(values))
	for v, value := range values {
		if !ranges[v].Widen(noise).Contains(value) {
			t.Fatalf("value %d is %g, outside %v", v, value, ranges[v])
		}
	}
	return noise
}

// A real circuit's errors rarely line up, so its claim is a weak test of the gains. Here one
// error at a time swings from cap to cap, while the others stand at theirs.
func TestCellsHoldForAllErrorsWithinTheCaps(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	closest := map[string]float64{} // of a move to its bound
	for trial := range short.Unless(1500, 300) {
		r := newReference(rng)
		joined := trial%12 >= 9
		for v := range r.program.Nodes {
			r.program.Nodes[v].Junction = joined && (v+trial/12)%3 > 0
		}
		a, box := r.analysis([]int{1, 1 << 16, 1 << 30}[trial%3]), slices.Clone(r.program.Box)
		for i := range box {
			if rng.IntN(2) == 0 {
				box[i], _ = box[i].Bisect()
			}
		}
		coordinates := "inputs"
		switch named := a.named[len(r.Caps)] > 0; {
		case named && joined:
			coordinates = "junctions"
		case named:
			coordinates = "slack"
		case a.axes == nil:
			coordinates = "nothing"
		}
		c := a.workers[0].analyse(box)
		for swing := range 4 * len(r.Caps) {
			targets, errors, v := r.targets(r.pointIn(box)), r.largestErrors(), swing%len(r.Caps)
			before := r.run(targets, errors)
			errors[v] = -errors[v]
			after := r.run(targets, errors)
			noise := max(checkRanges(t, c.ranges, targets), checkRanges(t, c.ranges, before), checkRanges(t, c.ranges, after))
			for k, y := range r.program.Outputs {
				moved, bound := math.Abs(after[y]-before[y]), 2*math.Abs(errors[v])*c.gains[k][v]
				if moved > bound+noise {
					t.Fatalf("program %d: value %d moves output %d by %g, over its bound %g", trial, v, k, moved, bound)
				}
				if v < len(box) && len(r.Caps) > 15 && bound > 1e-6 {
					closest[coordinates] = max(closest[coordinates], moved/bound)
				}
			}
		}
	}
	for _, coordinates := range []string{"nothing", "inputs", "slack", "junctions"} {
		if closest[coordinates] < 0.99 {
			t.Errorf("with coordinates for %s, no gain through a long program came within 1%% of its bound: the closest is %g", coordinates, closest[coordinates])
		}
	}
}

// All errors act at once here, each with the sign that moves the output up.
func TestCoversBoundTheDistanceToTheTargets(t *testing.T) {
	rng, trials, tight := rand.New(rand.NewPCG(7, 8)), short.Unless(150, 30), 0
	for trial := range trials {
		r := newReference(rng)
		a, closest := r.analysis(1<<19), 0.0
		cover := must.Get(a.Cover(t.Context(), must.Get(a.Sample(t.Context(), 16)), a.Caps))
		if trial%2 == 1 { // a limit of 0 spends all the work, and no cell may end looser than the whole box
			anywhere := slices.Repeat([]interval.Interval{interval.Entire()}, len(a.Caps))
			whole := must.Get(a.Confirm(t.Context(), Wanted{Ranges: anywhere}))
			cover = must.Get(a.Confirm(t.Context(), Wanted{Ranges: anywhere, Limits: []Limit{{Errors: a.Caps}}}))
			if cover.Bound(0, a.Caps) > whole.Bound(0, a.Caps) || !slices.EqualFunc(whole.Ranges, cover.Ranges, interval.Interval.Encloses) {
				t.Fatalf("program %d: halving loosened the survey", trial)
			}
		}
		for point := range 16 {
			k := point % len(r.program.Outputs)
			y, targets, errors := r.program.Outputs[k], r.targets(r.pointIn(r.program.Box)), r.largestErrors()
			for v := range errors {
				before := r.run(targets, errors)[y]
				if errors[v] = -errors[v]; r.run(targets, errors)[y] < before {
					errors[v] = -errors[v]
				}
			}
			values := r.run(targets, errors)
			noise := max(checkRanges(t, cover.Ranges, targets), checkRanges(t, cover.Ranges, values))
			distance, bound := math.Abs(values[y]-targets[y]), cover.Bound(k, a.Caps)
			if !(distance <= bound+noise) {
				t.Fatalf("program %d: output %d is %g from its target, over its bound %g", trial, k, distance, bound)
			}
			closest = max(closest, distance/(bound+noise))
		}
		if closest > 0.8 {
			tight++
		}
	}
	if tight < trials/3 {
		t.Errorf("only %d of %d bounds are nearly reached", tight, trials)
	}
}

func TestAnInfiniteSlopeIsNamedAndACutEndsIt(t *testing.T) {
	p := program.New(formula.Box{interval.Symmetric(1)})
	root := p.Add(program.Node{Op: program.Apply, Function: steep[0].function, Args: []int{0}, Range: interval.Entire()})
	p.Outputs = []int{p.AddSum(program.Form{Terms: []program.Term{{Value: root, Weight: interval.Point(3)}}})}
	a := New(p, Options{Gains: true, Work: 1 << 16})
	a.Caps = []float64{1e-6, 1e-3, 0}
	survey := func() Survey { return must.Get(a.Cover(t.Context(), must.Get(a.Sample(t.Context(), 8)), a.Caps)) }
	s := survey()
	if node, isSlope := a.Unbounded(s); s.IsBounded() || !math.IsInf(s.Bound(0, a.Caps), 1) || node != root || !isSlope {
		t.Errorf("without a cut the bound is %g, and the blame is on node %d (for its slope: %t)", s.Bound(0, a.Caps), node, isSlope)
	}
	a.Cuts[root] = true
	if s = survey(); !s.IsBounded() || s.Bound(0, a.Caps) < 3e-3 || s.Bound(0, a.Caps) > 3.001e-3 {
		t.Errorf("with a cut the bound is %g, want 3e-3", s.Bound(0, a.Caps))
	}
}

func TestCoverIsTight(t *testing.T) {
	model := must.Get(importer.Load("../../../build/convert/testdata/legacy_tanh_float64.onnx", importer.Options{}))
	p := must.Get(model.Graph.Program(t.Context(), formula.Box{interval.Symmetric(2), interval.Symmetric(2)}, 0))
	a := New(p, Options{Gains: true, Work: 1 << 30})
	for v, n := range p.Nodes {
		if n.Op == program.Apply {
			a.Caps[v] = 1e-5
		}
	}
	samples := must.Get(a.Sample(t.Context(), 512))
	cover := must.Get(a.Cover(t.Context(), samples, a.Caps))
	if ratio := cover.Worst(a.Caps) / samples.Worst(a.Caps); ratio < 1 || ratio > 1.1 {
		t.Errorf("the proved effect is %g times the sampled one", ratio)
	}
	for v, r := range cover.Ranges {
		if p.Nodes[v].Op == program.Sum && r.Width() > 1.2*samples.Ranges[v].Width() {
			t.Errorf("sum %d has the range %v, where samples span %v", v, r, samples.Ranges[v])
		}
	}
}

func TestACoverThatIsCutShortStillHolds(t *testing.T) {
	rng, cutShort := rand.New(rand.NewPCG(9, 10)), 0
	for range 60 {
		r := newReference(rng)
		a := New(r.program, Options{Work: 1 << 22, Cost: func(Survey) float64 { return 1 }})
		a.Allowance = r.Allowance
		cover := must.Get(a.Cover(t.Context(), must.Get(a.Sample(t.Context(), 4)), a.Caps))
		if cover.CutShort {
			cutShort++
		}
		for range 64 {
			targets := r.targets(r.pointIn(r.program.Box))
			checkRanges(t, cover.Ranges, targets)
			checkRanges(t, cover.Ranges, r.run(targets, r.largestErrors()))
		}
	}
	if cutShort < 10 {
		t.Errorf("only %d covers were cut short", cutShort)
	}
}
