from annotate.models.batches import Amendment, Batch, BatchedModel, UploadPiece
from annotate.models.content import Answer, Question, ReferenceEdit, Request, Submission, System
from annotate.models.labels import Flag, Label, Skip, Standing
from annotate.models.people import ApiToken, AuditEntry, Link, Membership, Rater, Role, User
from annotate.models.projects import Criterion, Project
from annotate.models.queues import Bookmark, Gold, Queue, Slot

__all__ = [
    "Amendment",
    "Answer",
    "ApiToken",
    "AuditEntry",
    "Batch",
    "BatchedModel",
    "Bookmark",
    "Criterion",
    "Flag",
    "Gold",
    "Label",
    "Link",
    "Membership",
    "Project",
    "Question",
    "Queue",
    "Rater",
    "ReferenceEdit",
    "Request",
    "Role",
    "Skip",
    "Slot",
    "Standing",
    "Submission",
    "System",
    "UploadPiece",
    "User",
]
