"""ONNX Runtime serves a network from its own pool, which it pins."""

import os
import time

import numpy as np
import onnx.parser
import onnxruntime

STEPS = int(os.environ.get("STEPS", "70"))

model = onnx.parser.parse_model("""
    <ir_version: 8, opset_import: ["" : 17]>
    network (float[768, 768] x) => (float[768, 768] y) {
        a = MatMul(x, x)
        b = Sigmoid(a)
        y = MatMul(b, x)
    }""")
session = onnxruntime.InferenceSession(model.SerializeToString())
inputs = {"x": np.full((768, 768), 1 / 768, np.float32)}
start = time.perf_counter()
total = sum(float(session.run(None, inputs)[0][0, 0]) for _ in range(STEPS))
print(f"elapsed={time.perf_counter() - start:.3f} checksum={total:.2f}")
