"""Time and peak memory of reading, splitting and indexing 1,000 and 10,000 documents.

python -m tests.benchmarks.documents
"""

import argparse
import multiprocessing
import random
import resource
import statistics
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import accumulate
from pathlib import Path

from kappadesk.documents.index import Index
from kappadesk.documents.passages import split
from kappadesk.documents.reading import read_documents
from tests.benchmarks.results import add_write_option, header, row, section

VOCABULARY, ROUNDS = 200_000, 3


def write_documents(folder, count):
    """Words follow Zipf's law, so the vocabulary grows with the collection, as a real one does."""
    draw = random.Random(0)
    english = ["".join(draw.choices("abcdefghijklmnopqrstuvwxyz", k=draw.randint(2, 9))) for _ in range(VOCABULARY)]
    chinese = ["".join(chr(0x4E00 + draw.randrange(3000)) for _ in range(2)) for _ in range(VOCABULARY)]
    weights = list(accumulate(1 / rank for rank in range(1, VOCABULARY + 1)))
    for number in range(count):
        words, space, stop = (english, " ", ". ") if number % 5 else (chinese, "", "。")
        sentences = [space.join(draw.choices(words, cum_weights=weights, k=16)) + stop for _ in range(48)]
        sections = [f"## Part {start}\n\n{''.join(sentences[start : start + 6])}" for start in range(0, 48, 6)]
        (folder / f"{number}.md").write_text("\n\n".join([f"# Document {number}", *sections]), encoding="utf-8")


def index(folder):
    started = time.perf_counter()
    documents = read_documents([folder]).documents
    read = time.perf_counter()
    counts, times = zip(*(index_once(documents) for _ in range(ROUNDS)), strict=True)
    return counts[0], read - started, statistics.median(times)


def index_once(documents):
    started = time.perf_counter()
    passages = [passage for document in documents for passage in split(document)]
    assert Index(passages).search(passages[-1].text, 1) == passages[-1:]
    return len(passages), time.perf_counter() - started


def measure(folder, warm_up):
    index(warm_up)
    peak_unit = 1e6 if sys.platform == "darwin" else 1e3
    return *index(folder), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / peak_unit


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    add_write_option(parser)
    with section("documents", parser.parse_args().write) as show:
        show(header("Documents", "Passages", "Reading", "Splitting and indexing", "Peak memory"))
        for count in (1000, 10_000):
            with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as warm_up:
                write_documents(Path(folder), count)
                write_documents(Path(warm_up), 5)
                with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
                    passages, reading, indexing, peak = process.submit(measure, Path(folder), Path(warm_up)).result()
            show(row(f"{count:,}", f"{passages:,}", f"{reading:.1f} s", f"{indexing:.1f} s", f"{peak:,.0f} MB"))


if __name__ == "__main__":
    main()
