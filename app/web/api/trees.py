"""Reading Penn notation for the tree editors, which have no parser of their own."""

from fastapi import APIRouter
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field

from skimcoat.app.web.access import Annotator
from skimcoat.models.structures import Json
from skimcoat.models.trees.editor_tree import read_for_editor
from skimcoat.models.trees.notation import NotationError

router = APIRouter(prefix="/projects/{project}", include_in_schema=False)


class BracketTexts(BaseModel):
    texts: list[str] = Field(max_length=10)
    tokens: list[str] = Field(min_length=1)
    categories: frozenset[str] | None = None
    tags: frozenset[str] | None = None


@router.post("/trees")
def read_trees(member: Annotator, body: BracketTexts) -> JSONResponse:
    """A tree or an error for each text. Half-typed text is expected, so its error is no refusal."""
    # A plain response, since pydantic does not serialise JSON as deep as a tree may be.
    return JSONResponse([_read(text, body) for text in body.texts])


def _read(text: str, body: BracketTexts) -> dict[str, Json]:
    try:
        return read_for_editor(text, body.tokens, body.categories, body.tags)
    except NotationError as error:
        return {"error": {"offset": error.offset, "message": str(error)}}
