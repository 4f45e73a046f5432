"""BentoML, with metrics and logs off.

The route is a mounted ASGI app, since `bentoml.api` scans each raw body as text in case it is a URL. BentoML's
own batching takes no raw body at all, so this shares FastAPI's batcher.
"""

import bentoml
import orjson
from batcher import Batcher
from classifier import Classifier
from fastapi import FastAPI, Request, Response
from settings import settings

app = FastAPI(openapi_url=None)


@bentoml.service(workers=settings.workers, metrics={"enabled": False}, logging={"access": {"enabled": False}})
@bentoml.asgi_app(app, path="/v1")
class Service:
    def __init__(self) -> None:
        self.classifier = Classifier(settings.model, settings.threads)
        self.batcher = Batcher(self.classifier, settings.batch)

    @app.post("/classify")
    async def classify(self, request: Request) -> Response:
        result = await self.batcher.predict(self.classifier.decode(await request.body()))
        return Response(orjson.dumps(result), media_type="application/json")
