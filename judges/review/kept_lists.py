"""Keeps a judge's disagreements in memory where many answers are labelled, since listing them reads every label."""

import threading
from collections import OrderedDict
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from django.utils import timezone

from annotate.db import background
from annotate.models import Criterion
from judges.models import JudgeVersion
from judges.review.disagreements import Disagreement, disagreements

KEPT_FROM = 2000  # consensus labels
RENEWED_AFTER = timedelta(minutes=1)
_MOST_LISTS = 8


class Key(NamedTuple):
    version: JudgeVersion
    criterion: Criterion
    half: str
    human: str
    verdict: str


class Listing(NamedTuple):
    listed: list[Disagreement]
    made: datetime


_kept: OrderedDict[Key, Listing] = OrderedDict()
_lock = threading.Lock()


def kept(key: Key) -> Listing | None:
    """The list as it last was. An old one is renewed in the background, for the next visit."""
    found = _kept.get(key)
    if found and timezone.now() - found.made > RENEWED_AFTER:
        background.spawn(afresh, key)
    return found


def afresh(key: Key) -> list[Disagreement]:
    began = timezone.now()
    listed = _list(key)
    is_large = key.criterion.standings.all()[KEPT_FROM - 1 :].exists()
    with _lock:
        _kept.pop(key, None)
        if listed and is_large:
            _kept[key] = Listing(listed, began)
        if len(_kept) > _MOST_LISTS:
            _kept.popitem(last=False)
    return listed


def still_holds(key: Key, found: Disagreement) -> bool:
    return _list(key, answer_id=found.answer_id) == [found]


def _list(key: Key, **more: Any) -> list[Disagreement]:
    return disagreements(**key._asdict(), **more)
