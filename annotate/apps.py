from django.apps import AppConfig
from django.db.models.signals import pre_migrate
from django.utils import translation

from annotate.db.schema import guard_migration
from kappadesk.text.language import translate_with


class AnnotateConfig(AppConfig):
    name = "annotate"

    def ready(self) -> None:
        pre_migrate.connect(guard_migration, sender=self)
        translate_with(translation)
