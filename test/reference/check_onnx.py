"""Checks model files from outside: ONNX's checker must accept them, and Python's onnxruntime must give
the outputs that `oodscreen serve` gives.

Usage: python test/reference/check_onnx.py MODEL_FOLDER...
"""
import io
import json
import os
import pathlib
import socket
import subprocess
import sys
import time
import urllib.request

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import numpy as np
import onnx
import onnxruntime
from PIL import Image


def ask(port, pixels):
    body = io.BytesIO()
    Image.fromarray(pixels.squeeze()).save(body, "PNG")
    for _ in range(100):
        try:
            with urllib.request.urlopen(f"http://127.0.0.1:{port}/v1/classify?top=1000", body.getvalue()) as reply:
                return json.load(reply)
        except OSError:
            time.sleep(0.2)
    raise SystemExit("The server did not answer")


def check(path):
    model = onnx.load(path)
    onnx.checker.check_model(model, full_check=True)
    metadata = json.loads({entry.key: entry.value for entry in model.metadata_props}["oodscreen"])
    shape = metadata["preprocessing"]
    mode, size = "L" if shape["channels"] == 1 else "RGB", (shape["width"], shape["height"])
    pictures = [Image.open(file).convert(mode).resize(size) for file in sorted(pathlib.Path("examples").glob("*.png"))]
    images = np.stack([np.atleast_3d(picture) for picture in pictures])
    names = ["probabilities", "partial_energy", "ood_score", "p_value"]
    probabilities, energy, score, p_value = onnxruntime.InferenceSession(path).run(names, {"image": images})

    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    server = subprocess.Popen(["node", "dist/cli/main.js", "serve", path, "--port", str(port)], stderr=subprocess.DEVNULL)
    try:
        replies = [ask(port, pixels) for pixels in images]
    finally:
        server.terminate()
        server.wait()
    served = [{entry["label"]: entry["probability"] for entry in reply["top"]} for reply in replies]
    np.testing.assert_allclose([[row[label] for label in metadata["labels"]] for row in served], probabilities, atol=1e-4)
    for field, expected in [("partialEnergy", energy), ("score", score), ("pValue", p_value)]:
        np.testing.assert_allclose([reply["ood"][field] for reply in replies], expected, atol=1e-3)
    print(f"{path}: valid, and {len(images)} images give the same outputs")


files = [str(file) for folder in sys.argv[1:] for file in sorted(pathlib.Path(folder).glob("*.onnx"))]
assert files, "No model files found"
for file in files:
    check(file)
