from django.apps import AppConfig
from django.db.models.signals import pre_migrate


class JudgesConfig(AppConfig):
    name = "judges"

    def ready(self) -> None:
        from judges.reports import states
        from judges.review.index import schema

        pre_migrate.connect(states.before_migrating, sender=self)
        pre_migrate.connect(schema.before_migrating, sender=self)
