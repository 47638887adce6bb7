package formula

import "github.com/relu2onnx/relu2onnx/interval"

// A Box is a product of closed intervals, one for each variable.
type Box []interval.Interval
