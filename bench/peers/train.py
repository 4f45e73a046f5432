"""Times D²CNN on ResNet-20 in PyTorch, channels-last: train.py PIXELS CANDIDATES fp32|bf16 THREADS SECONDS."""

import json
import sys
import time

import numpy as np
import torch
from torch import Tensor, nn

BATCH = 100
SIDE = 32
SHIFT = 2
SYNTHETIC = 8
WARM_UP_STEPS = 5


def conv_norm(inputs: int, filters: int, size: int, stride: int) -> nn.Module:
    return nn.Sequential(nn.Conv2d(inputs, filters, size, stride, size // 2, bias=False), nn.BatchNorm2d(filters))


class Block(nn.Module):
    def __init__(self, inputs: int, filters: int) -> None:
        super().__init__()
        stride = filters // inputs
        self.first = conv_norm(inputs, filters, 3, stride)
        self.second = conv_norm(filters, filters, 3, 1)
        self.shortcut = nn.Identity() if stride == 1 else conv_norm(inputs, filters, 1, stride)

    def forward(self, x: Tensor) -> Tensor:
        return self.second(self.first(x).relu_()).add_(self.shortcut(x)).relu_()


def resnet20(classes: int) -> nn.Module:
    widths = [16] * 4 + [32] * 3 + [64] * 3
    blocks = [Block(inputs, filters) for inputs, filters in zip(widths, widths[1:])]
    head = [nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(64, classes)]
    return nn.Sequential(conv_norm(3, 16, 3, 1), nn.ReLU(inplace=True), *blocks, *head)


def augmented(pixels: Tensor, indices: Tensor) -> Tensor:
    """Shifts with reflection and mirrors the whole batch in one gather, which beats a DataLoader."""
    shifted = torch.arange(SIDE) + torch.randint(-SHIFT, SHIFT + 1, (2, BATCH, 1))
    rows, columns = SIDE - 1 - (SIDE - 1 - shifted.abs()).abs()
    columns = torch.where(torch.rand(BATCH, 1) < 0.5, columns.flip(1), columns)
    images = pixels[indices[:, None, None], rows[:, :, None], columns[:, None, :]]
    return images.permute(0, 3, 1, 2).float().sub_(128).div_(64)


def d2cnn_loss(logits: Tensor, candidates: Tensor, ensemble: Tensor) -> Tensor:
    log_p = logits.log_softmax(1)
    p = log_p.exp()
    fidelity = -(1 - candidates) * (1 - p).clamp_min(1e-7).log()
    target = ensemble / ensemble.sum(1, keepdim=True).clamp_min(1e-12)
    lead = (target * candidates).amax(1, keepdim=True) - (target * (1 - candidates)).amax(1, keepdim=True)
    return (fidelity - 0.001 * p * log_p - lead.relu().square() * target * log_p).sum(1).mean()


def main(pixel_file: str, candidate_file: str, precision: str, threads: str, seconds: str) -> None:
    assert torch.backends.mkldnn.is_available(), "A PyTorch without oneDNN is no fair peer"
    torch.set_num_threads(int(threads))
    torch.set_flush_denormal(True)
    torch.manual_seed(0)
    pixels = torch.from_numpy(np.fromfile(pixel_file, np.uint8)).view(-1, SIDE, SIDE, 3)
    candidates = torch.from_numpy(np.fromfile(candidate_file, np.uint8)).view(len(pixels), -1).float()
    ensemble = torch.zeros_like(candidates)
    network = resnet20(candidates.shape[1]).to(memory_format=torch.channels_last)
    noise = torch.randn(SYNTHETIC, 3, SIDE, SIDE).contiguous(memory_format=torch.channels_last)
    optimiser = torch.optim.AdamW(network.parameters(), 0.001, weight_decay=0.05, fused=True)

    def step() -> None:
        indices = torch.randint(len(pixels), (BATCH,))
        with torch.autocast("cpu", torch.bfloat16, enabled=precision == "bf16"):
            # oodscreen adds as many generated images to each batch. These cost nothing to make.
            batch = torch.cat([augmented(pixels, indices), noise])
            logits, noise_logits = network(batch).float().split(BATCH)
        loss = d2cnn_loss(logits, candidates[indices], ensemble[indices]) - 0.1 * noise_logits.log_softmax(1).mean()
        assert loss.isfinite()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        ensemble[indices] = ensemble[indices].lerp(logits.detach().softmax(1), 0.4)

    for _ in range(WARM_UP_STEPS):
        step()
    start, steps = time.perf_counter(), 0
    while (elapsed := time.perf_counter() - start) < float(seconds):
        step()
        steps += 1
    print(json.dumps({"rate": BATCH * steps / elapsed}))


main(*sys.argv[1:])
