"""A judge as one JSON file, which another project imports and `load_judge` runs."""

import json
from collections.abc import Sequence
from typing import IO, Annotated, Any, Literal, Self

from pydantic import BaseModel, Field, ValidationError, model_validator

from kappadesk.errors import InputError
from kappadesk.evaluators.base import Judgement
from kappadesk.formats import cells
from kappadesk.rubrics.scale import Scale
from kappadesk.stats.estimate import Estimate, Reason
from kappadesk.text.language import gettext as _

MOST_BYTES = 20_000_000
MOST_EXAMPLES = 30  # each is sent with every call

Number = Annotated[float, Field(ge=-1e9, le=1e9)]


class Regression(BaseModel):
    classes: list[str] = Field(min_length=2)
    intercepts: list[Number]
    weights: dict[str, list[Number]]

    @model_validator(mode="after")
    def one_number_per_class(self) -> Self:
        if any(len(row) != len(self.classes) for row in (self.intercepts, *self.weights.values())):
            raise ValueError("each feature needs one number per class")
        return self


class Threshold(BaseModel):
    value: str
    lowest: float = Field(alias="from", ge=0, le=1)


class Fitted(BaseModel):
    regression: Regression
    thresholds: list[Threshold] | None = Field(None, min_length=1)
    labels: int


class Statement(BaseModel, extra="allow"):
    text: str


class Example(BaseModel):
    question: str
    answer: str
    value: str
    reason: str = ""
    part: str = ""
    references: list[str] = []
    contexts: list[str] = []
    history: list[dict[str, str]] = []
    meta: dict[str, Any] = {}
    statements: list[Statement] | None = None


class HumanScore(BaseModel):
    """People's mean score of the sampled answers that got a value, or a score from `lowest` up to the next entry's."""

    value: str = ""
    lowest: float | None = Field(default=None, alias="from")
    score: Estimate


class Requests(BaseModel):
    """What the endpoint added to each request, and what its server was found to accept."""

    capabilities: dict[str, str | bool] = {}
    extra_body: dict[str, Any] = {}
    withheld: list[str] = []  # the fields of the extra body that hold text, which may be a secret


class JudgeFile(BaseModel):
    kappadesk_judge: Literal[1, 2]  # 2 has members, which a reader of 1 would leave out
    name: str
    evaluator: str
    revision: int = Field(1, ge=1)  # of the evaluator's rules, when it was made
    criterion: str
    unit: str
    values: list[str]
    model: str = ""
    prompt: str = ""
    settings: dict[str, str | bool | int | float] = {}
    examples: list[Example] = Field(default=[], max_length=MOST_EXAMPLES)
    fitted: Fitted | None = None
    tuned: bool = False
    tuned_on: dict[str, str] = {}  # from a question's digest to that of its text, as ids differ between projects
    measured: dict[str, Any] = {}  # for the reader: it is never taken as evidence
    # Release 0.1.0 wrote none of these.
    rubric: dict[str, Any] | None = None  # the criterion, as it was worded for this version
    guidelines: str = ""
    requests: Requests = Requests()
    human_scores: list[HumanScore] = []
    members: list["JudgeFile"] = []

    @property
    def fitted_values(self) -> dict[str, Any]:
        return self.fitted.model_dump(by_alias=True, exclude_none=True) if self.fitted else {}

    @property
    def example_values(self) -> list[dict[str, Any]]:
        return [example.model_dump(exclude_defaults=True) for example in self.examples]


def read_judge(file: IO[bytes]) -> JudgeFile:
    content = file.read(MOST_BYTES + 1)
    if len(content) > MOST_BYTES:
        raise InputError(_("A judge's file has at most %(most)s MB.") % {"most": MOST_BYTES // 1_000_000})
    try:
        data = cells.storable(json.loads(content))
    except (ValueError, RecursionError):
        data = None
    if not isinstance(data, dict) or "kappadesk_judge" not in data:
        raise InputError(_("This is not a judge's file. One is made with “Export” on a judge's workbench."))
    try:
        return JudgeFile.model_validate(data)
    except ValidationError as error:
        first = error.errors()[0]
        where = {"field": ".".join(map(str, first["loc"])), "problem": first["msg"]}
        raise InputError(_("The judge's file is damaged at “%(field)s”: %(problem)s.") % where) from None


def human_score_of(scores: Sequence[HumanScore], judgement: Judgement, scale: Scale) -> Estimate:
    """The entry for this verdict: that of its value, of its merged class, or of the band that its score is in."""
    if judgement.status != "scored":
        return Estimate.unknown(Reason.NOT_APPLICABLE)
    by_value = {each.value: each.score for each in scores if each.value}
    score = -1 if judgement.score is None else judgement.score
    bands = [each.score for each in scores if each.lowest is not None and each.lowest <= score]
    found = by_value.get(judgement.value) or by_value.get(scale.merge(judgement.value))
    return found or (bands[-1] if bands else Estimate.unknown(Reason.NO_LABELS))
