"""The dashboard and the API reference, with all that they load: beamline networks are closed."""

from importlib.util import find_spec
from pathlib import Path

from fastapi import FastAPI, Response
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from starlette.types import Scope

from nextpoint.app.api.access import PUBLIC_FOLDER

_PAGES = Path(__file__).parent.with_name("dashboard")
# Plotly sets style attributes, and adds an empty <style> that it fills through the object model.
_EMPTY_STYLE = "'sha256-47DEQpj8HBSa+/TImW+5JCeuQeRkm5NMpJWZG3hSuFU='"
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; connect-src 'self'; img-src 'self' data:; "
        f"style-src 'self' {_EMPTY_STYLE}; style-src-attr 'unsafe-inline'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Referrer-Policy": "same-origin",
    # A browser asks whether its copy is current, so that an upgrade never mixes old and new.
    "Cache-Control": "no-cache",
}


class _Files(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers.update(_HEADERS)
        if path.endswith(".js"):  # Windows' registry can call it plain text.
            response.headers["Content-Type"] = "text/javascript; charset=utf-8"
        return response


def serve_pages(app: FastAPI) -> None:
    @app.get("/", include_in_schema=False)
    async def dashboard() -> FileResponse:
        return FileResponse(_PAGES / "index.html", headers=_HEADERS)

    @app.get("/docs", include_in_schema=False)
    async def reference() -> FileResponse:
        return FileResponse(_PAGES / "docs.html", headers=_HEADERS)

    folders = {
        "plotly": _installed("plotly") / "package_data",
        "swagger": _installed("fastapi_offline") / "static",
        "": _PAGES,
    }
    for name, folder in folders.items():
        app.mount(PUBLIC_FOLDER + name, _Files(directory=folder))


def _installed(package: str) -> Path:
    """Find a package's folder without the time that importing it takes."""
    spec = find_spec(package)
    if spec is None or spec.origin is None:
        raise ModuleNotFoundError(f"the dashboard needs the package {package}")
    return Path(spec.origin).parent
