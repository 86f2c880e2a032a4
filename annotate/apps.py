from django.apps import AppConfig
from django.contrib.auth.signals import user_logged_in
from django.db.backends.signals import connection_created
from django.db.models.signals import pre_migrate
from django.utils import translation

from annotate.db.schema import guard_migration
from annotate.db.sessions import turn_off_jit
from annotate.web.stored_text import in_readers_language
from kappadesk.text.language import translate_with


class AnnotateConfig(AppConfig):
    name = "annotate"

    def ready(self) -> None:
        pre_migrate.connect(guard_migration, sender=self)
        connection_created.connect(turn_off_jit)
        translate_with(translation, in_readers_language)
        user_logged_in.disconnect(dispatch_uid="update_last_login")  # see annotate.accounts.full_disk
