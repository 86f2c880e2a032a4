from collections import Counter

from judges.versions.editing import save_judge
from judges.versions.endpoints import save_endpoint

ACCURATE = {"reason": "It agrees.", "verdict": "accurate"}
INCORRECT = {"reason": "It differs.", "verdict": "incorrect"}
KEY = "sk-test-0123456789abcdef"
# With the scripted server's 100 tokens in and 20 out, a call costs 0.1 + 0.1.
PRICES = {"input_price": 1000, "output_price": 5000}


def endpoint_of(server, **fields):
    return save_endpoint(None, None, **{"name": "scripted", "base_url": server.url, "api_key": KEY, **fields})


def crag_at(project, server, **fields):
    return save_judge(project, "crag", endpoint=endpoint_of(server, **fields), model="m")


def statuses(version):
    return dict(Counter(version.verdicts.values_list("status", flat=True)))
