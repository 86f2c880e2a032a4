"""Writes docs/commands.md from each command's --help: python -m tests.docs.commands

It reads the parsers and not their printed text, which changes with the terminal's width and the version of Python.
"""

import argparse
import os
from contextlib import suppress
from unittest.mock import patch

import django

from kappadesk import cli
from tests.installation import CHECKOUT

PAGE = CHECKOUT / "docs" / "commands.md"
OPENING = """\
# Commands

<!-- Written by `python -m tests.docs.commands`. To change it, edit the command's help. -->

This is what `kappadesk COMMAND --help` says. Results go to standard output, and warnings to standard error.

| Exit status | Meaning |
|---|---|
| 0 | Done, or every check of the gate passed |
| 1 | A verdict or answer failed, a run was paused or cancelled, the gate did not pass, or the database failed |
| 2 | The input is bad, or the endpoint cannot be reached |
| 130 | You stopped it, which pauses a run |
| 141 | The reader of its output, such as `head`, closed the pipe |
"""


def page():
    index = [f"| [`{name}`](#kappadesk-{name}) | {summary} |" for name, summary in cli.COMMANDS.items()]
    sections = [line for name, summary in cli.COMMANDS.items() for line in _section(_parser_of(name), summary)]
    return "\n".join([OPENING, "| Command | What it does |", "|---|---|", *index, *sections, ""])


def _parser_of(command):
    with patch.object(argparse.ArgumentParser, "print_help", autospec=True) as print_help, suppress(SystemExit):
        cli.main([command, "--help"])
    return print_help.call_args.args[0]


def _section(parser, summary, level="##"):
    actions = [action for action in parser._actions if action.dest != "help" and action.help != argparse.SUPPRESS]
    nested = [action for action in actions if isinstance(action, argparse._SubParsersAction)]
    yield f"\n{level} {parser.prog}\n\n{summary[0].upper()}{summary[1:]}."
    if arguments := [action for action in actions if action not in nested]:
        yield "\n| Argument | Meaning |\n|---|---|"
    for action in arguments:
        notes = ["required" if action.required and action.option_strings else "", (action.help or "") % vars(action)]
        yield f"| `{_spelling(action)}` | {'; '.join(filter(None, notes))} |"
    for group in parser._mutually_exclusive_groups:
        yield f"\nGive only one of {', '.join(f'`{action.option_strings[-1]}`' for action in group._group_actions)}."
    for action in nested:
        for choice in action._choices_actions:
            yield from _section(action.choices[choice.dest], choice.help, "###")


def _spelling(action):
    value = action.metavar or (f"{{{','.join(action.choices)}}}" if action.choices else action.dest.upper())
    value = " ".join(value) if isinstance(value, tuple) else value
    value = {0: "", "?": f"[{value}]", "+": f"{value}...", "*": f"[{value}...]"}.get(action.nargs, value)
    return f"{', '.join(action.option_strings)} {value}".strip()


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    PAGE.write_text(page(), encoding="utf-8")
