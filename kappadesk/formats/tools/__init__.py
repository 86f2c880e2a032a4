"""Whose file it is: a benchmark's, another tool's, or a plain table."""

from collections.abc import Sequence

from kappadesk.errors import InputError
from kappadesk.formats.containers.base import Entry
from kappadesk.formats.tools.alce import Alce
from kappadesk.formats.tools.argilla import Argilla
from kappadesk.formats.tools.base import Format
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
# The first that recognises a file reads it.
FORMATS: dict[str, type[Format]] = {each.key: each for each in (*TOOLS, *BENCHMARKS, Format)}


def find_format(sample: Sequence[Entry], chosen: str) -> type[Format]:
    if chosen and chosen not in FORMATS:
        raise InputError(
            _("“%(chosen)s” is not a format. The formats are %(names)s.")
            % {"chosen": chosen, "names": ", ".join(FORMATS)}
        )
    if chosen:
        return FORMATS[chosen]
    return next((each for each in FORMATS.values() if any(map(each.recognises, sample[:20]))), Format)
