"""A full report on 100,000 answers, against scikit-learn's bootstrap of one kappa on as many pairs.

python -m tests.benchmarks.report_speed [--home DIR]

With --against CHECKOUT --nq301 DIR it measures the report's page instead, beside an earlier release.
"""

import argparse
import json
import random
import tempfile
import time
from pathlib import Path

from tests.benchmarks import report_visits, results
from tests.installation import Installation

QUESTIONS, SYSTEMS, RATERS = 20_000, 5, 3
LABELLED, LABELLED_TWICE = 800, 200  # questions, which makes 5,000 labels
GRADES = ("perfect", "acceptable", "missing", "incorrect")
VERDICTS = dict(zip(GRADES, ("accurate", "accurate", "missing", "incorrect"), strict=True))
SLICES = {"domain": 5, "question_type": 8, "dynamism": 4, "popularity": 3}
DRAWS = 1000


def rows():
    draw = random.Random(1)

    def seen(grade, slips):
        return draw.choice(GRADES) if draw.random() < slips else grade

    for number in range(QUESTIONS):
        meta = {field: f"{field}-{draw.randrange(values)}" for field, values in SLICES.items()}
        for system in range(SYSTEMS):
            (grade,) = draw.choices(GRADES, (40 + 5 * system, 15, 15, 30 - 5 * system))
            row = {"id": f"q{number}", "question": f"Question {number}?", "meta": meta, "system": f"system-{system}"}
            row |= {"answer": f"Answer {system}." + " More." * draw.randrange(40), "latency_ms": draw.randrange(2000)}
            row["verdicts"] = [
                {"judge": "careful", "value": VERDICTS[seen(grade, 0.15)], "confidence": draw.uniform(0.5, 1)},
                {"judge": "quick", "value": VERDICTS[seen(grade, 0.35)]},
                {"judge": "overlap", "score": draw.betavariate(5 - GRADES.index(grade), 2)},
            ]
            if number < LABELLED:
                raters = draw.sample(range(RATERS), 2 if number < LABELLED_TWICE else 1)
                row["labels"] = [{"annotator": f"rater-{rater}", "value": seen(grade, 0.1)} for rater in raters]
                row["sampled"] = True
            yield row


def seconds_for_report(installation, folder):
    """The whole command: start-up, loading, every figure and the HTML file."""
    started = time.perf_counter()
    installation.run("report", "speed", "-o", folder / "report.html")
    return time.perf_counter() - started


def seconds_for_scikit_learn():
    import numpy as np
    from sklearn.metrics import cohen_kappa_score

    draw, size = np.random.default_rng(1), QUESTIONS * SYSTEMS
    people = draw.integers(3, size=size)
    judge = np.where(draw.random(size) < 0.8, people, draw.integers(3, size=size))
    started = time.perf_counter()
    for _ in range(DRAWS):
        picked = draw.integers(size, size=size)
        cohen_kappa_score(people[picked], judge[picked])
    return time.perf_counter() - started


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--home", type=Path, help="keeps the imported project here, for the next run")
    parser.add_argument("--against", type=Path, metavar="CHECKOUT", help="an earlier release, to compare visits with")
    parser.add_argument("--nq301", type=Path, metavar="DIR", help="the folder of NQ301's files")
    parser.add_argument("--scale", type=float, default=1, help="a share of the questions, to try --against quickly")
    results.add_write_option(parser)
    args = parser.parse_args()
    if args.against:
        if not args.nq301:
            parser.error("--against needs --nq301")
        report_visits.compare(args.against.resolve(), args.nq301, args.scale, args.write)
        return
    home = args.home
    with tempfile.TemporaryDirectory() as name, Installation(home or Path(name) / "home", sqlite=True) as installation:
        folder = Path(name)
        if installation.run("report", "speed", "--format", "json", status=None).returncode:
            (folder / "rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows()))
            installation.run("import", "speed", folder / "rows.jsonl")
        data = json.loads(installation.run("report", "speed", "--format", "json").stdout)
        assert (data["method"]["answers"], data["method"]["labels_used"], len(data["slices"])) == (100_000, 5000, 4)
        assert all(len(system["corrected_by"]) == 3 for system in data["systems"])
        ours = sorted(seconds_for_report(installation, folder) for _ in range(3))[1]
    theirs = seconds_for_scikit_learn()
    with results.section("report-speed", args.write) as show:
        show(results.header("Work", "Seconds"), results.row("`kappadesk report`, median of 3", f"{ours:.1f}"))
        show(results.row(f"scikit-learn, {DRAWS:,} draws of one kappa", f"{theirs:.1f}"))
        show("", f"The ratio is {ours / theirs:.2f}. The target is under 0.5.")


if __name__ == "__main__":
    main()
