"""A small knowledge graph of invented places, with the route shapes of CRAG's mock API."""

import socket
import threading
import time
from contextlib import contextmanager

import uvicorn
from fastapi import FastAPI, HTTPException, Request
from fastapi.responses import RedirectResponse
from pydantic import BaseModel

ENTITIES = {"Orvane Bridge": {"opened": 1910, "river": "青溪"}, "Orvane Bridge (film)": {"opened": 1987}}


class Query(BaseModel):
    query: str


def graph(elsewhere):
    """Its description names `elsewhere` as its server, and one route redirects there."""
    app = FastAPI(servers=[{"url": elsewhere}])
    app.state.paths = []

    @app.middleware("http")
    async def note(request: Request, proceed):
        app.state.paths.append(request.url.path)
        return await proceed(request)

    @app.post("/open/search_entity_by_name")
    def search_entity_by_name(body: Query):
        """Names that are like the query."""
        return {"result": [name for name in ENTITIES if body.query.lower() in name.lower()]}

    @app.post("/open/get_entity")
    def get_entity(body: Query):
        if body.query not in ENTITIES:
            raise HTTPException(404, "No such entity")
        return {"result": ENTITIES[body.query]}

    @app.post("/open/get_all")
    def get_all():
        return {"result": list(range(20_000))}

    @app.get("/open/moved")
    def moved():
        return RedirectResponse(f"{elsewhere}/chat/completions")

    @app.get("/places/{name}")
    def place(name: str, fields: int = 0):
        return {"result": [name, fields]}

    @app.delete("/places/{name}")
    def remove(name: str):
        return {"result": None}

    return app


@contextmanager
def serving(app):
    """Gives the address of its description."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = uvicorn.Server(uvicorn.Config(app, log_config=None, access_log=False, ws="none"))
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        while thread.is_alive() and not server.started:
            time.sleep(0.01)
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}/openapi.json"
        finally:
            server.should_exit = True
            thread.join()
