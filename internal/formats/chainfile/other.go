package chainfile

import (
	"encoding/binary"
	"regexp"
)

// Each starts after any comments. No ONNX file starts so.
var (
	isLP  = regexp.MustCompile(`^(\\.*\n)*(?i:minimize|maximize)\s`).Match
	isMPS = regexp.MustCompile(`^(\*.*\n)*NAME\b.*\nROWS\s`).Match
)

// refuseOtherFormats names those that relu2onnx writes and does not read.
func refuseOtherFormats(data []byte) {
	const remedy = ", and relu2onnx reads only ONNX and .nnet: give the model that it was exported from"
	switch {
	case len(data) > 8 && data[8] == '{' && binary.LittleEndian.Uint64(data) <= uint64(len(data)-8):
		Refuse("the file holds weights in the .safetensors format" + remedy)
	case isLP(data):
		Refuse("the file is a solver's problem in the .lp format" + remedy)
	case isMPS(data):
		Refuse("the file is a solver's problem in the .mps format" + remedy)
	}
}
