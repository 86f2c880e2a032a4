"""The Python interface as a user's script meets it. Its arguments are a model's URL, and a server's URL and token."""

import sys

import pandas as pd

import annotate
import judges
import kappadesk

model_url, url, token = sys.argv[1:]
assert annotate.OURS
data = pd.DataFrame(
    {"question": f"Question {n}?", "references": ["So"], "answer": "So" if n % 4 else "Not", "latency_ms": 12345.6}
    | {"labels": {"a1": "perfect" if n % 4 else "incorrect"}, "verdicts": {"j": "accurate" if n % 4 else "incorrect"}}
    for n in range(40)
)

report = kappadesk.calibrate(data, random_sample=True)
assert report.to_dict()["systems"][0]["human"]["value"] == 0.5
assert report.to_pandas("judges").kappa.tolist() == [1]

for source, options in (("judge.json", {}), ("rubric", {"model": "m"})):
    judge = kappadesk.load_judge(source, base_url=model_url, api_key="key", **options)
    assert judge(question="Q?", answer="A", references=["A"], contexts=["A"]).value == "perfect"

project = kappadesk.Client(url, token).project("support", create=True)
project.add(data, system="v2")
project.answer(lambda question: "Not" if int(question[9:-1]) % 4 == 0 else "So", system="v3")
project.judge(judges.my_judge, name="ours")
assert [each["kappa"]["value"] for each in project.report().to_dict()["judges"] if each["name"] == "ours"] == [1]
assert len(project.to_pandas()) == 80
result = project.gate(system="v3", not_worse_than="v2", margin=0.05)
assert result.passed, result.reason
