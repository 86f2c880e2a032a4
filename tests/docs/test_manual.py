"""The manual is in step with the code."""

import re
import sys
from importlib import import_module

import pytest
from markdown_it import MarkdownIt

from kappadesk.evaluators.registry import EVALUATORS
from kappadesk.formats.tools import FORMATS
from tests.benchmarks import results
from tests.docs import commands
from tests.installation import CHECKOUT

DOCS = CHECKOUT / "docs"
each_page = pytest.mark.parametrize("page", [CHECKOUT / "README.md", *sorted(DOCS.glob("*.md"))], ids=lambda p: p.name)


def read(page):
    return page.read_text(encoding="utf-8")


def links(page):
    blocks = MarkdownIt().parse(read(page))
    found = (token.attrs.get("href") or token.attrs.get("src") for block in blocks for token in block.children or ())
    return [link for link in found if link and "://" not in link]


def anchors(page):
    headings = re.findall(r"<h\d>(.*?)</h\d>", MarkdownIt().render(read(page)))
    return {re.sub(r"<.*?>|[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@each_page
def test_links_and_anchors_exist(page):
    for link in links(page):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


@each_page
def test_source_paths_exist(page):
    paths = re.findall(r"`((?:kappadesk|annotate|judges|templates|tests|docs|\.ci)/[\w./-]*)`", read(page))
    paths += [f"{module.replace('.', '/')}.py" for module in re.findall(r"python -m (tests[\w.]+)", read(page))]
    routes = {"judges/", "judges/import/"} if page.name == "api.md" else set()
    assert [path for path in paths if not (CHECKOUT / path).exists() and path not in routes] == []


def test_the_readme_links_to_every_page():
    assert {f"docs/{page.name}" for page in DOCS.glob("*.md")} <= set(links(CHECKOUT / "README.md"))


@pytest.mark.parametrize("columns", ["30", "200"])
def test_the_commands_page_is_up_to_date(monkeypatch, columns):
    monkeypatch.setenv("COLUMNS", columns)
    monkeypatch.setenv("DJANGO_SETTINGS_MODULE", "tests.settings")  # so that it is put back after the command sets it
    assert read(commands.PAGE) == commands.page(), "run: python -m tests.docs.commands"


@pytest.mark.parametrize(("page", "names"), [("evaluators.md", EVALUATORS), ("formats.md", FORMATS)])
def test_every_evaluator_and_format_is_named(page, names):
    assert [name for name in names if f"`{name}`" not in read(DOCS / page)] == []


def test_the_public_python_names_are_where_the_docs_say():
    table = read(DOCS / "python.md").partition("| Module | Holds |")[2]
    rows = re.findall(r"^\| `([\w.]+)` \| (.*?) \|", table, re.MULTILINE)
    assert rows
    for module, cell in rows:
        for name in re.findall(r"`(\w+)`", cell):
            # `vars` passes over names that are only forwarded from an earlier home.
            assert name in vars(import_module(module)) or import_module(f"{module}.{name}")


def test_a_benchmark_replaces_only_its_own_section(tmp_path, monkeypatch):
    before, after = "<!-- begin a -->\n1\n<!-- end a -->\n<!-- begin b -->\n", "<!-- end b -->\nThe end.\n"
    monkeypatch.setattr(results, "PAGE", tmp_path / "page.md")
    monkeypatch.setattr(sys, "argv", ["/somewhere/weeks.py", "--from", "/private/folder", "--write"])
    results.PAGE.write_text(f"{before}old\n{after}")

    with results.section("b", write=False) as show:
        show("a trial")
    with pytest.raises(ZeroDivisionError), results.section("b", write=True) as show:
        show(1 / 0)
    assert read(results.PAGE) == f"{before}old\n{after}"

    with results.section("b", write=True) as show:
        show(results.header("Work", "Seconds"), results.row("Import", 6.5))
    command = "```sh\npython -m tests.benchmarks.weeks --from DIR --write\n```\n"
    table = "| Work | Seconds |\n|---|---|\n| Import | 6.5 |\n"
    written = re.sub(r"Measured on \d+ cores .*", "HARDWARE", read(results.PAGE))
    assert written == f"{before}{command}\n{table}\nHARDWARE\n{after}"


def test_every_benchmark_has_its_section():
    sources = "".join(map(read, (CHECKOUT / "tests" / "benchmarks").glob("*.py")))
    names = sorted(re.findall(r'section\("([\w-]+)"', sources))
    for mark in ("begin", "end"):
        assert sorted(re.findall(rf"<!-- {mark} ([\w-]+) -->", read(results.PAGE))) == names
