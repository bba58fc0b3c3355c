"""ONNX Runtime serves a network from its own pool, which it pins."""

import numpy as np
import onnx.parser
import onnxruntime
from timed import timed

model = onnx.parser.parse_model("""
    <ir_version: 8, opset_import: ["" : 17]>
    network (float[768, 768] x) => (float[768, 768] y) {
        a = MatMul(x, x)
        b = Sigmoid(a)
        y = MatMul(b, x)
    }""")
session = onnxruntime.InferenceSession(model.SerializeToString())
inputs = {"x": np.full((768, 768), 1 / 768, np.float32)}


def work(steps):
    return f"{sum(float(session.run(None, inputs)[0][0, 0]) for _ in range(steps)):.2f}"


timed(work, 70)
