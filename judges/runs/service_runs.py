"""Collecting answers from an HTTP service, or with tools, that the administrator has added."""

import os
from typing import Any

from django.utils.translation import gettext_noop

from annotate.models import Project
from judges.models import Endpoint, Run
from judges.runs.collecting import SystemConfig, start_collection, system_config_of
from judges.versions import services, tools
from judges.versions.endpoints import DELETED
from kappadesk.errors import InputError
from kappadesk.llm.service import Service
from kappadesk.llm.tools.toolbox import Toolbox

_CHANGED = gettext_noop("The service's description has changed. Cancel this run, and start another.")


def start_service(project: Project, system_name: str, endpoint: Endpoint, **limits: Any) -> Run:
    config = SystemConfig(fingerprint=services.file_of(endpoint).fingerprint)
    return start_collection(project, system_name, endpoint, config, **limits)


def needs_service(run: Run) -> bool:
    return run.kind == Run.Kind.COLLECT and (not run.options["model"] or bool(run.options.get("tools")))


def open_service(run: Run) -> Service | Toolbox:
    """For a worker. Raises InputError if the service cannot be asked as it was when the run began."""
    config = system_config_of(run)
    if config.tools:
        tools.check_allowed(config.tools, config.operations)
        return Toolbox(config.tools, config.operations)
    if run.endpoint is None:
        raise InputError(DELETED)
    file = services.file_of(run.endpoint)
    if file.fingerprint != config.fingerprint:
        raise InputError(_CHANGED)
    return Service(file, os.environ, run.endpoint.timeout_seconds)
