"""Ready-made criteria. A preset is one criterion, or several that are asked together."""

from kappadesk.rubrics.scale import CITATION_SUPPORT, CITATIONS, GRADE, Option, Scale
from kappadesk.text.language import gettext
from kappadesk.text.language import gettext_noop as _

PASS_FAIL = Scale(
    _("pass-fail"),
    (Option(_("pass"), 1, _("Good enough to send to a user")), Option(_("fail"), 0, _("Not good enough to send"))),
    question=_("Does the answer pass?"),
)
FAITHFULNESS = Scale(
    _("faithfulness"),
    (
        Option(_("faithful"), 1, _("Everything that it claims is in the contexts")),
        Option(_("partly"), 0.5, _("Its main claim is in the contexts, but some details are not")),
        Option(_("unfaithful"), 0, _("Its main claim is not in the contexts, or goes against them")),
    ),
    question=_("Does the answer keep to its contexts?"),
)
ANSWER_RELEVANCE = Scale(
    _("answer-relevance"),
    (
        Option(_("relevant"), 1, _("It addresses all of the question, rightly or wrongly")),
        Option(_("partly"), 0.5, _("It addresses some of the question, or wanders from it")),
        Option(_("irrelevant"), 0, _("It does not address the question")),
    ),
    question=_("Does the answer address the question?"),
)
PASSAGE_RELEVANCE = Scale(
    _("passage-relevance"),
    (
        Option(_("relevant"), 1, _("It holds the answer, or a needed part of it")),
        Option(_("related"), 0.5, _("It is on the subject, but does not answer")),
        Option(_("irrelevant"), 0, _("It is of no use for this question")),
    ),
    unit="passage",
    question=_("Does this passage help to answer the question?"),
)
FLUENCY = Scale(
    _("fluency"),
    (
        Option("1", 1, _("Cannot be followed")),
        Option("2", 2, _("Hard to follow")),
        Option("3", 3, _("Clear enough, but clumsy")),
        Option("4", 4, _("Reads well, with a slip or two")),
        Option("5", 5, _("Fluent and well joined throughout")),
    ),
    question=_("How well does the answer read?"),
)
UTILITY = Scale(
    _("utility"),
    (
        Option("1", 1, _("Of no help")),
        Option("2", 2, _("Of little help")),
        Option("3", 3, _("Of some help")),
        Option("4", 4, _("Helpful")),
        Option("5", 5, _("All that the asker needs")),
    ),
    question=_("How helpful does the answer seem?"),
)
MADE_UP = Scale(
    _("made-up"),
    (
        Option(_("unsupported"), None, _("The contexts do not say this")),
        Option(_("contradicted"), None, _("The contexts say otherwise")),
    ),
    unit="span",
    question=_("Which words are not backed by the contexts?"),
)

PRESETS: dict[str, tuple[Scale, ...]] = {
    **{
        scale.name: (scale,)
        for scale in (GRADE, PASS_FAIL, FAITHFULNESS, ANSWER_RELEVANCE, PASSAGE_RELEVANCE, FLUENCY, UTILITY)
    },
    CITATIONS.name: (CITATIONS, CITATION_SUPPORT),
    MADE_UP.name: (MADE_UP,),
}

_SCALES = [scale for scales in PRESETS.values() for scale in scales]
_WORDING = {text for scale in _SCALES for text in (scale.name, scale.question, *scale.values, *scale.classes)} | {
    text
    for scale in _SCALES
    for option in (*scale.options, *scale.choices)
    for text in (option.value, option.description)
}


def translated(text: str) -> str:
    """A preset's wording in the reader's language. A project's own wording stays as it was written."""
    return gettext(text) if text in _WORDING else text
