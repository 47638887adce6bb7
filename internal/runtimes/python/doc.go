// Package python runs ONNX files in onnxruntime, PyTorch and OpenCV, through the user's Python.
// The script that it runs is fixed, and is an adapter like any other.
package python
