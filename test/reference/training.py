"""Writes test/fixtures/training.json: each loss, update and score, worked out in float64 PyTorch and scikit-learn.

Run it from the project root: python test/reference/training.py
"""
import json

import numpy as np
import torch
import torch.nn.functional as F
from scipy import stats
from sklearn.covariance import oas

torch.set_default_dtype(torch.float64)
torch.manual_seed(0)
N, K, D = 6, 5, 8


def draw(*shape):
    return torch.randn(*shape).round(decimals=3)


def waves(shape, key):
    """Large arrays follow a formula that the tests repeat, which keeps the fixture small."""
    return torch.sin(torch.arange(int(np.prod(shape))) ** 2 * 0.37 + key).reshape(shape)


def normalise(x):
    return x / x.sum(1, keepdim=True)


def result(loss, memory, inputs, **more):
    gradients = torch.autograd.grad(loss, inputs, allow_unused=True)
    gradients = [torch.zeros_like(x) if g is None else g for g, x in zip(gradients, inputs)]
    return dict(loss=loss, memory=memory, gradients=gradients, **more)


S = torch.tensor([[1, 1, 0, 0, 0], [0, 1, 1, 1, 0], [1, 1, 1, 1, 1], [0, 0, 0, 0, 1], [1, 0, 1, 0, 0], [0, 1, 0, 1, 1.0]])
C = normalise(S * torch.rand(N, K)).round(decimals=6)
head = draw(D, K)
views = [draw(N, D).requires_grad_() for _ in range(4)]
z = views[0] @ head
p = z.softmax(1)
guess = normalise(S * p).detach()


def d2cnn(logits, inputs, Z, epoch, alpha, T):
    p = logits.softmax(1)
    log_rest = torch.stack([logits[:, [k for k in range(K) if k != j]].logsumexp(1) for j in range(K)], 1)
    L_f = -((1 - S) * (log_rest - logits.logsumexp(1, keepdim=True))).sum(1)
    L_d = -(p * logits.log_softmax(1)).sum(1)
    y = Z / (1 - 0.6**epoch) if epoch else Z
    margin = torch.stack([y[i][S[i] == 1].max() - max(y[i][S[i] == 0], default=0) for i in range(N)])
    L_t = -margin.clamp(min=0) ** 2 * (y * logits.log_softmax(1)).sum(1)
    return result((L_f + alpha * L_d + T * L_t).mean(), 0.6 * Z + 0.4 * p, inputs, before=Z)


