"""One project on a server."""

import json
import re
import time
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from kappadesk.calibration import Calibration, Data, require_pandas
from kappadesk.client.connection import Connection, given
from kappadesk.client.importing import import_data
from kappadesk.client.results import ImportResult, RunResult, parsed
from kappadesk.client.runs import RemoteRun
from kappadesk.errors import InputError
from kappadesk.evaluators.results import read_bounds
from kappadesk.formats.memory import spelled
from kappadesk.functions.calling import USUAL_CONCURRENCY, USUAL_TIMEOUT
from kappadesk.functions.exchange import write_judgement, write_reply
from kappadesk.functions.roles import FunctionJudge, FunctionSystem
from kappadesk.report.decisions import GateResult
from kappadesk.report.gate import Checks
from kappadesk.report.values import Report
from kappadesk.rubrics.scale import Scale

if TYPE_CHECKING:
    from pandas import DataFrame


class Project:
    """From `Client.project`. Each call returns when its work is done."""

    def __init__(self, connection: Connection, slug: str, name: str) -> None:
        self.slug, self.name = slug, name
        self._connection, self._here = connection, f"projects/{quote(slug, safe='')}/"

    def __repr__(self) -> str:
        return f"<Project {self.slug} at {self._connection.url}>"

    def add(
        self,
        data: Data,
        *,
        system: str = "",
        random_sample: bool = False,
        skip_invalid: bool = False,
        columns: Mapping[str, str] | Iterable[tuple[str, str]] = (),
        values: Mapping[Any, Any] | None = None,
        **options: Any,
    ) -> ImportResult:
        """Imports rows, a DataFrame or files: all of it or nothing. What the import warns of is a `UserWarning`.

        `columns` maps fields to headers, and `values` your labels to the rubric's. `options` are the other fields of
        an upload in the API, such as `annotator` and `sheet`.
        """
        pairs = columns.items() if isinstance(columns, Mapping) else columns
        options |= {"system": system, "random_sample": random_sample, "skip_invalid": skip_invalid}
        options["columns"] = [f"{field}={header}" for field, header in pairs]
        options["values"] = [f"{spelled(theirs)}={spelled(ours)}" for theirs, ours in (values or {}).items()]
        result = import_data(self._connection, self._here, data, options)
        for message in result.notices:
            warnings.warn(message, stacklevel=2)
        return result

    def answer(
        self,
        function: Callable[..., Any],
        *,
        system: str,
        concurrency: int = USUAL_CONCURRENCY,
        timeout: float = USUAL_TIMEOUT,
        progress: bool = True,
    ) -> RunResult:
        """Calls the function, in this process, on each question that the system has not answered."""
        if not callable(function):
            raise InputError("Give the function itself, and not its name.")
        asked = FunctionSystem(function, timeout=timeout)
        body = {"system": system, "function": asked.name, "fingerprint": asked.fingerprint, "concurrency": concurrency}
        run = self._start("functions/answer/", body, progress)
        return _warned(run.work(lambda row: write_reply(asked(row)), concurrency, asked.arguments))

    def judge(
        self,
        judge: Callable[..., Any] | str,
        *,
        name: str = "",
        criterion: str = "",
        labelled: bool = False,
        concurrency: int | None = None,
        scale: tuple[float, float] | str | None = None,
        timeout: float | None = None,
        endpoint: str | None = None,
        model: str | None = None,
        spending_cap: float | None = None,
        progress: bool = True,
    ) -> RunResult:
        """Judges the answers, or the `labelled` ones, that have no verdict from this version, or a failed one.

        A function, or a judge from `load_judge`, is called in this process. `scale` gives its worst and best number,
        and `timeout` the seconds for one call. Text names a stored judge or an evaluator, which the server runs with
        its `endpoint` and `model`, up to `spending_cap`.
        """
        run = {"scope": "labelled" if labelled else "all", "concurrency": concurrency}
        if isinstance(judge, str):
            _refuse("a function", scale=scale, timeout=timeout)
            stored = self._stored_judge(judge, name or judge, criterion, given({"endpoint": endpoint, "model": model}))
            return _warned(self._start("runs/", run | stored | {"spending_cap": spending_cap}, progress).watch())
        _refuse("a judge that the server runs", endpoint=endpoint, model=model, spending_cap=spending_cap)
        function = FunctionJudge(
            judge, bounds=read_bounds(scale), timeout=USUAL_TIMEOUT if timeout is None else timeout
        )
        run["concurrency"] = concurrency = USUAL_CONCURRENCY if concurrency is None else concurrency
        criterion = criterion or getattr(judge, "criterion", "")  # one from `load_judge` has its own
        body = run | function.settings | {"name": name or _name_of(judge), "criterion": criterion}
        started = self._start("functions/judge/", body, progress)
        rubric = parsed(Scale, started.run["criterion"])

        def work(row: dict[str, Any]) -> dict[str, Any]:
            began = time.perf_counter()
            return write_judgement(function(row, rubric)) | {"latency_ms": (time.perf_counter() - began) * 1000}

        return _warned(started.work(work, concurrency, function.arguments))

    def report(
        self,
        *,
        criterion: str = "",
        judges: Sequence[str] | None = None,
        slices: Sequence[str] | None = None,
        target: str | None = None,
    ) -> Calibration:
        """The report as it stands now. By default it has all judges and a few slices."""
        query = {"criterion": criterion, "judges": _names(judges), "slices": _names(slices), "target": target}
        return Calibration(parsed(Report, self._connection.get(f"{self._here}report/", **query)))

    def to_pandas(self, *, split: str | None = None) -> "DataFrame":
        """A row for each answer of a system, with a column for each slice, annotator and judge. It is an export."""
        pandas = require_pandas()
        content = self._connection.download(f"{self._here}export/", analysis=True, split=split)
        return pandas.DataFrame([json.loads(line) for line in content.splitlines()])

    def gate(
        self,
        *,
        system: str | None = None,
        min_score: float | None = None,
        not_worse_than: str | None = None,
        margin: float | None = None,
        answered_only: bool = False,
        judge: str | None = None,
        min_kappa: float | None = None,
        sampled_only: bool = False,
        forecast: bool = False,
        sequential: bool = False,
        criterion: str = "",
        target: str | None = None,
        against: str | None = None,
        min_win_rate: float | None = None,
    ) -> GateResult:
        """Decides as `kappadesk gate` does. Too little evidence is `undecided`, which has not passed."""
        try:
            flags = answered_only, sampled_only, forecast, sequential
            checks = Checks(judge, min_kappa, system, min_score, not_worse_than, margin, *flags, against, min_win_rate)
        except InputError as error:
            raise InputError(re.sub(r"--([\w-]+)", lambda flag: f"`{flag[1].replace('-', '_')}`", str(error))) from None
        asked = {name: value for name, value in vars(checks).items() if value is not False}
        found = self._connection.get(f"{self._here}gate/", **asked, criterion=criterion, target=target)
        return parsed(GateResult, found)

    def _stored_judge(self, wanted: str, name: str, criterion: str, config: dict[str, str]) -> dict[str, Any]:
        """Its name and version. It is first made from the evaluator if it is new, or changed to this config."""
        judges = f"{self._here}judges/"

        def find() -> Any:
            return next((each for each in self._connection.pages(judges) if each["name"] == name.strip()), None)

        if (found := find()) is None:
            if name == wanted and wanted not in (each["name"] for each in self._connection.pages("evaluators/")):
                return {"judge": name}  # the server's refusal lists the judges that there are
            new = config | {"evaluator": wanted, "name": name, "criterion": criterion}
            return {"judge": self._connection.post(judges, new, done=find)["name"]}
        if wanted not in (name, found["evaluator"]) or criterion not in ("", found["criterion"]):
            raise InputError(f"There is already another judge “{name}”. Choose a new name.")
        version = self._connection.post(f"{judges}{found['id']}/versions/", config)["number"] if config else None
        return {"judge": name, "version": version}

    def _start(self, route: str, body: dict[str, Any], progress: bool) -> RemoteRun:
        """The server carries on an open run. One that it runs itself may have ended before a second try."""
        runs = f"{self._here}runs/"
        last = max((each["id"] for each in self._connection.get(runs, limit=1)["results"]), default=0)

        def begun() -> Any:
            newer = (each for each in self._connection.get(runs, kind="judge")["results"] if each["id"] > last)
            return next((each for each in newer if each["of"]["judge"] == body.get("judge")), None)

        run = self._connection.post(self._here + route, body, done=begun)
        return RemoteRun(self._connection, self._here, run, progress)


def _warned(result: RunResult) -> RunResult:
    if result.failed:
        commonest = f" The commonest reason: {result.failures[0].reason}" if result.failures else ""
        message = f"{result.name}: {result.failed:,} of {result.done:,} failed, and the same call tries them again."
        warnings.warn(message + commonest, stacklevel=3)
    if result.warning:
        warnings.warn(f"{result.name}: {result.warning}", stacklevel=3)
    return result


def _refuse(meant_for: str, **arguments: Any) -> None:
    for name in given(arguments):
        raise InputError(f"`{name}` is only for {meant_for}.")


def _name_of(judge: Any) -> str:
    name = getattr(judge, "__name__", None) or getattr(judge, "name", None)
    if not isinstance(name, str) or name == "<lambda>":
        raise InputError("This judge has no name of its own. Give it one, with name=.")
    return name


def _names(names: Sequence[str] | None) -> list[str] | None:
    """The API reads one empty name as none."""
    return None if names is None else [names] if isinstance(names, str) else list(names) or [""]
