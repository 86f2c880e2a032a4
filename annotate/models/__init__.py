from annotate.models.batches import Amendment, Batch, BatchedModel, UploadPiece
from annotate.models.content import Answer, Question, ReferenceEdit, Request, Submission, System
from annotate.models.forms import SentForm
from annotate.models.labels import ConsensusLabel, Flag, Label, Skip
from annotate.models.pairs import PairQueue, PairSlot, Preference
from annotate.models.people import ApiToken, AuditEntry, Link, Membership, Rater, Role, User
from annotate.models.projects import Criterion, EarlierGuidelines, Project
from annotate.models.queues import Cursor, Gold, Queue, Slot
from annotate.models.removals import Provenance, RemovalStep
from annotate.models.tags import Tag, Tagging
from kappadesk.moved import forward

__getattr__ = forward(__name__)
__all__ = [
    "Amendment",
    "Answer",
    "ApiToken",
    "AuditEntry",
    "Batch",
    "BatchedModel",
    "ConsensusLabel",
    "Criterion",
    "Cursor",
    "EarlierGuidelines",
    "Flag",
    "Gold",
    "Label",
    "Link",
    "Membership",
    "PairQueue",
    "PairSlot",
    "Preference",
    "Project",
    "Provenance",
    "Question",
    "Queue",
    "Rater",
    "ReferenceEdit",
    "RemovalStep",
    "Request",
    "Role",
    "SentForm",
    "Skip",
    "Slot",
    "Submission",
    "System",
    "Tag",
    "Tagging",
    "UploadPiece",
    "User",
]
