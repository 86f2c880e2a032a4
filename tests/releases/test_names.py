"""A program written against a release can still import what it used, and call it with the same arguments."""

import inspect
from importlib import import_module
from operator import attrgetter
from pathlib import Path

import pytest

pytestmark = pytest.mark.filterwarnings("ignore:.* is now .*:DeprecationWarning")


def lines(name):
    return [line.split() for path in Path(__file__).parent.glob(f"*/{name}") for line in path.read_text().splitlines()]


def find(module, name):
    return attrgetter(name)(import_module(module))


def arguments_of(found):
    if hasattr(found, "_meta"):
        return [field.name for field in found._meta.fields]
    return list(inspect.signature(found).parameters)


def test_every_name_keeps_its_path_and_its_arguments():
    for module, name, *arguments in lines("names.txt"):
        found = find(module, name)
        if arguments:
            kept = [each for each in arguments_of(found) if each in arguments or not hasattr(found, "_meta")]
            assert kept[: len(arguments)] == arguments, (module, name)


def test_every_module_that_moved_can_be_imported():
    assert all(import_module(module).__name__ == module for (module,) in lines("modules.txt"))


def test_an_old_path_warns_and_gives_the_same_object():
    from kappadesk.rubrics.consensus import Votes

    with pytest.warns(DeprecationWarning, match="annotate.opinions.Opinions is now .*Votes"):
        from annotate.opinions import Opinions
    assert Opinions is Votes
    assert Opinions(adjudication="perfect").reference == {"perfect": 1}


@pytest.mark.parametrize("module", ["annotate.nothing", "judges.evaluators.nothing", "annotate.scale.nothing"])
def test_what_never_existed_is_still_not_found(module):
    with pytest.raises(ModuleNotFoundError):
        import_module(module)
