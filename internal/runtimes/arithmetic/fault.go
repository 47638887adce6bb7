package arithmetic

import (
	"slices"
	"strings"

	"github.com/relu2onnx/relu2onnx/network"
)

// Shortfall is a way in which arithmetic is less than a file's type.
type Shortfall string

// The shortfalls that the probes tell apart.
const (
	Wrong    Shortfall = "is wrong even on small integers, so precision is not the cause"
	Narrow   Shortfall = "has too narrow a range of exponents"
	Float16  Shortfall = "runs in half precision (float16)"
	Bfloat16 Shortfall = "runs in half precision (bfloat16)"
	TF32     Shortfall = "runs in TF32"
	Float32  Shortfall = "runs in float32"
)

// Fault is what the probes of one type show.
type Fault struct {
	Type      network.Type
	Shortfall Shortfall // empty if there is none
	Flushes   bool      // subnormals, which a claim allows
}

// Diagnose names the fault from the probes that failed.
func Diagnose(t network.Type, fails func(probe string) bool) Fault {
	f := Fault{Type: t}
	switch {
	case fails(integers):
		return Fault{t, Wrong, false}
	case fails(exponents) && fails(digits24):
		return Fault{t, Float16, false}
	case fails(exponents):
		return Fault{t, Narrow, false}
	case fails(digits11):
		f.Shortfall = Bfloat16
	case fails(digits24):
		f.Shortfall = TF32
	case fails(digits53):
		f.Shortfall = Float32
	}
	// A narrower format has no room for the subnormals of float64.
	f.Flushes = fails(subnormals) && (t == network.Float32 || f.Shortfall == "")
	return f
}

// IsNone reports whether every probe passed.
func (f Fault) IsNone() bool { return f.Shortfall == "" && !f.Flushes }

func (f Fault) String() string {
	switch {
	case !f.Flushes:
		return string(f.Shortfall)
	case f.Shortfall == "":
		return "flushes subnormals"
	}
	return string(f.Shortfall) + " and flushes subnormals"
}

// A library has settings that bring it back to float32 from TF32 and from half precision.
type library struct {
	name, tf32, half string
	hasFloat64       bool
}

// libraries lists those that others delegate to first.
var libraries = []library{
	{"TensorRT", "set NVIDIA_TF32_OVERRIDE=0, or clear BuilderFlag.TF32", "clear BuilderFlag.FP16 and BuilderFlag.BF16", false},
	{"OpenVINO", "", "set INFERENCE_PRECISION_HINT to f32", false},
	{"Core ML", "", "convert with compute_precision=ct.precision.FLOAT32", false},
	{"OpenCV", "", "choose a target without FP16, such as DNN_TARGET_CPU", false},
	{"onnxruntime", "set the CUDA provider's use_tf32 to 0", "", true},
	{"PyTorch", `call torch.set_float32_matmul_precision("highest")`, "leave out autocast, and keep the module in the file's type", true},
}

func (l library) isIn(description string) bool {
	plain := strings.NewReplacer(" ", "", "-", "", "_", "", "pytorch", "torch")
	return strings.Contains(plain.Replace(strings.ToLower(description)), plain.Replace(strings.ToLower(l.name)))
}

func (l library) setting(s Shortfall) string {
	return map[Shortfall]string{TF32: l.tf32, Float16: l.half, Bfloat16: l.half}[s]
}

// libraryOf recognises a runtime by the first of its descriptions that names a library.
func libraryOf(descriptions ...string) (library, bool) {
	for _, description := range descriptions {
		if i := slices.IndexFunc(libraries, func(l library) bool { return l.isIn(description) }); i >= 0 {
			return libraries[i], true
		}
	}
	return library{}, false
}

// Cure says what restores the precision of a runtime. For one that it does not know, it lists the settings of
// those that it does. It is empty if precision is not at fault.
func (f Fault) Cure(name, version string) string {
	const narrower = "build the network in float32"
	l, isKnown := libraryOf(version, name)
	setting, lacksType := l.setting(f.Shortfall), isKnown && f.Type == network.Float64 && !l.hasFloat64
	switch {
	case f.Shortfall == "", f.Shortfall == Wrong, f.Shortfall == Narrow:
		return ""
	case lacksType && setting != "":
		return l.name + " has no float64: " + narrower + ", and " + setting
	case lacksType:
		return l.name + " has no float64: " + narrower
	case setting != "":
		return setting
	case f.Shortfall == Float32:
		return "keep the weights and inputs in float64, or " + narrower
	}
	var settings []string
	for _, l := range libraries {
		if setting := l.setting(f.Shortfall); setting != "" {
			settings = append(settings, "in "+l.name+", "+setting)
		}
	}
	return "make it compute in " + f.Type.String() + " (" + strings.Join(settings, "; ") + ")"
}
