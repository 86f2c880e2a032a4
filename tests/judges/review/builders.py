from annotate.projects.rubric import save_criteria
from annotate.queues import planning
from kappadesk.rubrics.presets import PRESETS
from tests.factories import add_answer, add_label


def dispute(answer, first="perfect", second="incorrect", **fields):
    add_label(answer, "rater-1", first, **fields)
    add_label(answer, "rater-2", second, **fields)
    return answer


def labelled(project, key, value, **fields):
    answer = add_answer(project, key, f"Answer {key}", **{"sealed": False, **fields})
    add_label(answer, "rater-1", value)
    return answer


def cited_answer(project):
    """Two statements; the second cites a passage that the answer was not given."""
    save_criteria(project, PRESETS["citations"])
    answer = add_answer(project, "cited", "Ice floats [1]. Lead sinks [4].", contexts=["Ice is less dense than water."])
    planning.recount(project)
    return answer
