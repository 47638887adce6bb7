package compile

import (
	"cmp"
	"context"
	"slices"

	"github.com/relu2onnx/relu2onnx/build/internal/block"
	"github.com/relu2onnx/relu2onnx/build/internal/square"
	"github.com/relu2onnx/relu2onnx/build/spec"
	"github.com/relu2onnx/relu2onnx/internal/analysis/certificate"
	"github.com/relu2onnx/relu2onnx/internal/analysis/program"
	"github.com/relu2onnx/relu2onnx/internal/base/progress"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/internal/runtimes/densetime"
)

// wirer wires one plan on one circuit, for one tolerance.
type wirer struct {
	ledger
	layout
	ctx      context.Context
	circuit  *block.Circuit
	inputs   []block.Signal
	schedule *block.Schedule // nil if the layout's room is unlimited
	budget   *budget

	constant, wanted, wired []bool // by value
	addends                 []int  // by value: see [wirer.countAddends]
	lanes                   map[int]block.Signal
	pending                 map[int]*application // functions that are designed, and not yet entered
	functions               []int                // those that have yet to be designed, in order
	reached                 int                  // the last layer of the products so far
	records                 []record
}

// wire returns the outputs.
func (j *job) wire(ctx context.Context, l layout, c *block.Circuit, inputs []block.Signal, tolerance float64) (*wirer, []block.Signal, error) {
	w := &wirer{
		ledger: j.newLedger(), layout: l, ctx: ctx, circuit: c, inputs: inputs, budget: j.newBudget(tolerance, j.gainRows()),
		wired: make([]bool, len(j.Nodes)), lanes: map[int]block.Signal{}, pending: map[int]*application{},
		records: make([]record, len(j.Nodes)),
	}
	if l.room > 0 {
		w.schedule = c.Schedule(l.room)
	}
	w.chooseNodes()
	w.addends = w.countAddends()
	if err := w.forecast(); err != nil {
		return nil, nil, err
	}
	stage := progress.Start(ctx, "wiring the blocks", len(j.Nodes))
	for v, wanted := range w.wanted {
		if stage.Add(1); wanted {
			if err := w.ensure(v); err != nil {
				return nil, nil, err
			}
		}
	}
	if w.survey != nil {
		c.KeepSteps(w.stillRead())
	}
	outputs, last := make([]block.Signal, len(j.Outputs)), w.latest(slices.Values(j.Outputs))
	for k, v := range j.Outputs {
		outputs[k] = w.output(k, w.carry(v, last))
	}
	return w, outputs, nil
}

// chooseNodes finds those that become constants, and those that the outputs then still want.
func (w *wirer) chooseNodes() {
	w.constant, w.wanted = w.negligible(w.budget), make([]bool, len(w.Nodes))
	for _, v := range w.Outputs {
		w.wanted[v] = true
	}
	for v := range w.neededBackward {
		if !w.wanted[v] || w.constant[v] {
			continue
		}
		for arg := range w.Nodes[v].Reads() {
			w.wanted[arg] = true
		}
		if w.needsDesign(v) {
			w.functions = append(w.functions, v)
		}
	}
	slices.Reverse(w.functions)
}

// stillRead marks the nodes that the outputs read, now that some functions have come out constant. The layout
// drops the neurons of the others, and a checker must not take what is left of them for a block.
func (w *wirer) stillRead() []bool {
	read := make([]bool, len(w.Nodes))
	for _, v := range w.Outputs {
		read[v] = true
	}
	for v := range w.neededBackward {
		if read[v] && (w.Nodes[v].Op != program.Apply || w.places[v].unwired || w.signals[v].Terms() > 0) {
			for arg := range w.Nodes[v].Reads() {
				read[arg] = true
			}
		}
	}
	return read
}

func (p *Plan) needsDesign(v int) bool {
	return p.Nodes[v].Op == program.Apply && p.Nodes[v].Function.Line == nil && !p.places[v].unwired
}

