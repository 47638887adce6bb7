package output

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// extensions are those that name a format. Any other, as in net.v2 or a.tmp, promises nothing.
var extensions = strings.Fields(strings.Join([]string{
	// Models and weights.
	"onnx nnet onnxtxt onnxtext onnxjson ort pb pbtxt prototxt textproto txtpb tf tflite lite tfl keras h5 hdf hdf5 ckpt",
	"savedmodel pt pth pt2 pte ptl torch torchscript jit t7 safetensors gguf ggml caffemodel mlmodel mlmodelc mlpackage",
	"engine plan trt uff dlc rknn hef mnn ncnn param params pdmodel pdiparams nnef mlir vmfb stablehlo hlo pmml pfa rlv",
	"pkl pickle joblib dill skops msgpack bson jld jld2 rds rda rdata fmu slx mdl",
	// Solvers and verifiers.
	"lp mps qps rlp rew nl mod ampl gms gdx osil cip pip zpl cbf opb opf mzn fzn cnf wcnf dimacs smt smt2 smtlib vnnlib ipq sol",
	// Programs.
	"c h cc cpp cxx c++ hh hpp hxx cu cuh cl ino cs go rs zig py pyi pyx pyc ipynb jl m mm mo mlx r f for f77 f90 f95 f03 f08",
	"java jar class kt scala swift js mjs cjs ts lua rb pl php sh bat ps1 st scl ada adb pas hs ml lean v vh sv svh vhd vhdl",
	"glsl hlsl wgsl metal spv ptx asm s ll bc wat wasm o obj a lib so dll dylib exe elf hex",
	// Tables and other data.
	"csv tsv tab psv npy npz mat xls xlsx xlsm xlsb ods numbers parquet pq feather arrow ipc orc avro nc cdf zarr fits",
	"sav dta sas7bdat arff mtx sql db sqlite sqlite3 duckdb json jsonl ndjson json5 yaml yml toml ini xml cbor proto",
	// Documents, pictures and sound.
	"txt text md rst tex htm html pdf ps eps rtf doc docx odt ppt pptx dot gv png svg svgz jpg jpeg gif bmp tif tiff webp wav mp3 mp4",
	// Archives.
	"gz gzip tgz bz2 tbz2 xz txz lz lz4 lzma zst zstd br z zip 7z rar tar",
}, " "))

// CheckExtension refuses a path whose extension names a format other than those that the
// caller writes, which are given as in ".csv". A name that promises no format passes.
func CheckExtension(path string, written ...string) error {
	extension := strings.ToLower(filepath.Ext(path))
	if slices.Contains(written, extension) || !slices.Contains(extensions, strings.TrimPrefix(extension, ".")) {
		return nil
	}
	return fmt.Errorf("cannot write %q: it would not be a %s file: end the name in %s", path, extension, strings.Join(written, " or "))
}
