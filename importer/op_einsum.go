package importer

import (
	"slices"
	"strings"

	"github.com/relu2onnx/relu2onnx/internal/formats/onnxpb"
)

// A subscripted tensor has a letter for each axis. Those that an ellipsis stands for are numbered -1, -2, ... from the last.
type subscripted struct {
	*tensor
	letters []rune
}

// einsum contracts its operands from the left, and keeps at each step the letters that are still needed.
func einsum(c *call) *tensor {
	c.require("equation")
	c.real(0)
	equation := strings.ReplaceAll(string(c.attributes.Take("equation", onnxpb.Attribute_STRING).GetS()), " ", "")
	left, right, isExplicit := strings.Cut(equation, "->")
	terms, tensors := strings.Split(left, ","), c.operands()
	if len(terms) != len(tensors) {
		refuseMisfit("its equation has %d terms for %d inputs", len(terms), len(tensors))
	}
	operands, uses, unnamed := make([]subscripted, len(terms)), map[rune]int{}, 0
	for i, term := range terms {
		x := tensors[i]
		operands[i] = subscripted{x, lettersOf(term, len(x.shape)+len("...")-len(term))}
		if len(operands[i].letters) != len(x.shape) {
			refuseMisfit("the term %s does not fit the shape %v", quote(term), x.shape)
		}
		for _, letter := range operands[i].letters {
			uses[letter]++
			unnamed = max(unnamed, -int(letter))
		}
	}
	if !isExplicit {
		right = "..." + singleLetters(uses)
	}
	result := lettersOf(right, unnamed)
	for i, letter := range result {
		if uses[letter] == 0 || slices.Contains(result[:i], letter) {
			refuseMisfit("its result %s must have distinct letters of its inputs", quote(right))
		}
		uses[letter]++
	}
	if unnamed > 0 && !strings.Contains(right, "...") {
		refuse("its result leaves out an ellipsis, on which runtimes differ: name those axes")
	}
	y := subscripted{tensor: c.scalarOf(tensors[0].kind, number(1))}
	for i, x := range operands {
		for _, letter := range x.letters {
			uses[letter]--
		}
		kept := slices.DeleteFunc(distinctLetters(y, x), func(letter rune) bool { return uses[letter] == 0 })
		if i == len(operands)-1 {
			kept = result
		}
		if i == 0 && len(operands) > 1 {
			y = x
		} else {
			y = c.contract(y, x, kept)
		}
	}
	return y.tensor
}

// lettersOf reads a term, whose ellipsis, if any, stands for so many axes.
func lettersOf(term string, unnamed int) []rune {
	before, after, hasEllipsis := strings.Cut(term, "...")
	if strings.ContainsFunc(before+after, func(r rune) bool { return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') }) {
		refuseMisfit("the term %s may have only letters and one ellipsis", quote(term))
	}
	letters := []rune(before)
	for k := unnamed; hasEllipsis && k > 0; k-- {
		letters = append(letters, rune(-k))
	}
	return append(letters, []rune(after)...)
}

// singleLetters returns, in order, those that occur once.
func singleLetters(uses map[rune]int) string {
	var letters []rune
	for letter := 'A'; letter <= 'z'; letter++ {
		if uses[letter] == 1 {
			letters = append(letters, letter)
		}
	}
	return string(letters)
}

func distinctLetters(a, b subscripted) []rune {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a.letters, b.letters))))
}

// contract multiplies two tensors, and sums over the letters that are not kept.
func (c *call) contract(a, b subscripted, kept []rune) subscripted {
	summed := slices.DeleteFunc(distinctLetters(a, b), func(letter rune) bool { return slices.Contains(kept, letter) })
	outer, inner := broadcast(a.sizes(kept), b.sizes(kept)), broadcast(a.sizes(summed), b.sizes(summed))
	for axis := range inner {
		inner.Along(axis)
	}
	firstA, firstB := offsets(outer, a.strides(kept)), offsets(outer, b.strides(kept))
	stepA, stepB, depth := offsets(inner, a.strides(summed)), offsets(inner, b.strides(summed)), inner.Size()
	return subscripted{c.tensorOf(a.kind, outer, c.sums(outer.Elements(), func(i int, term func(x, y element)) {
		for k := range depth {
			term(a.at(firstA(i)+stepA(k)), b.at(firstB(i)+stepB(k)))
		}
	})), kept}
}

// sizes returns that of each letter, which is 1 if x lacks it.
func (x subscripted) sizes(letters []rune) shape {
	s := slices.Repeat(shape{1}, len(letters))
	for axis, letter := range x.letters {
		if k := slices.Index(letters, letter); k >= 0 {
			s[k] = x.shape[axis]
			agree(s[k], x.shape[slices.Index(x.letters, letter)], x.shape, x.shape)
		}
	}
	return s
}

// strides returns that of each letter. One that is repeated walks a diagonal.
func (x subscripted) strides(letters []rune) []int {
	strides := make([]int, len(letters))
	for axis, stride := range stridesOf(x.shape) {
		if k := slices.Index(letters, x.letters[axis]); k >= 0 && x.shape[axis] != 1 {
			strides[k] += stride
		}
	}
	return strides
}
