"""What tuning gains, and how often it misleads: python -m tests.benchmarks.tuning nq301|shuffled|accept|model"""

import argparse
import os
import tempfile
import time
from collections import Counter
from pathlib import Path

from tests.benchmarks.results import add_write_option, header, row, section

SEALED_TEST = header("Project", "Version", "Sealed kappa", "Baseline", "Difference", "Result")
NQ301 = Path(__file__).resolve().parents[3] / "shared" / "data" / "nq301"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["nq301", "shuffled", "accept", "model"])
    parser.add_argument("--seeds", type=int, default=40)
    parser.add_argument("--from", dest="folder", type=Path, default=NQ301)
    parser.add_argument("--base-url")
    parser.add_argument("--model", default="smol")
    parser.add_argument("--questions", type=int, default=60)
    parser.add_argument("--budget", type=int, default=150)
    add_write_option(parser)
    args = parser.parse_args()
    if args.what == "model" and not args.base_url:
        parser.error("model needs --base-url")
    with tempfile.TemporaryDirectory() as home:
        os.environ.pop("DATABASE_URL", None)
        os.environ.update(KAPPADESK_HOME=home, DJANGO_SETTINGS_MODULE="kappadesk.settings")
        import django

        django.setup()
        from annotate.db.schema import prepare_database

        prepare_database()
        {"nq301": on_nq301, "shuffled": shuffled, "accept": accept, "model": real_model}[args.what](args)


def sealed_row(project, version, test):
    gain = test.difference
    difference = "unknown" if gain.value is None else f"{gain.value:+.2f} ({gain.low:+.2f} to {gain.high:+.2f})"
    own, other = ("unknown" if each.value is None else f"{each.value:.2f}" for each in (test.version, test.baseline))
    return row(f"`{project.slug}`", version, own, f"`{test.against}`, {other}", difference, test.outcome)


def on_nq301(args):
    from judges.runs.driver import run_version
    from judges.tuning import accepting, jobs, sealed
    from judges.versions.editing import save_judge
    from kappadesk.site.demos.loading import load_nq301
    from tests.judges.tuning.worlds import align, take_test

    with section("tuning-nq301", args.write) as show:
        show(SEALED_TEST)
        accepted = []
        for project in load_nq301(args.folder):
            for name, members in (("learned", []), ("stacked", ["gpt-4"])):
                title = "`learned` reading GPT-4" if members else "`learned`, no model"
                version = save_judge(project, "learned", name=name, settings={"members": members})
                run_version(version)
                show(sealed_row(project, title, take_test(version)))
                for limit in (0.05, 0.1, 0.2):
                    said = accepting.sentences(accepting.assess(version, limit))[0]
                    accepted.append(row(f"`{project.slug}`", title, f"{limit:.0%}", said))
            made = jobs.made_by(align(project.judges.get(name="token-f1").current))
            show(sealed_row(project, "`token-f1` with thresholds", sealed.tests_of(made)[0]))
        show("", header("Project", "Version", "Tolerated rate", "Auto-accept"), *accepted)


def shuffled_outcomes(seed, server, questions=120):
    """For each method, what its sealed test says when the labels have nothing to do with the answers."""
    from annotate.projects.lifecycle import create_project
    from judges.runs.driver import run_version
    from judges.tuning import jobs, sealed
    from judges.versions.editing import save_judge
    from judges.versions.endpoints import endpoint_at
    from tests.judges.tuning.worlds import align, fill, rows, take_test

    def outcome(job):
        assert job.state == "finished", job.cause
        made = jobs.made_by(job)
        return sealed.tests_of(made)[0].outcome if made else "unchanged"

    project = fill(create_project(f"shuffled-{seed}", seed=str(seed)), rows(questions, shuffled_by=seed))
    run_version(save_judge(project, "contains"))
    crag = save_judge(project, "crag", endpoint=endpoint_at(server.url), model="fickle")
    return {
        "learned": take_test(save_judge(project, "learned")).outcome,
        "thresholds": outcome(align(save_judge(project, "token-f1"))),
        "examples": outcome(align(crag, ["examples"], 2 * questions)),
        "prompt": outcome(align(crag, ["prompt"], 2 * questions)),
    }


