from django.apps import AppConfig
from django.db.models.signals import pre_migrate


class JudgesConfig(AppConfig):
    name = "judges"

    def ready(self) -> None:
        from judges.reports.states import before_migrating

        pre_migrate.connect(before_migrating, sender=self)
