package relu2onnx

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/relu2onnx/relu2onnx/build/block"
	"github.com/relu2onnx/relu2onnx/internal/headroom"
	"github.com/relu2onnx/relu2onnx/internal/hint"
)

// float32Allowance is how many times the nonzeros of float64 a float32 network may have
// and still be preferred.
const float32Allowance = 3

// construct runs the builder in the given type, or else in both, and says why it chose one.
func construct(ctx context.Context, builder Builder, options Options) (*block.Result, string, error) {
	if options.Type != 0 {
		built, err := builder.Build(ctx, options.Type, options.Eps)
		return built, "", err
	}
	var (
		single    *block.Result
		singleErr error
		both      sync.WaitGroup
	)
	// Why float32 fails is never reported.
	both.Go(func() { single, singleErr = builder.Build(hint.WithoutAdvice(ctx), Float32, options.Eps) })
	double, doubleErr := builder.Build(ctx, Float64, options.Eps)
	both.Wait()
	switch {
	case ctx.Err() != nil:
		return nil, "", ctx.Err()
	case errors.Is(singleErr, headroom.ErrShort): // the memory at hand must not decide the type
		return nil, "", singleErr
	case errors.Is(doubleErr, headroom.ErrShort):
		return nil, "", doubleErr
	case singleErr != nil:
		return double, "the claim could not be proved in float32", doubleErr
	case doubleErr == nil:
		if n := single.Network.Measures().Nonzeros; n > float32Allowance*double.Network.Measures().Nonzeros {
			return double, fmt.Sprintf("float32 needs %d nonzeros, over %d times as many", n, float32Allowance), nil
		}
	}
	return single, "it meets eps, and more tools read it", nil
}
