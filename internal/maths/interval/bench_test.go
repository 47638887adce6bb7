package interval

import "testing"

// benchmarkUnary times f on varied narrow intervals, which need both ends evaluated.
func benchmarkUnary(b *testing.B, name string, f func(Interval) Interval) {
	b.Helper()
	var inputs [1024]Interval
	r := seeded()
	for i := range inputs {
		inputs[i] = Point(member(r, Interval{0.01, 0.99})).Widen(1e-3)
	}
	b.Run(name, func(b *testing.B) {
		for i := 0; b.Loop(); i++ {
			f(inputs[i%len(inputs)])
		}
	})
}

func BenchmarkArithmetic(b *testing.B) {
	for _, op := range operations {
		benchmarkUnary(b, op.name, func(a Interval) Interval { return op.over(a, Pi()) })
	}
}

func BenchmarkFunctions(b *testing.B) {
	for _, e := range elementaries {
		benchmarkUnary(b, e.name, e.over)
	}
	benchmarkUnary(b, "Pow", func(a Interval) Interval { return Pow(a, Point(1.5)) })
}

func BenchmarkExtent(b *testing.B) {
	for _, c := range extentCases {
		b.Run(c.name, func(b *testing.B) {
			b.ReportAllocs()
			cells := 0
			for b.Loop() {
				result, err := Extent(b.Context(), c.e.series, c.x, ExtentOptions{Rel: 0.01})
				if err != nil {
					b.Fatal(err)
				}
				cells += result.Cells
			}
			b.ReportMetric(float64(cells)/float64(b.N), "cells/op")
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(cells), "ns/cell")
		})
	}
}
