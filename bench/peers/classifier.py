"""What every serving peer does with an image: Pillow, onnxruntime, and oodscreen's reply."""

import hashlib
import io
import json
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime as ort
from PIL import Image, ImageOps

OUTPUTS = ["probabilities", "p_value", "ood_score", "partial_energy"]
TOP = 3
FALSE_ALARM_RATE = float(np.float32(0.05))

Result = dict[str, Any]


class Classifier:
    def __init__(self, path: str, threads: int) -> None:
        options = ort.SessionOptions()
        options.intra_op_num_threads = threads
        options.inter_op_num_threads = 1
        # Threads spin inside a run, which is quickest, and rest between runs, when others need the core.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        self.session = ort.InferenceSession(path, options, providers=["CPUExecutionProvider"])
        metadata = json.loads(self.session.get_modelmeta().custom_metadata_map["oodscreen"])
        self.labels = metadata["labels"]
        self.size = (metadata["preprocessing"]["width"], metadata["preprocessing"]["height"])
        self.name = Path(path).parent.name
        with open(path, "rb") as file:
            self.version = hashlib.file_digest(file, "sha256").hexdigest()[:8]

    def decode(self, body: bytes) -> np.ndarray:
        image = Image.open(io.BytesIO(body))
        image.draft("RGB", self.size)
        ImageOps.exif_transpose(image, in_place=True)
        if image.mode != "RGB":
            image = image.convert("RGB")
        if image.size != self.size:
            image = ImageOps.fit(image, self.size, Image.Resampling.BICUBIC)
        return np.asarray(image)

    def predict(self, images: list[np.ndarray]) -> list[Result]:
        batch = images[0][None] if len(images) == 1 else np.stack(images)
        outputs = self.session.run(OUTPUTS, {"image": batch})
        return [self.result(*row) for row in zip(*(output.tolist() for output in outputs))]

    def result(self, probabilities: list[float], p_value: float, score: float, energy: float) -> Result:
        order = sorted(range(len(probabilities)), key=probabilities.__getitem__, reverse=True)
        top = [{"label": self.labels[index], "probability": probabilities[index]} for index in order[:TOP]]
        return {
            "model": self.name,
            "version": self.version,
            "label": top[0]["label"],
            "confidence": top[0]["probability"],
            "top": top,
            "ood": {
                "flag": p_value <= FALSE_ALARM_RATE,
                "pValue": p_value,
                "score": score,
                "partialEnergy": energy,
            },
        }
