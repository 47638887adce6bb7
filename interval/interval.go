// Package interval names the type of a box's sides, and of every enclosure.
package interval

import "github.com/relu2onnx/relu2onnx/internal/maths/interval"

// Interval is the set of real numbers from Lo to Hi, both included.
type Interval = interval.Interval
