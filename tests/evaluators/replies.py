from kappadesk.rubrics.scale import Option, Scale

YES_NO = Scale("acceptable", (Option("No", 0), Option("Yes", 1)))
PASSAGE_RELEVANCE = Scale("relevance", (Option("off", 0), Option("partly", 1), Option("fully", 2)), unit="passage")


def verdict(value, reason="Because."):
    return {"reason": reason, "verdict": value}


def items(*replies):
    return {str(number): reply for number, reply in enumerate(replies, 1)}


def supported(*values):
    return items(*({"reason": "Because.", "supported": value} for value in values))


def results(judgement):
    return [step["result"] for step in judgement.detail["steps"]]
