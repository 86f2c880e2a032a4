"""Collecting answers from an HTTP service that the administrator has described."""

import os
from typing import Any

from django.utils.translation import gettext_noop

from annotate.models import Project
from judges.models import Endpoint, Run
from judges.runs.collecting import SystemConfig, start_collection, system_config_of
from judges.versions import services
from judges.versions.endpoints import DELETED
from kappadesk.errors import InputError
from kappadesk.llm.service import Service

_CHANGED = gettext_noop("The service's description has changed. Cancel this run, and start another.")


def start_service(project: Project, system_name: str, endpoint: Endpoint, **limits: Any) -> Run:
    config = SystemConfig(fingerprint=services.file_of(endpoint).fingerprint)
    return start_collection(project, system_name, endpoint, config, **limits)


def open_service(run: Run) -> Service:
    """For a worker. Raises InputError if the service cannot be asked as it was when the run began."""
    if run.endpoint is None:
        raise InputError(DELETED)
    file = services.file_of(run.endpoint)
    if file.fingerprint != system_config_of(run).fingerprint:
        raise InputError(_CHANGED)
    return Service(file, os.environ, run.endpoint.timeout_seconds)
