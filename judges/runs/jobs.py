"""What the driver needs to know about a kind of run."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from judges.models import Run
from judges.runs.leases import Lease
from kappadesk.llm.model import RecordingModel
from kappadesk.text.storable import storable


class StoppedError(Exception):
    """The run is no longer being worked on here, so the row goes back to wait."""


@dataclass(slots=True)
class Item:
    """The work for one pending row. It runs in a thread that has no database."""

    lease: Lease
    work: Callable[[RecordingModel], Any]
    temperature: float | None = 0
    notes: Mapping[str, Any] = field(default_factory=dict)  # the job's own, for storing the result
    failed_before: bool = False


@dataclass
class Outcome:
    """With neither a result nor a failure, the row goes back to wait. What was paid for it still counts."""

    item: Item
    result: Any = None
    failure: str = ""
    usage: Mapping[str, Any] | None = None  # None where no model was asked
    cost: float | None = None
    latency_ms: float | None = None  # of a user's function

    @property
    def is_final(self) -> bool:
        return self.result is not None or bool(self.failure)


class Job(Protocol):
    chat_model: str
    embedding: Mapping[str, Any]  # the settings that name an embedding model, if it has one
    batch_size: int  # rows worked in one go, where there is no endpoint

    def plan_some(self, run: Run) -> None:
        """Writes more pending rows, and moves the run's cursor and counts."""

    def must_wait(self) -> bool: ...

    def items(self, leases: Sequence[Lease]) -> list[Item]: ...

    def store(self, outcomes: Sequence[Outcome]) -> int:
        """Ends the rows, whose leases are still held, and returns how many failed."""


def storable_json(value: Any) -> Any:
    """A model can write NUL into its JSON, and one such reply must not stop the run."""
    if value is None:
        return None
    if isinstance(value, str):
        return storable(value)
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, dict):
        return {storable_json(key): storable_json(each) for key, each in value.items()}
    return [storable_json(each) for each in value] if isinstance(value, list | tuple) else value
