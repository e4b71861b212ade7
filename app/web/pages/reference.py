"""The OpenAPI description as a page, drawn by our own template so that it needs no other host."""

from fastapi import APIRouter, Request, Response

from skimcoat.app.web.access import Visitor
from skimcoat.app.web.rendering import render

router = APIRouter()


@router.get("/docs")
def reference(request: Request, _: Visitor) -> Response:
    description = request.app.openapi()
    calls = [
        {"method": method.upper(), "path": path, "tag": operation["tags"][0], **operation}
        for path, methods in description["paths"].items()
        for method, operation in methods.items()
    ]
    return render(request, "reference.html", calls=calls, schemas=description["components"]["schemas"])
