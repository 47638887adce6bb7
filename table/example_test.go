package table_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/relu2onnx/relu2onnx/table"
)

func ExampleReadGrid() {
	const matrix = `speed\load,0.5,1
1000,80,110
2000,90,130`
	grid, err := table.ReadGrid(context.Background(), strings.NewReader(matrix), table.GridOptions{})
	if err != nil {
		log.Fatal(err)
	}
	lookup, err := table.NewLookup(grid, table.Linear)
	if err != nil {
		log.Fatal(err)
	}
	torque := make([]float64, lookup.Outputs())
	if err := lookup.Eval([]float64{1500, 0.75}, torque); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%v %v %.6g\n", grid.Variables, grid.Box(), torque)
	// Output: [speed load] [[1000, 2000] [0.5, 1]] [102.5]
}
