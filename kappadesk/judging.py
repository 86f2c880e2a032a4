"""A judge that runs in the user's own process: on one answer, awaited, or on many."""

import asyncio
import hashlib
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self

from tqdm import tqdm

from kappadesk.errors import InputError
from kappadesk.evaluators.base import Case, Judgement
from kappadesk.formats.cases import case_from, cases_from
from kappadesk.formats.judge_file import JudgeFile, human_score_of
from kappadesk.formats.memory import plain_rows
from kappadesk.functions.calling import call_each, describe
from kappadesk.llm.errors import FatalError
from kappadesk.rubrics.scale import Scale

if TYPE_CHECKING:
    from pandas import DataFrame

Grade = Callable[[Case], Judgement]
Texts = Sequence[str | Mapping[str, Any]]


class Judge:
    """Made by `load_judge`. Threads may share it.

    An answer that gets no usable reply has a failed judgement. What would fail every answer, such as a wrong key, is
    an InputError.
    """

    def __init__(
        self, file: JudgeFile, scale: Scale, grade: Grade, close: Callable[[], None], concurrency: int
    ) -> None:
        self.name, self.criterion, self.scale, self.concurrency = file.name, file.criterion, scale, concurrency
        definition = file.model_dump_json(exclude={"measured", "human_scores", "tuned_on"})
        self.fingerprint = hashlib.sha256(definition.encode()).hexdigest()[:32]  # of all that decides its verdicts
        self._human_scores, self._grade, self._close = file.human_scores, grade, close
        self._threads = ThreadPoolExecutor(concurrency, "judge")

    def __call__(
        self,
        question: str,
        answer: str,
        *,
        references: Sequence[str] = (),
        contexts: Texts = (),
        passages: Texts = (),
        history: Texts = (),
        meta: Mapping[str, Any] | None = None,
    ) -> Judgement:
        lists = {"references": references, "contexts": contexts, "passages": passages, "history": history}
        case = case_from({"question": question, "answer": answer, "meta": meta, **lists}, self.name)
        try:
            return self._judgement(self._grade(case))
        except FatalError as error:
            raise InputError(str(error)) from None

    async def acall(self, question: str, answer: str, **others: Any) -> Judgement:
        """The same, without blocking the event loop. At most `concurrency` run at once."""
        return await asyncio.wrap_future(self._threads.submit(self, question, answer, **others))

    def batch(
        self, rows: "DataFrame | Iterable[Mapping[str, Any]]", *, progress: bool | Callable[[int, int], None] = True
    ) -> list[Judgement]:
        """A judgement for each native row, in order. `progress` is a bar, or gets the number done and the total.

        Every row is read before any is paid for. If the server stops serving, what it judged is kept and the rest fail.
        """
        cases = cases_from(plain_rows(rows))
        found: dict[int, Judgement] = {}
        causes: list[str] = []

        def attempt(place: int) -> Judgement:
            try:
                if not causes:
                    return self._grade(cases[place])
            except FatalError as error:
                causes.append(str(error))
            except Exception as error:  # one strange answer must not lose the others
                return Judgement("failed", reason=f"The judge raised {describe(error)}")
            return Judgement("failed", reason=causes[0])

        with tqdm(total=len(cases), desc=self.name, unit="answer", disable=progress is not True, delay=0.5) as bar:
            for place, judgement in call_each(attempt, range(len(cases)), self.concurrency):
                found[place] = self._judgement(judgement)
                bar.update()
                if callable(progress):
                    progress(len(found), len(cases))
        if causes and not any(each.status == "scored" for each in found.values()):
            raise InputError(causes[0])
        if causes:
            warnings.warn(f"“{self.name}” stopped, and the remaining rows have failed. {causes[0]}", stacklevel=2)
        return [found[place] for place in range(len(cases))]

    def close(self) -> None:
        """Closes its connections, as the program's end also does."""
        self._threads.shutdown(wait=False, cancel_futures=True)
        self._close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Judge “{self.name}” of “{self.criterion}”>"

    def _judgement(self, judgement: Judgement) -> Judgement:
        return replace(judgement, human_score=human_score_of(self._human_scores, judgement, self.scale))
