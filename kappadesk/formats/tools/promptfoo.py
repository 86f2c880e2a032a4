"""promptfoo's output file: a result for each test, prompt and provider."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from kappadesk.formats import cells
from kappadesk.formats.containers.base import Entry
from kappadesk.formats.tools.base import Cells, Format, scored
from kappadesk.formats.tools.chats import asked, named
from kappadesk.text.language import gettext as _

SYSTEM_ERROR = 2  # its `failureReason`
WITH_REFERENCE = ("factuality", "model-graded-factuality")  # assertions whose value is a gold answer
VARIABLE = re.compile(r"\{\{\s*(\w+)\s*\}\}")


class Promptfoo(Format):
    key = "promptfoo"
    title = "promptfoo"

    def prepare(self, sample: Sequence[Entry]) -> None:
        results = (sample[0].envelope or {}).get("results") if sample else None
        listed = results.get("prompts") if type(results) is dict else None
        prompts = listed if type(listed) is list else [entry.cells.get("prompt") for entry in sample]
        self.prompts = list(dict.fromkeys(cells.text(each.get("label")) for each in prompts if type(each) is dict))

        # Of a metric from 1 to 5, the scores of 1 must go with the others.
        scores = (pair for entry in sample if not self.options.scale for pair in _scores(entry.cells).items())
        self.off_scale = {judge for judge, score in scores if not cells.fits(cells.share, score)}

    @classmethod
    def recognises(cls, entry: Entry) -> bool:
        row = entry.cells
        return type(row.get("prompt")) is dict and "provider" in row and bool({"vars", "testCase"} & row.keys())

    def rows(self, entry: Entry) -> Iterable[Cells]:
        result = entry.cells
        test, response = result.get("testCase") or {}, result.get("response") or {}
        variables = result.get("vars") or test.get("vars") or {}
        row = self._question(variables, result["prompt"]) | {"metadata": test.get("metadata")}
        checks = (result.get("gradingResult") or {}).get("componentResults") or []
        row["references"] = named(variables, "references") or _references(test, variables)
        if result.get("failureReason") == SYSTEM_ERROR or response.get("error") or response.get("output") is None:
            self.warn(entry.where, _("the provider failed, and its error was not kept as an answer"))
            yield row
            return
        row |= {"system": self._system(result), "model": result["provider"]["id"], "answer": response["output"]}
        row |= {
            "contexts": named(variables, "contexts") or _contexts(checks),
            "latency_ms": None if response.get("cached") else result.get("latencyMs"),
        }
        yield row | self._grading(result, entry.where)

    def _question(self, variables: Cells, prompt: Cells) -> Cells:
        """Every prompt must give a test the same question, so that they are compared on it."""
        if question := named(variables, "question"):
            return asked(question)
        if len(self.prompts) > 1 and variables:
            return {"question": "\n".join(f"{name}: {cells.text(value)}" for name, value in sorted(variables.items()))}
        return asked(cells.decoded(prompt["raw"]))

    def _system(self, result: Cells) -> str:
        provider, label = result["provider"].get("label") or result["provider"]["id"], result["prompt"].get("label")
        if label not in self.prompts:
            self.prompts.append(label)
        if len(self.prompts) == 1:
            return provider
        short = label and len(label) <= 40 and "{{" not in label
        return f"{provider} / {label if short else f'prompt {self.prompts.index(label) + 1}'}"

    def _grading(self, result: Cells, where: str) -> Cells:
        grading = result.get("gradingResult") or {}
        checks = grading.get("componentResults") or []
        by_hand = [check for check in checks if (check.get("assertion") or {}).get("type") == "human"]
        scores = {f"promptfoo-{name}": (score, "") for name, score in (result.get("namedScores") or {}).items()}
        # A person's rating overwrites the overall score, and a test without assertions always passes.
        if grading and not by_hand and grading.get("reason") != "No assertions":
            scores["promptfoo"] = grading.get("score"), cells.text(grading.get("reason"))
        # A grader's error is recorded as a score of 0, which also lowers its metric and the overall score.
        for check in (grading, *checks):
            if (check.get("metadata") or {}).get("graderError"):
                metric = (check.get("assertion") or {}).get("metric")
                for judge in {"promptfoo", f"promptfoo-{metric}"} & scores.keys():
                    scores[judge] = None, cells.text(check.get("reason"))
        verdicts = []
        for judge, (score, reason) in scores.items():
            if judge in self.off_scale:
                message = _(
                    "the scores of %(judge)s are not all between 0 and 1, and were left out for want of a scale"
                )
                self.warn(where, message % {"judge": judge})
            else:
                verdicts.append(scored(judge, score, reason=reason))
        labels = [
            {"annotator": "promptfoo-user", "value": "pass" if check["pass"] else "fail", "note": check.get("comment")}
            | {"blind": len(checks) == len(by_hand)}
            for check in by_hand
        ]
        return {"verdicts": verdicts} | ({"rating (labels)": labels} if labels else {})


def _scores(result: Cells) -> Cells:
    metrics = result["namedScores"] if type(result.get("namedScores")) is dict else {}
    return {f"promptfoo-{name}": score for name, score in metrics.items()} | {"promptfoo": result.get("score")}


def _references(test: Cells, variables: Cells) -> list[str]:
    """A value that is a file, or a template with more than plain variables, is not known here."""
    values = [
        cells.text(check.get("value")) for check in test.get("assert") or [] if check.get("type") in WITH_REFERENCE
    ]
    filled = [VARIABLE.sub(lambda found: cells.text(variables.get(found[1], found[0])), value) for value in values]
    return [value for value in filled if "{{" not in value and not value.startswith("file://")]


def _contexts(checks: list[Cells]) -> Any:
    """What an assertion's `contextTransform` took from the response."""
    return next(filter(None, ((check.get("metadata") or {}).get("context") for check in checks)), None)
