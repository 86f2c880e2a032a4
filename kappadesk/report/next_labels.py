"""The answers behind "label N more": the next ones in the random order that would add to a sample."""

from collections.abc import Iterator, Mapping
from itertools import islice

from kappadesk.report.sample import Sample, SystemSample
from kappadesk.report.strata import Response


def to_reach(sample: Sample, sizes: Mapping[str, int]) -> list[int]:
    """The ids of the answers whose labels bring these systems' samples to these numbers of questions."""
    wanted: dict[int, None] = {}
    for system in sample.systems:
        short, waiting = sizes.get(system.system.name, 0) - len(system.labelled), False
        for response in _ahead(system):
            if short <= 0 and not waiting:
                break
            unfinished = _unfinished(sample, response)
            # Imported labels join the sample only when labelling on screen has gone past them.
            waiting = not unfinished and sample.progress.on_screen.isdisjoint(response.answers)
            wanted |= dict.fromkeys(unfinished)
            short -= 1
    return list(wanted)


def next_answers(sample: Sample, count: int) -> list[int]:
    """The ids of the next answers without a label, of all the systems that are not retired."""
    ahead = (each for system in sample.systems if not system.system.retired for each in _ahead(system))
    ordered = (pk for response in sorted(ahead, key=Response.place) for pk in _unfinished(sample, response))
    return list(islice(dict.fromkeys(ordered), count))


def _ahead(system: SystemSample) -> Iterator[Response]:
    reached = {*system.labelled, *system.skipped}
    return (response for response in system.responses if response not in reached)


def _unfinished(sample: Sample, response: Response) -> list[int]:
    return [pk for pk in response.answers if pk not in sample.progress.finished]
