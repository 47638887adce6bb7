package arithmetic

import (
	"strings"
	"testing"

	"github.com/relu2onnx/relu2onnx/network"
)

func TestCureNamesTheRuntimesSetting(t *testing.T) {
	const single, double = network.Float32, network.Float64
	for _, c := range []struct {
		dtype                     network.Type
		shortfall                 Shortfall
		name, version, want, omit string
	}{
		{single, TF32, "exec:cuda", "onnxruntime 1.24 CUDA", "use_tf32", "torch"},
		{single, TF32, "exec:cuda", "onnxruntime 1.24 TensorRT", "NVIDIA_TF32_OVERRIDE=0", "use_tf32"},
		{single, TF32, "exec:./torch_gpu.py", "2.10", "set_float32_matmul_precision", "use_tf32"},
		{single, Float16, "exec:openvino/copy.py", "coremltools 9", "compute_precision", "HINT"},
		{single, Bfloat16, "exec:a", "OpenVINO 2026", "INFERENCE_PRECISION_HINT", "build"},
		{double, Bfloat16, "exec:a", "OpenVINO 2026", "in float32, and set INFERENCE_PRECISION_HINT", "Core ML"},
		{double, Float32, "opencv", "4.13", "OpenCV has no float64", "FP16"},
		{double, Float32, "exec:a", "", "keep the weights", "OpenCV"},
		{single, TF32, "exec:a", "", "in onnxruntime, set the CUDA", "OpenVINO"},
	} {
		got := Fault{Type: c.dtype, Shortfall: c.shortfall}.Cure(c.name, c.version)
		if !strings.Contains(got, c.want) || strings.Contains(got, c.omit) {
			t.Errorf("%+v: got %q", c, got)
		}
	}
	if got := (Fault{Type: double, Shortfall: Wrong}).Cure("opencv", ""); got != "" {
		t.Errorf("wrong integers got the cure %q", got)
	}
}
