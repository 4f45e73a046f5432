"""FastAPI on uvicorn. The model runs on the event loop, since a thread pool only adds hand-overs."""

import multiprocessing
import socket

import orjson
import uvicorn
from batcher import Batcher
from classifier import Classifier
from fastapi import FastAPI, Request, Response
from settings import settings


def serve() -> None:
    classifier = Classifier(settings.model, settings.threads)
    batcher = Batcher(classifier, settings.batch)
    app = FastAPI(openapi_url=None)

    @app.post("/v1/classify")
    async def classify(request: Request) -> Response:
        result = await batcher.predict(classifier.decode(await request.body()))
        return Response(orjson.dumps(result), media_type="application/json")

    # With one shared socket, as `uvicorn --workers` has, one worker can take a whole burst of connections.
    listener = socket.create_server(("127.0.0.1", settings.port), reuse_port=True)
    config = uvicorn.Config(
        app,
        loop="uvloop",
        http="httptools",
        log_level="error",
        access_log=False,
        proxy_headers=False,
        server_header=False,
    )
    uvicorn.Server(config).run([listener])


if __name__ == "__main__":
    for _ in range(settings.workers - 1):
        multiprocessing.get_context("fork").Process(target=serve).start()
    serve()
