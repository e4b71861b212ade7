"""Outside sources of suggestions."""

from fastapi import APIRouter

from skimcoat.app.services.evaluation import sources
from skimcoat.app.services.evaluation.sources import Source
from skimcoat.app.services.text import Text
from skimcoat.app.services.training.llm import settings
from skimcoat.app.services.training.llm.settings import Llm, LlmRequest, LlmServer
from skimcoat.app.services.training.sources import remove_source
from skimcoat.app.web.access import Administrator, Lead, Service

router = APIRouter(prefix="/projects/{project}/sources", tags=["Sources"])


@router.get("")
def list_sources(service: Service, lead: Lead) -> list[Source]:
    """Score each source, and the project's own model, on the evaluation items. For leads."""
    with service.database.read() as connection:
        return sources.list_sources(connection, lead.project)


@router.delete("", status_code=204)
def delete_source(service: Service, lead: Lead, name: Text) -> None:
    """Remove a source's suggestions. For leads."""
    remove_source(service.database, lead.project, name)


@router.get("/llm")
def get_llm(service: Service, lead: Lead) -> Llm:
    """Get the language model's settings and usage. For leads."""
    with service.database.read() as connection:
        return settings.get_llm(connection, lead.project)


@router.patch("/llm")
def change_llm(service: Service, lead: Lead, wanted: LlmRequest) -> Llm:
    """Change the language model's settings. While it is `on`, text is sent to its server. For leads."""
    return settings.change_request(service.database, lead.project, wanted.model_dump(exclude_unset=True))


@router.put("/llm/server")
def set_llm_server(service: Service, lead: Lead, _: Administrator, server: LlmServer) -> Llm:
    """Name a server that speaks OpenAI's chat API, and the variable that holds its key.

    For administrators.
    """
    return settings.set_server(service.database, lead.project, server)


@router.delete("/llm/server", status_code=204)
def remove_llm_server(service: Service, lead: Lead, _: Administrator) -> None:
    """Remove the server. The suggestions so far stay. For administrators."""
    settings.remove_server(service.database, lead.project)
