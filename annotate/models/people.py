from django.contrib.auth.models import AbstractUser
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from annotate.models.batches import BatchedModel
from annotate.models.fields import ReadableJSON


class User(AbstractUser):
    """`is_superuser` marks the site's administrators, who manage every project."""

    sso_identity = models.TextField(default="", db_default="")  # the issuer and subject; see annotate.accounts.sso

    class Meta(AbstractUser.Meta):  # type: ignore[name-defined]
        constraints = [
            models.UniqueConstraint(
                fields=["sso_identity"], condition=~models.Q(sso_identity=""), name="one_account_per_identity"
            )
        ]

    @property
    def has_credentials(self) -> bool:
        return self.has_usable_password() or bool(self.sso_identity)


class Role(models.TextChoices):
    """Each role may do all that the ones before it may."""

    ANNOTATOR = "annotator", _("Annotator")
    REVIEWER = "reviewer", _("Reviewer")
    MANAGER = "manager", _("Manager")


class Membership(models.Model):
    project = models.ForeignKey("Project", models.CASCADE, related_name="memberships")
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    role = models.TextField(choices=Role)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "user"], name="one_role_per_project")]


class Rater(BatchedModel):
    """Whoever gave labels in a project: the user of that name, or an imported annotator without a login."""

    project = models.ForeignKey("Project", models.CASCADE, related_name="raters")
    name = models.TextField()
    saw_verdicts_at = models.DateTimeField(null=True)  # the first time; the report names who labelled afterwards
    last_saw_verdicts_at = models.DateTimeField(null=True)  # changing a label older than this is not blind
    excluded = models.BooleanField(default=False, db_default=False)  # see annotate.queues.exclusion

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="one_rater_per_name")]


class Link(models.Model):
    """An expiring link that works once. Only its hash is stored."""

    class Purpose(models.TextChoices):
        SETUP = "setup"
        SIGN_IN = "sign-in"
        INVITE = "invite"
        RESET = "reset"

    digest = models.TextField(unique=True)
    purpose = models.TextField(choices=Purpose)
    user = models.ForeignKey(User, models.CASCADE, null=True, related_name="+")
    project = models.ForeignKey("Project", models.CASCADE, null=True, related_name="+")
    role = models.TextField(choices=Role, default="")
    issuer = models.ForeignKey(User, models.CASCADE, null=True, related_name="+")
    expires = models.DateTimeField()


class ApiToken(models.Model):
    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.TextField(default="")
    digest = models.TextField(unique=True)
    created = models.DateTimeField(default=timezone.now)


class AuditEntry(models.Model):
    """Holds names, not keys, so that it outlives what it describes."""

    time = models.DateTimeField(default=timezone.now)
    actor = models.TextField()  # empty: the command line
    project = models.TextField(db_index=True)
    action = models.TextField()
    detail = models.JSONField(default=dict, encoder=ReadableJSON)
