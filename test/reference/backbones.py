"""Writes test/fixtures/backbones.json: the features that transformers and timm give for seeded synthetic images.

    pip install torch transformers timm
    python test/reference/backbones.py
"""

import json
from pathlib import Path

import numpy as np
import timm
import torch
import transformers

CELLS = 6
MEAN, DEVIATION = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])


def picture(cells, size):
    """Coloured squares under a fine ripple. test/backbones/pretrained.check.ts draws the same."""
    y, x, channel = np.indices((size, size, cells.shape[2]))
    return cells[y * CELLS // size, x * CELLS // size, channel] + (x * y + 7 * channel * x) % 32


dinov2 = transformers.AutoModel.from_pretrained("facebook/dinov2-small").eval()
resnet = timm.create_model("resnet18.a1_in1k", pretrained=True, num_classes=0).eval()
NETWORKS = {"dinov2-small": lambda x: dinov2(x).pooler_output, "resnet18-imagenet": resnet}
# 518 is the size that DINOv2's position embeddings were learnt for; the others resize them.
CASES = [("dinov2-small", size, channels) for size, channels in [(518, 3), (224, 3), (168, 3), (70, 1)]]
CASES += [("resnet18-imagenet", size, channels) for size, channels in [(224, 3), (97, 3), (48, 1)]]

random = np.random.default_rng(0)
cases = []
for backbone, size, channels in CASES:
    cells = random.integers(0, 224, (CELLS, CELLS, channels))
    image = (picture(cells, size) / 255 - MEAN) / DEVIATION
    with torch.no_grad():
        features = NETWORKS[backbone](torch.tensor(image, dtype=torch.float32).permute(2, 0, 1)[None])[0]
    rounded = [float(f"{value:.5g}") for value in features.tolist()]
    cases.append({"backbone": backbone, "size": size, "cells": cells.tolist(), "features": rounded})

versions = {library.__name__: library.__version__ for library in (torch, transformers, timm)}
fixture = Path(__file__).parent.parent / "fixtures" / "backbones.json"
fixture.parent.mkdir(exist_ok=True)
fixture.write_text(json.dumps({"versions": versions, "cases": cases}, separators=(",", ":")) + "\n")
