from judges.models.acceptances import AcceptanceRecord
from judges.models.drafts import Document, Draft
from judges.models.judges import Endpoint, Judge, JudgeVersion, Memo, Verdict
from judges.models.pairs import PairJudge, PairVerdict
from judges.models.review import Cause, SealedAccess, VerdictExposure
from judges.models.runs import Attempt, Run
from judges.models.snapshots import Snapshot
from judges.models.stored_reports import DataState, StoredReport
from judges.models.tools import ToolService
from kappadesk.moved import forward

__getattr__ = forward(__name__)
__all__ = [
    "AcceptanceRecord",
    "Attempt",
    "Cause",
    "DataState",
    "Document",
    "Draft",
    "Endpoint",
    "Judge",
    "JudgeVersion",
    "Memo",
    "PairJudge",
    "PairVerdict",
    "Run",
    "SealedAccess",
    "Snapshot",
    "StoredReport",
    "ToolService",
    "Verdict",
    "VerdictExposure",
]
