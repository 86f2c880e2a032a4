"""A team's ordinary weeks, each with a truth that is known, from imported rows to the report and the gate.

A situation takes a generator and returns what it saw. The tests run each a few times, and the benchmark many times.
"""

from dataclasses import dataclass, field
from functools import partial

import numpy as np
from sklearn.metrics import cohen_kappa_score

from annotate.models import User
from judges.models import Attempt, Verdict
from judges.review.corrections import correct_reference
from judges.tuning.accepting import assess
from kappadesk.report.formats import as_data
from kappadesk.report.sections.trust import best_first
from kappadesk.rubrics.presets import PRESETS
from kappadesk.rubrics.scale import Option, Scale
from kappadesk.stats.comparisons import among_many
from tests.weeks.projects import build_report, load, new_project, passes

LABEL, VERDICT = {1: "perfect", 0: "missing", -1: "incorrect"}, {1: "accurate", 0: "missing", -1: "incorrect"}
JUST_ABOVE = 0.005  # a limit this far above the truth must not be passed


@dataclass
class Seen:
    report: object
    figures: dict = field(default_factory=dict)  # name: (estimate, truth)
    false: dict = field(default_factory=dict)  # claims that are untrue if they are made
    true: dict = field(default_factory=dict)  # what should be said

    @property
    def opening(self):
        return " ".join(each["text"] for each in as_data(self.report)["summary"])

    def saying(self, **phrases):
        opening = self.opening
        self.true |= {f"says {name}": phrase in opening for name, phrase in phrases.items()}
        return self


def grades(rng, size, mean):
    return np.where(rng.random(size) < (1 + np.asarray(mean)) / 2, 1, -1)


def flipped(rng, scores, rate):
    return np.where(rng.random(len(scores)) < rate, -scores, scores)


def drawn(rng, size, n):
    return rng.permutation(size) < n


def row(n, system, answer="", *, verdict=None, judge="j", **labels):
    """Each label is a rater's name and a score, or None for no label."""
    return {
        "id": f"q{n}",
        "question": f"Question {n}?",
        "references": ["So."],
        "system": system,
        "answer": answer or f"{system} {n}",
        "labels": [{"annotator": who, "value": LABEL[score]} for who, score in labels.items() if score is not None],
        "verdicts": [] if verdict is None else [{"judge": judge, "value": VERDICT[verdict]}],
    }


def rows(system, scores, labelled=None, verdicts=None, start=0, rater="a1"):
    return [
        row(
            start + n,
            system,
            verdict=None if verdicts is None else verdicts[n],
            **{rater: score if labelled is None or labelled[n] else None},
        )
        for n, score in enumerate(scores)
    ]


def scored(project, name, truth, **figures):
    report = build_report(project, slices=[])
    system = next(each for each in report.systems if each.name == name)
    figures |= {"score": (system.best, truth), "people only": (system.human, truth)}
    return Seen(report, figures, {"pass": passes(project, system=name, min_score=min(truth + JUST_ABOVE, 1))})


def compared(project, truth):
    """v2 minus v1 is `truth`."""
    report = build_report(project, slices=[])
    (found,) = report.system_differences
    lead = -(found.best.value or 0)
    passed = passes(project, system="v2", not_worse_than="v1", margin=max(-truth - JUST_ABOVE, 0))
    return Seen(
        report,
        {"difference": (found.best.mapped(-1), truth)},
        {"pass": passed, "better": found.real and lead * truth <= 0},
    )


def only_changed_answers_labelled(rng, judged=False):
    project, old, changed = new_project(rng), grades(rng, 400, 0.2), drawn(rng, 400, 100)
    new = np.where(changed, grades(rng, 400, 0.85), old)
    said = flipped(rng, old, 0.15) if judged else None
    load(project, rows("v1", old, drawn(rng, 400, 120), said), random_sample=True)
    said = np.where(changed, flipped(rng, new, 0.15), said) if judged else None
    second = rows("v2", new, drawn(rng, 400, 200) & changed, said)
    load(
        project,
        [each if changed[n] else each | {"answer": f"v1 {n}"} for n, each in enumerate(second)],
        random_sample=True,
    )
    return scored(project, "v2", new.mean())


