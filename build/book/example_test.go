package book_test

import (
	"context"
	"fmt"
	"log"

	"github.com/relu2onnx/relu2onnx/build/book"
	"github.com/relu2onnx/relu2onnx/network"
)

func ExampleSquare() {
	result, err := book.Square{}.Build(context.Background(), network.Float64, 1e-6)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%+v\n", result.Network.Measures())
	fmt.Printf("within %.3g of %s\n", result.Claim.Bound, result.Claim.Target[0])
	// Output:
	// {Depth:10 Width:3 Nonzeros:71 MaxWeight:1 Relus:27}
	// within 9.73e-07 of x^2
}
