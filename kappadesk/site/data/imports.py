"""One import from start to end: it is stored whole, or not at all. Commands, pages and demos all come through here."""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import asdict
from typing import Any

from django.db import Error, IntegrityError, transaction
from django.utils.translation import gettext as _

from annotate.accounts import audit
from annotate.data import batches, header
from annotate.data.repeats import Repeats
from annotate.data.session import DEFAULT_SYSTEM, Session
from annotate.data.summary import LISTED_INVALID_ROWS, RowError, StoreOptions, Summary
from annotate.data.writing import as_json, bulk_settings, refresh_statistics
from annotate.db.background import give_way
from annotate.db.project_lock import GIVES_WAY, project_lock
from annotate.db.schema import describe_failure
from annotate.models import Answer, Batch, Label, Project, Question, Rater, Submission, System, User
from annotate.projects.lifecycle import create_project, slug_for
from kappadesk.errors import ConflictError, InputError
from kappadesk.formats import notices
from kappadesk.formats.advice import advice
from kappadesk.formats.occurrences import Occurrences
from kappadesk.formats.reading import Reading
from kappadesk.formats.records import InvalidRow, Row
from kappadesk.site.data.chunks import Chunk, chunks
from kappadesk.site.data.pairs import read_judges
from kappadesk.site.data.removal import steps
from kappadesk.site.data.verdicts import Verdicts
from kappadesk.site.data.wording import labels_by

Progress = Callable[[int, float | None], None]  # rows so far, and the share of the files that they are, if known


def import_rows(
    project: Project | str,
    rows: Iterable[Row | InvalidRow],
    *,
    user: User | None = None,
    batch: Batch | None = None,
    progress: Progress | None = None,
    system: str = "",
    gives_way: bool = False,
    title: str = "",
    **store_options: Any,
) -> Summary:
    """Stores all of the rows, or raises InputError and stores nothing. See `StoreOptions` for the other arguments.

    A project given by name is made if it is new. `rows` from `read_files` also give the summary their warnings and
    ignored columns. `batch` is an upload that is waiting. Call it outside a transaction, so that others can write.
    A dry run that `gives_way` raises CancelledError when something else needs the project.
    `title` names rows that come from no file, in the list of imports.
    """
    options = StoreOptions(system.strip(), **store_options)
    slug = slug_for(project) if isinstance(project, str) else project.slug
    with project_lock(slug, urgent=not gives_way):
        steps.tidy(slug)
        files = list(rows.formats) if isinstance(rows, Reading) else [title] if title else []
        batch = _start_upload(batch) if batch else _start_batch(str(project), slug, files, options, user, gives_way)
        try:
            summary = _Import(Session(batch, options), rows, progress).run()
        except BaseException as error:
            with suppress(Error):  # if the database itself has failed, the next sweep does this
                batches.fail(batch, cause_of(error))
                batches.clean_up(slug)
            raise
        finally:
            if options.dry_run:
                with suppress(Error):
                    batches.clean_up(slug)
                    Batch.objects.filter(pk=batch.pk).delete()
        batches.clean_up(slug)
    if isinstance(project, Project):
        project.refresh_from_db()
    return summary


def _start_upload(batch: Batch) -> Batch:
    if not Batch.objects.filter(pk=batch.pk, state=Batch.State.WAITING).update(state=Batch.State.RUNNING):
        raise ConflictError(_("This import is no longer waiting."))
    return Batch.objects.get(pk=batch.pk)


@transaction.atomic
def _start_batch(
    name: str, slug: str, files: list[str], options: StoreOptions, user: User | None, gives_way: bool
) -> Batch:
    found = Project.objects.filter(slug=slug).first()
    return Batch.objects.create(
        project=found or create_project(name, slug=slug, owner=user),
        user=user,
        files=[{"name": file} for file in files],
        options={
            batches.MADE_PROJECT: not found,
            "random_sample": options.random_sample,
            batches.DRY_RUN: options.dry_run,
            GIVES_WAY: gives_way,
        },
    )


def cause_of(error: BaseException) -> str:
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, Exception):
        return describe_failure(error) or _("The import met an unexpected error. The server's log has the details.")
    return _("The import was interrupted. Nothing was stored.")


