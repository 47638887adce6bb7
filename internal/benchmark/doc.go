// Package benchmark times the evaluator beside onnxruntime and gorgonia. It holds only
// benchmarks, which print their tables in Markdown:
//
//	go test ./internal/benchmark -run '^$' -bench .
//
// They read the files in models/, or in the folder that RELU2ONNX_MODELS names.
package benchmark
