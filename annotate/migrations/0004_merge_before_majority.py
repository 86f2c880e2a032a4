from django.db import migrations
from django.db.models import Count

from kappadesk.rubrics.consensus import LabelRow, gather
from kappadesk.rubrics.scale import Option, Scale


def merge_before_majority(apps, schema_editor):
    """Only three or more labels can have one majority among values and another among merged classes."""
    database = schema_editor.connection.alias  # a backup is migrated beside the live database
    standings = apps.get_model("annotate", "Standing").objects.using(database)
    for criterion in apps.get_model("annotate", "Criterion").objects.using(database):
        scale = Scale(criterion.name, tuple(Option(**option) for option in criterion.options))
        if scale.classes == scale.values:
            continue
        labels = criterion.labels.exclude(batch__state__in=["uploaded", "waiting", "running", "failed"])
        several = labels.values("answer").annotate(n=Count("id")).filter(n__gt=2).values("answer")
        rows = labels.filter(answer__in=several).order_by("id").values_list(*LabelRow._fields)
        for (answer_id, _, part), opinions in gather(LabelRow(*row) for row in rows).items():
            classes = {scale.merge(value) for value in opinions.by_class(scale)}
            merged = classes.pop() if len(classes) == 1 else ""
            standings.filter(answer_id=answer_id, criterion=criterion, part=part).update(merged=merged)


class Migration(migrations.Migration):
    dependencies = [("annotate", "0003_comparisons_and_gold_times")]
    operations = [migrations.RunPython(merge_before_majority, migrations.RunPython.noop)]
