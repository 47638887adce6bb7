package certificate

import (
	"math"
	"slices"

	"github.com/relu2onnx/relu2onnx/internal/analysis/program"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

// A coder is a [reader], which sets what it is pointed to, or a [writer], which only looks at it. So the
// syntax is stated once, in this file.
type coder interface {
	open()
	close()
	closeTuple()

	// These decide what comes next. A writer is told, and a reader sees it in the text.
	present(bool) bool // anything but the 0 that stands for nothing
	more(bool) bool    // another entry
	pair(bool) bool    // two more, of which the first is a number
	bracket(bool) bool // a list

	integer(n *int, least, most int)
	index(i *int, of kind)
	set(members *[]int, base int, of kind)
	float(*float64)
	string(*string)
	interval(*interval.Interval)

	// restart puts the cursor at 0.
	restart()
	// sharing returns a function that codes each tuple of a shared list, or a reference to it.
	sharing() func(tuple func())
}

// member is one of the object's, after its version.
type member struct {
	key  string
	code func(coder)
}

// members returns them in the order in which they are written. The errors are those of [Certificate.blocks].
func (c *Certificate) members(errors *[]float64) []member {
	return []member{
		{"nodes", func(x coder) { sharedList(x, &c.Program.Nodes, codeNode) }},
		{"outputs", func(x coder) { list(x, &c.Program.Outputs, codeValue) }},
		{"tables", func(x coder) { list(x, &c.Program.Tables, codeTable) }},
		{"survey", func(x coder) { optional(x, &c.Survey, codeSurvey) }},
		{"wires", func(x coder) { codeSet(x, &c.Wires, neurons) }},
		{"shifts", func(x coder) { codeSet(x, &c.Shifts, neurons) }},
		{"steps", func(x coder) { sharedList(x, &c.Steps, codeStep) }},
		{"tails", func(x coder) { sharedList(x, &c.Tails, codeTail) }},
		{"heads", func(x coder) { optional(x, &c.Heads, codeHeads) }},
		{"errors", func(x coder) { list(x, errors, coder.float) }},
	}
}

// entries codes items for as long as there is a next one. Each is a copy, so that writing changes nothing.
func entries[T any](x coder, items *[]T, next func(bool) bool, code func(coder, *T)) {
	var item, zero T
	for i := 0; next(i < len(*items)); i++ {
		if i < len(*items) {
			item = (*items)[i]
			code(x, &item)
		} else {
			item = zero
			code(x, &item)
			*items = append(*items, item)
		}
	}
}

func list[T any](x coder, items *[]T, code func(coder, *T)) {
	if x.present(len(*items) > 0) {
		x.open()
		entries(x, items, x.more, code)
		x.close()
	}
}

func sharedList[T any](x coder, items *[]T, code func(coder, *T)) {
	share := x.sharing()
	list(x, items, func(x coder, item *T) { share(func() { code(x, item) }) })
}

// pointee codes a copy of what p points to, or a new one.
func pointee[T any](x coder, p **T, code func(coder, *T)) {
	if *p == nil {
		*p = new(T)
		code(x, *p)
	} else {
		code(x, new(**p))
	}
}

func optional[T any](x coder, p **T, code func(coder, *T)) {
	if x.present(*p != nil) {
		pointee(x, p, code)
	}
}

// choice codes one of some alternatives by its place. Any other gets a place that no reader takes.
func choice[T comparable](x coder, chosen *T, among ...T) {
	place := slices.Index(among, *chosen)
	if x.integer(&place, 0, len(among)-1); place >= 0 {
		*chosen = among[place]
	}
}

func codeValue(x coder, v *int) { x.index(v, values) }

func codeSet(x coder, members *[]int, of kind) {
	if x.present(len(*members) > 0) {
		x.set(members, 0, of)
	}
}

func codeTable(x coder, t *Table) {
	x.open()
	x.restart()
	sharedList(x, &t.Nodes, codeNode)
	list(x, &t.Outputs, codeValue)
	x.closeTuple()
}

func codeNode(x coder, n *Node) {
	x.open()
	if choice(x, &n.Op, operations...); n.Op == program.Sum {
		list(x, &n.Terms, func(x coder, t *ExactTerm) {
			codeValue(x, &t.Value)
			codeNumber(x, &t.Weight)
		})
		codeNumber(x, &n.Bias)
		list(x, &n.Products, func(x coder, p *Product) {
			codeValue(x, &p.A)
			codeValue(x, &p.B)
			codeNumber(x, &p.Weight)
		})
		optional(x, &n.Range, coder.interval)
		x.float(&n.Distance)
		x.string(&n.Target)
		x.float(&n.Shift)
	} else {
		list(x, &n.Args, codeValue)
		x.string(&n.Function)
		optional(x, &n.Range, coder.interval)
		optional(x, &n.Domain, coder.interval)
		list(x, &n.Values, coder.float)
		x.integer(&n.Column, 0, maxInteger)
	}
	x.closeTuple()
}

func codeNumber(x coder, n *Number) {
	if !x.bracket(n.Formula != "") {
		x.float(&n.Float)
		return
	}
	x.open()
	x.string(&n.Formula)
	x.float(&n.Float)
	x.closeTuple()
}

func codeSurvey(x coder, s *Survey) {
	x.open()
	choice(x, &s.Gains, false, true)
	x.integer(&s.Work, 0, maxInteger)
	list(x, &s.Ranges, func(x coder, r *interval.Interval) {
		if x.present(*r != interval.Entire()) {
			x.interval(r)
		} else {
			*r = interval.Entire()
		}
	})
	codeSet(x, &s.Cuts, values)
	x.closeTuple()
}

func codeStep(x coder, s *Step) {
	lane, block, total := [3]bool{true, false, false}, [3]bool{false, true, false}, [3]bool{false, false, true}
	fields := [3]bool{s.Lane != nil, s.Block != nil, s.Total != nil}
	x.open()
	switch choice(x, &fields, lane, block, total); fields {
	case lane:
		pointee(x, &s.Lane, func(x coder, l *Lane) {
			x.index(&l.Neuron, neurons)
			list(x, &l.Lanes, neurons.codeTerm)
			list(x, &l.Values, values.codeTerm)
		})
	case block:
		pointee(x, &s.Block, codeBlock)
	case total:
		pointee(x, &s.Total, func(x coder, t *Total) {
			codeValue(x, &t.Node)
			neurons.codeForm(x, &t.Value)
		})
	}
	x.closeTuple()
}

func codeTail(x coder, b *Block) {
	x.open()
	codeBlock(x, b)
	x.closeTuple()
}

func codeBlock(x coder, b *Block) {
	codeValue(x, &b.Node)
	list(x, &b.Args, neurons.codeForm)
	neurons.codeForm(x, &b.Value)
	list(x, &b.Through, coder.float)
	optional(x, &b.Clip, coder.interval)
	x.float(&b.Weight)
	list(x, &b.Factors, values.codeForm)
	list(x, &b.Folds, func(x coder, f *Fold) {
		neurons.codeForm(x, &f.Arg)
		neurons.codeForm(x, &f.Value)
		x.float(&f.Step)
	})
	x.float(&b.Phase)
}

func (of kind) codeTerm(x coder, t *Term) {
	x.index(&t.Index, of)
	x.float(&t.Weight)
}

func (of kind) codeForm(x coder, f *Form) {
	if x.open(); x.bracket(f.Row != nil) {
		pointee(x, &f.Row, codeRow)
	}
	entries(x, &f.Terms, x.pair, of.codeTerm)
	if x.more(math.Float64bits(f.Bias) != 0) {
		x.float(&f.Bias)
	}
	x.close()
}

func codeRow(x coder, row *RowPart) {
	x.open()
	x.index(&row.Neuron, neurons)
	if x.more(row.Scale != 1 || row.Among != nil) {
		x.float(&row.Scale)
	} else {
		row.Scale = 1
	}
	if x.more(row.Among != nil) && x.present(true) {
		x.set(&row.Among, row.Neuron, neurons)
	}
	x.close()
}

func codeHeads(x coder, h *Heads) {
	x.open()
	x.float(&h.Approximation)
	x.float(&h.Rounding)
	list(x, &h.Outputs, func(x coder, head *Head) {
		x.open()
		choice(x, &head.Route, Whole, Source, Logarithm, LogSumExp)
		x.float(&head.Scale)
		x.float(&head.Shift)
		x.integer(&head.Between, 0, maxInteger)
		x.closeTuple()
	})
	x.closeTuple()
}
