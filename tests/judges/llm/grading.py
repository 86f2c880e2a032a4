from annotate.scale import GRADE
from judges.evaluators.base import Case, Setup
from judges.evaluators.registry import evaluate
from judges.llm.model import RecordingModel

CASE = Case("What is the capital of France?", "It is Lyon.", ["Paris"], ["Paris is the capital of France."])
ACCURATE = {"reason": "It agrees.", "verdict": "accurate"}


def grade(client, name="crag", case=CASE):
    return evaluate(name, case, Setup(GRADE), RecordingModel(client))