def worse_questions_added(rng, labels=25, first=100):
    project, old, new = new_project(rng), grades(rng, 250, 0.8), grades(rng, 250, -0.2)
    load(project, rows("v1", old, drawn(rng, 250, first), flipped(rng, old, 0.15)), random_sample=True)
    load(project, rows("v1", new, drawn(rng, 250, labels), flipped(rng, new, 0.15), start=250), random_sample=True)
    seen = scored(project, "v1", np.append(old, new).mean())
    return seen if labels else seen.saying(what_is_missing="added later have no labels yet: 250 of the 500")


def traffic(rng, labels=100):
    """The most asked questions are answered worst."""
    chances = 1 / np.arange(1, 311)
    requests = 1 + rng.multinomial(2000 - 310, chances / chances.sum())
    project, scores = new_project(rng, one_file=True), grades(rng, 310, np.where(np.arange(310) < 30, 0, 0.9))
    once = rows("live", scores, drawn(rng, 310, labels), flipped(rng, scores, 0.1))
    asked = np.repeat(np.arange(310), requests)
    times = np.datetime64("2026-03-02T00:00:00") + rng.permutation(len(asked))
    load(
        project, [once[n] | {"asked_at": f"{time}Z"} for n, time in zip(asked, times, strict=True)], random_sample=True
    )
    seen = scored(project, "live", np.average(scores, weights=requests))
    return seen.saying(unit="2,000 requests were merged into 310")


def repeated_samples(rng):
    project, usual, rare = new_project(rng, one_file=True), grades(rng, 200, 0.85), grades(rng, 200, -0.5)
    labelled = drawn(rng, 200, 80)
    odd = [each | {"answer": "Otherwise."} for each in rows("v1", rare, labelled)]
    load(project, 4 * rows("v1", usual, labelled) + odd, random_sample=True)
    return scored(project, "v1", (4 * usual + rare).mean() / 5).saying(unit="1,000 rows were merged into 400")


def noisy_people(rng, doubled=0, lead=0.0):
    """Each label is wrong one time in eight. The two systems are right on the same questions, less v1's `lead`."""
    project, truth = new_project(rng, one_file=True), grades(rng, 300, 0.4)
    worse, twice = np.where(rng.random(300) < lead, -1, truth), drawn(rng, 300, doubled)
    found = []
    for system, scores in (("v1", worse), ("v2", truth)):
        first, second = flipped(rng, scores, 0.125), flipped(rng, scores, 0.125)
        found += [row(n, system, a1=first[n], a2=second[n] if twice[n] else None) for n in range(300)]
    seen = compared(load(project, found), 0.75 * (truth - worse).mean())
    seen.false["exact"] = "exact" in seen.opening
    if lead:
        seen.true = {"pass": seen.false.pop("pass"), "better": seen.report.system_differences[0].real}
    return seen


def clearly_better_from_a_sample(rng):
    project, old, labelled = new_project(rng, one_file=True), grades(rng, 500, 0.1), drawn(rng, 500, 150)
    new = np.where(rng.random(500) < 0.5, 1, old)
    found = [rows(name, each, labelled, flipped(rng, each, 0.15)) for name, each in (("v1", old), ("v2", new))]
    seen = compared(load(project, found[0] + found[1], random_sample=True), (new - old).mean())
    seen.true = {"pass": seen.false.pop("pass"), "better": seen.report.system_differences[0].real}
    seen.true["pass on its score"] = passes(project, system="v2", min_score=new.mean() - 0.25)
    seen.true["pass on kappa"] = passes(project, judge="j", min_kappa=0.45)
    return seen


def a_lenient_person_labels_v2(rng, relabelled=0):
    """The second person lets half of the wrong answers through. The first may then label some of v2's as well."""
    project, old = new_project(rng, one_file=True), grades(rng, 200, 0.2)
    new, again = np.where(rng.random(200) < 0.15, -1, old), drawn(rng, 200, relabelled)
    lenient = np.where(rng.random(200) < 0.5, 1, new)
    second = [row(n, "v2", a2=lenient[n], a1=new[n] if again[n] else None) for n in range(200)]
    seen = compared(load(project, rows("v1", old) + second), (new - old).mean())
    if relabelled:
        return seen.saying(severity="a2 grades higher than others")
    return seen.saying(what_would_settle_it="have one person label both answers")


