package onnxpb

// The numbers of the fields that lead to a model's weights. Reader and writer
// handle these themselves, to spare the weights a copy.
const (
	ModelGraph       = 7
	GraphInitializer = 5
	TensorRawData    = 9
)

// ModelMetadata is the number of the field that holds the claim and the certificate.
const ModelMetadata = 14
