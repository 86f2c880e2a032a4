from django.db import models


class SentForm(models.Model):
    """A form that is being handled or just was, so that a repeat is not done again. See annotate.web.repeats."""

    AWAITED = "awaited"  # by a repeat
    UNANSWERED = ("", AWAITED)

    key = models.TextField(primary_key=True)
    browser = models.TextField()
    reply = models.TextField(default="")  # encrypted; one of UNANSWERED until the first request has ended
    expires = models.DateTimeField()
