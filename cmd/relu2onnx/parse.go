package main

import (
	"fmt"
	"math"

	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

func parseInteger(text string) (int, error) {
	e, err := formula.ParseConstant(text)
	if err != nil {
		return 0, err
	}
	exact, ok := e.Rat()
	if !ok || !exact.IsInt() {
		return 0, fmt.Errorf("%s is not a whole number", text)
	}
	if exact.Num().BitLen() > 31 {
		return 0, fmt.Errorf("%s is too large", text)
	}
	return int(exact.Num().Int64()), nil
}

func parseCount(text string) (int, error) {
	n, err := parseInteger(text)
	if err == nil && n < 1 {
		err = fmt.Errorf("%s is below 1; give at least 1", text)
	}
	return n, err
}

// parseEps returns the float64 nearest to a positive constant, so that 1e-4 is 1e-4 in JSON too.
func parseEps(text string) (float64, error) {
	e, err := formula.Parse(text)
	if err != nil {
		return 0, err
	}
	eps := math.NaN()
	if exact, ok := e.Rat(); ok {
		eps, _ = exact.Float64()
	} else if enclosure, err := formula.Constant(e); err == nil && enclosure.Lo > 0 {
		eps = enclosure.Mid()
	}
	if !(eps > 0 && eps <= math.MaxFloat64) {
		return 0, fmt.Errorf("%s is not a positive number in the range of float64; give one such as 1e-6", text)
	}
	return eps, nil
}

func parseEnclosure(text string) (interval.Interval, error) {
	e, err := formula.ParseConstant(text)
	if err != nil {
		return interval.Interval{}, err
	}
	return formula.Constant(e)
}

// splitList cuts text at the commas that are outside parentheses.
func splitList(text string) []string {
	var items []string
	depth, start := 0, 0
	for i, c := range text {
		switch {
		case c == '(':
			depth++
		case c == ')':
			depth--
		case c == ',' && depth == 0:
			items, start = append(items, text[start:i]), i+1
		}
	}
	return append(items, text[start:])
}
