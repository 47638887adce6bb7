package meaning

import (
	"errors"
	"fmt"
	"regexp"

	"github.com/relu2onnx/relu2onnx/internal/analysis/certificate"
	"github.com/relu2onnx/relu2onnx/internal/analysis/program"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/internal/maths/ring"
)

// function is one that nodes share.
type function struct {
	*program.Function
	compiled   *formula.Program
	reads      int               // how often its variable occurs
	continuous interval.Interval // where it was last shown to be, if checked
	checked    bool
}

// function returns an Apply's function, and a domain that holds its argument and on which it is continuous.
func (m *matcher) function(stated certificate.Node) (*program.Function, interval.Interval, error) {
	arg := stated.Args[0]
	domain := m.program.Nodes[arg].Range
	if hint := stated.Domain; hint != nil && m.Spend(m.values[arg].cost+ring.Length(m.values[arg].poly)/4) {
		m.meet(arg, m.known(m.values[arg].poly))
		m.narrow(arg, *hint, *hint)
		domain = m.program.Nodes[arg].Range.Hull(*hint)
	}
	f, err := m.parse(stated.Function)
	if err != nil {
		return nil, domain, err
	}
	if !m.Spend(len(stated.Function) / 16) {
		return nil, domain, m.Err
	}
	if f.checked && f.continuous.Encloses(domain) {
		return f.Function, domain, nil
	}
	if !domain.IsFinite() {
		return nil, domain, errors.New("its argument is not shown to be bounded")
	}
	if err := m.check(f.compiled, formula.Box{domain}); err != nil {
		return nil, domain, fmt.Errorf("its argument is known only to lie in %v: %w", domain, err)
	}
	f.continuous, f.checked = domain, true
	return f.Function, domain, nil
}

// check proves a formula continuous, and charges for it if that takes a search.
func (m *matcher) check(compiled *formula.Program, box formula.Box) error {
	const maxSearches = 512
	if compiled.Enclose(box, make([]interval.Interval, 1)) != nil && !m.Spend(ring.MaxWork/maxSearches) {
		return m.Err
	}
	return compiled.Check(m.ctx, box, formula.Continuous)
}

var occurrence = regexp.MustCompile(`\b` + certificate.Variable + `\b`)

func (m *matcher) parse(text string) (*function, error) {
	if f := m.functions[text]; f != nil {
		return f, nil
	}
	e, err := formula.ParsePrinted(text)
	if err != nil {
		return nil, err
	}
	compiled, err := formula.Compile([]string{certificate.Variable}, e)
	if err != nil {
		return nil, err
	}
	f := &function{Function: program.FromCompiled(e, compiled), compiled: compiled, reads: len(occurrence.FindAllStringIndex(text, -1))}
	if l := m.lines.line(e); l != nil {
		if broken, ok := m.lines.enclose(l); ok {
			f.Function = program.FromLine(broken, e)
		}
	}
	m.functions[text] = f
	return f, nil
}
