"""The pretrained encoders that the service may load."""

from fastapi import APIRouter

from skimcoat.app.services.text import Text
from skimcoat.app.services.training import encoder_list
from skimcoat.app.services.training.encoder_list import ListedEncoder
from skimcoat.app.web.access import Administrator, Service

router = APIRouter(prefix="/encoders", tags=["Encoders"])


@router.get("")
def list_encoders(service: Service, _: Administrator) -> list[ListedEncoder]:
    """List the recommended encoders, and any others that are allowed. For administrators."""
    with service.database.read() as connection:
        return encoder_list.list_encoders(connection)


@router.put("", status_code=204)
def allow_encoder(service: Service, _: Administrator, name: Text) -> None:
    """Allow an encoder: a Hugging Face model's name, or a folder's full path on the server.

    For administrators.
    """
    encoder_list.allow_encoder(service.database, name)


@router.delete("", status_code=204)
def disallow_encoder(service: Service, _: Administrator, name: Text) -> None:
    """Remove an encoder. Projects that use it go on without. For administrators."""
    encoder_list.disallow_encoder(service.database, name)