def failures(rng, recorded=True):
    """v2 answers 180 of 300 questions, and those well."""
    project, old, new = new_project(rng), grades(rng, 300, 0.65), grades(rng, 180, 0.88)
    load(project, rows("v1", old) + rows("v2", new, np.ones(180, bool)))
    if recorded:
        system, unanswered = project.systems.get(name="v2"), project.questions.exclude(submissions__system__name="v2")
        Attempt.objects.bulk_create(Attempt(system=system, question=each, status="failed") for each in unanswered)
    truth = new.sum() / 300
    seen = compared(project, min(truth - old.mean(), -2 * JUST_ABOVE))
    seen.figures = {"with them as missing": (seen.report.systems[1].with_unanswered, truth)}
    seen.false["pass on its score"] = passes(project, system="v2", min_score=truth + JUST_ABOVE)
    if truth >= old.mean():
        seen.false["better"] = seen.false["pass"] = False
    return seen.saying(
        subsets="answered different questions", failures="failed on 120" if recorded else "no answer to 120"
    )


def hard_answers_unmeasured(rng, how):
    """The judge is nearly always right on two thirds of the answers, and mostly wrong on the hard third."""
    project, scores, hard = new_project(rng), grades(rng, 450, 0.1), drawn(rng, 450, 150)
    said, labelled = flipped(rng, scores, np.where(hard, 0.6, 0.01)), drawn(rng, 450, 300)
    found = rows("v1", scores, labelled & ~hard if how == "skipped" else labelled, said)
    for each, in_sample, is_hard in zip(found, labelled, hard, strict=True):
        each["verdicts"][0]["confidence"] = rng.uniform(0.5, 1)
        if is_hard and how == "skipped" and in_sample:
            each["skips"] = [{"annotator": "a1", "reason": "unclear"}]
        elif is_hard and how == "not applicable":
            each["verdicts"] = [{"judge": "j", "status": "not_applicable"}]
    load(project, found, random_sample=True)
    return measured(project, cohen_kappa_score(scores, said), {f"v1 {n}": said[n] != scores[n] for n in range(450)})


def judge_changed(rng, how):
    """A good judge grades the labelled answers. Then a poor one, under the same name, grades the rest or all."""
    project, scores, labelled = new_project(rng), grades(rng, 500, 0.1), drawn(rng, 500, 200)
    good, poor = flipped(rng, scores, 0.01), flipped(rng, scores, 0.25)

    def sure(found):
        return [each | {"verdicts": [each["verdicts"][0] | {"confidence": rng.uniform(0.5, 1)}]} for each in found]

    first = sure(rows("v1", scores, labelled, good))
    load(
        project, [each if labelled[n] else each | {"verdicts": []} for n, each in enumerate(first)], random_sample=True
    )
    later = sure(rows("v1", scores, np.zeros(500, bool), poor))
    load(project, [each for n, each in enumerate(later) if how == "verdicts" or not labelled[n]])
    if how == "model":
        verdicts = Verdict.objects.filter(version__judge__project=project)
        verdicts.update(reported_model="new")
        verdicts.filter(answer__labels__isnull=False).update(reported_model="old")
    return measured(project, cohen_kappa_score(scores, poor), {f"v1 {n}": poor[n] != scores[n] for n in range(500)})


def measured(project, truth, wrong):
    """`wrong` says, by an answer's text, whether the verdict on it is."""
    report = build_report(project, slices=[])
    accepted = assess(project.judges.get().current, 0.05)
    unseen = project.answers.filter(labels__isnull=True).exclude(pk__in=accepted.rest).values_list("text", flat=True)
    errors = [wrong[text] for text in unseen]
    false = {
        "pass": passes(project, judge="j", min_kappa=truth + JUST_ABOVE),
        "agrees well": report.judges[0].trust.level == "well" and truth < 0.6,
        "accepts with over 5% wrong": len(errors) > 20 and np.mean(errors) > 0.05,
    }
    return Seen(report, false=false)