// ensure wires a node after its arguments, unless it has been wired.
func (w *wirer) ensure(v int) error {
	n := &w.Nodes[v]
	switch {
	case w.wired[v]:
		return nil
	case !w.Unranged && !n.Range.IsFinite():
		return block.ErrOverflow
	case w.constant[v]:
		w.wired[v], w.records[v].method = true, "a constant"
		w.enterConstant(v)
		w.circuit.NoteBlock(certificate.Block{Node: v}, w.signals[v])
		return nil
	}
	for arg := range n.Reads() {
		if err := w.ensure(arg); err != nil {
			return err
		}
	}
	if err := cmp.Or(w.ctx.Err(), w.circuit.Err()); err != nil {
		return err
	}
	if w.needsDesign(v) && w.pending[v] == nil {
		if err := w.designReady(v); err != nil {
			return err
		}
	}
	return w.wireNode(v)
}

func (w *wirer) wireNode(v int) error {
	n, stop := &w.Nodes[v], w.meter(v)
	out, x, err := w.block(v)
	if err != nil {
		return err
	}
	if n.Op != program.Apply {
		out = w.settle(v, out.Named(v))
	}
	stop()
	local, err := w.enter(v, out, w.propagationOf(v, x))
	if err != nil {
		return err
	}
	w.wired[v], w.signals[v] = true, w.withOwnRange(v, w.signals[v].Named(v))
	if n.Op == program.Apply && !w.places[v].unwired && w.Nodes[n.Args[0]].IsAffine() && w.places[n.Args[0]].readers == 1 {
		w.signals[n.Args[0]] = block.Signal{} // a dense layer's rows take much memory
	}
	return w.charge(v, local)
}

// settle holds a block's result in one neuron, if many read it or its reader may be kept waiting.
func (w *wirer) settle(v int, out block.Signal) block.Signal {
	if w.Nodes[v].IsAffine() || w.schedule == nil && !w.isWidelyRead(v) && !w.isReadFlat(v, out) && !w.isSlowToRead(v, out) {
		return out
	}
	return w.circuit.Store(out).Narrow(out.Range()).Retarget(out.Error())
}

// block wires a node's operation. For a function it also returns what [ledger.propagationOf] needs.
func (w *wirer) block(v int) (out block.Signal, x interval.Interval, err error) {
	if w.places[v].unwired {
		return w.unwired(v)
	}
	switch n := &w.Nodes[v]; n.Op {
	case program.Input:
		out = w.input(v).Nudge(w.nudge)
	case program.Sum:
		out = w.sum(v)
	case program.Max:
		out = w.maximum(v)
	case program.Hypot:
		out, err = w.hypot(v)
	case program.Apply:
		return w.apply(v)
	}
	return out, x, err
}

// charge takes a node's local error out of the budget, and gives up on a plan that is far over it.
func (w *wirer) charge(v int, local float64) error {
	const farOver = 6 // empirical
	w.records[v].spent = local
	w.budget.spend(v, local)
	if over := w.budget.overspent(v); over > farOver {
		return &spec.UnreachableError{Best: over * w.problem.Eps, Estimated: true}
	}
	return nil
}

// place wires a block, where there is room for it.
func (w *wirer) place(wire func() block.Signal) block.Signal {
	if w.schedule == nil {
		return wire()
	}
	return w.schedule.Place(wire)
}

// placeBlock is place for what a certificate takes as one block.
func (w *wirer) placeBlock(wire func() block.Signal) block.Signal {
	return w.circuit.Opaque(func() block.Signal { return w.place(wire) })
}

// goal returns the shape of a block that starts after the given level. It shares the
// layers that are to spare with the blocks after it.
func (w *wirer) goal(v, level int) square.Goal {
	at := w.places[v]
	goal := square.Goal{Relus: w.problem.Minimize.CountsRelus(), MaxWidth: w.width, Carried: at.carried, Addends: w.addends[v]}
	if goal.Switching = w.problem.Minimize == spec.Binaries; goal.Switching {
		goal.Carried = 0
	}
	if w.layers > 0 {
		goal.MaxDepth = 1 + max(0, w.layers-level-at.layersAfter-1)/(1+at.elasticAfter)
	}
	if w.IsFlat() {
		goal.Flat, goal.MaxDepth = w.problem.Flat, 1
	}
	if goal.Dense = w.problem.Minimize == spec.Time; goal.Dense {
		goal.Carried += densetime.LayerInNeurons / max(at.abreast, 1)
	}
	return goal
}
