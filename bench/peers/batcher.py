"""Batches the requests that reach one turn of the event loop together, so a lone one never waits."""

import asyncio

import numpy as np
from classifier import Classifier, Result


class Batcher:
    def __init__(self, classifier: Classifier, size: int) -> None:
        self.classifier = classifier
        self.size = size
        self.waiting: list[tuple[np.ndarray, asyncio.Future[Result]]] = []

    async def predict(self, pixels: np.ndarray) -> Result:
        if self.size == 1:
            return self.classifier.predict([pixels])[0]
        loop = asyncio.get_running_loop()
        if not self.waiting:
            loop.call_soon(self.flush)
        future = loop.create_future()
        self.waiting.append((pixels, future))
        return await future

    def flush(self) -> None:
        waiting, self.waiting = self.waiting, []
        for first in range(0, len(waiting), self.size):
            images, futures = zip(*waiting[first : first + self.size])
            for future, result in zip(futures, self.classifier.predict(list(images))):
                future.set_result(result)
