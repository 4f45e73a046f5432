"""Writes test/fixtures/evaluation.json: metrics by scikit-learn, flag counts by SciPy, and every score of a
small network in float64 PyTorch. test/evaluate/small-model.ts builds the same network and images.

Run it from the project root: python test/reference/evaluation.py
"""
import json

import numpy as np
import torch
import torch.nn.functional as F
from scipy import stats
from sklearn import metrics

SIDE, WIDTH, CLASSES = 8, 16, 3
MEAN, DEVIATION = torch.tensor([0.2, 0.3, 0.5]), torch.tensor([0.35, 0.4, 0.45])


def separation(familiar, foreign):
    truth, score = np.r_[np.ones(len(familiar)), np.zeros(len(foreign))], -np.r_[familiar, foreign]
    fpr, tpr, _ = metrics.roc_curve(truth, score, drop_intermediate=False)
    figures = {
        "auroc": metrics.roc_auc_score(truth, score),
        "auprIn": metrics.average_precision_score(truth, score),
        "fpr95": fpr[np.argmax(tpr >= 0.95)],
    }
    return {"familiar": familiar.tolist(), "foreign": foreign.tolist(), "figures": figures}


def waves(key, *shape):
    return torch.sin(torch.arange(np.prod(shape)).double() ** 2 * 0.37 + key).reshape(shape)


def picture(index):
    at = np.arange(SIDE * SIDE * 3)
    ripple = (at * at * (index % 53 + 1) + at * (index % 47) + index) % 101
    return (ripple * (index % 7 + 2) // 8 + 140 * (at % 3 == index % 3)).reshape(SIDE, SIDE, 3)


def pictures(indices):
    return torch.tensor(np.array([picture(index) for index in indices])).double()


HEAD = waves(5, WIDTH, CLASSES) * 0.3


def network(pixels):
    convolve = lambda x, key, **window: F.conv2d(x, waves(key, 3, 3, x.shape[1], WIDTH).permute(3, 2, 0, 1) * 0.2, **window)
    x = convolve((pixels.permute(0, 3, 1, 2) - 128) / 64, 1, stride=2, padding=1)
    x = F.relu(x + waves(2, WIDTH, 1, 1))
    embedding = F.relu(x + convolve(x, 3, padding=1)).mean((2, 3))
    features = embedding + F.relu(embedding @ waves(4, WIDTH, WIDTH) * 0.2)
    return embedding, features, features @ HEAD + waves(6, CLASSES)


def mahalanobis(points, bank, membership):
    means = membership.T @ bank / membership.sum(0)[:, None]
    offsets = bank[:, None] - means
    covariance = torch.einsum("nk,nki,nkj->ij", membership, offsets, offsets) / len(bank)
    level, square = covariance.trace() / WIDTH, covariance.square().mean()
    share = min((square + level**2) / ((len(bank) + 1) * (square - level**2 / WIDTH)), 1)
    precision = ((1 - share) * covariance + (share * level + 1e-8) * torch.eye(WIDTH)).inverse()
    offsets = points[:, None] - means
    return torch.einsum("nki,ij,nkj->nk", offsets, precision, offsets).min(1).values.sqrt()


def scores():
    pixels = pictures(range(5000, 5008)).requires_grad_()
    embedding, features, logits = network(pixels)
    p, unit, norm = logits.softmax(1), F.normalize(embedding), features.norm(dim=1)
    (slope,) = torch.autograd.grad(F.cross_entropy(logits / 1000, logits.argmax(1)), pixels)
    nudged = (pixels / 255 - 0.0014 * slope.sign()) * 255
    # Half of the bank comes twice, so that neighbours tie.
    bank, _, bank_logits = network(pictures([index % 2400 for index in range(3600)]))
    bank = F.normalize(bank)
    return {
        "pe": -((p - MEAN) / DEVIATION * F.softplus(logits)).sum(1),
        "pe-printed": -((p - MEAN) / DEVIATION * F.softplus(p)).sum(1),
        "energy": -logits.logsumexp(1),
        "joint-energy": -F.softplus(logits).sum(1),
        "entropy": torch.distributions.Categorical(p).entropy(),
        "dml": -(F.cosine_similarity(features[:, None], HEAD.T, dim=2).max(1).values + norm / norm.mean()),
        "msp": -p.max(1).values,
        "odin": -(network(nudged)[2] / 1000).softmax(1).max(1).values,
        "odin without its nudge": -(logits / 1000).softmax(1).max(1).values,
        "knn": torch.cdist(unit, bank).kthvalue(4).values,
        "mahalanobis": mahalanobis(unit, bank, bank_logits.softmax(1)),
    }


random = np.random.default_rng(0)
draw = lambda count, shift, steps: np.round(random.normal(shift, 1, count) * steps)
reference = {
    "metrics": {
        "few ties": separation(draw(60, 0, 500), draw(25, 1, 500)),
        "many ties": separation(draw(70, 0, 2), draw(45, 1, 2)),
        "exactly 95%": separation(np.arange(20.0), np.array([17.5, 18, 18.5, 19, 30])),
        "all tied": separation(np.ones(3), np.ones(5)),
        "apart": separation(np.arange(4.0), np.arange(4.0, 7)),
        "reversed": separation(np.arange(4.0, 7), np.arange(4.0)),
        "one each": separation(np.zeros(1), np.ones(1)),
    },
    "flagTails": [
        {"images": m, "calibrationImages": n, "flagged": x, "tail": stats.betabinom.sf(x - 1, m, (n + 1) // 20, n + 1 - (n + 1) // 20)}
        for m, n, x in [(19, 19, 4), (40, 100, 8), (500, 100, 60), (5000, 4000, 300)]
    ],
    "scores": {name: values.tolist() for name, values in scores().items()},
}
with open("test/fixtures/evaluation.json", "w") as file:
    json.dump(reference, file, separators=(",", ":"))
    file.write("\n")