def ssfe(copies):
    """copies[r] holds the embeddings of the images turned r times."""
    logits = [h[:, : D // 2] @ waves((D // 2, 4), 1) + waves((4,), 1) for h in copies]
    upright = [t.softmax(1)[:, 0].detach() for t in logits]
    rotation = sum(
        (F.cross_entropy(t, torch.full((len(t),), r), reduction="none") * (1 - upright[r] if r else 1)).mean()
        for r, t in enumerate(logits)
    )
    centre = sum(h[:, D // 2 :] for h in copies) / 4
    irrelevance = sum(F.mse_loss(h[:, D // 2 :], centre) for h in copies)
    return 0.5 * rotation / 4 + 0.5 * irrelevance / 4, upright


def plood(weight):
    copies = [view[:2] for view in views]
    enhancement, upright = ssfe(copies)
    divergence = F.kl_div((torch.cat(copies[1:]) @ head).log_softmax(1), torch.full((6, K), 1 / K), reduction="none")
    classless = ((1 - 4 * torch.cat(upright[1:])).clamp(min=0) * divergence.sum(1)).mean()
    return result(F.cross_entropy(views[0] @ head, C) + enhancement + weight * classless, guess, views)


def papi(mixing, target_momentum, prototype_momentum, weight):
    def project(h):
        hidden = F.relu(h @ waves((D, D), 1) + waves((D,), 1))
        return F.normalize(hidden @ waves((D, 128), 1) + waves((128,), 1))

    targets = target_momentum * C + (1 - target_momentum) * guess
    prototypes = waves((K, 128), 1) / 8
    loss = F.cross_entropy(views[0] @ head, targets)
    for view in views[:2]:
        similarity = (project(mixing * view + (1 - mixing) * view.flip(0)) @ prototypes.T / 0.3).log_softmax(1)
        loss = loss + weight * mixing * F.kl_div(similarity, targets, reduction="batchmean")
        loss = loss + weight * (1 - mixing) * F.kl_div(similarity, targets.flip(0), reduction="batchmean")
    moved = prototypes.clone()
    for label in range(K):
        members = project(views[0])[guess.argmax(1) == label].detach()
        for _ in members:
            moved[label] = prototype_momentum * moved[label] + (1 - prototype_momentum) * members.mean(0)
    return result(loss, targets, views[:2], prototypes=F.normalize(moved)[:, :4])


def network():
    """One stem and two blocks in training mode. Parameter number n is waves(shape, n) / 4, plus 1 for a gamma."""
    weights, moments = [], []

    def weight(*shape, plus=0):
        weights.append((waves(shape, len(weights)) / 4 + plus).requires_grad_())
        return weights[-1]

    def conv_norm(x, filters, size, stride):
        y = F.conv2d(x, weight(size, size, x.shape[1], filters).permute(3, 2, 0, 1), None, stride, size // 2)
        moments.extend([y.mean((0, 2, 3)), y.var((0, 2, 3), correction=0)])
        return F.batch_norm(y, None, None, weight(filters, plus=1), weight(filters), training=True)

    x = (waves((N, 7, 7, 3), 99) * 127 + 128).floor().permute(0, 3, 1, 2)
    x = F.relu(conv_norm((x - 128) / 64, 16, 3, 1))
    x = F.relu(conv_norm(F.relu(conv_norm(x, 16, 3, 1)), 16, 3, 1) + x)
    shortcut = conv_norm(x, 32, 1, 2)
    x = F.relu(conv_norm(F.relu(conv_norm(x, 32, 3, 2)), 32, 3, 1) + shortcut)
    logits = x.mean((2, 3)) @ weight(32, K) + weight(K)
    loss = F.cross_entropy(logits, C)
    gradient = torch.cat([g.flatten() for g in torch.autograd.grad(loss, weights)])
    return dict(loss=loss, logits=logits, everyEleventhGradient=gradient[::11], moments=torch.cat(moments))


def adam(optimiser):
    matrix, bias = waves((2, 3), 1).requires_grad_(), waves((3,), 2).requires_grad_()
    groups = [dict(params=[matrix], weight_decay=0.05), dict(params=[bias], weight_decay=0)]
    steps = optimiser(groups, lr=0.1)
    for step in (1, 2, 3):
        matrix.grad, bias.grad = waves((9,), 10 + step)[:6].reshape(2, 3), waves((9,), 10 + step)[6:]
        steps.step()
    return torch.cat([matrix.flatten(), bias])


def screen():
    mean, deviation = C.mean(0), C.std(0, correction=0)
    pooled = (deviation**2).mean().sqrt()
    embeddings = (waves((40, D), 3) + 1).numpy()
    labels = np.arange(40) % (K - 1)
    unit = embeddings / np.linalg.norm(embeddings, axis=1, keepdims=True)
    centres = np.stack([unit[labels == label].mean(0) for label in range(K - 1)])
    precision = np.linalg.inv(oas(unit - centres[labels], assume_centered=True)[0])
    gaps = F.normalize(views[0]).detach().numpy()[:, None] - centres
    distance = np.sqrt(np.einsum("nkd,de,nke->nk", gaps, precision, gaps).min(1))
    overall = np.linalg.inv(np.linalg.inv(precision) + np.cov(centres[labels].T, bias=True))
    offsets = F.normalize(views[0]).detach().numpy() - unit.mean(0)
    relative = distance**2 - np.einsum("nd,de,ne->n", offsets, overall, offsets)
    pooled_energy = -((p - mean.mean()) / pooled * F.softplus(z)).sum(1).detach().numpy()
    return dict(
        mean=mean,
        deviation=deviation,
        partialEnergy=-((p - mean) / deviation * F.softplus(z)).sum(1),
        distance=distance,
        relativeDistance=relative,
        pe=stats.zscore(pooled_energy),
        peAndDistance=stats.zscore(pooled_energy) + stats.zscore(distance) + stats.zscore(relative),
        falseAlarmRanges=[[n, stats.beta.interval(0.95, (n + 1) // 20, n + 1 - (n + 1) // 20)] for n in (19, 100, 4000)],
    )


def logits():
    return views[0] @ head


first = views[:1]
ensemble = sum(0.4 * 0.6**age * (draw(N, K) + 2 * S).softmax(1) for age in range(2))
activation = (z * (1 - z).abs()).masked_fill(S == 0, -torch.inf)
predicted = p.argmax(1)
fixture = dict(
    candidates=S,
    confidence=C,
    head=head,
    views=views,
    d2cnnFirstEpoch=d2cnn(logits(), first, torch.zeros(N, K), 0, 0.3, 2),
    d2cnn=d2cnn(logits(), first, ensemble, 2, 0.3, 2),
    d2cnnHugeLogits=d2cnn(logits() * 200, first, ensemble, 2, 0.3, 2),
    proden=result(F.cross_entropy(logits(), C), guess, first),
    dcnn=result(F.cross_entropy(logits(), normalise(S)), guess, first),
    cavl=result(F.cross_entropy(logits(), C), F.one_hot(activation.argmax(1), K), first),
    ploodPaperSsfe=result(ssfe(views)[0], C, views),
    ploodPaperFineTune=result(F.cross_entropy(logits(), C), normalise(C * p.softmax(1)), first),
    plood=plood(0.7),
    papi=papi(0.4, 0.9, 0.7, 0.5),
    network=network(),
    adam=adam(torch.optim.Adam),
    adamW=adam(torch.optim.AdamW),
    screen=screen(),
    validation=dict(coveringRate=S[range(N), predicted].mean(), approximatedAccuracy=guess[range(N), predicted].mean()),
)
text = json.dumps(fixture, default=lambda array: array.tolist())
with open("test/fixtures/training.json", "w") as file:
    json.dump(json.loads(text, parse_float=lambda digits: float(f"{float(digits):.7g}")), file, separators=(",", ":"))
