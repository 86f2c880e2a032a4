"""`Client`: a team's server, from Python. It speaks to the REST API alone."""

from typing import Self

from kappadesk.client.connection import Connection
from kappadesk.client.project import Project
from kappadesk.client.results import Failure, ImportResult, RunResult
from kappadesk.errors import ConflictError, InputError, NotFoundError
from kappadesk.report.decisions import GateResult

__all__ = ["Client", "Failure", "GateResult", "ImportResult", "Project", "RunResult"]
__tracebackhide__ = True  # as in `connection`


class Client:
    """`timeout` is how many seconds to wait for a reply, and to go on trying after a passing fault."""

    def __init__(self, url: str, token: str, *, timeout: float = 120) -> None:
        self._connection = Connection(url, token, timeout)

    def projects(self) -> list[Project]:
        """Those that the token's owner is in."""
        return [Project(self._connection, each["slug"], each["name"]) for each in self._connection.pages("projects/")]

    def project(self, name: str, *, create: bool = False) -> Project:
        """By its name, or by the slug in its address. `create` makes it if it is not there."""
        if not isinstance(name, str):
            raise InputError("A project's name is text.")
        projects = self.projects()
        if found := _named(projects, name):
            return found
        if not create:
            known = f"Yours are: {', '.join(each.slug for each in projects)}." if projects else "You are in none."
            raise NotFoundError(
                f"There is no project “{name}”, or you are not a member of it. {known} create=True makes one."
            )
        try:
            made = self._connection.post("projects/", {"name": name})
        except ConflictError:  # by a try whose reply was lost, or by another job
            if found := _named(self.projects(), name):
                return found
            raise
        return Project(self._connection, made["slug"], made["name"])

    def close(self) -> None:
        self._connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Client({self._connection.url!r})"


def _named(projects: list[Project], name: str) -> Project | None:
    wanted = name.strip().casefold()
    found = [each for each in projects if each.slug == wanted]
    found = found or [each for each in projects if each.name.casefold() == wanted]
    if len(found) > 1:
        raise InputError(f"Several projects are named “{name}”. Choose from: {', '.join(each.slug for each in found)}.")
    return found[0] if found else None
