"""Small projects, built straight in the database."""

from annotate.labels import consensus_index, labelling
from annotate.labels.criteria import find_criterion
from annotate.models import Answer, Label, Membership, Question, Rater, Submission, System, User
from annotate.queues import planning
from annotate.queues.annotator import AnnotatorContext
from annotate.queues.reservations import next_slot
from annotate.web.access import rater_for
from judges.models import Judge, JudgeVersion, Verdict
from kappadesk import identity


def add_user(name, project=None, role="annotator"):
    user = User.objects.create_user(name)
    if project:
        Membership.objects.create(project=project, user=user, role=role)
    return user


def annotator_of(project, user):
    """A new one for each step, as each request has its own."""
    project.refresh_from_db()
    return AnnotatorContext(project, rater_for(project, user))


def work_through(project, user, grade=lambda answer: "perfect", most=10_000, **options):
    """Labels what the queue serves, and returns those answers."""
    served = []
    while len(served) < most and (slot := next_slot(annotator := annotator_of(project, user))):
        labelling.submit(annotator, slot.answer_id, [labelling.Choice(grade(slot.answer))], **options)
        served.append(slot.answer)
    return served


def add_answer(project, key, text, *, system="system-a", contexts=(), question="", **fields):
    """`fields` are the question's. Call `planning.recount` afterwards, or use `add_answers`."""
    seed, digest = project.seed, identity.question_digest(key)
    place = {"rank": identity.rank(seed, digest), "sealed": identity.is_sealed(seed, digest)}
    defaults = {
        "key": key,
        "text": question or f"Question {key}?",
        "references": [f"Reference {key}"],
        **place,
        **fields,
    }
    asked, _ = Question.objects.get_or_create(project=project, digest=digest, defaults=defaults)
    own = identity.answer_digest(text, contexts)
    place = {"position": identity.position(seed, asked.rank, own), "overlap_draw": identity.overlap_draw(seed, digest)}
    defaults = {"text": text, "contexts": list(contexts), **place}
    answer, _ = Answer.objects.get_or_create(project=project, question=asked, digest=own, defaults=defaults)
    answering, _ = System.objects.get_or_create(project=project, name=system)
    Submission.objects.get_or_create(system=answering, question=asked, answer=answer)
    return answer


def add_answers(project, count, *, system="system-a", text="Answer {}", **fields):
    """Answers to the questions q0, q1, ..., returned in the project's random order."""
    answers = [add_answer(project, f"q{n}", text.format(n), system=system, **fields) for n in range(count)]
    planning.recount(project)
    return sorted(answers, key=lambda answer: answer.position)


def add_label(answer, rater, value, *, criterion="", source="random", **fields):
    project = answer.project
    who, _ = Rater.objects.get_or_create(project=project, name=rater)
    on = find_criterion(project, criterion)
    label = Label.objects.create(answer=answer, criterion=on, rater=who, value=value, source=source, **fields)
    consensus_index.refresh(project, [answer.pk])
    return label


def add_judge(project, name, verdicts=None, *, criterion="", evaluator="recorded", **fields):
    """`verdicts` maps answers to a value, a score, None for a failure, or a dict of a verdict's fields."""
    judge = Judge.objects.create(project=project, name=name, criterion=find_criterion(project, criterion))
    judge.current = JudgeVersion.objects.create(judge=judge, number=1, evaluator=evaluator, **fields)
    judge.save()
    for answer, said in (verdicts or {}).items():
        if not isinstance(said, dict):
            said = {"status": "failed"} if said is None else {"value" if isinstance(said, str) else "score": said}
        Verdict.objects.create(version=judge.current, answer=answer, **{"status": "scored", **said})
    return judge