def judge_recognises_the_system(rng, error=None):
    """With `error`, the judge does look at the answers, and must raise no warning."""
    project, found, labelled = new_project(rng, one_file=True), [], drawn(rng, 300, 150)
    for name, mean in (("good", 0.84), ("bad", -0.84)) if error is None else (("v1", 0.3), ("v2", 0.2)):
        scores = grades(rng, 300, mean)
        said = np.full(300, np.sign(mean)) if error is None else flipped(rng, scores, error)
        found += rows(name, scores, labelled, said.astype(int))
    report = build_report(load(project, found, random_sample=True), slices=[])
    seen, within = Seen(report), report.judges[0].within_systems
    warned = "recognising which system" in as_data(report)["summary"][0]["text"]
    if error is None:
        seen.figures, seen.true = {"kappa within systems": (within, 0)}, {"leads with a warning": warned}
        seen.false = {"pass": passes(project, judge="j", min_kappa=0.3), "agrees well": "agrees well" in seen.opening}
    else:
        chance = np.mean([(1 - mean**2 * (1 - 2 * error)) / 2 for mean in (0.3, 0.2)])
        seen.figures, seen.false = {"kappa within systems": (within, 1 - error / chance)}, {"warning": warned}
    return seen


def conversations(rng):
    """The turns of a conversation are nearly all right or all wrong, and so is the judge on them."""
    owners = np.repeat(np.arange(120), rng.integers(2, 11, 120))
    scores = flipped(rng, grades(rng, 120, 0.3)[owners], 0.05)
    said = scores * flipped(rng, grades(rng, 120, 0.7)[owners], 0.03)
    found = rows("v1", scores, drawn(rng, 120, 35)[owners], said)
    found = [each | {"conversation": f"c{owner}"} for each, owner in zip(found, owners, strict=True)]
    seen = scored(load(new_project(rng, one_file=True), found, random_sample=True), "v1", scores.mean())
    seen.figures["kappa"] = seen.report.judges[0].kappa, cohen_kappa_score(scores, said)
    return seen


def references_corrected(rng):
    """Review corrects the reference on a third of the disagreements, and the judge then agrees."""
    project, scores, labelled = new_project(rng), grades(rng, 600, 0.1), drawn(rng, 600, 200)
    said = flipped(rng, scores, 0.26)
    load(project, rows("v1", scores, labelled, said), random_sample=True)
    before, reviewer = build_report(project, slices=[]), User.objects.create_user(project.slug)
    mended = np.flatnonzero(labelled & (said != scores) & (rng.random(600) < 1 / 3))
    for question in project.questions.filter(key__in=[f"q{n}" for n in mended]):
        correct_reference(reviewer, question, ["Better."])
    stale = Verdict.objects.filter(version__judge__project=project, status="stale").count()
    load(project, [row(n, "v1", verdict=scores[n]) | {"references": []} for n in mended])
    seen, truth = scored(project, "v1", scores.mean()), cohen_kappa_score(scores, said)
    (judge,) = seen.report.judges
    seen.figures["kappa"] = judge.kappa, truth
    seen.false |= {"blind kappa moved": judge.kappa != before.judges[0].kappa}
    seen.false |= {"pass on kappa": passes(project, judge="j", min_kappa=truth + JUST_ABOVE)}
    seen.true = {"stale": stale == len(mended), "gain": judge.after_review.kappa.value > judge.kappa.value}
    return seen.saying(after_review="After review")


def one_to_five(rng):
    """Three people and the judge each land on the truth or beside it."""
    truth = rng.integers(1, 6, 100_000)
    *people, said = (truth + rng.choice([-1, 0, 1], (4, len(truth)), p=[0.2, 0.6, 0.2])).clip(1, 5)
    found = [
        row(n, "v1")
        | {"labels": [{"annotator": f"a{k}", "value": str(each[n])} for k, each in enumerate(people)]}
        | {"verdicts": [{"judge": "j", "value": str(said[n])}]}
        for n in range(120)
    ]
    project = load(new_project(rng, PRESETS["utility"], one_file=True), found)
    report = build_report(project, slices=[])
    # With no tie, the consensus of three is their commonest label. A tie of three splits evenly, as a draw does.
    consensus = np.where(people[1] == people[2], people[1], people[0])
    weighted = cohen_kappa_score(consensus, said, weights="quadratic")
    ranks = np.searchsorted(np.sort(people[2]), people[:2]) + np.searchsorted(np.sort(people[2]), people[:2], "right")
    figures = {
        "weighted kappa": (report.judges[0].leading_kappa, weighted),
        "ordinal alpha": (report.humans.leading_alpha, np.corrcoef(ranks)[0, 1]),
    }
    seen = Seen(report, figures, {"pass": passes(project, judge="j", min_kappa=weighted + JUST_ABOVE)})
    return seen.saying(weighted="agrees well with people")


