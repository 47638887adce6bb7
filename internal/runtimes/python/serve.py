"""Runs ONNX models in the runtime that the argument names, as standard input asks.

docs/runtimes.md describes the protocol.
"""

import sys

# python -c would import from the working folder first, which may hold anything.
sys.path[:] = [folder for folder in sys.path if folder]

import json
import os

# Whatever a library prints goes to standard error, away from the replies.
replies = os.fdopen(os.dup(1), "wb")
os.dup2(2, 1)


def reply(body=b"", **fields):
    line = "\nrelu2onnx " + json.dumps({"size": len(body), **fields}) + "\n"
    replies.write(line.encode() + body)
    replies.flush()


def open_onnxruntime(mode):
    import onnxruntime

    levels = onnxruntime.GraphOptimizationLevel
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.graph_optimization_level = {
        "none": levels.ORT_DISABLE_ALL,
        "basic": levels.ORT_ENABLE_BASIC,
        "extended": levels.ORT_ENABLE_EXTENDED,
    }.get(mode, levels.ORT_ENABLE_ALL)
    if mode == "flush":
        options.add_session_config_entry("session.set_denormal_as_zero", "1")

    def load(data, dtype):
        session = onnxruntime.InferenceSession(data, options, providers=["CPUExecutionProvider"])
        (x,) = session.get_inputs()
        return lambda batch: session.run(None, {x.name: batch})[0]

    return onnxruntime.__version__, load


def open_torch(mode):
    import torch
    import onnx
    import onnx2torch

    torch.set_num_threads(1)
    torch.set_grad_enabled(False)
    torch.set_flush_denormal(mode == "flush")

    def load(data, dtype):
        held = getattr(torch, mode if "float" in mode else dtype)
        module = onnx2torch.convert(onnx.load_model_from_string(data)).eval().to(held)
        return lambda batch: module(torch.from_numpy(batch).to(held)).double().numpy()

    return torch.__version__, load


def open_opencv(mode):
    import cv2
    import numpy

    cv2.setNumThreads(1)

    def load(data, dtype):
        net = cv2.dnn.readNetFromONNX(numpy.frombuffer(data, numpy.uint8))

        def run(batch):
            net.setInput(batch)
            return net.forward()

        return run

    return cv2.__version__, load


def evaluate(run, request, body):
    import numpy

    x = numpy.frombuffer(body, "<f8").astype(request["dtype"]).reshape(request["shape"])
    return run(x).astype("<f8").tobytes()


def describe(error):
    return " ".join(f"{type(error).__name__}: {error}".split())


def main():
    name, _, mode = sys.argv[1].partition(":")
    try:
        version, load = {"onnxruntime": open_onnxruntime, "torch": open_torch, "opencv": open_opencv}[name](mode)
    except Exception as error:
        return reply(error=describe(error))
    reply(str(version).encode())
    run = None
    while line := sys.stdin.buffer.readline():
        request = json.loads(line)
        body = sys.stdin.buffer.read(request["size"])
        try:
            if request["verb"] == "load":
                run = load(body, request["dtype"])
                reply()
            else:
                reply(evaluate(run, request, body))
        except Exception as error:
            reply(error=describe(error))


main()
