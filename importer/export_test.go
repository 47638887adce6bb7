package importer

import "github.com/relu2onnx/relu2onnx/internal/formats/chainfile"

// Trace reads a file as if it were no plain chain, so that the result owes nothing to that reader's walk.
// If fixedBatch is set, the first axis of the input is the batch.
func Trace(data []byte, fixedBatch bool) (m *Model, err error) {
	err = catch(func() {
		if chainfile.IsNNet(data) {
			m = traceNNet(chainfile.OpenNNet(data))
			return
		}
		file := chainfile.OpenONNX(data)
		if fixedBatch {
			file.Inputs[0].Type.TensorType.Shape.Dim[0].Value = nil
		}
		m = traceONNX(file, "", "", !fixedBatch)
	})
	return m, err
}
