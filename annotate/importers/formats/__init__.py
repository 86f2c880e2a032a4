"""Whose file it is: a benchmark's, another tool's, or a plain table."""

from collections.abc import Sequence

from annotate.importers.containers.base import Entry
from annotate.importers.formats.alce import Alce
from annotate.importers.formats.argilla import Argilla
from annotate.importers.formats.base import Format
from annotate.importers.formats.crag import Crag
from annotate.importers.formats.crud_rag import CrudRag
from annotate.importers.formats.deepeval import DeepEval
from annotate.importers.formats.label_studio import LabelStudio, LabelStudioRows
from annotate.importers.formats.langfuse import Langfuse
from annotate.importers.formats.promptfoo import Promptfoo
from annotate.importers.formats.ragas import Ragas
from annotate.importers.formats.verifiability import Verifiability
from kappadesk.errors import InputError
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
