package short

import "github.com/relu2onnx/relu2onnx/internal/base/ballast"

// The tests that need shrinking are those that build, and the collector slows them as it would the command.
func init() { ballast.Hold() }
