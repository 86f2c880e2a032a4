from kappadesk.evaluators.base import Case, Setup
from kappadesk.evaluators.registry import evaluate
from kappadesk.llm.model import RecordingModel
from kappadesk.rubrics.scale import GRADE

CASE = Case("What is the capital of France?", "It is Lyon.", ["Paris"], ["Paris is the capital of France."])
ACCURATE = {"reason": "It agrees.", "verdict": "accurate"}


def grade(client, name="crag", case=CASE):
    return evaluate(name, case, Setup(GRADE), RecordingModel(client))
