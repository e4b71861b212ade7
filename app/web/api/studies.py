"""Studies. All are for leads."""

from fastapi import APIRouter, Response

from skimcoat.app.services.training import studies
from skimcoat.app.services.training.studies import StudyState
from skimcoat.app.web.access import API, Id, Lead, Service
from skimcoat.app.web.downloads import attachment
from skimcoat.app.web.rendering import project_url
from skimcoat.selection.studies.report import report_html
from skimcoat.selection.studies.study import Plan

router = APIRouter(prefix="/projects/{project}/studies", tags=["Studies"])


@router.post("", status_code=202)
def start_study(service: Service, lead: Lead, plan: Plan, response: Response) -> StudyState:
    """Compare selectors by cross-validation on the project's labelled training items."""
    study = studies.start_study(service.database, lead.project, plan)
    response.headers["Location"] = f"{API}{project_url(lead.project)}/studies/{study.id}"
    return study


@router.get("")
def list_studies(service: Service, lead: Lead) -> list[StudyState]:
    """List the studies."""
    with service.database.read() as connection:
        return studies.list_studies(connection, lead.project)


@router.get("/{number}")
def get_study(service: Service, lead: Lead, number: Id) -> StudyState:
    """Get a study's progress and results."""
    with service.database.read() as connection:
        return studies.get_study(connection, lead.project, number)


@router.get("/{number}/report", response_class=Response)
def get_report(service: Service, lead: Lead, number: Id) -> Response:
    """Download the report, as one HTML file that needs no network."""
    report = report_html(studies.finished_summary(service.database, lead.project, number))
    return Response(
        report, headers=attachment(f"{lead.project.name}-study-{number}.html"), media_type="text/html"
    )


@router.delete("/{number}", status_code=204)
def delete_study(service: Service, lead: Lead, number: Id) -> None:
    """Delete a study, and stop it if it is running."""
    studies.delete_study(service.database, lead.project, number)
