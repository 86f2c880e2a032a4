from django.db import models

from annotate.models.fields import ReadableJSON


class ToolService(models.Model):
    """An API that the administrator lets models call while they answer."""

    name = models.TextField(unique=True)
    url = models.TextField(unique=True)  # of its OpenAPI description
    operations = models.JSONField(default=dict, encoder=ReadableJSON)  # the allowed ones: by name, the method and path

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name
