"""HTTP services that answer questions. Each is an endpoint, so that limits hold as they do for a model.

The server asks only a service that the administrator has described. A command keeps its description to itself.
"""

import os
from typing import Any

from django.utils.translation import gettext as _

from annotate.models import User
from judges.models import Endpoint
from judges.versions import endpoints
from kappadesk.errors import InputError, NotFoundError
from kappadesk.llm.service_file import ServiceFile, read_service
from kappadesk.text.storable import storable

_OWN_VARIABLES = ("KAPPADESK_SECRET_KEY", "DATABASE_URL", "REDIS_URL", "OPENAI_API_KEY")


def described() -> Any:
    """Those that managers may have the server ask."""
    return Endpoint.every_kind.exclude(service="").order_by("name")


def find_service(name: str) -> Endpoint:
    if service := described().filter(name=storable(name.strip())).first():
        return service
    raise NotFoundError(_("There is no service “%(name)s”. The administrator can add one.") % {"name": name})


def save_service(endpoint: Endpoint | None, by: User, *, service: str, **fields: Any) -> Endpoint:
    """`service` is its TOML. `fields` are its name and limits."""
    file = read_service(service)
    if own := [name for name in file.variables if name in _OWN_VARIABLES]:
        raise InputError(_("%(name)s is the server's own secret, and is sent to no service.") % {"name": own[0]})
    text = storable(service).replace("\r\n", "\n")
    return endpoints.save_endpoint(endpoint, by, base_url=file.address, service=text, is_service=True, **fields)


def service_at(file: ServiceFile) -> Endpoint:
    """The endpoint that holds the limits of this address, made if there is none."""
    known = Endpoint.every_kind.filter(is_service=True, base_url=file.address).order_by("automatic", "pk").first()
    return known or endpoints.add_automatic(file.address, is_service=True)


def file_of(endpoint: Endpoint) -> ServiceFile:
    """Raises InputError if this process lacks one of its variables."""
    file = read_service(endpoint.service)
    file.secrets_in(os.environ)
    return file
