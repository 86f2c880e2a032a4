"""Answers with marks whose truth is known."""

import numpy as np

from tests.site.data.moving import row

RUBRIC = {"criteria": [{"preset": "made-up"}]}
WORDS = ["opened", "in", "1910", "**bold**", "桥梁", "建于", "🙂", "naïve", "\n\n-", "the", "tower"]


def span(start, end, value="unsupported"):
    return {"start": start, "end": end, "value": value}


def quoted(text, words, value="unsupported"):
    return span(text.index(words), text.index(words) + len(words), value)


def marked_rows(count, raters=("a1", "a2"), judges=("near", "far"), system="v1", seed=0):
    """People and `near` mark about the same words. `far` marks the same answers as the first rater, but elsewhere."""
    rng, rows = np.random.default_rng(seed), []
    for number in range(count):
        text = f"{system} {number} " + " ".join(rng.choice(WORDS, rng.integers(20, 40)))
        start, length, wrong = int(rng.integers(10, 30)), int(rng.integers(10, 25)), rng.random() < 0.4

        def about(start=start, length=length, wrong=wrong):
            shift = int(rng.integers(-2, 3))
            marks = [span(start + shift, start + length), span(start + 4, start + 8, "contradicted")]
            return marks if wrong != (rng.random() < 0.04) else []

        labels = [{"annotator": name, "spans": about()} for name in raters]
        said = {"near": about(), "far": [span(0, 6)] if labels[0]["spans"] else []}
        verdicts = [{"judge": name, "spans": said[name]} for name in judges]
        rows.append(row(f"q{number}", text, system=system, labels=labels, verdicts=verdicts))
    return rows


def characters(rows, spans_of):
    """One 0 or 1 for each character of all the answers, other than white space."""
    return np.array(
        [
            any(each["start"] <= place < each["end"] for each in spans_of(data))
            for data in rows
            for place, character in enumerate(data["answer"])
            if not character.isspace()
        ],
        int,
    )
