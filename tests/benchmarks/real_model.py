"""Runs every model-based judge on a few real English (MTRAG) and Chinese (CiteCheck) items, against a real server.

    python -m tests.benchmarks.real_model --base-url http://127.0.0.1:11434/v1 --model NAME

It shows whether a server and model can follow the prompts and schemas. So few items say nothing about agreement.
CiteCheck (github.com/xzy-xzy/CiteCheck, MIT) has no references: the answer that a statement came from stands in.
"""

import argparse
import json
import os
import re
import sys
import time
from collections import Counter
from contextlib import closing
from dataclasses import asdict
from pathlib import Path

from kappadesk.evaluators.base import Case, Judgement, Setup
from kappadesk.evaluators.registry import EVALUATORS, evaluate
from kappadesk.llm.client import Client
from kappadesk.llm.connection import check_connection
from kappadesk.llm.embedders import open_embedder
from kappadesk.llm.errors import FatalError, TransientError
from kappadesk.llm.model import RecordingModel
from kappadesk.rubrics.scale import GRADE
from tests.benchmarks import results
from tests.public_data import mtrag_rows

MODEL_BASED = [name for name, each in EVALUATORS.items() if each.chat_calls or each.embeds or each.local]


def size(case):
    return len(repr(case))


def mtrag_cases(shared, places):
    """The shortest answerable questions, which fit a small model's context."""
    cases = {
        row["id"]: Case(row["question"], row["answer"], row["references"], row["contexts"], row["history"])
        for row in mtrag_rows(shared)
        if row["meta"]["answerability"] == "ANSWERABLE" and row["answer"] not in row["references"]
    }
    shortest = sorted(cases, key=lambda key: size(cases[key]))
    return {f"mtrag:{shortest[place]}": cases[shortest[place]] for place in places}


def citecheck_cases(shared, places):
    """The shortest statements, by turns supported and not, as people labelled them."""
    by_label = {1: [], 0: []}
    for line in (shared / "data/citecheck/dev.jsonl").read_text(encoding="utf-8").splitlines():
        row = json.loads(line)
        passages = [text.strip() for text in re.split(r"(?:^|\s)\[\d+\] ", row["quote"]) if text.strip()]
        markers = "".join(f"[{number}]" for number in range(1, len(passages) + 1))
        if row["statement"] != row["answer"]:
            case = Case(row["query"], row["statement"] + markers, [row["answer"]], passages)
            by_label[int(row["label"])].append((f"citecheck:{row['idx']}:label={row['label']}", case))
    shortest = [sorted(cases, key=lambda pair: size(pair[1])) for cases in by_label.values()]
    return dict(shortest[place % 2][place // 2] for place in places)


def judge(name, case, chat, embedder):
    model = RecordingModel(chat, embedder)
    try:
        return evaluate(name, case, Setup(GRADE), model), model.usage()
    except TransientError as error:
        return Judgement("failed", reason=str(error)), model.usage()


def run(options, key, show):
    cases = mtrag_cases(options.shared, options.items) | citecheck_cases(options.shared, options.items)
    print(check_connection(options.base_url, key, options.model, embedding_model=options.embedding_model, timeout=120))
    show(results.header("Judge", *cases, "Calls", "Seconds"))
    statuses = Counter()
    with (
        Client(options.base_url, key, options.model, timeout=300) as chat,
        closing(open_embedder({"embedding_model": options.embedding_model}, options.base_url, key)) as embedder,
        options.log.open("w", encoding="utf-8") as log,
    ):
        for name in options.judges:
            start, cells, calls = time.perf_counter(), [], 0
            for item, case in cases.items():
                verdict, usage = judge(name, case, chat, embedder)
                statuses[verdict.status] += 1
                calls += len(usage["calls"])
                unscored = f"{verdict.status}: {verdict.reason}"
                cells.append(verdict.value or f"{verdict.score:.2f}" if verdict.status == "scored" else unscored)
                line = {"judge": name, "item": item, "case": asdict(case), **asdict(verdict), **usage}
                print(json.dumps(line, ensure_ascii=False), file=log, flush=True)
            show(results.row(name, *cells, calls, f"{time.perf_counter() - start:.0f}"))
    show("", f"Verdicts: {', '.join(f'{count} {status}' for status, count in statuses.items())}.")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--base-url", required=True)
    parser.add_argument("--model", required=True)
    parser.add_argument("--embedding-model", default="", help="at the endpoint; without it, the local default")
    parser.add_argument("--items", type=int, nargs="+", default=[0, 1], help="places in each set, shortest first")
    parser.add_argument("--judges", nargs="+", choices=MODEL_BASED, default=MODEL_BASED, metavar="JUDGE")
    parser.add_argument("--shared", type=Path, default=Path(__file__).resolve().parents[3] / "shared")
    parser.add_argument("--log", type=Path, default=Path(os.devnull), help="a file for every verdict and raw reply")
    results.add_write_option(parser)
    options = parser.parse_args()
    try:
        with results.section("real-model", options.write) as show:
            run(options, os.environ.get("OPENAI_API_KEY", ""), show)
    except FatalError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
