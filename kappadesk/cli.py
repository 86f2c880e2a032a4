"""The `kappadesk` command. Each module in kappadesk/site/commands has `add_arguments(parser)` and `run(args)`."""

import argparse
import gc
import os
import sys
from collections.abc import Sequence
from importlib import import_module, metadata

from kappadesk import __version__
from kappadesk.errors import InputError
from kappadesk.stack import in_one_chunk

# Only the chosen command is imported, so that each starts quickly.
COMMANDS = {
    "demo": "load a demo project and serve it",
    "serve": "run the web server and its workers",
    "worker": "run workers alone, beside a server that shares the database",
    "import": "import questions, answers, labels and verdicts",
    "imports": "list a project's imports, with their numbers",
    "undo": "take an import back",
    "questions": "draft test questions from documents",
    "answer": "collect a system's answers from a model, an HTTP service or a function",
    "judge": "run a judge on a project's answers",
    "tune": "align a judge with the open half's labels, and test it on the sealed half",
    "report": "write the calibration report",
    "gate": "pass or fail a judge or a system, for CI",
    "export": "write a project's answers, labels and verdicts",
    "system": "rename, date, retire, restore or delete a system",
    "exclude": "take a person's labels, or older ones, out of every figure; or restore them",
    "forget": "remove questions, and every copy of their text",
    "user": "add people, and give them sign-in links or API tokens",
    "backup": "write everything to one file, also while serving",
    "restore": "read a backup into an empty installation",
}
_MODULES = {"import": "import_"}


def main(argv: Sequence[str] | None = None) -> int:
    """Returns the exit status: 0 done, 1 a gate or run failed, 2 bad input."""
    if argv is not None:
        return _status_of(list(argv))
    status = _status_of(sys.argv[1:])
    from kappadesk.functions.calling import gave_up

    if gave_up.is_set():  # Python would wait for ever for a thread pool in which a user's function hangs
        sys.stdout.flush()
        os._exit(status)
    return status


def _status_of(arguments: list[str]) -> int:
    name = _parser().parse_args(arguments[:1]).command
    try:
        return _run(name, arguments[1:])
    except InputError as error:
        return _fail(str(error), 2)
    except KeyboardInterrupt:
        return _fail("Stopped.", 130)
    except BrokenPipeError:  # the reader, such as `head`, has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except Exception as error:
        from annotate.db.schema import describe_failure

        if message := describe_failure(error):
            return _fail(message, 1)
        raise


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="kappadesk", description="Human annotation and judge calibration.")
    parser.add_argument("--version", action="version", version=f"kappadesk {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        commands.add_parser(name, help=summary, add_help=False)
    return parser


def _run(name: str, arguments: list[str]) -> int:
    _refuse_name_clash()
    os.environ["DJANGO_SETTINGS_MODULE"] = "kappadesk.settings"
    import django
    from django.apps import apps

    if not apps.ready:  # setting up again would close the log handlers of a program that calls `main`
        gc.set_threshold(20_000)  # at the usual 700, bulk work spends a seventh of its time collecting
        django.setup()
        gc.freeze()  # what has been imported is never garbage
    from annotate.db.schema import open_for_reading, prepare_database

    command = import_module(f"kappadesk.site.commands.{_MODULES.get(name, name)}")
    parser = argparse.ArgumentParser(prog=f"kappadesk {name}", description=COMMANDS[name])
    command.add_arguments(parser)
    args = parser.parse_args(arguments)
    if name in ("backup", "export"):
        open_for_reading()
    prepare_database()
    _finish_removals()
    return in_one_chunk(command.run, args) or 0


def _finish_removals() -> None:
    """So that no command meets half of one whose process has died."""
    from annotate.models import RemovalStep

    if RemovalStep.objects.exists():
        from kappadesk.site.data.removal.steps import sweep

        sweep()


def _refuse_name_clash() -> None:
    try:
        metadata.distribution("judges")
    except metadata.PackageNotFoundError:
        return
    raise InputError(
        "The unrelated package `judges` is installed here, and it shares a folder with Kappadesk's own. "
        "Install Kappadesk by itself, with `pipx` or `uv tool`."
    )


def _fail(message: str, status: int) -> int:
    print(f"kappadesk: {message}", file=sys.stderr)
    return status
