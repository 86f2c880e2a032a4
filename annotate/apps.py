from django.apps import AppConfig
from django.db.models.signals import pre_migrate

from kappadesk.database import guard_migration


class AnnotateConfig(AppConfig):
    name = "annotate"

    def ready(self) -> None:
        pre_migrate.connect(guard_migration, sender=self)
