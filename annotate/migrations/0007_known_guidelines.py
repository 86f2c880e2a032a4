from django.db import migrations


def note_known_guidelines(apps, schema_editor):
    """Labels given here were made under today's guidelines, if the audit log has no edit since the first of them."""
    database = schema_editor.connection.alias  # a backup is migrated beside the live database
    labels = apps.get_model("annotate", "Label").objects.using(database).filter(batch=None)
    log = apps.get_model("annotate", "AuditEntry").objects.using(database)
    edits = log.filter(action="settings-changed", detail__has_key="guidelines")
    for project in apps.get_model("annotate", "Project").objects.using(database):
        own = labels.filter(criterion__project=project)
        first = own.order_by("time").first()
        if first and not edits.filter(project=project.slug, time__gt=first.time).exists():
            own.update(guidelines_version=1)


class Migration(migrations.Migration):
    dependencies = [("annotate", "0006_retiring_excluding_and_guidelines")]
    operations = [migrations.RunPython(note_known_guidelines, migrations.RunPython.noop)]