def shuffled(args):
    from judges.tuning import sealed
    from tests.judges.tuning.worlds import fickle
    from tests.model_server import ModelServer

    counts = Counter()
    with ModelServer(fickle) as server:
        for seed in range(args.seeds):
            counts.update(shuffled_outcomes(seed, server).items())
            server.requests.clear()
            print(f"{seed + 1} seeds:", ", ".join(f"{a} {b} {n}" for (a, b), n in sorted(counts.items())), flush=True)
    with section("tuning-shuffled", args.write) as show:
        show(header("Method", "Better", "Worse", "Not shown", "No version made"))
        for method in dict.fromkeys(method for method, _ in counts):
            outcomes = sealed.BETTER, sealed.WORSE, sealed.NOT_SHOWN, "unchanged"
            show(row(f"`{method}`", *(counts[method, outcome] for outcome in outcomes)))


def exceeded_share(runs, labels, limit, risk=0.1):
    """How often the accepted verdicts are truly wrong more often than the limit, and the mean share accepted."""
    import numpy as np

    from kappadesk.stats.auto_accept import auto_accept

    draws, exceeded, accepted = np.random.default_rng(0), 0, 0.0
    for _ in range(runs):
        confidence = draws.uniform(0.5, 1, 2000)
        # Above a threshold t the error rate is 4 × limit × (1 − t), which crosses the limit at 0.75.
        wrong = (draws.random(2000) < np.minimum(8 * limit * (1 - confidence), 1)).astype(float)
        wrong[labels:] = np.nan
        if chosen := auto_accept(confidence, wrong, limit, risk=risk).chosen:
            exceeded += chosen.confidence < 0.75
            accepted += chosen.share
    return exceeded / runs, accepted / runs


def accept(args):
    sizes = 100, 300, 1000
    with section("auto-accept", args.write) as show:
        show(header("Tolerated rate", *(f"{labels:,} labels" for labels in sizes)))
        for limit in (0.05, 0.1):
            found = (exceeded_share(1000, labels, limit) for labels in sizes)
            show(row(f"{limit:.0%}", *(f"{exceeded:.1%}; {share:.0%}" for exceeded, share in found)))


def real_model(args):
    from annotate.projects.lifecycle import create_project
    from judges.tuning import jobs, sealed, workbench
    from judges.versions.editing import save_judge
    from judges.versions.endpoints import save_endpoint
    from kappadesk.site.demos import nq301
    from tests.judges.tuning.worlds import fill, take_test

    found = [row for row in nq301.rows(args.folder) if "zero" in row["system"].lower() and row.get("labels")]
    found = [{key: value for key, value in row.items() if key != "verdicts"} for row in found[: args.questions]]
    project = fill(create_project("model", seed="demo"), found)
    endpoint = save_endpoint(None, None, name="real", base_url=args.base_url, concurrency=1, timeout_seconds=400)
    version = save_judge(project, "crag", endpoint=endpoint, model=args.model)
    started, seen = time.monotonic(), set()

    def watch(now):
        if now.done not in seen:
            seen.add(now.done)
            print(f"{now.done} calls after {time.monotonic() - started:.0f} s", flush=True)

    job = jobs.start_alignment(version, ["examples", "prompt"], args.budget, here=True)
    jobs.work(job, watch=watch)
    print(found[0]["system"], len(found), job.state, job.cause, job.options, f"{job.done} calls", flush=True)
    with section("tuning-model", args.write) as show:
        if made := jobs.made_by(job):
            print(*(sign + line for sign, line in workbench.differences(made)), sep="\n", flush=True)
            test = next(iter(sealed.tests_of(made)), None) or take_test(made)
            show(SEALED_TEST, sealed_row(project, "`crag`, aligned", test))
        else:
            show(f"Alignment made no new version in {job.done} calls. {job.cause}".strip())


if __name__ == "__main__":
    main()
