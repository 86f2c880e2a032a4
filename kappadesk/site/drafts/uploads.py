"""Reads uploaded documents into a project. Their files are not kept."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from django.core.files import File
from django.utils.translation import gettext as _

from annotate.models import Project
from judges.runs.documents import store_documents
from kappadesk.documents.reading import Collection, read_documents
from kappadesk.errors import InputError
from kappadesk.site.data.uploads import safe_name

_MOST_FOLDERS = 10  # of a file's path, the innermost


def receive_documents(project: Project, files: Sequence["File[bytes]"], paths: Sequence[str] = ()) -> Collection:
    """`paths` has each file's place in the folder that was chosen, since an upload carries only its name."""
    if not files:
        raise InputError(_("Choose some files, a folder or a zip file."))
    names = paths if len(paths) == len(files) else [file.name or "" for file in files]
    with TemporaryDirectory() as folder:
        for name, file in zip(names, files, strict=True):
            parts = name.split("/")[-_MOST_FOLDERS:]
            if not any(part.startswith(".") for part in parts):  # hidden, as in a folder on disk
                _write(Path(folder, *map(safe_name, parts)), file)
        found = read_documents([Path(folder)])
    store_documents(project, found.documents)
    return found


def _write(path: Path, file: "File[bytes]") -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("xb") as written:
            written.writelines(file.chunks())
    except (FileExistsError, NotADirectoryError):
        raise InputError(_("Two files are named %(name)s. Upload their folder.") % {"name": path.name}) from None
