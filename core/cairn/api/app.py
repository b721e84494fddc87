"""Puts the API together."""

from importlib.metadata import version

from fastapi import FastAPI


def create_api() -> FastAPI:
    # FastAPI's own documentation pages load their scripts from another host.
    api = FastAPI(title="Cairn", version=version("cairn-graphs"), docs_url=None, redoc_url=None)

    @api.get("/health")
    def health() -> dict[str, str]:
        return {"status": "ok"}

    return api
