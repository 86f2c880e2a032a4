"""Small documents, and a script for `ModelServer` that writes passable drafts from whatever passage it is shown."""

import re

from judges.models import Draft, Run
from kappadesk.text.tokens import has_chinese

ENGLISH = {
    "ferry.md": "# The Lowmere ferry\n\nThe Lowmere ferry began running in 1910. It carries 120 passengers across the "
    "lake. A ticket costs 4 crowns at the pier.",
    "museum.md": "# The lake museum\n\nThe lake museum opened in 1962 beside the pier. It shows 300 model boats. "
    "Entry is free with a ferry ticket.",
    "guides/tower.txt": "The signal tower stands 45 metres above the lake. Its stairs have 212 steps. The tower "
    "closes whenever the ferry stops for ice.",
}
CHINESE = {
    "渡轮.md": "# 青湖渡轮\n\n青湖渡轮于1910年开航，往返湖的两岸。每班渡轮可载120名乘客。船票在码头出售，每张4元。",
    "博物馆.md": "# 青湖博物馆\n\n青湖博物馆于1962年在码头旁开馆。馆内展出300艘船模。凭渡轮船票可以免费参观。",
    "指南/灯塔.txt": "灯塔高出青湖湖面45米，是全镇最高的建筑。塔内共有212级台阶。渡轮因结冰停航时，灯塔也会关闭。",
}


def write_documents(folder, documents):
    for name, text in documents.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def author(request):
    """It also answers as a baseline, with its first passage's start, and judges whatever else as the first option."""
    if not request.schema:
        return request.material[4:60]
    fields = request.schema["properties"]
    if "verdict" in fields:
        return {"reason": "Scripted.", "verdict": "no"} if "no" in fields["verdict"]["enum"] else None
    if "replacement" in fields:
        text = request.material.partition("<text>")[2]
        return {"original": re.search(r"\d+|[a-z]{4,}\b|$", text)[0], "replacement": "999"}
    passages = re.findall(r"<passage>\nTitle: .*?\n\n(.*?)\n</passage>", request.material, re.DOTALL)
    quotations = [max(re.split(r"(?<=\.) |(?<=。)|\n", each), key=len) for each in passages]
    topic, kind = " ".join(re.findall(r"\w+", quotations[0])[:5])[:40], "+".join(fields)
    zh = has_chinese(topic)
    question = f"关于{topic[:12]}，第{len(kind)}点是什么？" if zh else f"What is point {len(kind)} about {topic}?"
    texts = dict.fromkeys(fields, quotations[0]) | {"question": question, "subject": question[:-1]}
    return texts | ({"evidence": quotations[:2]} if "shared" in fields else {})


def add_draft(project, question="When did it open?"):
    options = {"model": "m", "kinds": ["single"], "count": 1, "trial": False, "documents": None}
    run = Run.objects.create(project=project, kind="draft", state="finished", options=options)
    texts = {"question": question, "reference": "In 1910."}
    evidence = [{"document": "a.md", "text": "opened in 1910", "passage": "It opened in 1910."}]
    about = {"kind": "single", "source": {"document": "a.md"}, "key": "single-1", "digest": "1", "status": "kept"}
    return Draft.objects.create(project=project, run=run, written=texts | {"evidence": evidence}, **texts, **about)
