"""Checks and runs the JSON list of cases on standard input; prints their outputs."""

import base64
import json
import sys

import numpy
import onnx
import onnxruntime

DTYPES = {"tensor(float)": numpy.float32, "tensor(double)": numpy.float64}


def run(case):
    model = base64.b64decode(case["model"])
    onnx.checker.check_model(model, full_check=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    (x,) = session.get_inputs()
    batch = numpy.array(case["inputs"], numpy.float64).astype(DTYPES[x.type])
    (y,) = session.run(None, {x.name: batch.reshape(-1, x.shape[1])})
    if not numpy.isfinite(y).all():
        raise ValueError("an output is not finite")
    return y.ravel().tolist()


def main():
    outputs = []
    for case in json.load(sys.stdin):
        try:
            outputs.append(run(case))
        except Exception as error:
            sys.exit(f"case {case['name']!r}: {error}")
    json.dump(outputs, sys.stdout)


main()
