package interval_test

import (
	"context"
	"fmt"

	"github.com/relu2onnx/relu2onnx/internal/maths/interval"
)

func ExampleSin() {
	fmt.Println(interval.Sin(interval.Interval{Lo: 0, Hi: 2}))
	// Output: [0, 1]
}

// How far is x - x³/6 from sin x on [0, 1/4]?
func ExampleExtent() {
	sixth := interval.Point(1).Div(interval.Point(6))
	gap := func(x interval.Series) interval.Series {
		return x.Sin().Sub(x.Sub(x.PowInt(3).Scale(sixth)))
	}
	domain := interval.Interval{Lo: 0, Hi: 0.25}
	result, err := interval.Extent(context.Background(), gap, domain, interval.ExtentOptions{Rel: 1e-4})
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Printf("%.3g, at x = %g\n", result.Proved.Mag(), result.Max.At)
	// Output: 8.13e-06, at x = 0.25
}
