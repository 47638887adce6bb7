package onnxpb

import "math"

// MaxSize is the length in bytes of the largest message that protobuf allows.
const MaxSize = math.MaxInt32
