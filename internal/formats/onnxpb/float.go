package onnxpb

// FloatType returns the element type of floats with 32 or 64 bits.
func FloatType(bits int) DataType {
	if bits == 32 {
		return DataType_FLOAT
	}
	return DataType_DOUBLE
}
