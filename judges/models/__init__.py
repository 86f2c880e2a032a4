from judges.models.judges import Endpoint, Judge, JudgeVersion, Memo, Verdict
from judges.models.review import Cause, SealedLook, Sighting
from judges.models.runs import Attempt, Run
from judges.models.snapshots import Snapshot

__all__ = [
    "Attempt",
    "Cause",
    "Endpoint",
    "Judge",
    "JudgeVersion",
    "Memo",
    "Run",
    "SealedLook",
    "Sighting",
    "Snapshot",
    "Verdict",
]
