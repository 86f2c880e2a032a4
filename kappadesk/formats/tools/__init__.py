"""Whose file it is: a benchmark's, another tool's, or a plain table."""

import logging
from collections.abc import Callable, Iterable, Sequence
from functools import cache

from kappadesk import plugins
from kappadesk.errors import InputError
from kappadesk.formats.containers.base import Entry
from kappadesk.formats.containers.file import File
from kappadesk.formats.tools.alce import Alce
from kappadesk.formats.tools.argilla import Argilla
from kappadesk.formats.tools.base import Format
from kappadesk.formats.tools.chat_log import ChatLog
from kappadesk.formats.tools.crag import Crag
from kappadesk.formats.tools.crud_rag import CrudRag
from kappadesk.formats.tools.deepeval import DeepEval
from kappadesk.formats.tools.label_studio import LabelStudio, LabelStudioRows
from kappadesk.formats.tools.langfuse import Langfuse
from kappadesk.formats.tools.promptfoo import Promptfoo
from kappadesk.formats.tools.ragas import Ragas
from kappadesk.formats.tools.verifiability import Verifiability
from kappadesk.text.language import gettext as _

TOOLS = (LabelStudio, LabelStudioRows, Argilla, Langfuse, Promptfoo, DeepEval)
BENCHMARKS = (Crag, CrudRag, Verifiability, Alce, Ragas)
FORMATS: dict[str, type[Format]] = {each.key: each for each in (*TOOLS, *BENCHMARKS, ChatLog, Format)}

logger = logging.getLogger(__name__)


@cache
def all_formats() -> dict[str, type[Format]]:
    """With those of plug-ins, which are loaded late because they import this package. A plain table comes last."""
    added = plugins.load("kappadesk.formats", Format, name_of=lambda each: each.key, taken=FORMATS)
    return {key: each for key, each in FORMATS.items() if each is not Format} | added | {Format.key: Format}


def find_format(sample: Sequence[Entry], chosen: str) -> type[Format]:
    """The chosen format, or else the first that recognises the file."""
    formats = all_formats()
    if chosen and chosen not in formats:
        raise InputError(
            _("“%(chosen)s” is not a format. The formats are %(names)s.")
            % {"chosen": chosen, "names": ", ".join(formats)}
        )
    if chosen:
        return formats[chosen]
    return _first(formats.values(), lambda each: any(map(each.recognises, sample[:20]))) or Format


def find_parser(file: File, chosen: str) -> type[Format] | None:
    """The plug-in's format that reads this file's bytes, if there is one."""
    added = [each for key, each in all_formats().items() if key not in FORMATS and chosen in ("", key)]
    return _first(added, lambda each: each.opens(file.name, file.head(4096)))


def _first(formats: Iterable[type[Format]], claims: Callable[[type[Format]], bool]) -> type[Format] | None:
    """A plug-in that fails here must not stop the import of files that are not its own."""
    for each in formats:
        try:
            if claims(each):
                return each
        except Exception as error:
            if each.key in FORMATS or isinstance(error, InputError):
                raise
            logger.warning("The format plug-in %s failed, and was passed over: %r", each.key, error)
    return None
