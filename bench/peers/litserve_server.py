"""LitServe, with its own batching."""

from typing import Annotated

import litserve
import numpy as np
from classifier import Classifier, Result
from fastapi import Body
from settings import settings


class ClassifyApi(litserve.LitAPI):
    def setup(self, device: str) -> None:
        self.classifier = Classifier(settings.model, settings.threads)

    def decode_request(self, request: Annotated[bytes, Body()]) -> np.ndarray:
        return self.classifier.decode(request)

    def batch(self, inputs: list[np.ndarray]) -> list[np.ndarray]:
        return inputs

    def predict(self, x: np.ndarray | list[np.ndarray]) -> Result | list[Result]:
        return self.classifier.predict(x) if self.max_batch_size > 1 else self.classifier.predict([x])[0]

    def unbatch(self, output: list[Result]) -> list[Result]:
        return output


if __name__ == "__main__":
    api = ClassifyApi(
        api_path="/v1/classify",
        max_batch_size=settings.batch,
        batch_timeout=settings.waitMs / 1000,
    )
    server = litserve.LitServer(
        api, accelerator="cpu", workers_per_device=settings.workers, fast_queue=settings.fastQueue
    )
    server.run(
        host="127.0.0.1",
        port=settings.port,
        num_api_servers=settings.frontEnds,
        log_level="error",
        access_log=False,
        generate_client_file=False,
    )