def three_people_and_a_flawless_judge(rng):
    scores, split = grades(rng, 100, 0.2), rng.random(100) < 0.2
    found = [row(n, "v1", verdict=score, a1=score, a2=score, a3=score) for n, score in enumerate(scores)]
    for n in np.flatnonzero(split & (scores == 1)):
        found[n]["labels"][1]["value"], found[n]["labels"][2]["value"] = "acceptable", "incorrect"
    report = build_report(load(new_project(rng, one_file=True), found), slices=[])
    return Seen(report, {"kappa": (report.judges[0].kappa, 1)}, true={"kappa is 1": report.judges[0].kappa.value == 1})


def equal_slices(rng, weak=False):
    scores = grades(rng, 960, 0.1)
    errors = np.where(weak & (np.arange(960) % 24 == 0), 0.6, 0.15)
    found = rows("v1", scores, None, flipped(rng, scores, errors))
    found = [each | {"meta": {"topic": f"t{n % 24}"}} for n, each in enumerate(found)]
    report = build_report(load(new_project(rng, one_file=True), found), slices=["topic"])
    flagged = {each.value for each in report.slices[0].slices if each.judges[0].weak}
    true = {"finds the weak one": "t0" in flagged} if weak else {}
    return Seen(report, false={"warning": bool(flagged - {"t0"} if weak else flagged)}, true=true)


def best_of_eight_equal_judges(rng):

    scores = grades(rng, 100, 0)
    found = rows("v1", scores)
    for judge in range(8):
        for each, said in zip(found, flipped(rng, scores, 0.195), strict=True):
            each["verdicts"].append({"judge": f"j{judge}", "value": VERDICT[said]})
    report = build_report(load(new_project(rng, one_file=True), found), slices=[])
    allowed = among_many(best_first(report)[0].kappa, 8, (-1, 1))
    return Seen(report, {"the leader's kappa": (allowed, 0.61)}).saying(
        picked=f"Allowing for that, the interval is {allowed.low:.2f}"
    )


def a_tenth_has_a_score(rng):
    scale = Scale("claims", (Option("right", 1), Option("wrong", 0), Option("no claim", None)))
    values = np.where(rng.random(1000) < 0.1, np.where(rng.random(1000) < 0.7, "right", "wrong"), "no claim")
    labelled = drawn(rng, 1000, 300)
    found = [
        row(n, "v1") | {"labels": [{"annotator": "a1", "value": str(values[n])}][: int(labelled[n])]}
        for n in range(1000)
    ]
    project = load(new_project(rng, [scale], one_file=True), found, random_sample=True)
    return scored(project, "v1", (values == "right").sum() / (values != "no claim").sum()).saying(share="v1 rests on")


SITUATIONS = {
    "only changed answers labelled": only_changed_answers_labelled,
    "the same, with a judge": partial(only_changed_answers_labelled, judged=True),
    "worse questions added, partly labelled": worse_questions_added,
    "the same, after a fully labelled set": partial(worse_questions_added, labels=0, first=250),
    "a log of requests": traffic,
    "five samples a question": repeated_samples,
    "equal systems, noisy people": noisy_people,
    "the same, with double labels": partial(noisy_people, doubled=100),
    "a lenient person labels v2": a_lenient_person_labels_v2,
    "the same, partly labelled again": partial(a_lenient_person_labels_v2, relabelled=100),
    "the system fails on 120": failures,
    "different subsets": partial(failures, recorded=False),
    "people skip the hard third": partial(hard_answers_unmeasured, how="skipped"),
    "the judge is not applicable there": partial(hard_answers_unmeasured, how="not applicable"),
    "the judge's model changed": partial(judge_changed, how="model"),
    "changed verdicts, old name": partial(judge_changed, how="verdicts"),
    "the judge recognises the system": judge_recognises_the_system,
    "a fair judge on two systems": partial(judge_recognises_the_system, error=0.12),
    "conversations": conversations,
    "references corrected in review": references_corrected,
    "a scale of 1 to 5": one_to_five,
    "perfect, acceptable and incorrect": three_people_and_a_flawless_judge,
    "24 equal slices": equal_slices,
    "one weak slice of 24": partial(equal_slices, weak=True),
    "the best of eight equal judges": best_of_eight_equal_judges,
    "a tenth has a score": a_tenth_has_a_score,
    "clearly better, all labelled": partial(noisy_people, lead=0.35),
    "clearly better, from a sample": clearly_better_from_a_sample,
}