class _Import:
    def __init__(self, session: Session, rows: Iterable[Row | InvalidRow], progress: Progress | None) -> None:
        self.session, self.options, self.summary = session, session.options, session.summary
        self.rows, self.progress = rows, progress
        self.verdicts = Verdicts(session)

    def run(self) -> Summary:
        analysed = 0
        try:
            with bulk_settings(), self.session.resources, closing(Occurrences()) as occurrences:
                repeats = Repeats(self.session, occurrences)
                for rows in chunks(self.rows, self.session.pace):
                    self._store(rows, repeats)
                    if self.summary.rows >= max(500, 3 * analysed):
                        refresh_statistics([Question, Answer, Submission, Label])
                        analysed = self.summary.rows
                self._drop_quoting_system()
                repeats.store()
                self.verdicts.finish()
        except IntegrityError as error:
            message = _("The project gained the same answers or names during the import. Import the files again.")
            raise ConflictError(message) from error
        summary = self.summary
        if not summary.rows:
            raise InputError(_("There are no rows to import."))
        if summary.invalid_count == summary.rows:
            raise InputError(_("No row can be imported. %(problem)s") % {"problem": summary.invalid[0]})
        summary.new_systems, summary.new_annotators = (
            sorted(table.including_hidden.filter(batch=self.session.batch).values_list("name", flat=True))
            for table in (System, Rater)
        )
        if isinstance(self.rows, Reading):
            summary.formats, summary.ignored_columns = self.rows.formats, self.rows.ignored_columns
            summary.warnings += self.rows.warnings
        summary.warnings += [*self.session.notices.sentences(), *self._option_warnings()]
        if not self.options.dry_run:
            self._check_consent()
            self._complete()
        return summary

    def _store(self, rows: list[Row | InvalidRow], repeats: Repeats) -> None:
        self._read_header(rows[0])
        chunk = Chunk(self.session, self.verdicts, [row for row in rows if isinstance(row, Row)])
        for row in rows:
            give_way()
            if isinstance(row, InvalidRow):
                self._refuse(row.where, row.problem)
                continue
            try:
                chunk.take(row)
            except RowError as error:
                self._refuse(row.where, str(error))
        self.summary.rows += len(rows)
        share = self.rows.share_read if isinstance(self.rows, Reading) else None
        chunk.write(rows_read=self.summary.rows, share_read=share or 0)
        repeats.note(chunk.given)
        if self.progress:
            self.progress(self.summary.rows, share)

    def _read_header(self, row: Row | InvalidRow) -> None:
        """A fault here concerns every row, so it cannot be skipped."""
        # Through JSON, since a reader's numbers are of a type of their own.
        given = json.loads(as_json(row.project)) if isinstance(row, Row) and row.project else {}
        try:
            header.check_format(given)
            if not self.summary.rows:
                header.begin(self.session, given)
            if given:
                header.add(self.session, given)
                self.verdicts.manifest.read_header(given)
                read_judges(self.session, given)
        except RowError as error:
            raise InputError(notices.sentence(row.where, error)) from None

    def _refuse(self, where: str, problem: str) -> None:
        ended = problem.endswith((".", "?", "。", "？"))
        sentence = f"{where}: {problem}" if ended else notices.sentence(where, problem)
        if not self.options.skip_invalid:
            message = advice(
                command=_("%(problem)s Nothing was stored. --skip-invalid stores the other rows."),
                upload=_("%(problem)s Nothing was stored. To store the other rows, choose to skip invalid ones."),
            )
            raise InputError(message % {"problem": sentence})
        self.summary.invalid_count += 1
        if len(self.summary.invalid) < LISTED_INVALID_ROWS:
            self.summary.invalid.append(sentence)

    def _drop_quoting_system(self) -> None:
        """Rows that name no system, and only bring labels or verdicts for stored answers, are not a new system."""
        session = self.session
        system = session.systems.get(DEFAULT_SYSTEM)
        if system is None or not system.new or system.wave is None or session.default_gave_answers:
            return
        self.summary.added["submissions"] -= batches.delete_rows(
            Submission, session.batch, session.pace, system=system.id
        )
        System.including_hidden.filter(pk=system.id).delete()

    def _option_warnings(self) -> Iterator[str]:
        """Choices that did not do what the person will think they did."""
        options, session = self.options, self.session
        if options.system and not session.met_unnamed_system and options.system not in session.systems:
            message = _("The system name “%(system)s” was not used, because every row names its own system.")
            yield message % {"system": options.system}
        if options.new_version and not self.summary.new_versions:
            yield _("No judge got a next version, because no stored judge has new or changed verdicts in the files.")
        if options.random_sample and not session.met_labels:
            yield _("No row has a label, so nothing was declared a random sample.")
        elif options.random_sample and self.summary.invalid_count:
            yield _("The skipped rows are missing from the random sample, which can bias it. Correct and import them.")

    def _check_consent(self) -> None:
        allowed, replaced = self.options.may_replace, self.summary.replaced_labels
        if allowed is not None and any(count > allowed.get(name, 0) for name, count in replaced.items()):
            message = _("This would replace %(labels)s. Nothing was stored. Go back to the preview to confirm it.")
            raise ConflictError(message % {"labels": labels_by(replaced)})

    def _complete(self) -> None:
        batch = self.session.batch
        outcome = {"share_read": 1, "summary": asdict(self.summary), "has_provenance": True}
        with self.session.transaction(state=Batch.State.COMPLETE, **outcome):
            if self.session.on_completion:
                with self.session.provenance.edits():
                    for step in self.session.on_completion:
                        step()
            if self.summary.changed:
                names = [file["name"] for file in batch.files]
                audit.record(batch.user, batch.project, "imported", files=", ".join(names), rows=self.summary.rows)
