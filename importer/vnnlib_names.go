package importer

import (
	"strconv"
	"strings"

	"github.com/relu2onnx/relu2onnx/internal/formats/chainfile"
)

// This file reads what a property declares: numbers in VNN-LIB 1.0, and tensors in 2.0.

// A variable is a tensor, or a number if it has no shape.
type variable struct {
	name  string
	shape []int
	first int // the input that is its first element, or -1 if it is none
}

// declareNumber reads the rest of a declare-const.
func (p *property) declareNumber() {
	v := variable{name: p.next(), first: -1}
	digits, isInput := strings.CutPrefix(v.name, "X_")
	if index, err := strconv.ParseUint(digits, 10, 31); isInput && err == nil {
		v.first = int(index)
	} else if !strings.HasPrefix(v.name, "Y_") {
		p.refuse(v.name, "a name such as X_0 or Y_0")
	}
	p.expect("Real")
	p.expect(")")
	p.declare(v, 1)
}

func (p *property) declare(v variable, size int) {
	if v.first >= 0 {
		p.inputs = max(p.inputs, v.first+size)
	}
	if p.inputs > maxInputs || len(p.declared) >= 2*maxInputs {
		refuse("line %d: the file has over %d inputs or outputs", p.line, maxInputs)
	}
	p.declared[v.name] = v
}

// declareNetwork reads the rest of a declare-network. Its inputs are flattened and joined in order, as a model's are.
func (p *property) declareNetwork() {
	if len(p.declared) > 0 {
		refuse("line %d: the property is about several networks: %w", p.line, ErrNoBox)
	}
	p.next() // its name
	for p.another() {
		kind := p.next()
		v, size := variable{name: p.next(), first: -1}, 1
		if kind != "declare-input" && kind != "declare-hidden" && kind != "declare-output" {
			p.refuse(kind, "declare-input, declare-hidden or declare-output")
		}
		p.next() // the type
		v.shape = p.indices(p.next())
		if kind == "declare-input" {
			for _, length := range v.shape {
				size = int(min(int64(size)*int64(length), maxInputs+1))
			}
			v.first = p.inputs
		}
		if token := p.next(); token != ")" { // its name in the model
			if v.first > 0 {
				refuse("line %d: inputs are matched with the model's by order, and not by name: %w", p.line, ErrNoBox)
			}
			p.expect(")")
		}
		p.declare(v, size)
	}
}

// indices reads a list such as [1, 2].
func (p *property) indices(token string) (list []int) {
	text, isList := strings.CutPrefix(token, "[")
	if text, isClosed := strings.CutSuffix(text, "]"); isList && isClosed && strings.Count(text, ",") < chainfile.MaxRank {
		for field := range strings.FieldsSeq(strings.ReplaceAll(text, ",", " ")) {
			index, err := strconv.ParseUint(field, 10, 31)
			if list = append(list, int(index)); err != nil || len(list) > chainfile.MaxRank {
				p.refuse(token, "a list of whole numbers")
			}
		}
		return list
	}
	p.refuse(token, "a list such as [1,2]")
	return nil
}

// element reads the indices after a variable's name, and returns which input that is, or -1.
func (p *property) element(v variable) int {
	if len(v.shape) == 0 {
		return v.first
	}
	token := p.next()
	indices, offset := p.indices(token), 0
	if v.first < 0 {
		return -1
	}
	for axis, length := range v.shape {
		if len(indices) != len(v.shape) || indices[axis] >= length {
			p.refuse(token, "an index within the shape of "+quote(v.name))
		}
		offset = offset*length + indices[axis]
	}
	return v.first + offset
}

// nameOf returns an input as the property writes it.
func (p *property) nameOf(input int) string {
	holder := variable{first: -1}
	for _, v := range p.declared {
		if len(v.shape) > 0 && v.first <= input && (v.first > holder.first || v.first == holder.first && v.name < holder.name) {
			holder = v
		}
	}
	if holder.first < 0 {
		return "X_" + strconv.Itoa(input)
	}
	return "element " + strconv.Itoa(input-holder.first) + " of " + quote(holder.name)
}
