package main

import (
	"context"
	"io"
	"log"
	"reflect"
	"strings"
	"sync"

	"github.com/relu2onnx/relu2onnx"
	"github.com/relu2onnx/relu2onnx/build/book"
	"github.com/relu2onnx/relu2onnx/build/spline"
	"github.com/relu2onnx/relu2onnx/claim"
	"github.com/relu2onnx/relu2onnx/importer"
	"github.com/relu2onnx/relu2onnx/internal/maths/formula"
	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
	"github.com/relu2onnx/relu2onnx/network"
	"github.com/relu2onnx/relu2onnx/table"
)

// samples are usable values that fit together: all are about one input in [0,1].
type samples map[reflect.Type]reflect.Value

func add[T any](s samples, value T) T {
	s[reflect.TypeFor[T]()] = reflect.ValueOf(&value).Elem()
	return value
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

// lasting returns the samples that no call changes.
var lasting = sync.OnceValue(func() samples {
	s := samples{}
	ctx := add(s, context.Background())
	add(s, "x")
	add(s, 1)
	add(s, 0.25)
	add(s, error(nil))
	add(s, network.Float64)
	add(s, formula.MustParse("1/2"))
	add(s, interval.Variable(add(s, interval.Interval{Lo: 0, Hi: 1}), 2))
	add(s, must(formula.Compile([]string{"x"}, formula.MustParse("x"))))
	domain := add(s, must(formula.ParseDomain("x=0:1")))

	builder := add[relu2onnx.Builder](s, book.Square{})
	built := add(s, must(relu2onnx.Build(ctx, builder, add(s, relu2onnx.Options{Eps: 0.01, Type: network.Float64}))))
	add(s, add(s, built.Network).Layer(0))
	add(s, must(network.NewEvaluator[float64](built.Network, 1)))
	add[table.Function[float64]](s, must(network.NewEvaluator[float64](built.Network, 1)))
	add(s, must(add(s, built.Claim).Compile()))
	model := add(s, must(importer.Decode(add(s, built.Bytes))))
	add[claim.Original](s, add(s, model.Graph))

	grid := add(s, &table.Grid{Variables: []string{"x"}, Axes: [][]float64{{0, 1}}, Values: [][]float64{{0, 1}}})
	add(s, table.GridOptions{})
	add(s, add(s, must(table.NewLookup(grid, add(s, table.Linear)))).Interpolant)

	function := add(s, spline.Function{Formula: formula.MustParse("x"), Domain: domain})
	add(s, must(function.Uniform(ctx, network.Float64, add(s, spline.Space{Degree: 2, S: 1, P: 1, Q: 1, R: 1}), 8)))
	return s
})

func newSamples() samples {
	s := samples{}
	add[io.Reader](s, strings.NewReader("0.5\n"))
	add(s, table.NewCSVWriter[float64](add(s, io.Discard), 1))
	add(s, must(table.NewReader[float64](context.Background(), strings.NewReader("0.5\n"), add(s, table.Columns{Count: 1}))))
	return s
}

// of returns a sample, or else puts one together from the samples of its parts.
func (s samples) of(t reflect.Type) reflect.Value {
	for _, from := range []samples{s, lasting()} {
		if value, ok := from[t]; ok {
			return value
		}
		if pointer, ok := from[reflect.PointerTo(t)]; ok {
			return pointer.Elem()
		}
	}
	value := reflect.New(t).Elem()
	switch t.Kind() {
	case reflect.Pointer:
		return pointerTo(s.of(t.Elem()))
	case reflect.Slice:
		return reflect.Append(value, s.of(t.Elem()))
	case reflect.Struct:
		for field := range t.Fields() {
			if field.IsExported() {
				value.FieldByIndex(field.Index).Set(s.of(field.Type))
			}
		}
	case reflect.Func:
		return reflect.MakeFunc(t, func([]reflect.Value) (results []reflect.Value) {
			for result := range t.Outs() {
				results = append(results, s.of(result))
			}
			return results
		})
	}
	return value
}
